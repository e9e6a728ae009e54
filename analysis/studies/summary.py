"""The tables of a study or a check. docs/measures.md defines every column."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from hpcsimmap.analysis.studies import rows
from hpcsimmap.analysis.studies.significance import threshold
from hpcsimmap.analysis.studies.tally import ConditionTally, MethodTally
from hpcsimmap.data.table import Table
from hpcsimmap.store.study_layout import Description

Row = dict[str, Any]

#: Posterior predictive p-values are conservative, so they are held to the customary level.
PREDICTIVE_LEVEL = 0.05

_SHARES = ["coverage", "rank_coverage", "confidence", "accuracy", "sure", "sure_accuracy", "largest_gap"]
FORMATS = {
    **dict.fromkeys(_SHARES, ".3f"),
    **dict.fromkeys(["brier", "predicted", "band_low", "band_high"], ".4f"),
    **dict.fromkeys(["p_value", "rank_p_value"], ".3g"),
    **dict.fromkeys(["se", "rank_se", "brier_se", "bias_se", "rmse_se", "width_se"], "#.2g"),
    "level": "g",
}


@dataclass(frozen=True, eq=False, repr=False)
class StudySummary:
    """Each table is worked out when it is first asked for.

    `failures` counts the failed replicates by reason. `progress` is empty unless the job is unfinished.
    """

    description: Description
    level: float
    tallies: Sequence[ConditionTally]
    failures: Table
    progress: str

    @property
    def about_tips(self) -> bool:
        return all(condition.tip_sites for condition in self.description.conditions)

    @property
    def about_ranks(self) -> bool:
        return any(condition.rates_from_prior for condition in self.description.conditions)

    @cached_property
    def conditions(self) -> Table:
        """The value of each of the grid's keys."""
        return Table.from_rows(
            {"condition": each.label, **each.values} for each in self.description.conditions
        )

    @cached_property
    def methods(self) -> Table:
        """How many replicates each method finished, failed, or finished without converging."""
        return _table(self._by_method(rows.method))

    @cached_property
    def coverage(self) -> Table:
        """Intervals and errors for the changes and the time in each state."""
        return _table(_judged(self._by_method(rows.coverage), "rank_p_value", _coverage_verdict))

    @cached_property
    def rates(self) -> Table:
        """The same for the rates. A point estimate has errors but no interval."""
        return _table(_judged(self._by_method(rows.rates), "rank_p_value", _coverage_verdict))

    @cached_property
    def curves(self) -> Table:
        """Coverage at every level from 0.01 to 0.99, as arrays."""
        return _table(self._by_method(rows.curves))

    @cached_property
    def ranks(self) -> Table:
        """Simulation-based calibration: whether the truth's rank among the draws is uniform."""
        return _table(_judged(self._by_method(rows.ranks), "p_value", _test_verdict))

    @cached_property
    def predictions(self) -> Table:
        """How well states are called at hidden tips, internal nodes and the root."""
        return _table(_judged(self._by_method(rows.predictions), "p_value", _test_verdict))

    @cached_property
    def calibration(self) -> Table:
        """The Brier score of each state."""
        return _table(self._by_method(rows.calibration))

    @cached_property
    def bins(self) -> Table:
        """Observed against predicted frequency, for each row of `calibration`."""
        return _table(self._by_method(rows.bins))

    @cached_property
    def differences(self) -> Table:
        """Each method less each earlier one, paired by replicate."""
        return _table(self._by_condition(rows.differences))

    @cached_property
    def predictive(self) -> Table:
        """For a check: the real tips beside the simulated ones."""
        found = self._by_condition(rows.predictive)
        states = {condition.label: len(condition.states) for condition in self.description.conditions}
        for row in found:
            k = states[row["condition"]]
            tests = 1 if row["statistic"] == "parsimony" or k == 2 else k
            row["verdict"] = _test_verdict(row, row["p_value"] <= PREDICTIVE_LEVEL / tests)
        return _table(found)

    def to_json(self) -> dict[str, Any]:
        """Every table, with the bins nested in their rows of `calibration`."""
        keys, nested = ("condition", "method", "target", "state"), dict[tuple[str, ...], list[Row]]()
        for row in self.bins:
            nested.setdefault(tuple(row.pop(key) for key in keys), []).append(row)
        tables: dict[str, Any] = {name: getattr(self, name) for name in TABLES if name != "bins"}
        tables["calibration"] = [
            {**row, "bins": nested[tuple(row[key] for key in keys)]} for row in self.calibration
        ]
        return {"name": self.description.name, "seed": self.description.seed, **tables}

    def __repr__(self) -> str:
        return f"StudySummary({self.description.name!r}: {', '.join(TABLES)}) {self.progress}".rstrip()

    def _by_condition(self, make: Callable[[ConditionTally], rows.Rows]) -> list[Row]:
        return [{"condition": tally.condition.label, **row} for tally in self.tallies for row in make(tally)]

    def _by_method(self, make: Callable[[MethodTally], rows.Rows]) -> list[Row]:
        return self._by_condition(
            lambda tally: (
                {"method": each.method.name, **row} for each in tally.methods for row in make(each)
            )
        )


TABLES = (
    "conditions",
    "methods",
    "coverage",
    "rates",
    "curves",
    "ranks",
    "predictions",
    "calibration",
    "bins",
    "differences",
    "predictive",
    "failures",
)


def _table(found: list[Row]) -> Table:
    return Table.from_rows(found, FORMATS)


def _judged(found: list[Row], p_value: str, verdict: Callable[[Row, bool], str]) -> list[Row]:
    """Adds the verdicts. A method's tests, over all conditions, share one false-alarm rate."""
    tests = Counter(row["method"] for row in found)
    for row in found:
        row["threshold"] = threshold(tests[row["method"]])
        row["verdict"] = verdict(row, row[p_value] <= row["threshold"]) if row[p_value] >= 0 else None
    return found


def _coverage_verdict(row: Row, significant: bool) -> str:
    return "ok" if not significant else "low" if row["rank_coverage"] < row["level"] else "high"


def _test_verdict(row: Row, significant: bool) -> str:
    return "fail" if significant else "pass"
