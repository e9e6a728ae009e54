"""A result of `map` as a document, for `summary` and `report`, and as the object of `summary --json`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from hpcsimmap.analysis.document import Document, Figure, Listing, Section
from hpcsimmap.analysis.maps import trait_report
from hpcsimmap.analysis.maps.methods import methods
from hpcsimmap.analysis.maps.results import MapsResult
from hpcsimmap.analysis.maps.tables import TraitSummary
from hpcsimmap.data.table import Table
from hpcsimmap.errors import counted, listing
from hpcsimmap.store.reader import Result

#: The most traits that the terminal shows in full, that a page illustrates, and that a page tabulates.
TERMINAL_TRAITS, ILLUSTRATED_TRAITS, PAGE_TRAITS = 3, 6, 100
#: Beyond this many rows, the JSON leaves the nodes to `export`.
MOST_JSON_NODES = 500_000


def describe(
    result: Result, level: float, traits: Sequence[str] | None = None, by_class: bool = False
) -> Document:
    maps = MapsResult(result)
    names = maps.select(traits)
    title = f"Stochastic maps of {names[0] if len(names) == 1 else counted(len(names), 'trait')}"
    if not names:
        return Document(title, "No maps are finished yet.", [])
    if len(names) == 1:
        trait = maps.one(names[0], by_class=by_class)
        finding = " ".join([*trait_report.warnings(trait), trait_report.finding(trait, level)])
        *sections, read = trait_report.sections(trait, level)
        sections += [replace(read, blocks=[*read.blocks, *_input(maps)])]
        sections.insert(0, Section("Figures", list(_figures(trait)), page_only=True))
    else:
        finding, sections = _several(maps, names, level, by_class)
    chosen = set(names)
    subjects = [subject for subject in maps.plan.subjects if subject.trait.name in chosen]
    paragraphs = methods(maps.plan, subjects, result.provenance[0]["versions"], level)
    return Document(title, finding, [*sections, Section("Methods", paragraphs, page_only=True)])


def _several(maps: MapsResult, names: list[str], level: float, by_class: bool) -> tuple[str, list[Section]]:
    rows, sections, warnings = [], [], {}
    told: dict[str, int] = {}
    for trait in maps.each(names, by_class=by_class):
        rows.append(trait_report.headline(trait, level))
        if own := trait_report.warnings(trait):
            warnings[trait.name] = own
        for note in trait_report.notes(trait):
            told[note] = told.get(note, 0) + 1
        if len(names) <= PAGE_TRAITS:
            parts = trait_report.sections(trait, level)
            figures = list(_figures(trait)) if len(names) <= ILLUSTRATED_TRAITS else []
            blocks = [
                *own,
                trait_report.finding(trait, level),
                *figures,
                *(b for s in parts[:-1] for b in s.blocks),
            ]
            brief = len(names) > TERMINAL_TRAITS
            sections.append(
                Section(trait.name, blocks, page_only=brief, folded=len(names) > ILLUSTRATED_TRAITS)
            )
    finding = f"Each of {len(names):,} traits has {counted(maps.plan.maps, 'map')}."
    if len(warnings) > TERMINAL_TRAITS:
        finding = (
            f"For {len(warnings):,} traits the data cannot bound a rate, or its sampler did not converge: "
            f"{listing(list(warnings))}. {finding}"
        )
    else:
        finding = " ".join([*(warning for own in warnings.values() for warning in own), finding])
    caption = (
        f"The mean number of changes with its {100 * level:g}% interval, and the likeliest state at the root. "
        "`summary --trait NAME` shows one trait in full."
    )
    overview = Listing(Table.from_rows(rows, {"changes": ",.2f", "probability": ".2f"}), caption)
    shared = [note for note, count in told.items() if count == len(names)]
    own = [note for note, count in told.items() if count < len(names)]
    inputs = [
        Section("Input", [*_input(maps), *shared]),
        Section("Input, trait by trait", own, len(own) > 30, True),
    ]
    return finding, [Section("Overview", [overview]), *sections, *inputs]


def _input(maps: MapsResult) -> list[str]:
    plan, tree = maps.plan, maps.tree
    shape = f"{counted(len(tree.tips), 'tip')} and height {tree.height:.4g}"
    if plan.summary_tree:
        trees = f"Nodes are those of the summary tree, of {shape}; maps are on {counted(len(plan.trees), 'tree')}."
    elif len(plan.trees) > 1:
        trees = (
            f"Maps are on {len(plan.trees):,} trees. Nodes are those of the most credible one, tree "
            f"{plan.trees.index(tree) + 1:,}, of {shape}; --summary-tree names another."
        )
    else:
        trees = f"The tree has {shape}."
    return [f"{trees} The seed is {plan.seed}.", *plan.notes]


def _figures(trait: TraitSummary) -> Iterator[Figure]:
    yield from ()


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
    subjects = {subject.trait.name: subject for subject in maps.plan.subjects}
    for trait in maps.each(names, by_class=by_class):
        subject = subjects[trait.name]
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
