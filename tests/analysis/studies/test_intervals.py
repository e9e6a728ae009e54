from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from hpcsimmap.analysis.studies.intervals import LEVELS, IntervalTally, score


def tally_of(draws, truth, tie_breaker, level=0.95):
    tally = IntervalTally(["x"], level)
    tally.add(score(draws[:, None].copy(), truth[:, None], tie_breaker, level, 1))
    return tally


def exact_quantile(draws, share):
    ordered, (place, part) = sorted(draws), divmod(share * (len(draws) - 1), 1)
    return ordered[place] + part * (ordered[min(place + 1, len(draws) - 1)] - ordered[place])


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.integers(0, 12), min_size=1, max_size=21), st.integers(0, 13))
def test_coverage_at_every_level_matches_exact_arithmetic(draws, truth):
    tally = tally_of(np.array([draws], np.uint32), np.array([truth], np.uint32), np.array([0.5]))
    tails = [Fraction(100 - percent, 200) for percent in range(1, 100)]
    inside = [exact_quantile(draws, tail) <= truth <= exact_quantile(draws, 1 - tail) for tail in tails]
    assert tally.covered[0].tolist() == inside
    assert tally.means.value[0, 0] == inside[94]
    assert tally.means.value[2, 0] == pytest.approx(np.ptp(np.quantile(draws, [0.025, 0.975])))


def test_a_truth_on_the_end_of_the_interval_is_inside():
    draws = np.tile(np.arange(201, dtype=np.uint32), (4, 1))
    tally = tally_of(draws, np.array([4, 5, 195, 196], np.uint32), np.full(4, 0.5))
    assert tally.means.value[0, 0] == 0.5


@pytest.mark.parametrize("mean", [0.05, 3.0, 1e4])
def test_ranks_are_uniform_whatever_the_ties(mean):
    # Each case is a false alarm once in 10,000.
    random = np.random.default_rng(3)
    values = random.poisson(mean, (20_000, 8)).astype(np.uint32)
    tally = tally_of(values[:, 1:], values[:, 0], random.random(20_000))
    assert stats.chisquare(np.diff(tally.ranks_below[0], prepend=0, append=20_000)).pvalue > 1e-4
    assert np.abs(tally.rank_covered[0] / 20_000 - LEVELS).max() < 0.018  # DKW: 5e-6


def test_what_is_not_finite_is_left_out():
    draws = np.float32([[1, 2, 3], [1, np.nan, 3], [1, 2, np.inf], [1, 2, 3]])
    tally = tally_of(draws, np.float32([2.5, 2, 2, -np.inf]), np.full(4, 0.5))
    assert tally.means.n[:, 0].tolist() == [1] * 5
    assert tally.ranks_below[0, -1] == tally.covered[0, -1] == 1
    assert tally.means.value[3, 0] == -0.5
