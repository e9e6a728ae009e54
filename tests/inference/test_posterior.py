"""Samplers against quadrature. The false-alarm rate of the file is under one in 1,000."""

import numpy as np
import pytest
from scipy import integrate, signal, stats

import hpcsimmap as hs
from hpcsimmap.inference.convergence import worst_diagnostics
from hpcsimmap.inference.engine import engine_of
from hpcsimmap.inference.posterior import draw_posterior
from hpcsimmap.inference.simulation import draw_prior
from hpcsimmap.kernels.direct import draw_rate
from hpcsimmap.kernels.posterior import Posterior
from hpcsimmap.kernels.randomness import Stream
from support import oracle
from support.cases import simulated, trait_of, yule

ER = oracle.rate_matrix([[0, 1], [1, 0]])


def cdf_of_log_rate(tree, trait, shape, rate, low, high):
    logs = np.linspace(low, high, 20_001)
    density = np.array([hs.log_likelihood(tree, trait, ER * np.exp(log)) for log in logs])
    density += shape * logs - rate * np.exp(logs)
    running = integrate.cumulative_trapezoid(np.exp(density - density.max()), logs, initial=0)
    return lambda values: np.interp(values, logs, running / running[-1])


@pytest.mark.parametrize(
    ("tips", "speed", "prior", "low", "high"),
    [
        (100, 1, None, -5, 6),
        (10, 20, None, -12, 8),
        (3000, 1, None, -1, 1),
        (50, 0, None, -110, 4),
        (50, 0, hs.GammaPrior(1, shape=0.05), -500, 7),
        (100, 1, hs.GammaPrior(30, shape=1e5), 3.3, 3.5),
        (30, 3, hs.GammaPrior(300, shape=1), -4, 9),
    ],
)
def test_direct_draws_follow_the_posterior(tips, speed, prior, low, high):
    tree = yule(tips)
    trait = simulated(tree, ER * speed)
    engine = engine_of(tree, trait, model := hs.build_model("ER", "ab"))
    rates = draw_posterior(engine, model, 1_000_000, prior, None, Stream(1))
    assert (
        stats.kstest(np.log(rates.values[:, 0]), cdf_of_log_rate(tree, trait, *rates.prior, low, high)).pvalue
        > 1e-5
    )


@pytest.mark.parametrize("offset", np.arange(-1, 1, 0.125))
def test_a_sharp_peak_is_resolved_wherever_it_falls_on_the_first_grid(offset):
    tree = yule(3000)
    trait, model = simulated(tree, ER), hs.build_model("ER", "ab")
    posterior = Posterior(engine_of(tree, trait, model).surface(model), 1, 1, np.exp(offset))
    logs = np.linspace(-0.6, 0.6, 241)
    density = (
        np.array([hs.log_likelihood(tree, trait, ER * np.exp(log)) for log in logs]) + logs - np.exp(logs)
    )
    running = integrate.cumulative_trapezoid(np.exp(density - density.max()), logs, initial=0)
    drawn = np.log(draw_rate(posterior, 20_000, Stream(1))[:, 0])
    assert stats.kstest(np.interp(drawn, logs, running / running[-1]), "uniform").pvalue > 1e-5


def test_the_default_prior_is_twice_the_parsimony_rate():
    tree = hs.Tree([-1, 0, 1, 1, 0, 4, 4], [0, 1, 1, 1, 1, 1, 5])
    rates = hs.infer_rates(tree, trait_of(tree, np.eye(2)[[0, 1, 0, 1]]), 5)
    assert rates.prior == pytest.approx((0.25, 0.25 / (2 * 2 / 10)))
    assert rates.log_likelihood[3] == pytest.approx(
        oracle.log_likelihood(tree, np.eye(2)[[0, 1, 0, 1]], rates.Q[3])
    )


def test_a_fixed_chain_follows_the_posterior():
    tree = yule(100)
    trait = simulated(tree, ER)
    prior = hs.GammaPrior("ml", rate=2)
    rates = hs.infer_rates(tree, trait, 5000, prior=prior, chain=hs.Chain(1000, 200_000, 40), seed=1)
    assert rates.prior == pytest.approx((2 * hs.fit(tree, trait).Q[0, 1], 2))
    assert rates.convergence.converged
    assert (
        stats.kstest(np.log(rates.values[:, 0]), cdf_of_log_rate(tree, trait, *rates.prior, -5, 6)).pvalue
        > 1e-5
    )


@pytest.mark.parametrize("root", ["equal", "stationary", "fitzjohn"])
@pytest.mark.parametrize("chain", [None, hs.Chain(1000, 200_000, 10)])
def test_two_rates_have_the_means_that_quadrature_gives(root, chain):
    tree = yule(40)
    trait = simulated(tree, oracle.rate_matrix([[0, 2], [0.7, 0]]))
    rates = hs.infer_rates(tree, trait, 20_000, model="ARD", root=root, chain=chain, seed=1)
    shape, rate = rates.prior
    logs = np.stack(np.meshgrid(*[np.linspace(-14, 5, 96)] * 2), axis=-1).reshape(-1, 2)
    overall = np.exp(logs).mean(axis=1)
    density = np.array([hs.log_likelihood(tree, trait, Q, root) for Q in rates.model.Q(np.exp(logs))])
    density += (shape - 2) * np.log(overall) - rate * overall + logs.sum(axis=1)
    weights = np.exp(density - density.max())
    drawn = np.log(rates.values)
    error = drawn.std(axis=0) / min(rates.convergence.ess, 20_000) ** 0.5
    assert (np.abs(drawn.mean(axis=0) - weights @ logs / weights.sum()) < 4.5 * error).all()


def test_with_no_data_the_sampler_returns_the_prior():
    tree = yule(5)
    rates = hs.infer_rates(
        tree, trait_of(tree, np.ones((5, 3))), 40_000, model="ordered", prior=hs.GammaPrior(2, 3), seed=1
    )
    drawn = rates.take(np.arange(0, 40_000, 20))
    for sample in (drawn, draw_prior(rates.model, 3, 1.5, 2000, 1)):
        assert stats.kstest(sample.overall, stats.gamma(3, scale=2 / 3).cdf).pvalue > 1e-5
        share = sample.values[:, 1] * rates.model.weights[1] / sample.overall
        assert stats.kstest(share, stats.beta(1, 3).cdf).pvalue > 1e-5


def test_rate_classes_are_numbered_from_the_slowest_and_converge():
    tree = yule(100)
    rates = hs.infer_rates(tree, simulated(tree, ER * 2), 200, rate_classes=2, seed=1)
    assert (rates.Q[:, 0, 1] <= rates.Q[:, 2, 3]).all()
    assert rates.convergence.converged
    assert rates.convergence.ess >= 400


def test_a_prior_centred_on_an_estimate_of_zero_gives_no_changes():
    tree = yule(20)
    maps = hs.sample_maps(tree, simulated(tree, ER * 0), 10, prior=hs.GammaPrior("ml", rate=2))
    assert not maps.changes.any()


def test_diagnostics_know_the_effective_size_of_an_autoregression_and_see_a_stray_chain():
    noise = np.random.default_rng(1).normal(size=(4, 20_000, 1))
    draws = signal.lfilter([1], [1, -0.8], noise, axis=1)
    r_hat, ess = worst_diagnostics(draws)
    assert r_hat < 1.01
    assert ess == pytest.approx(80_000 * 0.2 / 1.8, rel=0.2)
    draws[0] += 1
    assert worst_diagnostics(draws)[0] > 1.01
