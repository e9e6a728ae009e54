"""How rates are to be inferred, and the rates that a set of maps was drawn under."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral, Real
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from hpcsimmap.data.arrays import Floats
from hpcsimmap.data.model import Model
from hpcsimmap.errors import InputError


@dataclass(frozen=True)
class GammaPrior:
    """A gamma prior on the overall rate, which a flat Dirichlet shares out among a model's rates.

    `mean` is a number, "ml" (the maximum-likelihood overall rate) or "parsimony" (twice the parsimony
    changes, at least one, over the tree's length). Give `shape` or `rate`; with neither, shape is 0.25.
    """

    mean: float | Literal["ml", "parsimony"] = "parsimony"
    shape: float | None = None
    rate: float | None = None

    def __post_init__(self) -> None:
        if self.shape is not None and self.rate is not None:
            raise InputError("a gamma prior takes its mean and either shape or rate; drop one of the two")
        mean = None if self.mean in ("ml", "parsimony") else self.mean
        for name, value in (("mean", mean), ("shape", self.shape), ("rate", self.rate)):
            if value is not None and not (isinstance(value, Real) and 0 < value < math.inf):
                also = ', "ml" or "parsimony"' if name == "mean" else ""
                raise InputError(f"the prior's {name} is {value!r}; give a positive number{also}")

    def shape_and_rate(self, mean: float) -> tuple[float, float]:
        """The two parameters, once the mean is known as a number."""
        if self.rate is not None:
            return mean * self.rate, self.rate
        shape = 0.25 if self.shape is None else self.shape
        return shape, shape / mean if mean > 0 else math.inf


@dataclass(frozen=True)
class Chain:
    """A random-walk Metropolis chain of fixed length, in place of a sampler that chooses its own."""

    burnin: int
    generations: int
    thin: int

    def __post_init__(self) -> None:
        whole = all(isinstance(value, Integral) for value in (self.burnin, self.generations, self.thin))
        if not (whole and self.burnin >= 0 and 1 <= self.thin <= self.generations):
            raise InputError(
                "a chain takes whole numbers: burnin of 0 or more, and thin from 1 to generations"
            )


@dataclass(frozen=True, eq=False)
class Convergence:
    """The worst split R-hat and bulk effective sample size over the rates and the log-likelihood.

    Draws are stored chain after chain, in order. A direct draw has one chain of independent draws.
    """

    sampler: Literal["direct", "hamiltonian", "metropolis"]
    chains: int
    iterations: int
    r_hat: float
    ess: float
    converged: bool


@dataclass(frozen=True, eq=False)
class Rates:
    """The rates behind a set of maps: a row of `values` for each map, or one row for all of them.

    `prior` is the gamma prior's (shape, rate) as it was resolved for these data. `notes` passes to the maps.
    """

    method: Literal["given", "ml", "bayes"]
    model: Model
    values: Floats
    log_likelihood: Floats
    prior: tuple[float, float] | None = None
    convergence: Convergence | None = None
    notes: tuple[str, ...] = ()

    @cached_property
    def Q(self) -> Floats:
        """One matrix for each row of `values`."""
        return self.model.Q(self.values)

    @property
    def overall(self) -> Floats:
        """The mean rate of leaving a state, for each row of `values`."""
        return np.sum(self.values * self.model.weights, axis=-1)

    def take(self, rows: ArrayLike) -> Rates:
        chosen = np.asarray(rows)
        return replace(self, values=self.values[chosen], log_likelihood=self.log_likelihood[chosen])
