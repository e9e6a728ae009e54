"""A discrete trait as a tips-by-states matrix of likelihoods."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from hpcsimmap.data.arrays import Bools, Floats, Ints, frozen
from hpcsimmap.errors import InputError, counted, listing
from hpcsimmap.kernels import topology

MAX_STATES = 256


def blank_likelihood(states: Sequence[str]) -> float:
    """What a missing tip has in every column. With one state it is 0, to tell it from a known tip."""
    return float(len(states) > 1)


class Trait:
    """Row i of `likelihood` is the probability of what was seen at `tips[i]`, given each state.

    A known tip has one 1, a missing tip all 1s, an ambiguous tip several. `source` names the file for
    messages, and `notes` holds what its reader should be told about it.
    """

    def __init__(
        self,
        tips: Sequence[str],
        states: Sequence[str],
        likelihood: ArrayLike,
        name: str = "trait",
        source: str = "",
        notes: Sequence[str] = (),
    ) -> None:
        self.tips, self.states, self.notes = tuple(tips), tuple(map(str, states)), tuple(notes)
        self.name, self.source = name, source
        self.likelihood: Floats = frozen(likelihood, np.float64)
        if len(self.states) > MAX_STATES:
            raise InputError(f"{name} has {len(states):,} states and the limit is {MAX_STATES}; merge some")
        if len(set(self.states)) != len(self.states):
            raise InputError(f"{name} lists a state twice: {listing(self.states)}")
        if self.likelihood.shape != (len(self.tips), len(self.states)):
            raise InputError(f"{name} needs one row of likelihoods for each tip and a column for each state")
        if self.likelihood.size and not (self.likelihood.min() >= 0 and self.likelihood.max() <= 1):
            raise InputError(f"the likelihoods of {name} must lie between 0 and 1")

    @property
    def missing(self) -> Bools:
        """The tips that say nothing about the state."""
        return (self.likelihood == self.likelihood[:, :1]).all(axis=1)

    @property
    def known(self) -> Bools:
        """The tips with exactly one possible state."""
        return np.count_nonzero(self.likelihood, axis=1) == 1

    @cached_property
    def tip_counts(self) -> Ints:
        """For each state, the tips that favour it over all the others together."""
        return topology.count_favoured(self.likelihood)

    def with_states(self, states: Sequence[str]) -> Trait:
        """The same observations over `states`, in that order, which may add states that no tip has."""
        if tuple(states) == self.states:
            return self
        if not set(self.states) <= set(states):
            raise InputError(
                f"{self.name} has the states {listing(self.states)}, but the model or rates are for "
                f"{listing(states)}; use ones made for this trait"
            )
        likelihood = np.zeros((len(self.tips), len(states)))
        likelihood[:, [list(states).index(state) for state in self.states]] = self.likelihood
        likelihood[(self.likelihood == blank_likelihood(self.states)).all(axis=1)] = 1
        return Trait(self.tips, states, likelihood, self.name, self.source, self.notes)

    def __repr__(self) -> str:
        return f"Trait({self.name!r}, {counted(len(self.tips), 'tip')}, states {listing(self.states)})"
