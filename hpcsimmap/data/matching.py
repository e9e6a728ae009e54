"""Puts a trait's observations in the order of a tree's tips."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, Protocol
from weakref import WeakKeyDictionary

import numpy as np

from hpcsimmap.data.arrays import Floats, Ints
from hpcsimmap.data.cells import Coding, cell_text, interpret
from hpcsimmap.data.names import Pairing, TipIndex
from hpcsimmap.data.trait import Trait, blank_likelihood
from hpcsimmap.data.tree import Tree
from hpcsimmap.errors import InputError


class TipStates(Protocol):
    """A dict or a pandas Series, from tip to state."""

    def items(self) -> Iterable[tuple[Any, Any]]: ...


TraitLike = Trait | TipStates


class TableTrait(Trait):
    """A column read before any tree was known. Which rows count, and which column names them, depend on
    the tree, so `on_tips` reads the column again."""

    def __init__(self, trait: Trait, on_tips: Callable[[tuple[str, ...]], Trait]) -> None:
        super().__init__(trait.tips, trait.states, trait.likelihood, trait.name, trait.source, trait.notes)
        self.on_tips = on_tips


# Loops come back with the same tree and trait. A dict may have changed since, so a copy is compared.
_last_match: WeakKeyDictionary[Trait, Trait] = WeakKeyDictionary()
_last_dict: tuple[dict[Any, Any], set[type], Trait] | None = None


def match(tree: Tree, trait: TraitLike) -> Trait:
    """The trait with one row for each tip, in the order of `tree.tip_labels`."""
    if not isinstance(tree, Tree):
        raise InputError(f"the tree is a {type(tree).__name__}; read one with read_tree")
    tips = tree.tip_labels
    if not isinstance(trait, Trait):
        return _from_dict(tips, trait) if type(trait) is dict else _from_mapping(tips, trait)
    if trait.tips is tips:
        return trait
    matched = _last_match.get(trait)
    if matched is None or matched.tips is not tips:
        matched = trait.on_tips(tips) if isinstance(trait, TableTrait) else _reordered(tips, trait)
        _last_match[trait] = matched
    return matched


@dataclass(frozen=True, eq=False)
class Rows:
    """Rows paired with `tips`. `place(row)` says where a row stands in `source`."""

    tips: tuple[str, ...]
    pairing: Pairing
    source: str
    place: Callable[[int], str]

    def from_cells(self, name: str, column: Sequence[str], coding: Coding) -> Trait:
        rows = self.pairing.rows
        cells = column if len(rows) == len(column) else [column[row] for row in rows.tolist()]

        def place(cell: str) -> str:
            return f"{self.source}, {self.place(rows[cells.index(cell)])}, trait {name!r}"

        counts = Counter(cells)
        meanings = interpret(counts, coding, name, place)
        code = dict(zip(counts, range(len(counts)), strict=True))
        codes = np.fromiter(map(code.__getitem__, cells), np.intp, len(cells))
        return self.from_likelihood(name, meanings.states, meanings.likelihood[codes], [meanings.note])

    def from_likelihood(
        self, name: str, states: Sequence[str], likelihood: Floats, notes: Sequence[str]
    ) -> Trait:
        """`likelihood` has a row for each paired row. A tip's rows must agree, missing values aside."""
        tips = self.pairing.tips
        blank = blank_likelihood(states)
        by_tip = np.full((len(self.tips), len(states)), blank)
        by_tip[tips] = likelihood
        repeats = np.flatnonzero(np.bincount(tips)[tips] > 1)
        if len(repeats):
            informative = repeats[(likelihood[repeats] != blank).any(axis=1)]
            by_tip[tips[informative]] = likelihood[informative]
            self._refuse_conflicts(name, informative, likelihood, by_tip)
            notes = [*notes, f"{len(repeats):,} rows of {self.source} share a tip, agree, and were merged."]
        return Trait(self.tips, states, by_tip, name, self.source, [*notes, *self.pairing.notes])

    def _refuse_conflicts(self, name: str, repeats: Ints, likelihood: Floats, by_tip: Floats) -> None:
        tips = self.pairing.tips[repeats]
        differs = (by_tip[tips] != likelihood[repeats]).any(axis=1)
        if differs.any():
            tip = tips[differs][0]
            pair = sorted([repeats[differs][0], repeats[(tips == tip) & ~differs][0]])
            first, second = (self.place(row) for row in self.pairing.rows[pair])
            raise InputError(
                f"{self.source}, {first} and {second}: {self.tips[tip]} has conflicting values of {name!r}; "
                "keep one row, and write a&b for a tip that may be in either state"
            )


def _paired(tips: tuple[str, ...], names: Sequence[str], source: str) -> Rows:
    return Rows(tips, TipIndex(tips).pair(names, source), source, lambda row: f"entry {row + 1}")


def _reordered(tips: tuple[str, ...], trait: Trait) -> Trait:
    if trait.tips == tips:
        return Trait(tips, trait.states, trait.likelihood, trait.name, trait.source, trait.notes)
    rows = _paired(tips, trait.tips, trait.source or "the trait")
    return rows.from_likelihood(trait.name, trait.states, trait.likelihood[rows.pairing.rows], trait.notes)


def _from_dict(tips: tuple[str, ...], states: dict[Any, Any]) -> Trait:
    global _last_dict
    # True equals 1 but names another state, and a list may be edited in place.
    kinds = set(map(type, states.values()))
    if _last_dict is not None:
        earlier, earlier_kinds, matched = _last_dict
        with suppress(TypeError, ValueError):  # a cell such as pandas' NA is neither equal nor unequal
            if matched.tips is tips and earlier_kinds == kinds and earlier == states:
                return matched
    matched = _from_mapping(tips, states)
    _last_dict = states.copy() if kinds.isdisjoint([list, set]) else deepcopy(states), kinds, matched
    return matched


def _from_mapping(tips: tuple[str, ...], mapping: TipStates) -> Trait:
    if not hasattr(mapping, "items"):
        raise InputError(
            f"a trait is a Trait, or a dict or Series of tip to state, not {type(mapping).__name__}"
        )
    items = list(mapping.items())
    if items and (isinstance(items[0][1], Trait | dict) or hasattr(mapping, "columns")):
        raise InputError(f"this is a table, not a trait; choose a column, as in table[{items[0][0]!r}]")
    rows = _paired(tips, [cell_text(tip) for tip, _ in items], "the trait")
    name = str(getattr(mapping, "name", None) or "trait")
    categorical: Any = getattr(mapping, "cat", None)
    order = list(map(cell_text, categorical.categories)) if getattr(categorical, "ordered", False) else None
    return rows.from_cells(name, [cell_text(state) for _, state in items], Coding(order))
