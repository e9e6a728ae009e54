"""Named functions of Q, by which estimated rates are set against the true ones.

They are defined for any model over the same observed states, so the fitted model need not be the true
one, and none depends on how the hidden rate classes are numbered.
"""

from __future__ import annotations

from functools import lru_cache

import numpy as np

from hpcsimmap.data.arrays import Floats, Ints
from hpcsimmap.data.model import Model
from hpcsimmap.data.variables import kinds_of_change

CLASS_NAMES = ["rate:slowest_class", "rate:fastest_class", "rate:between_classes"]


class RateSummary:
    """`rate` is the mean rate of leaving an observed state; `rate:a->b` is a mean over rate classes.

    Of the kinds of change that share their rates under `model`, only the first is kept.
    """

    def __init__(self, model: Model) -> None:
        cells = _parameters(model)[0]
        kinds = [
            kind for kind in sorted(np.unique(cells, axis=0, return_index=True)[1]) if cells[kind].max() >= 0
        ]
        self._kinds = kinds if len(kinds) > 1 else []
        self._by_class = model.rate_classes > 1
        named = kinds_of_change(model.states)
        self.names = ["rate", *("rate:{}->{}".format(*named[kind]) for kind in self._kinds)]
        self.names += CLASS_NAMES if self._by_class else []

    def __call__(self, model: Model, values: Floats) -> Floats:
        """(draw, name), from the `values` (draw, parameter) of any model."""
        cells, weights = _parameters(model)
        padded = np.concatenate([values, np.zeros((len(values), 1))], axis=1)  # parameter -1 is no rate
        totals = np.einsum("dp,tp->td", values, weights)
        leaving, switching = totals[:-1], totals[-1]
        columns = [leaving.mean(axis=0), *padded[:, cells[self._kinds]].sum(axis=2).T / model.rate_classes]
        if self._by_class:
            columns += [leaving.min(axis=0), leaving.max(axis=0), switching]
        return np.stack(columns, axis=1)


@lru_cache(maxsize=64)
def _parameters(model: Model) -> tuple[Ints, Floats]:
    """The parameters behind each kind of change, and their weights in each class's rate and in switching."""
    states, classes = len(model.states), model.rate_classes
    index = model.index.reshape(classes, states, classes, states).transpose(1, 3, 0, 2)
    changing, switching = index[~np.eye(states, dtype=bool)], index[:, :, ~np.eye(classes, dtype=bool)]

    def uses(parameters: Ints) -> Ints:
        return np.bincount(parameters[parameters >= 0], minlength=model.parameter_count)

    weights = [*(uses(changing[:, c]) / states for c in range(classes)), uses(switching) / model.size]
    return changing.reshape(len(changing), -1), np.array(weights)
