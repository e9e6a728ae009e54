"""Intervals from draws. Their ends are draws, so that an interval on a count is two counts."""

from __future__ import annotations

import math

import numpy as np

from hpcsimmap.data.arrays import Floats


def describe_draws(draws: Floats, level: float) -> dict[str, Floats]:
    """The mean, median, equal-tailed and HPD interval of each column of (draws, variables)."""
    ordered = np.sort(draws, axis=0)
    count, columns = len(ordered), np.arange(ordered.shape[1])
    # Rounded first, or 1,000 * 0.95 would fall a hair to one side of 950.
    inside = math.ceil(round(count * level, 6))
    tail = (count - inside) // 2
    shortest = np.argmin(ordered[inside - 1 :] - ordered[: count - inside + 1], axis=0)
    return {
        "mean": ordered.mean(axis=0),
        "median": (ordered[(count - 1) // 2] + ordered[count // 2]) / 2,
        "low": ordered[tail],
        "high": ordered[-1 - tail],
        "hpd_low": ordered[shortest, columns],
        "hpd_high": ordered[shortest + inside - 1, columns],
    }
