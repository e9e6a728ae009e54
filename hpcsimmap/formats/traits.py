"""Traits from tables, workbooks, NEXUS matrices and the tips of trees."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path

from hpcsimmap.data.cells import Coding, sorted_states
from hpcsimmap.data.matching import Rows, TableTrait
from hpcsimmap.data.names import TipIndex, plain
from hpcsimmap.data.trait import Trait
from hpcsimmap.data.tree import Tree
from hpcsimmap.errors import InputError, listing
from hpcsimmap.formats import spreadsheets
from hpcsimmap.formats.characters import character_table, has_matrix
from hpcsimmap.formats.files import FilePath, as_utf8, read_bytes
from hpcsimmap.formats.key_column import column_named, key_column
from hpcsimmap.formats.probabilities import probability_columns, probability_trait
from hpcsimmap.formats.text_table import ROW_NAMES, TextTable
from hpcsimmap.formats.tip_comments import tip_table
from hpcsimmap.formats.tree_file import TreeFile, is_tree_file

#: A file's tables, or a function that lays them out once the tips, which help to find a header, are known.
Tables = list[TextTable] | Callable[[TipIndex | None], list[TextTable]]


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
    return TraitTable(_tables(path, sheet), tree.tip_labels if tree else None, key, coding, exact_names)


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
    return [character_table(file) if has_matrix(file) else tip_table(file)]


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
    def _keyed(self) -> tuple[TextTable, str]:
        tables = self.tables(self._index) if callable(self.tables) else self.tables
        return key_column(tables, self._index, self.key)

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
        return [name for name in table.columns if name not in (key, ROW_NAMES)]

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
        return column_named(name, self._names, self._rows.source)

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


def _varying(trait: Trait) -> Trait:
    if len(trait.states) == 1:
        raise InputError(
            f"{trait.source}, trait {trait.name!r}: it does not vary, for every tip with a value is "
            f"{trait.states[0]}; to map it all the same, name the other states with --states"
        )
    return trait
