"""Traits from tables, workbooks, NEXUS matrices and the tips of trees."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from hpcsimmap.data.cells import Coding, sorted_states
from hpcsimmap.data.matching import Rows, TableTrait
from hpcsimmap.data.names import TipIndex, plain
from hpcsimmap.data.trait import Trait
from hpcsimmap.data.tree import Tree
from hpcsimmap.errors import InputError, counted, listing
from hpcsimmap.formats import spreadsheets
from hpcsimmap.formats.characters import character_table, has_matrix
from hpcsimmap.formats.files import FilePath, as_utf8, read_bytes
from hpcsimmap.formats.probabilities import probability_columns, probability_trait
from hpcsimmap.formats.table import Table
from hpcsimmap.formats.tip_comments import tip_table
from hpcsimmap.formats.tree_file import TreeFile, is_tree_file

#: Gives a file's tables: one, or one for each sheet. Knowing the tips helps to find a header.
Tables = Callable[[TipIndex | None], list[Table]]


def read_traits(
    path: FilePath,
    tree: Tree | None = None,
    *,
    key: str | None = None,
    states: Sequence[str] | None = None,
    missing: Collection[str] = (),
    sheet: str | None = None,
    exact_names: bool = False,
) -> TraitTable:
    """The traits of a file, by name. With `tree`, they come matched to its tips.

    `key` names the column of tip names, which is otherwise the one that matches most tips. `states` lists
    the states in order, observed or not. `missing` adds spellings of a missing value. `exact_names` takes
    a tip without a row as unknown even if a row's name is close to it.
    """
    spellings = [missing] if isinstance(missing, str) else missing
    coding = Coding(states and [str(state) for state in states], [str(spelling) for spelling in spellings])
    return TraitTable(_tables(path, sheet), tree and tree.tip_labels, key, coding, exact_names)


def _tables(path: FilePath, sheet: str | None) -> Tables:
    data = read_bytes(path)
    if data.startswith(spreadsheets.WORKBOOK_SIGNATURES):
        grids = spreadsheets.workbook_grids(data, path, sheet)
        names = {name: f"{path} (sheet {name})" if len(grids) > 1 else str(path) for name in grids}
        return partial(spreadsheets.tables_of, {names[name]: grid for name, grid in grids.items()}, path)
    data = as_utf8(data, path)
    if not is_tree_file(data):
        return partial(spreadsheets.tables_of, {str(path): spreadsheets.text_grid(data, path)}, path)
    file = TreeFile(path, data)
    table = character_table(file) if has_matrix(file) else tip_table(file)
    return lambda _: [table]


@dataclass(frozen=True, eq=False, repr=False)
class TraitTable(Mapping[str, Trait]):
    """A column becomes a trait when it is asked for, so a fault in one leaves the others usable."""

    tables: Tables
    tips: tuple[str, ...] | None = None
    key: str | None = None
    coding: Coding = field(default_factory=Coding)
    exact_names: bool = False

    def __post_init__(self) -> None:
        if not self._names:
            raise InputError(f"{self._rows.source} has tip names but no trait; add a column of states")

    def __getitem__(self, name: str) -> Trait:
        name = self._resolved(str(name))
        trait = self._trait(name)
        return trait if self.tips else TableTrait(trait, partial(self._on_tips, name))

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __repr__(self) -> str:
        return f"TraitTable({self._rows.source}: {listing(self._names)})"

    def select(self, names: Sequence[str] | None = None) -> tuple[list[Trait], list[str]]:
        """The named traits; or all that can be mapped, with a note on each column that cannot."""
        traits, notes = [], []
        for name in names or self._names:
            try:
                traits.append(_varying(self[name]))
            except InputError as error:
                if names or len(self._names) == 1:
                    raise
                notes.append(f"Left out: {error}.")
        if not traits:
            raise InputError(f"no column of {self._rows.source} can be mapped. {' '.join(notes[:5])}")
        return traits, notes

    @cached_property
    def _index(self) -> TipIndex | None:
        return None if self.tips is None else TipIndex(self.tips)

    @cached_property
    def _keyed(self) -> tuple[Table, str]:
        return _keyed(self.tables(self._index), self._index, self.key)

    @cached_property
    def _rows(self) -> Rows:
        table, key = self._keyed
        names = table.columns[key]
        index = self._index or TipIndex(list({plain(name): name for name in names if name}.values()))
        pairing = index.pair(names, table.source, exact_names=self.exact_names)
        pairing = replace(pairing, notes=(*pairing.notes, *table.notes))
        return Rows(self.tips or tuple(index.labels), pairing, table.source, table.place)

    @cached_property
    def _columns(self) -> list[str]:
        table, key = self._keyed
        return [name for name in table.columns if name not in (key, spreadsheets.ROW_NAMES)]

    @cached_property
    def _shares(self) -> list[str]:
        table, _ = self._keyed
        return [] if table.key else probability_columns(table, self._columns, self.coding.states)

    @cached_property
    def _names(self) -> list[str]:
        """A trait given as probabilities is named after its file."""
        others = [name for name in self._columns if name not in self._shares]
        stem = Path(self._rows.source).stem
        return (
            [f"{stem} probabilities" if stem in self._columns else stem, *others] if self._shares else others
        )

    @cached_property
    def _matched(self) -> dict[int, TraitTable]:
        return {}

    def _resolved(self, name: str) -> str:
        if name in self._keyed[0].columns or name in self._names:
            return name
        if f"character_{name}" in self._names:
            return f"character_{name}"
        return _column(name, self._names, self._rows.source)

    def _trait(self, name: str) -> Trait:
        table, _ = self._keyed
        if name not in table.columns:
            return probability_trait(
                table, self._rows, name, self.coding.states or sorted_states(self._shares)
            )
        coding = replace(self.coding, listed=table.states.get(name, ()))
        return self._rows.from_cells(name, table.columns[name], coding)

    def _on_tips(self, name: str, tips: tuple[str, ...]) -> Trait:
        if id(tips) not in self._matched:
            self._matched.clear()
            self._matched[id(tips)] = replace(self, tips=tips)
        matched = self._matched[id(tips)]
        before, after = (list(traits._keyed[0].columns) for traits in (self, matched))
        # The tips may show that what was taken for the header is a row, or the reverse.
        renamed = name in before and name not in after and len(before) == len(after)
        return matched[after[before.index(name)] if renamed else name]


class NoSuchColumn(InputError, KeyError):
    __str__ = InputError.__str__


def _column(name: str, names: Collection[str], source: str) -> str:
    """The column of that name, give or take case and underscores."""
    alike = [name] if name in names else [n for n in names if plain(n).casefold() == plain(name).casefold()]
    if len(alike) != 1:
        raise NoSuchColumn(f"{source} has no column {name!r}; choose from {listing(list(names), 20)}")
    return alike[0]


def _varying(trait: Trait) -> Trait:
    if len(trait.states) == 1:
        raise InputError(
            f"{trait.source}, trait {trait.name!r}: it does not vary, for every tip with a value is "
            f"{trait.states[0]}; to map it all the same, name the other states with --states"
        )
    return trait


def _keyed(tables: list[Table], index: TipIndex | None, key: str | None) -> tuple[Table, str]:
    """The table and column that name the most tips; without tips, the first table's most varied column."""
    best: list[tuple[Table, str]] = []
    most = -1
    for table in tables if index else tables[:1]:
        if table.key or key:
            fixed = table.key or _column(str(key), table.columns, table.source)
        for name in [fixed] if table.key or key else table.columns:
            distinct = set(table.columns[name]) - {""}
            if len(distinct) >= most:
                found = index.find(list(distinct)) if index else np.arange(len(distinct))
                count = np.count_nonzero(np.bincount(found[found >= 0]))
                best = [(table, name)] if count > most else [*best, (table, name)] if count == most else best
                most = max(most, int(count))
    if most == 0:
        return _keyed(tables, None, key) if index else best[0]
    # R writes row numbers beside the names.
    named = [(table, name) for table, name in best if not _counts_rows(table, name)] or best
    if index:
        _refuse_rivals(named, index)
    return named[0]


def _counts_rows(table: Table, name: str) -> bool:
    return name == spreadsheets.ROW_NAMES and all(map(str.isdigit, table.columns[name]))


def _refuse_rivals(keys: list[tuple[Table, str]], index: TipIndex) -> None:
    table, name = keys[0]
    for other_table, other in keys[1:]:
        if other_table is not table:
            raise InputError(
                f"{table.source} and {other_table.source} both name the tips; choose one with --sheet"
            )
        if not np.array_equal(index.find(table.columns[name]), index.find(table.columns[other])):
            raise InputError(
                f"{table.source}: the columns {name!r} and {other!r} both name "
                f"{counted(len(set(table.columns[name])), 'tip')}, in different orders; choose one with --key"
            )
