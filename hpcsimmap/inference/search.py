"""Finds the highest peak of the likelihood, and the rates that the data cannot bound."""

from __future__ import annotations

import math
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from hpcsimmap.data.arrays import Floats
from hpcsimmap.data.model import Model
from hpcsimmap.inference.engine import Engine
from hpcsimmap.kernels.optimiser import Optimiser
from hpcsimmap.kernels.randomness import Stream
from hpcsimmap.kernels.transition import MAX_JUMPS
from hpcsimmap.models.rate_classes import class_blocks

#: Changes on a branch of mean length at which the tips are noise. Few fits gain from going faster.
SATURATED = 20
#: Half the 95% point of chi-squared with one degree of freedom.
PROFILE_DROP = 1.92
#: Parsimony changes for each rate, above which a surface rarely has a second peak.
WELL_INFORMED = 8
SAME_HEIGHT = 1e-3


class Peak(NamedTuple):
    log_likelihood: float
    values: Floats


class Search:
    def __init__(self, engine: Engine, model: Model) -> None:
        self._engine, self._model, self._surface = engine, model, engine.surface(model)
        self._unit = engine.parsimony_rate(model)
        self._limit = 0.9 * MAX_JUMPS / (engine.longest * model.fan_out)
        mean_length = engine.tree.total_length / (engine.tree.node_count - 1)
        self._saturation = min(SATURATED / (mean_length * model.fan_out), self._limit)

    @cached_property
    def _uncapped(self) -> Optimiser:
        return Optimiser(self._surface, self._unit, self._limit)

    def highest(self) -> tuple[Peak, Peak]:
        """The highest peak, and the highest with no rate above saturation."""
        peaks = sorted(self._peaks(), key=_height, reverse=True)
        best = moderate = peaks[0]
        starts = [peak.values for peak in peaks if max(peak.values.tolist()) > 0.1 * self._saturation][:2]
        for start in [*starts, *self._extreme_classes(best.values)]:
            freed = Peak(*self._uncapped.climb(start, best.log_likelihood, 1000))
            if freed.log_likelihood > best.log_likelihood + 1e-8:
                best = freed
                moderate = freed if freed.values.max() < self._saturation else moderate
        return best, moderate

    def _peaks(self) -> list[Peak]:
        """First from each peak along the line of equal rates, and then from scattered starts."""
        size, optimiser = self._model.parameter_count, Optimiser(self._surface, self._unit, self._saturation)
        scales = optimiser.peaks()
        if not scales:  # the data are impossible: let the engine say why
            self._engine.log_likelihood(self._model.Q(np.full(size, min(self._unit, self._limit))))
        peaks = [Peak(*optimiser.climb(np.full(size, scale))) for scale in scales]
        if size == 1:
            return peaks
        best = max(map(_height, peaks))
        informed = self._model.rate_classes == 1 and self._engine.parsimony >= WELL_INFORMED * size
        centre = min(scales[0], 4 * self._unit)
        for number, start in enumerate(_scattered_starts(size), 1):
            peaks.append(Peak(*optimiser.climb(centre * start, best, 1000)))
            best = max(best, peaks[-1].log_likelihood)
            rugged = min(map(_height, peaks)) < best - SAME_HEIGHT or self._model.rate_classes > 1
            if not rugged and number >= (1 if informed else 8):
                break
        return peaks

    def _extreme_classes(self, fitted: Floats) -> list[Floats]:
        """Scattered starts miss a frozen class that is quickly left, and a class that is pure noise."""
        if self._model.rate_classes == 1:
            return []
        numbers = np.arange(len(fitted))
        within = [np.isin(numbers, block) for block in class_blocks(self._model)]
        switching = ~np.any(within, axis=0)
        slowest, *_, fastest = sorted(within, key=lambda rates: fitted[rates].sum())
        values, noise = np.maximum(fitted, 0.01 * self._unit), 10 * self._saturation
        return [
            np.select([switching, slowest], [0.2 * self._saturation, 0.01 * self._unit], 2 * values),
            np.where(fastest, noise, values),
            np.select([switching, fastest], [0.3 * self._unit, noise], self._unit),
        ]

    def unbounded(self, best: Peak) -> list[int]:
        """The rates whose 95% profile interval reaches saturation."""
        goal = best.log_likelihood - PROFILE_DROP
        return [
            rate
            for rate in range(self._model.parameter_count)
            if any(
                self._uncapped.climb(start, goal, 30, rate)[0] >= goal
                for start in self._raised(best.values, rate)
            )
        ]

    def _raised(self, fitted: Floats, rate: int) -> list[Floats]:
        """Starts with one rate very high: alone, with its reverse, and with all the others."""
        values, index = np.maximum(fitted, 1e-3 * self._unit), self._model.index
        factor = min(max(5 * self._saturation, 10 * values[rate]), self._limit) / values[rate]
        numbers = np.arange(len(values))
        groups = [numbers == rate, (numbers == rate) | np.isin(numbers, index.T[index == rate]), numbers >= 0]
        distinct = {group.tobytes(): group for group in groups}.values()
        highest = factor * values[rate]
        return [np.where(group, np.minimum(factor * values, 3 * highest), values) for group in distinct]


def _height(peak: Peak) -> float:
    return peak.log_likelihood


@lru_cache(maxsize=16)
def _scattered_starts(size: int) -> Floats:
    """Always the same, so that a fit needs no seed. Each rate is spread over a factor of 400."""
    count = 12 if size == 2 or size > 40 else 24
    logs = (Stream("starts").uniforms(count * size) - 0.55) * math.log(400)
    logs[:size] /= 2
    return np.array([math.exp(log) for log in logs]).reshape(count, size)
