"""The test of uniform ranks by simultaneous bands on their ECDF (Säilynoja, Bürkner and Vehtari 2022).

At each point z the number of ranks below z is binomial. A band is the same binomial tail, `gamma`, cut
off at every point; the chance that a uniform sample leaves it anywhere is computed, not simulated.
"""

from __future__ import annotations

import math
from functools import cache

import numpy as np
from scipy import special

from hpcsimmap.analysis.studies.significance import binomial_cdf, binomial_two_sided
from hpcsimmap.data.arrays import Floats, Ints

STEPS = 100
POINTS = np.arange(1, STEPS) / STEPS

#: Below this, rounding would swamp the recursion, and the union bound over the points takes its place.
SMALLEST_EXACT = 1e-6


def p_value(below: Ints, n: int) -> float:
    """The chance that n uniform ranks stray as far. `below` counts the ranks below each of `POINTS`."""
    gamma = float(binomial_two_sided(below, n, POINTS).min())
    return _chance_of_leaving(n, gamma) if n else math.nan


@cache
def band(n: int, alpha: float) -> tuple[Ints, Ints]:
    """The least and most ranks below each of `POINTS`. Uniform ranks leave it with chance at most alpha."""
    safe, unsafe = alpha / len(POINTS), 1.0
    while unsafe > safe * 1.001:
        gamma = math.sqrt(safe * unsafe)
        safe, unsafe = (gamma, unsafe) if _chance_of_leaving(n, gamma) <= alpha else (safe, gamma)
    return _limits(n, safe)


def _limits(n: int, gamma: float) -> tuple[Ints, Ints]:
    """The counts whose two-sided tail exceeds gamma, by bisection at all the points together."""
    outside, inside = np.full(len(POINTS), -1), np.full(len(POINTS), n)
    while np.any(inside - outside > 1):
        middle = (outside + inside + 1) // 2
        within = 2 * binomial_cdf(middle, n, POINTS) > gamma * (1 + 1e-9)
        outside, inside = np.where(within, outside, middle), np.where(within, middle, inside)
    return inside, n - inside[::-1]


@cache
def _chance_of_leaving(n: int, gamma: float) -> float:
    """A uniform sample is a Poisson process that ends at n, and such a process has independent steps."""
    if gamma * len(POINTS) < SMALLEST_EXACT:
        return gamma * len(POINTS)
    lower, upper = _limits(n, gamma)
    if np.any(lower > upper):
        return 1.0
    mean = n / STEPS
    reach = 9 * math.sqrt(mean) + 15
    jumps = np.arange(max(int(mean - reach), 0), int(mean + reach))
    step = _poisson(jumps, mean)
    chances, first = np.ones(1), 0
    for least, most in zip([*lower.tolist(), n], [*upper.tolist(), n], strict=True):
        chances, first = np.convolve(chances, step), first + int(jumps[0])
        chances, first = chances[max(least - first, 0) : most + 1 - first], max(least, first)
    return float(1 - chances.sum() / _poisson(np.array(n), n))


def _poisson(count: Ints, mean: float) -> Floats:
    return np.exp(special.xlogy(count, mean) - mean - special.gammaln(count + 1))
