"""Running means and their Monte Carlo errors. The first axis is always the replicate."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from hpcsimmap.data.arrays import Floats


def divide(top: ArrayLike, bottom: ArrayLike) -> Floats:
    """NaN where there is nothing to divide by."""
    return np.divide(top, np.where(np.greater(bottom, 0), bottom, np.nan))


class Mean:
    """The mean over replicates of an array of values. A NaN is left out of its own cell only."""

    def __init__(self, *shape: int) -> None:
        self.n = np.zeros(shape, np.int64)
        self._mean = np.zeros(shape)
        self._squares = np.zeros(shape)

    def add(self, values: Floats) -> None:
        # Merging centred sums (Chan's update) stays accurate when the spread is small beside the mean.
        present = ~np.isnan(values)
        count = present.sum(axis=0)
        mean = np.where(present, values, 0).sum(axis=0) / np.maximum(count, 1)
        step, weight = mean - self._mean, count / np.maximum(self.n + count, 1)
        self._squares += np.square(np.where(present, values - mean, 0)).sum(axis=0)
        self._squares += step**2 * self.n * weight
        self._mean += step * weight
        self.n += count

    @property
    def value(self) -> Floats:
        return np.where(self.n > 0, self._mean, np.nan)

    @property
    def se(self) -> Floats:
        return np.sqrt(divide(self._squares, self.n * (self.n - 1.0)))


class Ratio:
    """A total over a total, when each replicate adds several sites that are not independent.

    The error is the linearised one, which resampling whole replicates would converge to.
    """

    def __init__(self, *shape: int) -> None:
        self.top, self.bottom, self.top_squares, self._products, self.bottom_squares = np.zeros((5, *shape))
        self._replicates = np.zeros(shape, np.int64)

    def add(self, top: Floats, bottom: Floats) -> None:
        self.top += top.sum(axis=0)
        self.bottom += bottom.sum(axis=0)
        self.top_squares += np.einsum("i...,i...->...", top, top)
        self._products += np.einsum("i...,i...->...", top, bottom)
        self.bottom_squares += np.einsum("i...,i...->...", bottom, bottom)
        self._replicates += np.count_nonzero(bottom, axis=0)

    @property
    def value(self) -> Floats:
        return divide(self.top, self.bottom)

    @property
    def se(self) -> Floats:
        ratio, n = self.value, self._replicates
        squares = self.top_squares - 2 * ratio * self._products + ratio**2 * self.bottom_squares
        return divide(np.sqrt(np.maximum(squares, 0) * divide(n, n - 1)), self.bottom)
