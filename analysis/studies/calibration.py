"""Sets the probabilities of states at the root, nodes or hidden tips against the true states."""

from __future__ import annotations

import numpy as np

from hpcsimmap.analysis.studies.moments import Ratio, divide
from hpcsimmap.analysis.studies.significance import normal_two_sided
from hpcsimmap.data.arrays import Floats, Ints
from hpcsimmap.store.study_layout import WHOLE

#: A call of a site's most probable state is "sure" from this many percent.
SURE = 95
CALLS = ("brier", "confidence", "accuracy", "sure")


class CalibrationTally:
    """One method at one kind of site. Arrays are by (state, bin); `calls` follows `CALLS`.

    Probabilities are whole numbers of 1/`whole`, so that each falls on the right side of a bin's edge.
    """

    def __init__(self, states: int, bins: int, maps: int) -> None:
        self.states, self.bins = states, bins
        # Up to half of WHOLE, the number of maps in a state can be recovered from its stored share.
        self._counted = 0 < maps < WHOLE // 2
        self.whole = maps if self._counted else WHOLE
        self.observed, self._gap = Ratio(states, bins), Ratio(states, bins)
        self.brier, self.calls, self.sure_accuracy = Ratio(states), Ratio(len(CALLS)), Ratio(1)
        self._pooled = np.zeros((states, maps + 2 if self._counted else 0), np.int64)

    def add(self, shares: Ints, true_state: Ints) -> Floats:
        """`shares` is (state, replicate, site), and `true_state` (replicate, site) with -1 for no site.

        Returns the Brier score of each replicate.
        """
        rows, present = len(true_state), true_state >= 0
        counts = (shares * self.whole + WHOLE // 2) // WHOLE if self._counted else shares
        # Absent sites go to a spare bin, past the last.
        first_cell = np.arange(rows)[:, None] * (self.bins + 1) + np.where(present, 0, self.bins)
        sites, hits, predicted = np.empty((3, rows, self.states, self.bins))
        squares = np.empty((rows, self.states))
        for state, count in enumerate(counts):
            count *= present
            happened = true_state == state
            cells = (first_cell + self._bin(count)).ravel()
            for total, weights in ((sites, None), (hits, happened.ravel()), (predicted, count.ravel())):
                sums = np.bincount(cells, weights, minlength=rows * (self.bins + 1))
                total[:, state] = sums.reshape(rows, self.bins + 1)[:, :-1]
            miss = count / self.whole - happened
            squares[:, state] = np.einsum("ij,ij->i", miss, miss)
            if self._counted:
                self._pooled[state] += np.bincount((count + happened).ravel(), minlength=self.whole + 2)
        self.observed.add(hits, sites)
        self._gap.add(hits - predicted / self.whole, sites)
        total = present.sum(axis=1, keepdims=True).astype(np.float64)
        self.brier.add(squares, total)
        self._add_calls(counts, true_state, squares.mean(axis=1), total)
        return divide(squares.mean(axis=1), total[:, 0])

    def _bin(self, count: Ints) -> Ints:
        return np.minimum(count * self.bins // self.whole, self.bins - 1)

    def _add_calls(self, counts: Ints, true_state: Ints, squares: Floats, total: Floats) -> None:
        best, right = counts[0], true_state == 0
        for state in range(1, self.states):
            better = counts[state] > best
            best, right = (
                np.maximum(best, counts[state]),
                (better & (true_state == state)) | (right & ~better),
            )
        sure = best * 100 >= SURE * self.whole
        sums = np.column_stack([squares, best.sum(axis=1) / self.whole, right.sum(axis=1), sure.sum(axis=1)])
        self.calls.add(sums, total)
        self.sure_accuracy.add((sure & right).sum(axis=1, keepdims=True, dtype=np.float64), sums[:, -1:])

    @property
    def predicted(self) -> Floats:
        return np.clip(self.observed.value - self._gap.value, 0, 1)

    @property
    def expected(self) -> Floats:
        """What a correct method would observe in each bin.

        A frequency over m maps is a noisy probability, so even a correct sampler leaves the 1:1 line by
        about 1/m. Its truth is one more map: when s of all m + 1 have a state, the truth is among those
        with chance s / (m + 1). The gaps this implies cancel, except where s - 1 and s lie in two bins.
        """
        drift = np.zeros((self.states, self.bins))
        if self._counted:
            m, s = self.whole, np.arange(1, self.whole + 1)
            gaps = self._pooled[:, 1:-1] * (s * (m + 1 - s) / (m * (m + 1)))
            np.add.at(drift.T, self._bin(s - 1), gaps.T)
            np.subtract.at(drift.T, self._bin(s), gaps.T)
        return self.predicted + divide(drift, self.observed.bottom)

    @property
    def spread(self) -> Floats:
        """The standard deviation of a bin's observed frequency about `expected`, for a correct method.

        It is taken between replicates. A rare outcome that comes in clumps shows too little variation until
        it has turned up often, so one clump is added, and a shortfall of rare outcomes is scaled back up.
        """
        sites = self.observed.bottom
        clump = divide(self.observed.bottom_squares, sites)
        due, seen = (sites * p * (1 - p) for p in (np.clip(self.expected, 0, 1), self.observed.value))
        variance = (self._gap.top_squares + clump**2) * np.maximum((due + clump) / (seen + clump), 1)
        return divide(np.sqrt(np.maximum(variance, due)), sites)

    @property
    def p_value(self) -> float:
        """For the bin that strays furthest, allowing for the number of bins. Two states mirror each other."""
        z = ((self.observed.value - self.expected) / self.spread)[: 1 if self.states == 2 else None]
        z = z[~np.isnan(z)]
        return min(float(normal_two_sided(z).min()) * len(z), 1.0) if len(z) else np.nan
