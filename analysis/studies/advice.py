"""A result of `check` in plain words, for someone who wants to know whether to trust her maps."""

from __future__ import annotations

from collections.abc import Iterator

from hpcsimmap.analysis.document.numbers import level_text, percent
from hpcsimmap.analysis.studies.calibration import SURE
from hpcsimmap.analysis.studies.findings import SITES, joined
from hpcsimmap.analysis.studies.summary import Row, StudySummary
from hpcsimmap.errors import counted, listing


def finding(summary: StudySummary) -> str:
    changes = [row for row in summary.coverage.where(variable="changes") if row["n"]]
    if not changes:
        return "No replicate has a result yet."
    intervals = f"your {level_text(summary.level)} interval on the number of changes"
    short = [row["condition"] for row in changes if row["verdict"] == "low"]
    off = [row["condition"] for row in summary.predictions.where(target="nodes", verdict="fail")]
    misfit = list(dict.fromkeys(row["condition"] for row in summary.predictive.where(verdict="fail")))
    if len(summary.tallies) > 1:
        return (
            f"In simulations of your {len(summary.tallies):,} traits, {intervals} was too narrow for "
            f"{_traits(short)}, node probabilities were off for {_traits(off)}, and the model failed to "
            f"reproduce the tips of {_traits(misfit)}."
        )
    return (
        f"In {counted(changes[0]['n'], 'simulation')} on your tree, {intervals} held the truth "
        f"{percent(changes[0]['coverage'])} of the time{', which is too seldom' * bool(short)}; node "
        f"probabilities were {'not quite' if off else 'well'} calibrated; and the model "
        f"{'does not reproduce' if misfit else 'reproduces'} the pattern at your tips."
    )


def _traits(labels: list[str]) -> str:
    return (
        f"{len(labels):,} ({listing([label.partition('=')[2] for label in labels], 3)})" if labels else "none"
    )


def paragraphs(summary: StudySummary, condition: str) -> Iterator[str]:
    """For one trait."""
    if intervals := [row for row in summary.coverage.where(condition=condition) if row["n"]]:
        yield _intervals(intervals)
    for row in summary.predictions.where(condition=condition):
        if row["sites"]:
            yield _sites(row)
    if statistics := list(summary.predictive.where(condition=condition)):
        yield _fit(statistics)


def _intervals(found: list[Row]) -> str:
    row = next(row for row in found if row["variable"] == "changes")
    text = (
        f"Intervals. The {level_text(row['level'])} interval on the number of changes held the true number "
        f"in {percent(row['coverage'])} of the simulations, give or take {percent(row['se'])}. The estimate "
        f"was typically off by {row['rmse']:.1f} changes, out of {row['truth']:.1f}."
    )
    if short := [row["variable"] for row in found if row["verdict"] == "low"]:
        return (
            f"{text} Intervals were too narrow for {listing(short)}: treat yours as less certain than they "
            "look."
        )
    return f"{text} No interval on changes or on time in a state was detectably too narrow."


def _sites(row: Row) -> str:
    place = "unknown tips" if row["target"] == "tips" else SITES[row["target"]]
    text = (
        f"States at {place}. The most probable state was given {percent(row['confidence'])} on average, and "
        f"was right {percent(row['accuracy'])} of the time."
    )
    if row["sure"]:
        text += (
            f" Calls of {SURE}% or more ({percent(row['sure'])} of all) were right "
            f"{percent(row['sure_accuracy'])} of the time."
        )
    if row["verdict"] == "pass":
        return f"{text} The probabilities matched what happened, to within chance."
    return (
        f"{text} The probabilities strayed from what happened by more than chance: the report's figure shows "
        "where."
    )


def _fit(found: list[Row]) -> str:
    parsimony, *frequencies = found
    text = (
        f"Model fit. Your tips need at least {counted(parsimony['observed'], 'change')}; 95% of the "
        f"simulated data sets need {parsimony['low']:,.0f} to {parsimony['high']:,.0f}."
    )
    if parsimony["verdict"] == "fail":
        pattern = "more clumped on" if parsimony["observed"] < parsimony["median"] else "more scattered over"
        text += f" Your states are {pattern} the tree than the model makes them: try --rate-classes 2."
    odd = [
        f"{row['statistic'].partition(':')[2]} is "
        f"{'rarer' if row['observed'] < row['median'] else 'commoner'}"
        for row in frequencies
        if row["verdict"] == "fail"
    ]
    if odd:
        return (
            f"{text} Among your tips, {joined(odd)} than the model expects: try a model with unequal rates."
        )
    return f"{text} Each state is about as common among your tips as the model expects."
