"""The report of a study or a check: which sentences, tables and figures, and in what order."""

from __future__ import annotations

import json
from collections.abc import Iterator

from hpcsimmap.analysis.document import Block, Code, Document, Listing, Section
from hpcsimmap.analysis.studies import advice, exhibits, findings, listings
from hpcsimmap.analysis.studies.summary import StudySummary
from hpcsimmap.errors import counted

#: Traits of a check that are explained in words.
MOST_EXPLAINED = 10


def describe(summary: StudySummary) -> Document:
    description = summary.description
    if description.checked:
        title, finding, sections = f"Check of {description.checked}", advice.finding(summary), _check(summary)
    else:
        title, finding, sections = f"Study {description.name}", findings.finding(summary), _study(summary)
    shown = list(sections) if any(summary.methods["n"]) else []
    shown = [Section(s.title, [b for b in s.blocks if b != finding], s.page_only, s.folded) for s in shown]
    if len(summary.failures):
        shown.append(Section("Failures", [Listing(summary.failures, "Replicates are numbered from 0.")]))
    return Document(title, finding, [*shown, _design(summary)], list(findings.cautions(summary)))


def _study(summary: StudySummary) -> Iterator[Section]:
    conditions = summary.description.conditions
    if summary.about_ranks and (sentence := findings.ranks(summary)):
        yield Section("Rank calibration", [sentence, listings.ranks(summary), *exhibits.ranks(summary)])
    sections = [
        *_coverage(summary),
        _calibration(summary, page_only=len(conditions) > listings.FEW and not summary.about_tips),
    ]
    yield from reversed(sections) if summary.about_tips else sections
    if len(summary.rates):
        yield Section("Rates", [listings.rates(summary)], page_only=len(conditions) > listings.FEW)
    if len(conditions[0].methods) > 1:
        yield Section("Differences between methods", [listings.differences(summary)], page_only=True)
    yield from _estimates(summary)


def _check(summary: StudySummary) -> Iterator[Section]:
    conditions = summary.description.conditions
    few = len(conditions) <= MOST_EXPLAINED
    for condition in conditions if few else ():
        title = "In plain words" if len(conditions) == 1 else f"In plain words: {condition.label}"
        yield Section(title, list(advice.paragraphs(summary, condition.label)))
    yield Section("Intervals", [listings.coverage(summary), *exhibits.coverage(summary)])
    yield Section("States", [listings.predictions(summary), *exhibits.calibration(summary)], page_only=few)
    yield Section("Model fit", [listings.predictive(summary), *exhibits.predictive(summary)], page_only=few)
    if len(summary.rates):
        yield Section("Rates", [listings.rates(summary)], page_only=True, folded=True)
    yield from _estimates(summary)


def _coverage(summary: StudySummary) -> Iterator[Section]:
    if sentence := findings.coverage(summary):
        figures, table = list(exhibits.coverage(summary)), listings.coverage(summary)
        yield Section("Coverage", [sentence, figures[0], table, *figures[1:]])


def _calibration(summary: StudySummary, *, page_only: bool) -> Section:
    sentences = filter(None, (findings.calibration(summary, target) for target in findings.SITES))
    blocks: list[Block] = [*sentences, listings.predictions(summary), *exhibits.calibration(summary)]
    if len(summary.tallies) == 1:
        blocks.append(listings.tip_bins(summary))
    return Section("Calibration of states", blocks, page_only)


def _estimates(summary: StudySummary) -> Iterator[Section]:
    if figures := list(exhibits.estimates(summary)):
        yield Section("Estimates", figures, page_only=True)


def _design(summary: StudySummary) -> Section:
    description = summary.description
    size = f"{counted(len(description.conditions), 'condition')}, with seed {description.seed}."
    lines = (f"{key}: {json.dumps(value, ensure_ascii=False)}" for key, value in description.settings.items())
    return Section(
        "Design", [size, Code("\n".join(lines)), listings.methods(summary)], page_only=True, folded=True
    )
