"""Tail probabilities, and the one rule by which they become verdicts."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from hpcsimmap.data.arrays import Floats

#: The chance that a correct method gets any adverse verdict in one table, however many rows it has.
FALSE_ALARM = 0.01


def threshold(tests: int) -> float:
    """Bonferroni's rule: it needs no independence, and a method's variables are far from independent."""
    return FALSE_ALARM / max(tests, 1)


def binomial_cdf(hits: ArrayLike, n: ArrayLike, chance: ArrayLike) -> Floats:
    """The probability of so few hits or fewer."""
    misses = np.subtract(n, hits)
    tail = special.betainc(np.maximum(misses, 1), np.add(hits, 1), np.subtract(1, chance))
    return np.where(misses > 0, tail, 1.0)


def binomial_two_sided(hits: ArrayLike, n: ArrayLike, chance: ArrayLike) -> Floats:
    """Twice the smaller tail."""
    upper = binomial_cdf(np.subtract(n, hits), n, np.subtract(1, chance))
    return np.minimum(2 * np.minimum(binomial_cdf(hits, n, chance), upper), 1)


def normal_two_sided(z: ArrayLike) -> Floats:
    return 2 * special.ndtr(-np.abs(z))
