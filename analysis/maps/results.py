"""Opens a result of `map`, trait by trait."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, partial

from hpcsimmap.analysis.maps.clades import most_credible
from hpcsimmap.analysis.maps.tables import TraitSummary
from hpcsimmap.data.maps import Maps
from hpcsimmap.data.matching import match
from hpcsimmap.data.plan import Inference, Subject
from hpcsimmap.data.tree import Tree
from hpcsimmap.errors import InputError, counted, listing
from hpcsimmap.store.maps_reader import MapsReader
from hpcsimmap.store.reader import Result


def load_maps(path: str | os.PathLike[str]) -> MapsResult:
    """The result of `hpcsimmap map`, finished or not."""
    return MapsResult(Result(path))


def summarize(maps: Maps, name: str = "trait") -> TraitSummary:
    """The tables of maps that are in memory, as `load_maps` gives them for a file."""
    rates = maps.rates
    inferences = [Inference(0, rates.model, len(maps), rates, notes=maps.notes)] if rates else []
    return TraitSummary(name, maps.states, maps.tree, lambda: iter([maps]), inferences)


class MapsResult(Mapping[str, TraitSummary]):
    """The traits that have maps, by name. Each is read when it is asked for."""

    def __init__(self, result: Result) -> None:
        self.result, self._reader = result, MapsReader(result)
        self.plan = self._reader.plan

    @cached_property
    def tree(self) -> Tree:
        """The tree that the user named, or else the sample's maximum clade credibility tree."""
        trees = self.plan.trees
        return self.plan.summary_tree or (most_credible(trees) if len(trees) > 1 else trees[0])

    def select(self, names: Sequence[str] | None = None) -> list[str]:
        """These names if all have maps; by default, all that have."""
        if names is not None and not self:
            raise InputError(f"{self.result.path} has no maps yet; wait for its job, or run that again")
        self._reader.require(names or ())
        return list(names or self)

    def each(self, names: Sequence[str] | None = None, *, by_class: bool = False) -> Iterator[TraitSummary]:
        """The named traits, or all, one at a time."""
        return (self[name].by_class if by_class else self[name] for name in self.select(names))

    def one(self, name: str | None = None, *, by_class: bool = False) -> TraitSummary:
        """The named trait, or the only one."""
        names = self.select([] if name is None else [name])
        if len(names) > 1:
            raise InputError(f"{self.result.path} holds the traits {listing(names)}; choose one with --trait")
        return next(self.each(names, by_class=by_class))

    def subject(self, name: str) -> Subject:
        """A trait as it was read, with its models."""
        return self.plan.subjects[self._reader.traits[name]]

    def __getitem__(self, name: str) -> TraitSummary:
        number, subject = self._reader.traits[name], self.subject(name)
        blocks, inferences = partial(self._reader.blocks, number), self._reader.inferences(number)
        return TraitSummary(
            name, subject.states, self.tree, blocks, inferences, match(self.tree, subject.trait)
        )

    def __contains__(self, name: object) -> bool:
        return name in self._reader.traits

    def __iter__(self) -> Iterator[str]:
        return iter(self._reader.traits)

    def __len__(self) -> int:
        return len(self._reader.traits)

    def __repr__(self) -> str:
        return f"MapsResult({counted(self.plan.maps, 'map')} of {listing(list(self)) or 'no trait yet'})"
