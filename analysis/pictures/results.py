"""The figures of a map report, each with its caption."""

from __future__ import annotations

from functools import partial

from hpcsimmap.analysis.document import Figure
from hpcsimmap.analysis.maps.mapped_trait import MappedTrait
from hpcsimmap.analysis.pictures.counts import plot_changes
from hpcsimmap.analysis.pictures.diagram import plot_rates
from hpcsimmap.analysis.pictures.outline import MOST_TIPS
from hpcsimmap.analysis.pictures.posterior import plot_posterior
from hpcsimmap.analysis.pictures.sources import model_rates, model_shares
from hpcsimmap.analysis.pictures.through_time import plot_changes_through_time, plot_lineages
from hpcsimmap.analysis.pictures.trees import plot_density, plot_history, plot_nodes
from hpcsimmap.errors import counted

#: A model that drew a smaller share of the maps gets no figure of its rates.
LEAST_SHARE = 0.1


def report_figures(trait: MappedTrait) -> list[Figure]:
    """Nothing is drawn until the page is rendered."""
    maps = counted(len(trait), "map")
    pies = (
        f"The probability of each state, from {maps}. Pies are at nodes and at tips whose state was not "
        "known; a crowded tree has them only at its largest clades."
    )
    figures = [
        Figure(partial(plot_nodes, trait), " ".join([pies, *tree_remarks(trait)])),
        Figure(
            partial(plot_density, trait),
            "The likeliest state at each point of the tree, paler where it is less sure.",
        ),
        Figure(
            lambda: plot_history(trait[0], title=trait.name),
            f"One history, the first of {maps}. It is a random draw, not an estimate.",
        ),
        Figure(
            partial(plot_changes, trait),
            "The number of changes in a map. Dots are medians, and lines 95% intervals.",
        ),
        Figure(
            partial(plot_changes_through_time, trait, per_length=True),
            "The mean tempo of change, by the state entered. Lines are 95% intervals of the total.",
        ),
        Figure(
            partial(plot_lineages, trait),
            "The mean number of lineages in each state. Any bands are 95% intervals.",
        ),
    ]
    shares = model_shares(trait)
    for rank, (model, share) in enumerate(shares.items()):
        if rank and share < LEAST_SHARE:
            break
        under = f"under {model}" + (f", which drew {share:.0%} of the maps" if len(shares) > 1 else "")
        figures.append(Figure(partial(plot_rates, trait, model=model), f"The rates of change {under}."))
        if model_rates(trait, model).rates.method == "bayes":
            caption = (
                f"Prior and posterior of the rates {under}, and the draws in order. A posterior that "
                "follows its prior has learned little from the data."
            )
            figures.append(Figure(partial(plot_posterior, trait, model=model), caption))
    return figures


def tree_remarks(trait: MappedTrait) -> list[str]:
    """What a reader could not tell from a picture of the summary tree."""
    remarks, trees = [], len({inference.tree for inference in trait.inferences})
    if trees > 1:
        remarks.append(
            f"The maps are on {trees:,} trees; a node or branch shows those whose tree has its clade."
        )
    if len(trait.tree.tips) > MOST_TIPS:
        remarks.append(f"{MOST_TIPS:,} evenly spaced tips of the {len(trait.tree.tips):,} are drawn.")
    return remarks
