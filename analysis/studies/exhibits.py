"""The figures of a report with their captions. Nothing is drawn, or imported, until a page asks."""

from __future__ import annotations

from collections.abc import Iterator
from importlib import import_module
from typing import Any

from hpcsimmap.analysis.document import Figure
from hpcsimmap.analysis.studies.findings import SITES
from hpcsimmap.analysis.studies.listings import FEW
from hpcsimmap.analysis.studies.summary import StudySummary
from hpcsimmap.analysis.studies.tally import MethodTally, targets
from hpcsimmap.data.table import Table
from hpcsimmap.errors import counted

BARS = "Bars are 95% Monte Carlo intervals."


def coverage(summary: StudySummary) -> Iterator[Figure]:
    changes = summary.coverage.where(variable="changes")
    if len(summary.tallies) > 1:
        caption = f"Coverage of the number of changes. The grey line is the nominal level. {BARS}"
        yield _figure("coverage_grid", caption, summary)
        yield _figure("coverage_grid", "The same from randomised ranks.", summary, ranks=True)
        for column, label, reference in (
            ("width", "width of the interval", None),
            ("bias", "bias", 0),
            ("rmse", "RMSE", None),
        ):
            yield _grid(summary, changes, column, f"{label}, changes", reference)
    for condition, where in _closer(summary, changes, "rank_coverage", "lowest coverage"):
        yield _figure(
            "coverage_dots", f"{where}Coverage against the nominal level (grey). {BARS}", summary, condition
        )
        caption = (
            f"{where}Coverage at every level. From randomised ranks a correct method follows zero; ordinary "
            "intervals over-cover counts, because their ends are included."
        )
        yield _figure("coverage_curves", caption, summary, condition)


def estimates(summary: StudySummary) -> Iterator[Figure]:
    changes = summary.coverage.where(variable="changes")
    for condition, where in _closer(summary, changes, "rank_coverage", "lowest coverage"):
        methods = _finished(summary, condition)
        shown = counted(max(len(method.examples.get("changes", ())) for method in methods), "replicate")
        caption = f"{where}Estimates against the truth for the first {shown}, with the 1:1 line."
        yield _figure("true_against_estimated", caption, summary, condition)
        yield _figure("errors", f"{where}The errors of the same estimates.", summary, condition)
        if any(len(method.priors) for method in methods):
            caption = (
                f"{where}The prior on the overall rate: for single replicates (thin) and on average (thick). "
                "The dashed line is the mean true rate."
            )
            yield _figure("priors", caption, summary, condition)


def calibration(summary: StudySummary) -> Iterator[Figure]:
    for target, sites in SITES.items():
        table = summary.predictions.where(target=target)
        if len(summary.tallies) > 1 and len(table) and target != "root":
            yield _grid(summary, table, "brier", f"Brier score at {sites}")
        for condition, where in _closer(summary, table, "p_value", "worst calibration"):
            if target in targets(summary.description.conditions[condition]):
                caption = (
                    f"{where}Calibration at {sites}. Each bin stands at its mean prediction; a correct "
                    "method puts it in the grey band 95% of the time."
                )
                yield _figure("calibration", caption, summary, target, condition)


def ranks(summary: StudySummary) -> Iterator[Figure]:
    for method in dict.fromkeys(row["method"] for row in summary.ranks):
        for condition, where in _closer(
            summary, summary.ranks.where(method=method), "p_value", "worst ranks"
        ):
            caption = (
                f"{where}Ranks under {method}, in their simultaneous bands. A hump then a dip means "
                "intervals that are too narrow; one hump, estimates that are too high; one dip, too low."
            )
            yield _figure("rank_ecdfs", caption, summary, method, condition)


def predictive(summary: StudySummary) -> Iterator[Figure]:
    for condition, where in _closer(summary, summary.predictive, "p_value", "worst fit"):
        caption = (
            f"{where}The parsimony score and the share of tips in each state, in simulations and in your "
            "data."
        )
        yield _figure("predictive", caption, summary, condition)


def _closer(summary: StudySummary, table: Table, column: str, why: str) -> list[tuple[int, str]]:
    """The conditions to draw singly, each with its introduction: all of a few, or the lowest in `column`."""
    numbers = {condition.label: number for number, condition in enumerate(summary.description.conditions)}
    judged = [row for row in table if row["verdict"]]
    if len(numbers) <= FEW or not judged:
        labels = dict.fromkeys(row["condition"] for row in judged)
        return [(numbers[label], f"{label}. " if label else "") for label in labels]
    label = min(judged, key=lambda row: row[column])["condition"]
    return [(numbers[label], f"{label}, which has the {why}. ")]


def _finished(summary: StudySummary, condition: int) -> list[MethodTally]:
    return [method for method in summary.tallies[condition].methods if method.n]


def _grid(
    summary: StudySummary, table: Table, column: str, label: str, reference: float | None = None
) -> Figure:
    caption = f"{label[0].upper()}{label[1:]}. {BARS}"
    return _figure(
        "across_grid", caption, summary, table, column, f"{column}_se", label=label, reference=reference
    )


def _figure(name: str, caption: str, *arguments: Any, **options: Any) -> Figure:
    return Figure(
        lambda: getattr(import_module(f"{__package__}.figures"), name)(*arguments, **options), caption
    )
