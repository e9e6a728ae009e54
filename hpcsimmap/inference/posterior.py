"""Draws rates from their posterior, by the sampler that suits the model."""

from __future__ import annotations

import math

import numpy as np

from hpcsimmap.data.arrays import Floats
from hpcsimmap.data.model import Model
from hpcsimmap.data.rates import Chain, Convergence, GammaPrior, Rates
from hpcsimmap.errors import InputError
from hpcsimmap.inference.convergence import worst_diagnostics
from hpcsimmap.inference.engine import FAULTS, Engine
from hpcsimmap.inference.fitting import Fit
from hpcsimmap.kernels.direct import draw_rate
from hpcsimmap.kernels.hamiltonian import Hamiltonian
from hpcsimmap.kernels.metropolis import walk
from hpcsimmap.kernels.posterior import Posterior, exponentials
from hpcsimmap.kernels.randomness import Stream
from hpcsimmap.models.rate_classes import slowest_first

CHAINS = 4
R_HAT, ESS = 1.01, 400
MAX_ITERATIONS = 10_000  # of each chain, unless more draws are asked for

Draws = tuple[Floats, Floats, Convergence]


def draw_posterior(
    engine: Engine, model: Model, count: int, prior: GammaPrior | None, chain: Chain | None, stream: Stream
) -> Rates:
    """A direct draw leaves its log-likelihoods NaN: drawing the maps yields them for nothing."""
    shape, rate = _resolved(GammaPrior() if prior is None else prior, engine, model)
    if shape == 0:  # a prior whose mean is an estimate of 0
        values = np.zeros((count, model.parameter_count))
        return Rates("bayes", model, values, np.full(count, np.nan), (shape, rate), _independent(count))
    # Where the posterior would be if the parsimony changes were all that had happened.
    unit = (shape + engine.parsimony) / (rate + engine.tree.total_length) / model.weight_sum
    posterior = Posterior(engine.surface(model), shape, rate, unit)
    engine.log_likelihood(model.Q(np.full(model.parameter_count, unit)))
    try:
        if chain is not None:
            values, log_likelihood, convergence = _fixed_chain(posterior, model, count, chain, stream)
        elif model.parameter_count > 1:
            spread = 1 / math.sqrt(1 + engine.parsimony / model.parameter_count)
            sampler = Hamiltonian(posterior, CHAINS, spread, stream)
            values, log_likelihood, convergence = _until_converged(sampler, unit, model, count)
        else:
            values, log_likelihood = draw_rate(posterior, count, stream), np.full(count, np.nan)
            convergence = _independent(count)
    except FAULTS as fault:
        raise engine.explain(fault) from None
    return Rates("bayes", model, values, log_likelihood, (shape, rate), convergence)


def _resolved(prior: GammaPrior, engine: Engine, model: Model) -> tuple[float, float]:
    if not isinstance(prior, GammaPrior):
        raise InputError(f"the prior is {prior!r}; give a GammaPrior")
    if prior.mean == "parsimony":
        return prior.shape_and_rate(2 * max(engine.parsimony, 1) / engine.tree.total_length)
    if prior.mean == "ml":
        mean = float(Fit(engine, model).rates_for_maps.overall[0])
        return prior.shape_and_rate(mean) if mean else (0.0, prior.rate or 1.0)
    return prior.shape_and_rate(prior.mean)


def _independent(count: int) -> Convergence:
    return Convergence("direct", 1, count, math.nan, count, True)


def _fixed_chain(posterior: Posterior, model: Model, count: int, chain: Chain, stream: Stream) -> Draws:
    if not isinstance(chain, Chain):
        raise InputError(f"the chain is {chain!r}; give a Chain")
    if (kept := chain.generations // chain.thin) < count:
        raise InputError(f"the chain keeps {kept:,} draws for {count:,} maps; lengthen it, or thin it less")
    # The few draws that are kept would make noisy diagnostics, so those see some of the draws between.
    finer = max((f for f in range(1, 11) if chain.thin % f == 0 and f * kept <= 10 * ESS), default=1)
    logs, log_likelihood = walk(posterior, chain.burnin, chain.generations, chain.thin // finer, stream)
    values, log_likelihood = _as_rates(logs[None], posterior.unit, model), log_likelihood[None]
    convergence = Convergence("metropolis", 1, chain.generations, *_diagnose(values, log_likelihood))
    rows = slice(finer - 1, None, finer)
    return *_thinned(values[:, rows], log_likelihood[:, rows], count), convergence


def _until_converged(sampler: Hamiltonian, unit: float, model: Model, count: int) -> Draws:
    stage = 10 + model.parameter_count // 4
    sampler.run(stage, 1.0)
    _learn_from(sampler.run(stage, 0.5)[0], sampler)
    _learn_from(sampler.run(3 * stage, 0.3)[0], sampler)
    sampler.run(stage, 0.1)
    logs, log_likelihood = sampler.run(max(3 * ESS // 2, count) // CHAINS + 1)
    relearnt = False
    while True:
        values, length = _as_rates(logs, unit, model), logs.shape[1]
        r_hat, ess, converged = _diagnose(values, log_likelihood)
        if converged or length >= MAX_ITERATIONS:
            convergence = Convergence("hamiltonian", CHAINS, length, r_hat, ess, converged)
            return *_thinned(values, log_likelihood, count), convergence
        if ess < ESS / 4 and not relearnt:  # the warm-up was too short, so these draws join it
            _learn_from(logs[:, length // 3 :], sampler)
            sampler.run(2 * stage, 0.1)
            (logs, log_likelihood), relearnt = sampler.run(2 * length), True
            continue
        growth = min(max(1.1 * ESS / max(ess, 1) - 1, 0.3), 2)
        more = sampler.run(min(int(growth * length), MAX_ITERATIONS - length))
        logs, log_likelihood = np.hstack([logs, more[0]]), np.hstack([log_likelihood, more[1]])


def _learn_from(logs: Floats, sampler: Hamiltonian) -> None:
    pooled = logs.reshape(-1, logs.shape[2])
    sampler.learn_metric(pooled - pooled.mean(axis=0))


def _as_rates(logs: Floats, unit: float, model: Model) -> Floats:
    return slowest_first(model, unit * exponentials(logs.ravel()).reshape(logs.shape))


def _diagnose(values: Floats, log_likelihood: Floats) -> tuple[float, float, bool]:
    """R-hat, the effective sample size, and whether both pass."""
    # A likelihood that is flat, as with no data, says nothing about mixing.
    watched = np.dstack([values, log_likelihood]) if np.ptp(log_likelihood) > 1e-9 else values
    r_hat, ess = worst_diagnostics(watched)
    return r_hat, ess, r_hat < R_HAT and ess >= ESS


def _thinned(values: Floats, log_likelihood: Floats, count: int) -> tuple[Floats, Floats]:
    rows = np.arange(1, count + 1) * log_likelihood.size // count - 1
    return values.reshape(log_likelihood.size, -1)[rows], log_likelihood.ravel()[rows]
