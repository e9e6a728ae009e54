"""Checks what the user gave as a model, and builds it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from difflib import get_close_matches
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from hpcsimmap.data.arrays import Ints, frozen
from hpcsimmap.data.model import Model, Root
from hpcsimmap.errors import InputError, listing
from hpcsimmap.models.families import NAMED, numbered
from hpcsimmap.models.given import RootLike, check_size, checked_root, square_matrix
from hpcsimmap.models.rate_classes import in_classes, numbered_alike

ModelLike = str | Model | ArrayLike

MODEL_NAMES = tuple(NAMED)
_SPELLING = {name.lower(): name for name in NAMED}


def build_model(
    model: ModelLike, states: Sequence[str], *, rate_classes: int = 1, root: RootLike | None = None
) -> Model:
    """A model from a name, or from a matrix of rate indices with 0 where there is no change.

    Its states may be more than `states`: a polymorphic model has every combination.
    """
    if isinstance(model, Model):
        if rate_classes not in (1, model.rate_classes):
            raise InputError(f"{model!r} is already built; give rate_classes to build_model")
        return model if root is None else replace(model, root=checked_root(root, model.states))
    states, root = tuple(states), "equal" if root is None else root
    check_size(len(states), rate_classes)
    if len(states) < 2:
        raise InputError(
            f"the trait does not vary: its only state is {listing(states) or 'missing'}; "
            "declare a second state to map it all the same"
        )
    if not isinstance(model, str):
        index = _from_matrix(model, states, rate_classes)
        return Model("custom", states, frozen(index, np.int32), checked_root(root, states), int(rate_classes))
    name = _spelt(model)
    states = _shape(name, states, rate_classes)[0]
    return _named(name, states, int(rate_classes), checked_root(root, states))


def _spelt(name: str) -> str:
    if name.lower() in _SPELLING:
        return _SPELLING[name.lower()]
    near = [_SPELLING[match] for match in get_close_matches(name.lower(), _SPELLING, 3)]
    choices = near or [name for name in NAMED if "-" not in name]
    raise InputError(f"there is no model {name!r}; use {listing(choices)}, or a matrix of rate indices")


@lru_cache(maxsize=64)
def _shape(name: str, states: tuple[str, ...], classes: int) -> tuple[tuple[str, ...], Ints]:
    family, ties = NAMED[name]
    states, rule = family(states, ties)
    check_size(len(states), classes)
    index = numbered(len(states), rule)
    return states, frozen(in_classes(index, classes, name) if classes > 1 else index, np.int32)


@lru_cache(maxsize=64)
def _named(name: str, states: tuple[str, ...], classes: int, root: Root) -> Model:
    return Model(name, *_shape(name, states, classes), root, classes)


def _from_matrix(matrix: ArrayLike, states: tuple[str, ...], classes: int) -> Ints:
    """With rate classes, the matrix may be that of one class or of all."""
    values = np.nan_to_num(square_matrix(matrix, states, {len(states), len(states) * classes}, "the model"))
    np.fill_diagonal(values, 0)
    if (values < 0).any() or (values != values.round()).any() or not values.any():
        raise InputError(
            "a model's matrix holds rate indices: 1, 2, ... for each rate, and 0 for no change; "
            "if these are the rates themselves, give them as rates"
        )
    index = numbered_alike(values.astype(np.int64) - 1)
    return index if len(index) == len(states) * classes else in_classes(index, classes, "custom")
