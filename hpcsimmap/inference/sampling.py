"""Stochastic maps, under rates that are given, fitted or drawn from their posterior."""

from __future__ import annotations

import secrets
from dataclasses import replace
from numbers import Integral

import numpy as np

from hpcsimmap.data.maps import Maps
from hpcsimmap.data.matching import TraitLike, match
from hpcsimmap.data.rates import Chain, GammaPrior, Rates
from hpcsimmap.data.tree import Tree
from hpcsimmap.errors import InputError
from hpcsimmap.inference.engine import FAULTS, Engine, engine_of
from hpcsimmap.inference.fitting import Fit, RatesLike, as_rates
from hpcsimmap.inference.posterior import draw_posterior
from hpcsimmap.kernels.randomness import Stream
from hpcsimmap.kernels.sampler import TooManyChanges
from hpcsimmap.models import ModelLike, RootLike, build_model

Seed = int | Stream | None

MAX_MAPS = 100_000_000
#: In one call. Each change takes 14 bytes.
MAX_CHANGES = 500_000_000


def sample_maps(
    tree: Tree,
    trait: TraitLike,
    n: int = 1000,
    *,
    rates: str | RatesLike = "bayes",
    model: ModelLike = "ER",
    root: RootLike | None = None,
    rate_classes: int = 1,
    prior: GammaPrior | None = None,
    chain: Chain | None = None,
    seed: Seed = None,
) -> Maps:
    """Draws `n` histories of a trait, given its states at the tips.

    `rates` is "bayes" (one Q for each map, from the posterior), "ml", a matrix, a fit, or `Rates` with one
    row or `n`. The root is "equal" unless the fit or rates have their own.
    """
    stream = stream_of(seed)
    engine, chosen = _choose_rates(tree, trait, n, rates, model, root, rate_classes, prior, chain, stream)
    return draw_maps(engine, chosen, n, stream)


def infer_rates(
    tree: Tree,
    trait: TraitLike,
    n: int = 1000,
    *,
    rates: str | RatesLike = "bayes",
    model: ModelLike = "ER",
    root: RootLike | None = None,
    rate_classes: int = 1,
    prior: GammaPrior | None = None,
    chain: Chain | None = None,
    seed: Seed = None,
) -> Rates:
    """The rates that `sample_maps` would draw its maps under, without the maps."""
    stream = stream_of(seed)
    engine, chosen = _choose_rates(tree, trait, n, rates, model, root, rate_classes, prior, chain, stream)
    if isinstance(rates, str) and not np.isnan(chosen.log_likelihood).any():
        return chosen
    return replace(chosen, log_likelihood=np.array([engine.log_likelihood(Q) for Q in chosen.Q]))


def stream_of(seed: Seed) -> Stream:
    if isinstance(seed, Stream):
        return seed
    if seed is not None and not isinstance(seed, Integral):
        raise InputError(f"the seed is {seed!r}; give a whole number")
    return Stream(secrets.randbits(63) if seed is None else seed)


def check_count(n: int) -> None:
    if not (type(n) is int or isinstance(n, Integral)) or not 1 <= n <= MAX_MAPS:
        raise InputError(f"n is {n!r}; give a whole number from 1 to the limit of {MAX_MAPS:,}")


def _choose_rates(
    tree: Tree,
    trait: TraitLike,
    n: int,
    rates: str | RatesLike,
    model: ModelLike,
    root: RootLike | None,
    classes: int,
    prior: GammaPrior | None,
    chain: Chain | None,
    stream: Stream,
) -> tuple[Engine, Rates]:
    check_count(n)
    matched, method = match(tree, trait), rates if isinstance(rates, str) else None
    if method not in ("bayes", "ml", None):
        raise InputError(f'rates is {method!r}; use "bayes", "ml", a matrix or a fit')
    if method != "bayes" and (prior is not None or chain is not None):
        raise InputError('a prior and a chain have no effect unless rates is "bayes"; drop them')
    if method is None:
        given = as_rates(
            rates.rates_for_maps if isinstance(rates, Fit) else rates, matched.states, root, classes
        )
        return engine_of(tree, matched, given.model), given
    built = build_model(model, matched.states, rate_classes=classes, root=root)
    engine = engine_of(tree, matched, built)
    if method == "ml":
        return engine, Fit(engine, built).rates_for_maps
    return engine, draw_posterior(engine, built, n, prior, chain, stream)


def draw_maps(engine: Engine, rates: Rates, n: int, stream: Stream) -> Maps:
    model, values = rates.model, np.ascontiguousarray(rates.values, np.float64)
    if values.shape not in ((1, model.parameter_count), (n, model.parameter_count)):
        raise InputError(f"there are {len(values):,} sets of rates for {n:,} maps; give one, or one for each")
    if not (least := values.item(values.argmin())) >= 0:  # quicker than min on a few values
        raise InputError(f"a rate is {least:g}; use 0 or more")
    try:
        columns, log_likelihood = engine.sampler.draw(model.index, values, n, stream, MAX_CHANGES)
    except FAULTS as fault:
        raise engine.explain(fault) from None
    except TooManyChanges as fault:
        raise InputError(
            f"the maps would hold about {fault.args[0]:.2g} changes and the limit is {MAX_CHANGES:,}; "
            "draw fewer at a time, and check that rates and branch lengths are in the same unit"
        ) from None
    rates = Rates(rates.method, model, values, log_likelihood, rates.prior, rates.convergence, rates.notes)
    maps = Maps(engine.tree, model.hidden_states, *columns, rates, notes=engine.notes + rates.notes)
    return maps if model.rate_classes == 1 else maps.lumped(model.states, model.observed)
