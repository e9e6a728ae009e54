"""The posterior predictive check: do simulated tips look like the real ones?"""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from hpcsimmap.data.arrays import Floats
from hpcsimmap.store.study_layout import Columns, Condition


@dataclass(frozen=True)
class Statistic:
    """The real data's value, and how many replicates gave each value. Tips allow only so many values."""

    observed: float
    simulated: Counter[float] = field(default_factory=Counter)

    @property
    def n(self) -> int:
        return self.simulated.total()

    def distribution(self) -> tuple[Floats, Floats]:
        values, counts = np.array(sorted(self.simulated.items())).T
        return values, counts

    def quantile(self, share: float) -> float:
        values, counts = self.distribution()
        return float(np.quantile(values, share, weights=counts, method="inverted_cdf"))

    @property
    def p_value(self) -> float:
        """Twice the smaller tail, in which the real data count as one more replicate."""
        values, counts = self.distribution()
        smaller = min(counts[values <= self.observed].sum(), counts[values >= self.observed].sum())
        return min(2 * float(smaller + 1) / (self.n + 1), 1.0)


class PredictiveTally:
    """The parsimony score, and the share of the scored tips in each state. Empty without real data."""

    def __init__(self, condition: Condition) -> None:
        self.statistics: dict[str, Statistic] = {}
        if real := condition.observed:
            names = ["parsimony", *(f"frequency:{state}" for state in condition.states)]
            values = [real.parsimony, *(count / max(sum(real.tip_counts), 1) for count in real.tip_counts)]
            self.statistics = {name: Statistic(value) for name, value in zip(names, values, strict=True)}

    def add(self, truth: Columns) -> None:
        if not self.statistics:
            return
        scored = truth["tip_counts"].sum(axis=1)
        kept = scored > 0
        columns = [truth["parsimony"][kept], *(truth["tip_counts"][kept].T / scored[kept])]
        for statistic, values in zip(self.statistics.values(), columns, strict=True):
            statistic.simulated.update(values.tolist())
