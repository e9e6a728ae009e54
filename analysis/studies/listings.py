"""The tables as a report shows them: the columns and rows that a reader needs, with their captions."""

from __future__ import annotations

from collections.abc import Callable

from hpcsimmap.analysis.document import Listing
from hpcsimmap.analysis.studies.calibration import SURE
from hpcsimmap.analysis.studies.significance import FALSE_ALARM
from hpcsimmap.analysis.studies.summary import Row, StudySummary
from hpcsimmap.analysis.studies.tally import headline_variables
from hpcsimmap.data.table import Table

#: Up to this many conditions, each has its own figures and a row for each variable.
FEW = 3
PAGE_ROWS, TERMINAL_ROWS = 2_000, 150

INTERVALS = "method variable n failed coverage se p_value rank_coverage rank_se verdict width bias rmse"
VERDICTS = f"A correct method has at most a {FALSE_ALARM:.0%} chance of any adverse verdict here."


def coverage(summary: StudySummary) -> Listing:
    caption = (
        "coverage is that of intervals between percentiles of the maps, and p_value the chance of so few "
        "hits. The verdict rests on rank_coverage, which is free of the effects of ties and of a finite "
        "number of maps."
    )
    return _listing(summary, summary.coverage, INTERVALS, f"{caption} {VERDICTS}", _headline(summary))


def rates(summary: StudySummary) -> Listing:
    caption = "rate is the mean rate of leaving a state. A point estimate has no interval."
    columns = INTERVALS.replace("p_value", "").replace("bias", "truth bias")
    many = len(summary.tallies) > FEW
    return _listing(
        summary, summary.rates, columns, caption, lambda row: not many or row["variable"] == "rate"
    )


def ranks(summary: StudySummary) -> Listing:
    caption = (
        "largest_gap is between the ECDF of the ranks and the uniform one. p_value allows for the whole "
        "curve."
    )
    columns = "method variable n failed largest_gap p_value verdict"
    return _listing(summary, summary.ranks, columns, f"{caption} {VERDICTS}")


def predictions(summary: StudySummary) -> Listing:
    caption = (
        "The Brier score is the mean squared error of the probabilities. confidence is the mean probability "
        f"of the likeliest state, accuracy how often it is right, and sure the share of calls at {SURE}% or "
        "more."
    )
    columns = "method target n failed brier brier_se confidence accuracy sure sure_accuracy p_value verdict"
    main = "tips" if summary.about_tips else "nodes"
    many = len(summary.tallies) > FEW
    return _listing(
        summary,
        summary.predictions,
        columns,
        f"{caption} {VERDICTS}",
        lambda row: not many or row["target"] == main,
    )


def tip_bins(summary: StudySummary) -> Listing:
    first = summary.description.conditions[0].states[0]
    caption = (
        f"Hidden tips by their predicted probability of {first}. A correct method lies in the band 95% of "
        "the time."
    )
    table = summary.bins.where(target="tips", state=first)
    table = Table(table.columns, {**table.formats, "low": ".3f", "high": ".3f", "observed": ".4f"})
    return _listing(summary, table, "method low high n predicted observed se band_low band_high", caption)


def differences(summary: StudySummary) -> Listing:
    caption = (
        "Each method less its baseline, on the replicates where both succeeded. mse is the mean squared "
        "error."
    )
    columns = "method baseline variable measure n failed difference se p_value"
    measures = ("coverage", "rank_coverage", "width", "mse") if len(summary.tallies) <= FEW else ("coverage",)
    return _listing(
        summary,
        summary.differences,
        columns,
        caption,
        lambda row: (
            (row["variable"] == "changes" and row["measure"] in measures)
            or (row["measure"] == "brier" and row["variable"] != "root")
        ),
    )


def predictive(summary: StudySummary) -> Listing:
    caption = "Your tips beside the simulated ones, of which 95% lie from low to high."
    columns = "statistic n failed observed low median high p_value verdict"
    return _listing(summary, summary.predictive, columns, caption)


def methods(summary: StudySummary) -> Listing:
    return _listing(summary, summary.methods, "method inference model maps n failed unconverged", "")


def _headline(summary: StudySummary) -> Callable[[Row], bool]:
    """The usual variables, and for a few conditions also any other whose intervals are too narrow."""
    if len(summary.tallies) > FEW:
        return lambda row: row["variable"] == "changes"
    names = {condition.label: headline_variables(condition) for condition in summary.description.conditions}
    plain = {condition.label for condition in summary.description.conditions if len(condition.states) == 2}
    return lambda row: (
        row["variable"] in names[row["condition"]]
        or (row["verdict"] == "low" and row["condition"] not in plain)
    )


def _listing(
    summary: StudySummary, table: Table, columns: str, caption: str, keep: Callable[[Row], bool] = bool
) -> Listing:
    """The condition is spread over a column for each key of the grid."""
    values = {condition.label: condition.values for condition in summary.description.conditions}
    found = [
        {
            **{key: str(value) for key, value in values[row["condition"]].items()},
            **{name: row[name] for name in columns.split()},
        }
        for row in table
        if keep(row)
    ]
    if len(found) > PAGE_ROWS:
        caption += (
            f" These are the first {PAGE_ROWS:,} of {len(found):,} rows; `summary --json` has them all."
        )
    return Listing(Table.from_rows(found[:PAGE_ROWS], table.formats), caption, TERMINAL_ROWS)
