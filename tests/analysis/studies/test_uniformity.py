import numpy as np
import pytest
from scipy import stats

from hpcsimmap.analysis.studies import uniformity
from hpcsimmap.analysis.studies.significance import binomial_cdf


def uniform_ecdfs(n, count, seed):
    cells = np.random.default_rng(seed).multinomial(n, np.full(uniformity.STEPS, 1 / uniformity.STEPS), count)
    return cells.cumsum(axis=1)[:, :-1]


def test_binomial_tail_matches_scipy_and_the_published_p_values():
    hits = np.arange(201)
    np.testing.assert_allclose(binomial_cdf(hits, 200, 0.95), stats.binom.cdf(hits, 200, 0.95), rtol=1e-10)
    np.testing.assert_allclose(binomial_cdf([179, 185, 194], 200, 0.95), [0.00116, 0.0781, 0.938], rtol=2e-3)


@pytest.mark.parametrize("n", [30, 1000, 100_000])
def test_uniform_ranks_leave_the_band_as_often_as_it_says(n):
    # The standard error is 0.0011, so the upper bound is a false alarm once in 400,000. Counts are
    # discrete, so the band may be a little wider than it needs to be.
    lower, upper = uniformity.band(n, 0.05)
    below = uniform_ecdfs(n, 40_000, n)
    assert 0.043 < np.mean(((below < lower) | (below > upper)).any(axis=1)) < 0.055


def test_p_value_agrees_with_simulation_and_with_the_band():
    # Each of 30 comparisons has a standard error of at most 0.0036: a false alarm once in 100,000.
    n, below = 200, uniform_ecdfs(200, 20_000, 4)
    counts, points = np.arange(n + 1)[:, None], uniformity.POINTS
    tails = np.minimum(stats.binom.cdf(counts, n, points), stats.binom.sf(counts - 1, n, points))
    statistic = tails[below, np.arange(len(points))].min(axis=1)
    lower, upper = uniformity.band(n, 0.3)
    for ecdf, value in zip(below[:30], statistic, strict=False):
        p_value = uniformity.p_value(ecdf, n)
        assert p_value == pytest.approx(np.mean(statistic <= value * (1 + 1e-9)), abs=0.019)
        assert (p_value <= 0.3) == ((ecdf < lower) | (ecdf > upper)).any()


def test_few_ranks_and_gross_faults():
    assert np.isnan(uniformity.p_value(np.zeros(99, int), 0))
    assert uniformity.p_value((uniformity.POINTS > 0.505).astype(int), 1) == pytest.approx(1)
    assert uniformity.p_value(np.full(99, 500), 1000) < 1e-100
