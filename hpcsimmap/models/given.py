"""Checks the rate matrices and root distributions that users give."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache
from numbers import Integral
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from hpcsimmap.data.arrays import Floats, frozen
from hpcsimmap.data.model import Model, Root
from hpcsimmap.data.rates import Rates
from hpcsimmap.data.trait import MAX_STATES
from hpcsimmap.errors import InputError, listing
from hpcsimmap.models.families import numbered

RootLike = str | Sequence[float] | Mapping[str, float] | Floats

ROOT_RULES = ("equal", "stationary", "fitzjohn")
#: People copy rates and probabilities from printed output.
ROUNDING = 2e-3


def model_of(Q: ArrayLike, states: Sequence[str], root: RootLike = "equal", rate_classes: int = 1) -> Rates:
    """Given rates, as the values of a model in which every rate is free."""
    model = free_model(tuple(states), checked_root(root, states), rate_classes)
    values = checked_Q(Q, model.hidden_states)[model.index >= 0]
    return Rates("given", model, values[None], np.full(1, np.nan))


@lru_cache(maxsize=64)
def free_model(states: tuple[str, ...], root: Root, classes: int) -> Model:
    check_size(len(states), classes)
    index = numbered(len(states) * classes, lambda i, j: (i, j))
    return Model("given", states, frozen(index, np.int32), root, classes)


def check_size(states: int, classes: int) -> None:
    if not isinstance(classes, Integral) or classes < 1:
        raise InputError(f"the number of rate classes is {classes!r}; give a whole number, 1 or more")
    if states * classes > MAX_STATES:
        raise InputError(
            f"the model has {states * classes:,} states over its rate classes and the limit is {MAX_STATES}; "
            "use fewer"
        )


def labels_of(matrix: Any) -> list[list[str]]:
    """Those of a DataFrame's rows and columns, leaving out an axis that merely counts from 0."""
    axes = matrix.axes if hasattr(matrix, "columns") and matrix.shape[0] == matrix.shape[1] else ()
    return [list(map(str, axis)) for axis in axes if list(axis) != list(range(len(axis)))]


def square_matrix(matrix: Any, states: Sequence[str], sizes: Collection[int], what: str) -> Floats:
    """A copy. A DataFrame with labels is put in the order of the states."""
    if labels := labels_of(matrix):
        if any(sorted(axis) != sorted(states) for axis in labels):
            raise InputError(
                f"{what} is labelled {listing(list(dict.fromkeys(labels[0] + labels[-1])))}, but the states "
                f"are {listing(states)}; name them alike"
            )
        matrix = matrix.set_axis(labels[0]).set_axis(labels[-1], axis=1).loc[list(states), list(states)]
    try:
        values = np.array(matrix, np.float64, order="C")
    except (TypeError, ValueError):
        raise InputError(
            f"{what} is not a matrix of numbers; give a row and a column for each state"
        ) from None
    if values.ndim != 2 or len(values) != values.shape[1] or len(values) not in sizes:
        raise InputError(
            f"{what} has the shape {values.shape}, but the states are {listing(states)}; give a row and a "
            "column for each, or pass the fit itself if its model has rate classes or further states"
        )
    return values


def checked_Q(Q: ArrayLike, states: Sequence[str]) -> Floats:
    values = square_matrix(Q, states, [len(states)], "Q")
    diagonal = values.diagonal().copy()
    np.fill_diagonal(values, 0)
    if not 0 <= values.min() <= values.max() < np.inf:
        i, j = np.argwhere(~((values >= 0) & (values < np.inf)))[0]
        raise InputError(f"the rate from {states[i]} to {states[j]} is {values[i, j]:g}; use 0 or more")
    leaving = values.sum(axis=1)
    balanced = np.abs(leaving + diagonal) <= ROUNDING * leaving
    if not balanced.all():
        row = balanced.argmin()
        raise InputError(
            f"row {row + 1} of Q (from {states[row]}) sums to {leaving[row] + diagonal[row]:g}, but rows "
            f"must sum to 0: rates run from row to column, so make its diagonal {0 - leaving[row]:g}"
        )
    np.fill_diagonal(values, 0 - leaving)
    return values


def checked_root(root: RootLike, states: Sequence[str]) -> Root:
    """A rule's name, probabilities in the states' order or by name, or text: "0.2,0.8" or "a=0.2,b=0.8"."""
    if isinstance(root, str) and root.lower() in ROOT_RULES:
        return cast(Root, root.lower())
    advice = f"use {', '.join(ROOT_RULES)}, or a probability for each of {listing(states)}"
    try:
        values = np.array(_in_order(root, states), np.float64)
    except (TypeError, ValueError):
        raise InputError(f"the root is {root!r}; {advice}") from None
    if values.shape != (len(states),):
        raise InputError(f"the root has {values.size} probabilities for {len(states)} states; {advice}")
    if not (values.min() >= 0 and abs(values.sum() - 1) <= ROUNDING * len(states) * 2.5):
        raise InputError(f"the root's probabilities are {listing(values.tolist())}; make them sum to 1")
    return tuple((values if abs(values.sum() - 1) < 1e-12 else values / values.sum()).tolist())


def _in_order(root: Any, states: Sequence[str]) -> Any:
    if isinstance(root, str):
        items = root.split(",")
        root = dict(item.rsplit("=", 1) for item in items) if "=" in root else items
    if not hasattr(root, "items"):
        return root
    by_name = {str(state).strip(): probability for state, probability in root.items()}
    if not set(by_name) <= set(states):
        raise ValueError
    return [by_name.get(state, 0) for state in states]
