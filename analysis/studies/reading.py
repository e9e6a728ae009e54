"""One pass over a result file, in memory that does not grow with the replicates."""

from __future__ import annotations

import json
import os
from collections import Counter
from numbers import Integral

from hpcsimmap.analysis.studies.summary import StudySummary
from hpcsimmap.analysis.studies.tally import ConditionTally
from hpcsimmap.data.table import Table
from hpcsimmap.errors import InputError
from hpcsimmap.store import study_layout
from hpcsimmap.store.reader import Result

MOST_BINS = 200

#: Replicates kept for the figures that show single replicates: of one condition, and of all together.
EXAMPLES, ALL_EXAMPLES = 2_000, 100_000

#: Reasons can hold numbers, so there may be as many as there are failures.
MOST_REASONS = 20


def summarize_study(
    result: str | os.PathLike[str] | Result, level: float = 0.95, bins: int = 20
) -> StudySummary:
    """The tables of a result of `run` or `check`, finished or not.

    `level` is that of the intervals, and `bins` the number of equal bins of predicted probability.
    """
    if not isinstance(result, Result):
        with Result(result) as opened:
            return summarize_study(opened, level, bins)
    if not 0 < level < 1:
        raise InputError(f"the level is {level}; give a number between 0 and 1, such as 0.95")
    if not (isinstance(bins, Integral) and 1 <= bins <= MOST_BINS):
        raise InputError(f"cannot make {bins} bins; give a whole number from 1 to {MOST_BINS}")
    header = result.require(study_layout.KIND).header
    description = study_layout.Description.from_json(json.loads(header["description"]))
    examples = min(EXAMPLES, ALL_EXAMPLES // len(description.conditions) + 1)
    tallies = [ConditionTally(condition, level, bins, examples) for condition in description.conditions]
    # An unfinished result lies in many files. Each is opened once, for all the conditions.
    for stretch in result.batches([]):
        for task in stretch[: len(tallies)]:
            _read_condition(result, stretch, task % len(tallies), tallies[task % len(tallies)])
    return StudySummary(description, level, tallies, _failures(result, description), result.progress)


def _read_condition(result: Result, tasks: range, condition: int, tally: ConditionTally) -> None:
    tables = [study_layout.truth_table(condition)]
    tables += [study_layout.method_table(condition, method) for method in range(len(tally.methods))]
    for batch in result.batches(tables, tasks):
        truth, *methods = (result.read(table, tasks=batch) for table in tables)
        tally.add(truth, methods)


def _failures(result: Result, description: study_layout.Description) -> Table:
    counts: Counter[tuple[str, str]] = Counter()
    first: dict[tuple[str, str], tuple[str, int]] = {}
    for block in result.blocks(study_layout.FAILURES):
        for row in Table(block):
            key = row["method"], row["reason"]
            if key not in counts and len(counts) >= MOST_REASONS:
                key = key[0], "other reasons"
            counts[key] += 1
            first.setdefault(key, (description.conditions[row["condition"]].label, row["replicate"]))
    names = "method", "failed", "first_condition", "first_replicate", "reason"
    return Table.from_rows(
        dict(zip(names, (method, count, *first[method, reason], reason), strict=True))
        for (method, reason), count in counts.most_common()
    )
