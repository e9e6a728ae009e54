"""Maximum-likelihood fits, and their comparison."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from hpcsimmap.data.arrays import Floats
from hpcsimmap.data.matching import TraitLike, match
from hpcsimmap.data.model import Model
from hpcsimmap.data.rates import Rates
from hpcsimmap.data.tree import Tree
from hpcsimmap.inference.engine import Engine, engine_of
from hpcsimmap.inference.search import SATURATED, Peak, Search
from hpcsimmap.models import ModelLike, RootLike, build_model, checked_root, model_of
from hpcsimmap.models.rate_classes import slowest_first


class Fit:
    """A model at its maximum likelihood. `states` names the rows ("from") and columns ("to") of `Q`."""

    def __init__(self, engine: Engine, model: Model) -> None:
        self.model, self.states, self.notes = model, model.hidden_states, engine.notes
        self.parameter_count = model.parameter_count
        self._tree, self._matched = engine.tree, engine.matched
        self._best, self._moderate = Search(engine, model).highest()
        self.log_likelihood = self._best.log_likelihood
        self.aic = 2 * self.parameter_count - 2 * self.log_likelihood

    @cached_property
    def rates(self) -> Rates:
        return self._rates_at(self._best)

    @cached_property
    def rates_for_maps(self) -> Rates:
        """The best rates below saturation: faster ones would only add countless changes to each map."""
        if self._moderate is self._best:
            return self.rates
        note = (
            f"The likelihood still rises at {SATURATED} changes on a branch of mean length, so the maps use "
            "the best rates below that. Their numbers of changes reflect this cap, not the data."
        )
        return replace(self._rates_at(self._moderate), notes=(note,))

    def _rates_at(self, peak: Peak) -> Rates:
        values = slowest_first(self.model, peak.values[None])
        return Rates("ml", self.model, values, np.array([peak.log_likelihood]))

    @property
    def Q(self) -> Floats:
        return self.rates.Q[0]

    @cached_property
    def aicc(self) -> float:
        """The sample size is the number of tips with data. Infinite if they are too few."""
        spare = np.count_nonzero(~self._matched.missing) - self.parameter_count - 1
        penalty = 2 * self.parameter_count * (self.parameter_count + 1)
        return self.aic + penalty / int(spare) if spare > 0 else math.inf

    @cached_property
    def unbounded(self) -> tuple[str, ...]:
        """The changes, as "a->b", whose rates have no upper end to their 95% profile interval."""
        best = Peak(self.log_likelihood, self.rates.values[0])
        rates = Search(engine_of(self._tree, self._matched, self.model), self.model).unbounded(best)
        cells = np.argwhere(np.isin(self.model.index, rates))
        return tuple(f"{self.states[i]}->{self.states[j]}" for i, j in cells)

    def __repr__(self) -> str:
        cells = [["from", *(f"to {state}" for state in self.states)]]
        cells += [
            [state, *(f"{rate:.4g}" for rate in row)] for state, row in zip(self.states, self.Q, strict=True)
        ]
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        lines = ["  ".join(map(str.rjust, row, widths)) for row in cells]
        title = f"Fit({self.model.name}, log-likelihood {self.log_likelihood:.4f}, AIC {self.aic:.2f})"
        unbounded = [f"The data cannot bound {', '.join(self.unbounded)}."] if self.unbounded else []
        return "\n".join([title, *lines, *unbounded, *self.notes])


RatesLike = Fit | Rates | ArrayLike


def fit(
    tree: Tree,
    trait: TraitLike,
    model: ModelLike = "ER",
    *,
    root: RootLike | None = None,
    rate_classes: int = 1,
) -> Fit:
    """`model` is a name, a matrix of rate indices or a `Model`. The root is "equal", or the Model's own."""
    matched = match(tree, trait)
    model = build_model(model, matched.states, rate_classes=rate_classes, root=root)
    return Fit(engine_of(tree, matched, model), model)


def akaike_weights(scores: Sequence[float]) -> Floats:
    """From AIC or AICc. NaN if every score is infinite."""
    values = np.array(scores, np.float64)
    if not np.isfinite(values).any():
        return np.full(len(values), np.nan)
    weights = np.exp((values.min() - values) / 2)
    return weights / weights.sum()


def as_rates(given: RatesLike, states: Sequence[str], root: RootLike | None, rate_classes: int) -> Rates:
    """A fit and rates keep their own root unless one is given."""
    if not isinstance(given, Fit | Rates):
        return model_of(given, states, "equal" if root is None else root, rate_classes)
    rates = given.rates if isinstance(given, Fit) else given
    if root is None:
        return rates
    return replace(rates, model=replace(rates.model, root=checked_root(root, rates.model.states)))
