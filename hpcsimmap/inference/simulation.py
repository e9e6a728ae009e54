"""Histories with no data to condition on: they are the maps of a trait that is missing at every tip."""

from __future__ import annotations

import string
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from hpcsimmap.data.maps import Maps
from hpcsimmap.data.model import Model
from hpcsimmap.data.rates import Rates
from hpcsimmap.data.trait import Trait
from hpcsimmap.data.tree import Tree
from hpcsimmap.inference.engine import Engine
from hpcsimmap.inference.fitting import Fit, RatesLike, as_rates
from hpcsimmap.inference.sampling import Seed, check_count, draw_maps, stream_of
from hpcsimmap.models import RootLike
from hpcsimmap.models.given import labels_of


def simulate(
    tree: Tree,
    Q: RatesLike,
    n: int = 1,
    *,
    states: Sequence[str] | None = None,
    root: RootLike | None = None,
    seed: Seed = None,
) -> Maps:
    """`n` histories from the root down. The states of a matrix are a, b, ... unless they are given."""
    check_count(n)
    if isinstance(Q, Fit):
        Q = Q.rates_for_maps
    if states is None and (labels := labels_of(Q)):
        states = labels[0]
    if states is None:
        states = () if isinstance(Q, Rates) else default_states(len(np.atleast_1d(np.asarray(Q, object))))
    rates = as_rates(Q, states, root, 1)
    engine = Engine(tree, _unseen(len(tree.tips), rates.model.states), rates.model)
    return draw_maps(engine, rates, n, stream_of(seed))


@lru_cache(maxsize=1)
def _unseen(tips: int, states: tuple[str, ...]) -> Trait:
    return Trait(("",) * tips, states, np.ones((tips, len(states))))


def default_states(count: int) -> tuple[str, ...]:
    if count <= len(string.ascii_lowercase):
        return tuple(string.ascii_lowercase[:count])
    return tuple(f"s{number}" for number in range(1, count + 1))


def draw_prior(model: Model, shape: float, rate: float, n: int, seed: Seed) -> Rates:
    """Rates whose overall rate is gamma, shared out by a flat Dirichlet."""
    random = stream_of(seed).generator()
    shares = random.standard_exponential((n, model.parameter_count))
    overall = random.gamma(shape, 1 / rate, (n, 1))
    values = overall * shares / (shares.sum(axis=1, keepdims=True) * model.weights)
    return Rates("given", model, values, np.full(n, np.nan), (shape, rate))
