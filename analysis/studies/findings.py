"""What the tables say, in sentences."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from hpcsimmap.analysis.document.numbers import level_text, percent
from hpcsimmap.analysis.studies.summary import Row, StudySummary
from hpcsimmap.data.table import Table
from hpcsimmap.errors import counted

SITES = {"tips": "hidden tips", "nodes": "internal nodes", "root": "the root"}


def joined(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def finding(summary: StudySummary) -> str:
    """The answer to the question that the study's design asks."""
    answers = [
        ranks(summary) if summary.about_ranks else "",
        calibration(summary, "tips") if summary.about_tips else "",
        coverage(summary),
        calibration(summary, "nodes"),
    ]
    return next(filter(None, answers), "No replicate has a result yet.")


def coverage(summary: StudySummary) -> str:
    methods = _by_method(summary.coverage.where(variable="changes"))
    if not methods:
        return ""
    subject = f"{level_text(summary.level)} intervals on the number of changes"
    if len(summary.tallies) > 1:
        return f"The {subject} {'; they '.join(_across_grid(*each) for each in methods.items())}."
    remarks = {"low": "too seldom", "high": "more than needed", "ok": "within chance of that"}
    parts = [
        f"{percent(row['coverage'])} of the time with {name} ({remarks[row['verdict']]})"
        for name, (row,) in methods.items()
    ]
    return f"The {subject} hold the truth {joined(parts)}."


def _across_grid(method: str, found: list[Row]) -> str:
    low = [row for row in found if row["verdict"] == "low"]
    worst = min(low or found, key=lambda row: row["coverage"])
    lowest = f"lowest {percent(worst['coverage'])}, at {worst['condition']}"
    return (
        f"fall short in {len(low) or 'none'} of {counted(len(found), 'condition')} with {method} ({lowest})"
    )


def calibration(summary: StudySummary, target: str) -> str:
    parts = []
    for name, found in _by_method(summary.predictions.where(target=target)).items():
        failed = sum(row["verdict"] == "fail" for row in found)
        if len(summary.tallies) > 1:
            parts.append(
                f"calibrated in {len(found) - failed} of {counted(len(found), 'condition')} with {name}"
            )
        else:
            parts.append(f"{'not ' * failed}calibrated with {name} (Brier score {found[0]['brier']:.3f})")
    return f"Probabilities at {SITES[target]} are {joined(parts)}." if parts else ""


def ranks(summary: StudySummary) -> str:
    parts = []
    for name, found in _by_method(summary.ranks).items():
        failed = [row for row in found if row["verdict"] == "fail"]
        tested = f"{len(found):,} quantities"
        if failed:
            worst = max(failed, key=lambda row: row["largest_gap"])
            where = " at ".join(filter(None, [worst["variable"], worst["condition"]]))
            parts.append(f"fails for {name} ({len(failed):,} of {tested}, {where} most of all)")
        else:
            parts.append(f"passes for {name} (all {tested})")
    return f"Rank calibration {joined(parts)}." if parts else ""


def cautions(summary: StudySummary) -> Iterator[str]:
    """What went wrong while the study ran, for each method."""
    for name in dict.fromkeys(summary.methods["method"]):
        table = summary.methods.where(method=name)
        done, failed, unconverged = (sum(table[column]) for column in ("n", "failed", "unconverged"))
        if failed:
            yield (
                f"{name} failed on {failed:,} of {counted(done + failed, 'replicate')}. Its figures rest on "
                "the others, and are biased if those that failed were unusual."
            )
        if unconverged:
            yield (
                f"The sampler of {name} did not converge on {unconverged:,} of {counted(done, 'replicate')}; "
                "they are included."
            )


def _by_method(table: Table) -> dict[str, list[Row]]:
    """The rows that have a verdict."""
    methods: dict[str, list[Row]] = {}
    for row in table:
        if row["verdict"]:
            methods.setdefault(row["method"], []).append(row)
    return methods
