"""Sets a method's draws against the truth: coverage, ranks, width and error."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hpcsimmap.analysis.studies.moments import Mean
from hpcsimmap.analysis.studies.uniformity import POINTS
from hpcsimmap.data.arrays import Floats, Ints

#: The levels at which coverage is given as a curve.
LEVELS = np.arange(1, 100) / 100
MEASURES = ("coverage", "rank_coverage", "width", "bias", "mse")


@dataclass(frozen=True)
class Scores:
    """Arrays of (replicate, variable), NaN where the truth or the draws are not finite.

    `depth` is the largest tail, on each side, that can be cut from the draws with the truth still inside.
    It is negative for a truth beyond all the draws. `rank` is uniform on (0, 1) for a correct method.
    """

    truth: Floats
    estimate: Floats
    width: Floats
    depth: Floats
    rank: Floats


def tail(level: Any) -> Any:
    """Just under (1 - level) / 2, so that rounding never puts a truth on an interval's end outside it."""
    return (1 - level) / 2 - 1e-12


def score(draws: NDArray[Any], truth: NDArray[Any], tie_breaker: Floats, level: float, unit: Any) -> Scores:
    """`draws` is (replicate, variable, draw), and is sorted in place. Values are divided by `unit`."""
    draws.sort(axis=-1)
    last = draws.shape[-1] - 1
    defined = np.isfinite(truth) & np.isfinite(draws[..., 0]) & np.isfinite(draws[..., last])
    draws[~defined], truth = 0, np.where(defined, truth, 0)

    below = (draws < truth[..., None]).sum(axis=-1, dtype=np.int32)
    ties = (draws == truth[..., None]).sum(axis=-1, dtype=np.int32)
    rank = (below + tie_breaker[:, None] * (ties + 1)) / (last + 2)

    # The truth's place among the sorted draws: a run of places if it is tied, or else between two.
    left, right = _at(draws, np.maximum(below - 1, 0)), _at(draws, np.minimum(below, last))
    between = np.where(right > left, below - 1 + (truth - left) / np.where(right > left, right - left, 1), -1)
    first, final = np.where(ties, below, between), np.where(ties, below + ties - 1, between)
    depth = np.minimum(final, last - first) / last if last else np.where(ties, 0.5, -1)

    width = _quantile(draws, (1 + level) / 2) - _quantile(draws, (1 - level) / 2)
    values = truth / unit, draws.mean(axis=-1, dtype=np.float64) / unit, width / unit, depth, rank
    return Scores(*(np.where(defined, value, np.nan) for value in values))


def _at(draws: NDArray[Any], places: Ints) -> Floats:
    return np.take_along_axis(draws, places[..., None], axis=-1)[..., 0].astype(np.float64)


def _quantile(draws: NDArray[Any], share: float) -> Floats:
    last = draws.shape[-1] - 1
    place, part = divmod(share * last, 1)
    left = draws[..., int(place)].astype(np.float64)
    return left + part * (draws[..., min(int(place) + 1, last)] - left)


class IntervalTally:
    """What the tables and figures need about some variables of one method, in constant memory.

    `covered` and `rank_covered` count hits at each of `LEVELS`, and `ranks_below` ranks at each of `POINTS`.
    """

    def __init__(self, names: Sequence[str], level: float) -> None:
        self.names, self.level = list(names), level
        self.means = Mean(len(MEASURES), len(names))
        self.truth = Mean(len(names))
        self.covered, self.rank_covered = np.zeros((2, len(names), len(LEVELS)), np.int64)
        self.ranks_below = np.zeros((len(names), len(POINTS)), np.int64)

    def add(self, scores: Scores) -> Floats:
        """Returns (replicate, measure, variable), from which differences between methods are paired."""
        error, rank_depth = scores.estimate - scores.truth, np.minimum(scores.rank, 1 - scores.rank)
        hits = [depth >= tail(self.level) for depth in (scores.depth, rank_depth)]
        measures = np.stack([*hits, scores.width, error, error**2], axis=1)
        measures = np.where(np.isnan(error)[:, None], np.nan, measures)
        self.means.add(measures)
        self.truth.add(scores.truth)
        self.covered += _count_up_to(-scores.depth, -tail(LEVELS))
        self.rank_covered += _count_up_to(-rank_depth, -tail(LEVELS))
        self.ranks_below += _count_up_to(scores.rank, POINTS)
        return measures


def _count_up_to(values: Floats, edges: Floats) -> Ints:
    """(variable, edge): how many replicates are at or below each edge. NaN sorts past the last."""
    size, variables = len(edges) + 1, values.shape[1]
    cells = np.searchsorted(edges, values) + size * np.arange(variables)
    return (
        np.bincount(cells.ravel(), minlength=size * variables).reshape(variables, size).cumsum(axis=1)[:, :-1]
    )
