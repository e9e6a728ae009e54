"""A result of `map` as a document, for `summary` and `report`, and as the object of `summary --json`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from hpcsimmap.analysis.document import Document, Figure, Listing, Section
from hpcsimmap.analysis.document.numbers import level_text
from hpcsimmap.analysis.maps import trait_report
from hpcsimmap.analysis.maps.methods import methods
from hpcsimmap.analysis.maps.results import MapsResult
from hpcsimmap.analysis.maps.tables import TraitSummary
from hpcsimmap.data.table import Table
from hpcsimmap.errors import counted, listing
from hpcsimmap.store.reader import Result

#: The most traits that the terminal shows in full, that a page illustrates, and that a page tabulates.
TERMINAL_TRAITS, ILLUSTRATED_TRAITS, PAGE_TRAITS = 3, 6, 100
TERMINAL_NOTES = 30
#: Beyond this many rows, the JSON leaves the nodes to `export`.
MOST_JSON_NODES = 500_000


def describe(
    result: Result,
    level: float,
    traits: Sequence[str] | None = None,
    by_class: bool = False,
    page: bool = True,
) -> Document:
    """Without `page`, what only the page would show is not made."""
    maps = MapsResult(result)
    names = maps.select(traits)
    title = f"Stochastic maps of {names[0] if len(names) == 1 else counted(len(names), 'trait')}"
    if not names:
        return Document("Stochastic maps", "No maps are finished yet.", [])
    if len(names) == 1:
        trait = maps.one(names[0], by_class=by_class)
        finding = " ".join([*trait_report.warnings(trait), trait_report.finding(trait, level)])
        sections = [
            *([Section("Figures", _figures(trait))] if page else []),
            *trait_report.sections(trait, level),
            Section("Input", [*_input(maps), *trait_report.notes(trait)]),
        ]
    else:
        finding, sections = _several(maps, names, level, by_class, page)
    subjects = [maps.subject(name) for name in names]
    paragraphs = methods(maps.plan, subjects, result.provenance[0]["versions"], level)
    return Document(title, finding, [*sections, Section("Methods", paragraphs, page_only=True)])


def _several(
    maps: MapsResult, names: list[str], level: float, by_class: bool, page: bool
) -> tuple[str, list[Section]]:
    rows, sections, warnings = [], [], {}
    told: dict[str, list[str]] = {}
    illustrated = page and len(names) <= ILLUSTRATED_TRAITS
    for trait in maps.each(names, by_class=by_class):
        rows.append(trait_report.headline(trait, level))
        if own := trait_report.warnings(trait):
            warnings[trait.name] = own
        for note in trait_report.notes(trait):
            told.setdefault(note, []).append(trait.name)
        if len(names) <= (PAGE_TRAITS if page else TERMINAL_TRAITS):
            blocks = [*own, trait_report.finding(trait, level), *(_figures(trait) if illustrated else ())]
            blocks += [block for section in trait_report.sections(trait, level) for block in section.blocks]
            sections.append(Section(trait.name, blocks, folded=not illustrated))
    first = [warning for own in warnings.values() for warning in own]
    if len(warnings) > TERMINAL_TRAITS:
        first = [
            f"For {len(warnings):,} traits the data cannot bound a rate, or its sampler did not converge: "
            f"{listing(list(warnings))}."
        ]
    caption = (
        f"The mean number of changes with its {level_text(level)} interval, and the likeliest state at the "
        "root. `summary --trait NAME` shows one trait in full."
    )
    overview = Listing(Table.from_rows(rows, {"changes": ",.2f", "probability": ".2f"}), caption)
    shared = [note for note, traits in told.items() if len(traits) == len(names)]
    apart = [_attributed(note, traits) for note, traits in told.items() if len(traits) < len(names)]
    if not page and len(apart) > TERMINAL_NOTES:
        apart[TERMINAL_NOTES:] = [f"`report` has {counted(len(apart) - TERMINAL_NOTES, 'more note')}."]
    finding = " ".join([*first, f"Each of {len(names):,} traits has {counted(maps.plan.maps, 'map')}."])
    inputs = Section("Input", [*_input(maps), *shared, *apart])
    return finding, [Section("Overview", [overview]), *sections, inputs]


def _attributed(note: str, traits: list[str]) -> str:
    return note if note.startswith(traits[0]) else f"{listing(traits)}: {note}"


def _input(maps: MapsResult) -> list[str]:
    plan, tree = maps.plan, maps.tree
    shape = f"{counted(len(tree.tips), 'tip')} and height {tree.height:.4g}"
    if plan.summary_tree:
        trees = f"Maps are on {counted(len(plan.trees), 'tree')}, and nodes on the summary tree, of {shape}."
    elif len(plan.trees) > 1:
        trees = (
            f"Maps are on {len(plan.trees):,} trees. Nodes are those of the most credible one, tree "
            f"{plan.trees.index(tree) + 1:,}, of {shape}; --summary-tree names another."
        )
    else:
        trees = f"The tree has {shape}."
    return [f"{trees} The seed is {plan.seed}.", *plan.notes]


def _figures(trait: TraitSummary) -> list[Figure]:
    from hpcsimmap.analysis.pictures.results import report_figures

    return report_figures(trait)


def data(
    result: Result, level: float, traits: Sequence[str] | None = None, by_class: bool = False
) -> dict[str, Any]:
    """Each list holds the rows of one table of `TraitSummary`, for all the traits."""
    maps = MapsResult(result)
    names, notes = maps.select(traits), _input(maps)
    keys = ("warnings", "traits", "variables", "rates", "models", "convergence", "nodes", "tips")
    lists: dict[str, list[Any]] = {key: [] for key in keys}
    with_nodes = len(names) * (maps.tree.node_count - len(maps.tree.tips)) <= MOST_JSON_NODES
    if not with_nodes:
        notes.append("There are too many nodes to list, so `nodes` is empty: use `export --to csv`.")
    for trait in maps.each(names, by_class=by_class):
        subject = maps.subject(trait.name)
        lists["warnings"] += trait_report.warnings(trait)
        lists["traits"].append(
            {
                "trait": trait.name,
                "states": trait.states,
                "maps": len(trait),
                "rates": subject.method,
                "root": subject.models[0].root,
                "notes": trait_report.notes(trait),
            }
        )
        tables = {
            "variables": trait.variables(level),
            "rates": trait.rates(level),
            "models": trait.models(),
            "convergence": trait.convergence(),
            "nodes": trait.nodes() if with_nodes else Table({}),
            "tips": trait.tips(),
        }
        for key, table in tables.items():
            lists[key] += ({"trait": trait.name, **row} for row in table)
    return {"level": level, "seed": maps.plan.seed, "trees": len(maps.plan.trees), **lists, "notes": notes}
