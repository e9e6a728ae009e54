"""Hidden rate classes (Beaulieu, O'Meara and Donoghue 2013): copies of a model, and switches among them."""

from __future__ import annotations

from collections.abc import Hashable
from functools import lru_cache

import numpy as np

from hpcsimmap.data.arrays import Floats, Ints
from hpcsimmap.data.model import Model
from hpcsimmap.models.families import TIES, numbered, tied


def in_classes(index: Ints, classes: int, name: str) -> Ints:
    """ER, SYM and ARD tie the switches as they tie the changes, as phytools' fitHRM does.

    In other models a switch does not depend on the state, which keeps two independent traits independent.
    """
    k = len(index)

    def rule(i: int, j: int) -> Hashable | None:
        (source_class, source), (target_class, target) = divmod(i, k), divmod(j, k)
        if source_class == target_class:
            return None if index[source, target] < 0 else ("change", source_class, index[source, target])
        if source != target:
            return None
        return "switch", tied(name, i, j) if name in TIES else (source_class, target_class)

    return numbered(k * classes, rule)


def class_blocks(model: Model) -> list[Ints]:
    """For each rate class, the part of the model's index that holds its changes of state."""
    k = len(model.states)
    return [model.index[c : c + k, c : c + k] for c in range(0, model.size, k)]


def slowest_first(model: Model, values: Floats) -> Floats:
    """Rates (..., rate) with the classes renumbered by their mean rate of changing state.

    Where classes are interchangeable their numbers mean nothing, and a sampler swaps them freely.
    """
    if model.rate_classes == 1 or not _interchangeable(model):
        return values
    flat, blocks = values.reshape(-1, model.parameter_count), class_blocks(model)
    speeds = np.stack([flat[:, block[block >= 0]].sum(axis=1) for block in blocks], axis=1)
    orders, which = np.unique(speeds.argsort(axis=1, kind="stable"), axis=0, return_inverse=True)
    sources = np.array([model.rates(_reordered(model, order)) for order in orders])
    return np.take_along_axis(flat, sources[which.ravel()], axis=1).reshape(values.shape)


def _reordered(model: Model, order: Ints) -> Ints:
    k = len(model.states)
    rows = (order[:, None] * k + np.arange(k)).ravel()
    return model.index[np.ix_(rows, rows)]


@lru_cache(maxsize=16)
def _interchangeable(model: Model) -> bool:
    """One swap and one rotation generate every order."""
    classes = np.arange(model.rate_classes)
    for order in (np.r_[1, 0, classes[2:]], np.roll(classes, 1)):
        moved = _reordered(model, order)
        if not np.array_equal(numbered_alike(moved), numbered_alike(model.index)):
            return False
    return True


def numbered_alike(index: Ints) -> Ints:
    """The same ties among cells, with the rates numbered as they first appear."""
    return numbered(len(index), lambda i, j: None if index[i, j] < 0 else index[i, j])
