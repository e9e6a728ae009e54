"""Reduces the replicates of one condition, a block at a time, to sums of a fixed size."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hpcsimmap.analysis.studies.calibration import CalibrationTally
from hpcsimmap.analysis.studies.intervals import MEASURES, IntervalTally, Scores, score
from hpcsimmap.analysis.studies.moments import Mean
from hpcsimmap.analysis.studies.predictive import PredictiveTally
from hpcsimmap.data.arrays import Floats, Ints
from hpcsimmap.store.study_layout import WHOLE, Columns, Condition, Method


def headline_variables(condition: Condition) -> list[str]:
    """The few that are drawn and printed. With two states, one's time is the rest of the other's."""
    if len(condition.states) == 2:
        return condition.variables[:-1]
    return ["changes", *(f"time:{state}" for state in condition.states[:4])]


def targets(condition: Condition) -> dict[str, slice]:
    return {name: sites for name, sites in reversed(condition.sites.items()) if sites.stop > sites.start}


class MethodTally:
    """`examples` holds the truth and estimate of the first few replicates, and `priors` their priors."""

    def __init__(self, condition: Condition, method: Method, level: float, bins: int, examples: int) -> None:
        self.condition, self.method = condition, method
        self.n = self.failed = self.unconverged = 0
        self.history = IntervalTally(condition.variables if method.maps else [], level)
        self.rates = IntervalTally(method.rates, level)
        states = len(condition.states)
        self.calibration = {name: CalibrationTally(states, bins, method.maps) for name in targets(condition)}
        self.examples = {name: np.empty((0, 2)) for name in headline_variables(condition) if method.maps}
        self.priors = np.empty((0, 2))
        self._room = examples

    def add(self, truth: Columns, rows: Columns) -> tuple[Floats, Floats]:
        """Returns (replicate, measure, variable) and Brier scores (replicate, target); NaN if failed."""
        done = ~rows["failed"]
        if not done.all():
            truth, rows = ({name: column[done] for name, column in table.items()} for table in (truth, rows))
        self.n += int(done.sum())
        self.failed += int((~done).sum())
        self.unconverged += int((~rows["converged"]).sum())
        measures = np.full((len(done), len(MEASURES), len(self.condition.variables)), np.nan)
        brier = np.full((len(done), len(self.calibration)), np.nan)
        if done.any():
            if self.method.maps:
                measures[done] = self._add_history(truth, rows)
            if self.method.rates:
                draws = rows["rates"].transpose(0, 2, 1).copy()
                self.rates.add(score(draws, rows["true_rates"], truth["tie_breaker"], self.rates.level, 1))
            brier[done] = self._add_sites(truth, rows)
        return measures, brier

    def _add_history(self, truth: Columns, rows: Columns) -> Floats:
        true = _by_variable(truth["true_changes"][:, None], 1, truth["true_time"][:, None])[..., 0]
        unit = np.where(np.arange(true.shape[1]) > rows["changes"].shape[-1], WHOLE, 1)
        draws = _by_variable(rows["changes"], rows["changes_step"][:, None, None], rows["time"])
        scores = score(draws, true, truth["tie_breaker"], self.history.level, unit)
        if self._room:
            self._keep_examples(scores, rows["prior"])
        return self.history.add(scores)

    def _keep_examples(self, scores: Scores, priors: Floats) -> None:
        pairs = np.stack([scores.truth, scores.estimate], axis=-1)[: self._room]
        for name, kept in self.examples.items():
            self.examples[name] = np.concatenate([kept, pairs[:, self.history.names.index(name)]])
        priors = priors[: self._room]
        self.priors = np.concatenate(
            [self.priors, priors[np.all(np.isfinite(priors) & (priors > 0), axis=1)]]
        )
        self._room -= len(pairs)

    def _add_sites(self, truth: Columns, rows: Columns) -> Floats:
        scores = []
        for name, sites in targets(self.condition).items():
            stored = rows["site"][:, sites]
            shares = np.empty((stored.shape[-1] + 1, *stored.shape[:-1]), np.int32)
            _unpack(stored, shares)
            scores.append(self.calibration[name].add(shares, truth["site_state"][:, sites]))
        return np.column_stack(scores)


def _unpack(stored: Ints, shares: Ints) -> None:
    """Stored shares (..., state), written to `shares` (state, ...) with the last state's filled in."""
    shares[:-1] = np.moveaxis(stored, -1, 0)
    shares[-1] = WHOLE - shares[:-1].sum(axis=0, dtype=shares.dtype)


def _by_variable(changes: Ints, step: Ints | int, time: Ints) -> NDArray[Any]:
    """(replicate, variable, map) in the order of `Condition.variables`. 32-bit rows sort fastest."""
    replicates, maps, kinds = changes.shape
    values = np.empty((replicates, kinds + time.shape[-1] + 2, maps), np.uint32)
    values[:, :kinds] = changes.transpose(0, 2, 1)
    values[:, :kinds] *= np.uint32(step)
    values[:, kinds] = values[:, :kinds].sum(axis=1, dtype=np.uint32)
    _unpack(time, values[:, kinds + 1 :].transpose(1, 0, 2))
    return values


class ConditionTally:
    """`differences[i, j]` is method j less method i, on the replicates where both succeeded."""

    def __init__(self, condition: Condition, level: float, bins: int, examples: int) -> None:
        self.condition = condition
        self.methods = [MethodTally(condition, method, level, bins, examples) for method in condition.methods]
        self.predictive = PredictiveTally(condition)
        self.differences = {
            pair: (Mean(len(MEASURES), len(condition.variables)), Mean(len(targets(condition))))
            for pair in combinations(range(len(self.methods)), 2)
        }

    def add(self, truth: Columns, methods: Sequence[Columns]) -> None:
        self.predictive.add(truth)
        scored = [tally.add(truth, rows) for tally, rows in zip(self.methods, methods, strict=True)]
        for (first, second), means in self.differences.items():
            for mean, earlier, later in zip(means, scored[first], scored[second], strict=True):
                mean.add(later - earlier)
