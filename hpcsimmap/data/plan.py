"""What a run of `map` sets out to do, and what it infers on the way to its maps."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from hpcsimmap.data.maps import Maps
from hpcsimmap.data.model import Model
from hpcsimmap.data.rates import GammaPrior, Rates
from hpcsimmap.data.trait import Trait
from hpcsimmap.data.tree import Tree


@dataclass(frozen=True, eq=False)
class Subject:
    """A trait, and how it is analysed. Several `models` are averaged by their Akaike weights."""

    trait: Trait
    models: tuple[Model, ...]
    rates: Literal["bayes", "ml"] | Rates = "bayes"
    prior: GammaPrior | None = None

    @property
    def method(self) -> Literal["bayes", "ml", "given"]:
        return "given" if isinstance(self.rates, Rates) else self.rates

    @cached_property
    def states(self) -> tuple[str, ...]:
        """The states that its maps are reported in: a model may add some that no tip has."""
        return tuple(dict.fromkeys(state for model in self.models for state in model.states))

    def observed(self, maps: Maps) -> Maps:
        """Maps in `states`, from maps whose states are the rows of their model's Q."""
        assert maps.rates is not None
        if maps.states == self.states:
            return maps
        model = maps.rates.model
        numbers = np.array([self.states.index(state) for state in model.states])
        lumped = maps.lumped(self.states, numbers[model.observed])
        return lumped if model.rate_classes > 1 else replace(lumped, hidden=None)


@dataclass(frozen=True, eq=False)
class Plan:
    """`maps` histories of each subject, shared evenly among `trees`, which all have the same tips.

    Each trait's rows follow the tips of the first tree. `notes` is what to say about the input as a whole.
    """

    trees: Sequence[Tree]
    subjects: Sequence[Subject]
    maps: int
    seed: int
    summary_tree: Tree | None = None
    notes: Sequence[str] = ()

    def maps_on(self, tree: int) -> int:
        return (tree + 1) * self.maps // len(self.trees) - tree * self.maps // len(self.trees)


@dataclass(frozen=True, eq=False)
class Inference:
    """One model of one trait on one tree: its weight, how many maps it drew, and the rates behind them.

    `rates` is None where a model's weight earned it no maps. `unbounded` names rates as "a->b".
    """

    tree: int
    model: Model
    maps: int
    rates: Rates | None
    weight: float = 1.0
    aic: float = float("nan")
    unbounded: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
