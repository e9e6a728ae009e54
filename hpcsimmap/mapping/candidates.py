"""Turns the names and files given as `--model` into the models of one trait."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from hpcsimmap.data.model import Model
from hpcsimmap.data.trait import Trait
from hpcsimmap.errors import InputError
from hpcsimmap.formats.matrices import read_matrix
from hpcsimmap.models import build_model


def family(name: str) -> str:
    """'dependent' for the variant 'dependent-ER'."""
    return name.partition("-")[0].lower()


def of_two_traits(names: Sequence[str]) -> bool:
    return any(family(name) in ("independent", "dependent") and not Path(name).suffix for name in names)


def candidates(
    trait: Trait, names: Sequence[str], rate_classes: Sequence[int] | None, root: str
) -> list[Model]:
    """Every model with every number of rate classes.

    By default there is one class, but a test of dependence also gets the independent model with two:
    otherwise a mere change of rate passes for correlation (Boyko and Beaulieu 2023).
    """
    wanted = [(name, classes) for classes in rate_classes or [1] for name in names]
    if rate_classes is None and "dependent" in map(family, names):
        wanted += [(name, 2) for name in names if family(name) == "independent"]
    return [_model(name, trait, classes, root) for name, classes in dict.fromkeys(wanted)]


def first_alike(models: Sequence[Model]) -> list[int]:
    """For each model, the first that is the same but for its name, as ER is to SYM with two states."""
    keys = [(m.states, m.rate_classes, m.index.tobytes()) for m in models]
    return [keys.index(key) for key in keys]


def _model(name: str, trait: Trait, rate_classes: int, root: str) -> Model:
    path = Path(name)
    if not (path.suffix or path.parent.name):
        return build_model(name, trait.states, rate_classes=rate_classes, root=root)
    matrix = read_matrix(name, trait.states)
    try:
        model = build_model(matrix.values, matrix.states, rate_classes=rate_classes, root=root)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    return replace(model, name=path.name)
