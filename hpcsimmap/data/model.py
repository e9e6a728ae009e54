"""The one type of which every model is a value."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeVar

import numpy as np
from numpy.typing import NDArray

from hpcsimmap.data.arrays import Floats, Ints
from hpcsimmap.errors import counted, listing

Number = TypeVar("Number", bound=np.generic)

#: A rule, or one probability for each observed state.
Root = Literal["equal", "stationary", "fitzjohn"] | tuple[float, ...]


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """Turns a vector of rates into Q (row to column; rows sum to 0).

    The process runs on `rate_classes` copies of the observed `states`, class by class.
    `index[i, j]` is the number of the rate from hidden state i to j, or -1 where there is none.
    """

    name: str
    states: tuple[str, ...]
    index: Ints
    root: Root = "equal"
    rate_classes: int = 1

    @property
    def label(self) -> str:
        return model_label(self.name, self.rate_classes)

    @property
    def size(self) -> int:
        """The number of rows of Q."""
        return len(self.index)

    @cached_property
    def parameter_count(self) -> int:
        return int(self.index.max()) + 1

    @cached_property
    def observed(self) -> Ints:
        """The observed state of each hidden state."""
        return np.tile(np.arange(len(self.states), dtype=np.uint8), self.rate_classes)

    @cached_property
    def hidden_states(self) -> tuple[str, ...]:
        """The names of Q's rows."""
        if self.rate_classes == 1:
            return self.states
        return tuple(f"{state} (R{c + 1})" for c in range(self.rate_classes) for state in self.states)

    @cached_property
    def weights(self) -> Floats:
        """`rates @ weights` is the overall rate: the mean, over states, of the rate of leaving."""
        return np.bincount(self.index[self.index >= 0]) / self.size

    @cached_property
    def weight_sum(self) -> float:
        return float(self.weights.sum())

    @cached_property
    def fan_out(self) -> int:
        """The most kinds of change out of any one state."""
        return int((self.index >= 0).sum(axis=1).max())

    def Q(self, rates: Floats) -> Floats:
        """The matrix of a vector of rates, or a stack of matrices for a stack of vectors."""
        Q = np.where(self.index >= 0, np.take(rates, self.index, axis=-1), 0.0)
        np.einsum("...ii->...i", Q)[...] -= Q.sum(axis=-1)
        return Q

    def rates(self, Q: NDArray[Number]) -> NDArray[Number]:
        """The inverse of `Q`."""
        numbers, cells = np.unique(self.index, return_index=True)
        return Q.reshape(*Q.shape[:-2], -1)[..., cells[numbers >= 0]]

    def __repr__(self) -> str:
        return f"Model({self.name}, states {listing(self.states)}, {counted(self.parameter_count, 'rate')})"


def model_label(name: str, rate_classes: int) -> str:
    """What a model is called in tables."""
    return name if rate_classes == 1 else f"{name} ({rate_classes} rate classes)"
