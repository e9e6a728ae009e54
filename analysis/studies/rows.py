"""The rows of the tables, from the tallies. Each has `n`, the replicates it rests on, and `failed`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from hpcsimmap.analysis.studies import uniformity
from hpcsimmap.analysis.studies.calibration import CALLS
from hpcsimmap.analysis.studies.intervals import LEVELS, MEASURES, IntervalTally
from hpcsimmap.analysis.studies.moments import Mean, divide
from hpcsimmap.analysis.studies.significance import binomial_cdf, binomial_two_sided, normal_two_sided
from hpcsimmap.analysis.studies.tally import ConditionTally, MethodTally, targets
from hpcsimmap.data.table import Table

Rows = Iterator[dict[str, Any]]

#: Standard deviations to either side of a 95% band.
BAND = 1.959964


def method(tally: MethodTally) -> Rows:
    yield {
        "inference": tally.method.inference,
        "model": tally.method.model,
        "maps": tally.method.maps,
        "n": tally.n,
        "failed": tally.failed,
        "unconverged": tally.unconverged,
    }


def coverage(tally: MethodTally) -> Rows:
    yield from _intervals(tally.history, tally.failed, has_interval=True)


def rates(tally: MethodTally) -> Rows:
    rows = _intervals(tally.rates, tally.failed, has_interval=tally.method.draws > 1)
    yield from (row for row in rows if row["variable"] != "log_likelihood")


def _intervals(tally: IntervalTally, failed: int, *, has_interval: bool) -> Rows:
    n, level = tally.truth.n, tally.level
    _, _, width, bias, mse = tally.means.value
    _, _, width_se, bias_se, mse_se = tally.means.se
    hits = np.rint(np.nan_to_num(tally.means.value[:2]) * n)
    share = divide(hits, n)
    se = np.sqrt(divide(share * (1 - share), n))
    interval = {
        "coverage": share[0],
        "se": se[0],
        "p_value": binomial_cdf(hits[0], n, level),
        "rank_coverage": share[1],
        "rank_se": se[1],
        "rank_p_value": binomial_two_sided(hits[1], n, level),
        "width": width,
        "width_se": width_se,
    }
    yield from Table(
        {
            "variable": tally.names,
            "level": [level] * len(n),
            "n": n,
            "failed": [failed] * len(n),
            **{name: np.where(has_interval & (n > 0), values, np.nan) for name, values in interval.items()},
            "truth": tally.truth.value,
            "bias": bias,
            "bias_se": bias_se,
            "rmse": np.sqrt(mse),
            "rmse_se": divide(mse_se, 2 * np.sqrt(mse)),
        }
    )


def _ranked(tally: MethodTally) -> Iterator[tuple[IntervalTally, int, dict[str, Any]]]:
    for part in (tally.history, tally.rates) if tally.method.draws > 1 else (tally.history,):
        for index, name in enumerate(part.names):
            yield part, index, {"variable": name, "n": int(part.truth.n[index]), "failed": tally.failed}


def curves(tally: MethodTally) -> Rows:
    for part, index, row in _ranked(tally):
        ordinary, ranked = divide([part.covered[index], part.rank_covered[index]], row["n"])
        yield {**row, "level": LEVELS, "coverage": ordinary, "rank_coverage": ranked}


def ranks(tally: MethodTally) -> Rows:
    """The ranks of rates are uniform only if the true rates come from a prior."""
    for part, index, row in _ranked(tally):
        if part is tally.history or tally.condition.rates_from_prior:
            below = part.ranks_below[index]
            ecdf = divide(below, row["n"])
            gap = float(np.abs(ecdf - uniformity.POINTS).max())
            yield {**row, "largest_gap": gap, "p_value": uniformity.p_value(below, row["n"]), "ecdf": ecdf}


def predictions(tally: MethodTally) -> Rows:
    for target, sites in tally.calibration.items():
        row = {"target": target, "n": tally.n, "failed": tally.failed, "sites": int(sites.calls.bottom[0])}
        values, errors = (
            [*sites.calls.value, *sites.sure_accuracy.value],
            [*sites.calls.se, *sites.sure_accuracy.se],
        )
        for name, value, se in zip((*CALLS, "sure_accuracy"), values, errors, strict=True):
            row |= {name: float(value), f"{name}_se": float(se)}
        yield {**row, "p_value": sites.p_value}


def calibration(tally: MethodTally) -> Rows:
    for target, sites in tally.calibration.items():
        for state, brier, se in zip(tally.condition.states, sites.brier.value, sites.brier.se, strict=True):
            row = {"target": target, "state": state, "n": tally.n, "failed": tally.failed}
            yield {**row, "brier": float(brier), "brier_se": float(se)}


def bins(tally: MethodTally) -> Rows:
    """Here `n` counts sites."""
    for target, sites in tally.calibration.items():
        state, number = np.indices((sites.states, sites.bins)).reshape(2, -1)
        expected, reach = sites.expected.ravel(), BAND * sites.spread.ravel()
        yield from Table(
            {
                "target": [target] * len(state),
                "state": [tally.condition.states[index] for index in state],
                "low": number / sites.bins,
                "high": (number + 1) / sites.bins,
                "n": sites.observed.bottom.ravel().astype(np.int64),
                "predicted": sites.predicted.ravel(),
                "observed": sites.observed.value.ravel(),
                "se": sites.observed.se.ravel(),
                "band_low": np.clip(expected - reach, 0, 1),
                "band_high": np.clip(expected + reach, 0, 1),
            }
        )


def differences(tally: ConditionTally) -> Rows:
    for (first, second), (history, brier) in tally.differences.items():
        baseline, other = tally.methods[first], tally.methods[second]
        pair = {"method": other.method.name, "baseline": baseline.method.name}
        total = other.n + other.failed
        if baseline.method.maps and other.method.maps:
            names = [(variable, measure) for measure in MEASURES for variable in tally.condition.variables]
            yield from _paired(pair, names, history, total)
        yield from _paired(pair, [(target, "brier") for target in targets(tally.condition)], brier, total)


def _paired(pair: dict[str, str], names: list[tuple[str, str]], mean: Mean, total: int) -> Rows:
    numbers = mean.n, mean.value, mean.se, normal_two_sided(divide(mean.value, mean.se))
    columns = (values.ravel().tolist() for values in numbers)
    for (variable, measure), n, difference, se, p_value in zip(names, *columns, strict=True):
        row = {**pair, "variable": variable, "measure": measure, "n": n, "failed": total - n}
        yield {**row, "difference": difference, "se": se, "p_value": p_value}


def predictive(tally: ConditionTally) -> Rows:
    total = tally.methods[0].n + tally.methods[0].failed
    for name, statistic in tally.predictive.statistics.items():
        if statistic.n:
            low, median, high = map(statistic.quantile, (0.025, 0.5, 0.975))
            row = {"statistic": name, "n": statistic.n, "failed": total - statistic.n}
            simulated = {"low": low, "median": median, "high": high}
            yield {**row, "observed": statistic.observed, **simulated, "p_value": statistic.p_value}
