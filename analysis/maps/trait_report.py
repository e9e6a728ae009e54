"""The words and sections that describe the maps of one trait."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from hpcsimmap.analysis.document import Block, Listing, Section
from hpcsimmap.analysis.document.numbers import level_text
from hpcsimmap.analysis.maps.model_runs import ModelRuns
from hpcsimmap.analysis.maps.tables import TraitSummary
from hpcsimmap.analysis.maps.wording import rates_phrase, root_phrase
from hpcsimmap.data.table import Table, format_cell
from hpcsimmap.data.variables import kinds_of_change
from hpcsimmap.errors import counted

#: A page lists no more than this; `export` and `summary --json` have the rest.
PAGE_ROWS = 200
TERMINAL_NODES = 8
TERMINAL_ROWS = 20
MOST_NOTES = 10


def warnings(trait: TraitSummary) -> list[str]:
    """What the data cannot bound and what did not converge."""
    found = []
    for runs in trait.runs:
        under = f"Under {runs.name}, t" if len(trait.runs) > 1 else "T"
        if unbounded := runs.unbounded(len(trait)):
            decider = "the prior" if runs.drawn[0].method == "bayes" else "a cap on the rates"
            found.append(
                f"{under}he data cannot bound {rates_phrase(unbounded)} of {trait.name}, so the numbers of "
                f"changes depend on {decider}."
            )
        if failed := sum(not run.converged for run in runs.samplers):
            worst = runs.convergence()
            trees = f" on {failed:,} of {len(runs.samplers):,} trees" if len(runs.samplers) > 1 else ""
            found.append(
                f"{under}he sampler of the rates of {trait.name} did not converge{trees} (R-hat "
                f"{worst['r_hat']:.3f}, effective sample size {worst['ess']:,.0f}); try a simpler model."
            )
    return found


def headline(trait: TraitSummary, level: float) -> dict[str, Any]:
    """The number of changes, and the likeliest state at the root."""
    total, root = trait.total_changes(level), trait.node_probabilities[0]
    return {
        "trait": trait.name,
        "states": len(trait.states),
        "changes": total["mean"],
        "low": int(total["low"]),
        "high": int(total["high"]),
        "root": trait.states[int(root.argmax())],
        "probability": float(root.max()),
    }


def finding(trait: TraitSummary, level: float) -> str:
    row = headline(trait, level)
    return (
        f"Over {counted(len(trait), 'map')}, {trait.name} changed {format_cell(row['changes'])} times on "
        f"average ({level_text(level)} interval {row['low']:,} to {row['high']:,}). The likeliest state at "
        f"the root is {row['root']}, with probability {row['probability']:.2f}."
    )


def notes(trait: TraitSummary) -> list[str]:
    """What the readers and the inference had to say."""
    inferred = list(dict.fromkeys(note for inference in trait.inferences for note in inference.notes))
    read = trait.trait.notes if trait.trait else ()
    told = [note for note in inferred if note not in read]
    more = [f"Other trees have {len(told) - MOST_NOTES:,} more notes."] * (len(told) > MOST_NOTES)
    return [*read, *told[:MOST_NOTES], *more]


def sections(trait: TraitSummary, level: float) -> list[Section]:
    return [
        Section("Changes and time", list(_variables(trait, level))),
        Section("Nodes and tips", list(_nodes(trait))),
        Section("Rates", list(_rates(trait, level))),
    ]


def _intervals(row: dict[str, Any], level: float, spec: str | None = None) -> dict[str, str]:
    def between(low: str, high: str) -> str:
        return f"{format_cell(row[low], spec)} to {format_cell(row[high], spec)}"

    percent = level_text(level)
    return {f"{percent} interval": between("low", "high"), f"{percent} HPD": between("hpd_low", "hpd_high")}


def _variables(trait: TraitSummary, level: float) -> Iterator[Block]:
    rows, states = list(trait.variables(level)), trait.states
    kinds = kinds_of_change(states)
    counts = [(("any", "any"), rows[len(kinds)]), *zip(kinds, rows, strict=False)]
    if len(kinds) >= TERMINAL_ROWS:
        counts.sort(key=lambda entry: -entry[1]["mean"])
    changes = (
        {"from": source, "to": target, "mean": row["mean"], **_intervals(row, level, ",.0f")}
        for (source, target), row in counts[:PAGE_ROWS]
    )
    caption = f"Number of changes{_first(len(counts), 'commonest kinds')}:"
    yield Listing(Table.from_rows(changes, {"mean": ",.2f"}), caption, TERMINAL_ROWS)
    times = (
        {"state": state, "mean": row["mean"], **_intervals(row, level, ".3f")}
        for state, row in zip(states, rows[-len(states) :], strict=True)
    )
    yield Listing(Table.from_rows(times, {"mean": ".3f"}), "Share of the tree's length in each state:")


def _first(count: int, what: str) -> str:
    return f" (the {PAGE_ROWS} {what}; `export` has all)" if count > PAGE_ROWS else ""


def _nodes(trait: TraitSummary) -> Iterator[Block]:
    inner, tips = trait.internal_nodes, trait.uncertain_tips
    table = trait.nodes(inner[np.argsort(inner - trait.tree.end[inner], kind="stable")[:PAGE_ROWS]])
    sampled = trait.tree_numbers.max() > 1 or trait.support.min() < 1
    unused = (
        {"ape_node"} | ({"label"} if not any(table["label"]) else set()) | (set() if sampled else {"support"})
    )
    caption = (
        f"Probability of each state at the root (node 0) and the nodes below, largest clade first"
        f"{_first(len(inner), 'largest')}. A node is the common ancestor of its first and last tips"
        f"{'; support is the share of maps whose tree has its clade' * bool(sampled)}:"
    )
    yield Listing(
        table.select(*(name for name in table.columns if name not in unused)), caption, TERMINAL_NODES
    )
    if len(tips):
        caption = (
            f"At the {counted(len(tips), 'tip')} of unknown or ambiguous state{_first(len(tips), 'first')}:"
        )
        yield Listing(trait.tips(tips[:PAGE_ROWS]), caption, TERMINAL_ROWS)


def _rates(trait: TraitSummary, level: float) -> Iterator[Block]:
    if len(trait.runs) > 1:
        yield Listing(trait.models(), "The maps were shared among the models by their AIC weights:")
    for runs in trait.runs:
        if runs.maps:
            yield _rates_of(runs, level)
    if not trait.runs:
        return
    model, drawn = trait.runs[0].model, trait.runs[0].drawn
    yield f"At the root: {root_phrase(model.root, model.states)}."
    if priors := [rates.prior for rates in drawn if rates.prior]:
        shape, mean = np.median([(shape, shape / rate) for shape, rate in priors], axis=0).tolist()
        yield (
            f"Prior on the mean rate of leaving a state: gamma, with shape {shape:.3g} and mean {mean:.3g}"
            f"{' (medians over the trees)' * (len(priors) > 1)}."
        )
    convergence = trait.convergence()
    if any(row["sampler"] != "direct" for row in convergence):
        yield Listing(convergence, "Convergence (the worst split R-hat and effective sample size):")
    elif len(convergence):
        yield "The draws of the rate are independent, so there is no chain to converge."


def _rates_of(runs: ModelRuns, level: float) -> Listing:
    method, model, rows = runs.drawn[0].method, runs.model, list(runs.rates(level))
    if model.parameter_count == 1 and len(rows) == model.size * (model.size - 1):
        rows = [rows[0] | {"from": "any", "to": "any"}]
    varies = method == "bayes" or (method == "ml" and len(runs.drawn) > 1)
    shown = []
    for row in rows[:PAGE_ROWS]:
        arbitrary = row["unbounded"] and method == "ml"
        cells = {"from": row["from"], "to": row["to"], "rate": "unbounded" if arbitrary else row["median"]}
        if varies and not arbitrary:
            cells |= _intervals(row, level)
        if method == "bayes" and runs.unbounded():
            cells["bounded by"] = "the prior only" if row["unbounded"] else "the data"
        shown.append(cells)
    source = {"bayes": "posterior medians", "ml": "maximum likelihood", "given": "as given"}[method]
    under = "" if method == "given" else f" under {runs.name}"
    caption = f"Rates{under}, for each unit of branch length ({source}){_first(len(rows), 'first')}:"
    return Listing(Table.from_rows(shown), caption, TERMINAL_ROWS)
