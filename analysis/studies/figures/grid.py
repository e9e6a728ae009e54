"""Small multiples: one measure, for every method, across the grid of conditions."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hpcsimmap.analysis.pictures.style import log_axis, one_line, style
from hpcsimmap.analysis.studies.figures import panels
from hpcsimmap.analysis.studies.rows import BAND
from hpcsimmap.analysis.studies.summary import StudySummary
from hpcsimmap.data.table import Table
from hpcsimmap.errors import InputError, listing

MOST_PANELS = 48
MOST_COLUMNS = 7
MOST_TICKS = 7


def coverage_grid(
    summary: StudySummary, variable: str = "changes", *, ranks: bool = False, across: str | None = None
) -> Figure:
    """Coverage of one variable, ordinary or from randomised ranks."""
    column, se = ("rank_coverage", "rank_se") if ranks else ("coverage", "se")
    table, label = (
        summary.coverage.where(variable=variable),
        f"coverage of {variable}{', from ranks' * ranks}",
    )
    return across_grid(summary, table, column, se, label=label, reference=summary.level, across=across)


@style()
def across_grid(
    summary: StudySummary,
    table: Table,
    column: str,
    se: str,
    *,
    label: str,
    reference: float | None = None,
    across: str | None = None,
) -> Figure:
    """Draws a column of a table that has one row for each condition and method.

    The key `across` is the x axis: by default the numeric one with the most values. The other keys make
    the panels, and the one with the most values their columns.
    """
    conditions = {condition.label: condition.values for condition in summary.description.conditions}
    values = _values(list(conditions.values()))
    keys = sorted(values, key=lambda key: len(values[key]))
    across = across or max(keys, key=lambda key: (_numeric(values[key]), len(values[key])))
    if across not in keys:
        raise InputError(f"the grid has no key {across!r}; its keys are {listing(keys)}")
    keys.remove(across)

    def place(condition: str) -> tuple[int, ...]:
        return tuple(values[key].index(conditions[condition][key]) for key in keys)

    places = sorted(set(map(place, conditions)))[:MOST_PANELS]
    columns = len(values[keys[-1]]) if keys else 1
    columns = columns if columns <= MOST_COLUMNS else 5
    height = 2.4 if len(places) == 1 else 1.45 + 0.13 * len(keys)
    shares = column.endswith(("coverage", "brier"))
    figure, axes = panels.sheet(len(places), columns, height, sharex=True, sharey=shares)
    if len(places) == 1:
        figure.set_figwidth(5)

    lines: dict[tuple[tuple[int, ...], str], list[tuple[float, float, float]]] = {}
    numeric = _numeric(values[across])
    for row in table:
        value = conditions[row["condition"]][across]
        x = value if numeric else values[across].index(value)
        lines.setdefault((place(row["condition"]), row["method"]), []).append((x, row[column], row[se]))

    looks = panels.only(panels.looks(summary), list(table["method"]))
    for panel, where in zip(axes, places, strict=True):
        for number, (method, look) in enumerate(looks.items()):
            x, y, error = np.array(sorted(lines.get((where, method), []))).reshape(-1, 3).T
            shift = 0 if numeric else 0.4 * ((number + 0.5) / len(looks) - 0.5)
            line = "-" if numeric else "none"
            panel.errorbar(x + shift, y, BAND * error, linestyle=line, markersize=3, elinewidth=0.7, **look)
        if reference is not None:
            panel.axhline(reference, **panels.REFERENCE)
        panels.title(
            panel, *(f"{key} = {values[key][index]}" for key, index in zip(keys, where, strict=True))
        )
        _mark(panel, values[across], crowded=columns > 3)
    panels.label(figure, one_line(across), one_line(label))
    panels.legend(figure, looks)
    return figure


def _values(conditions: Sequence[Any]) -> dict[str, list[Any]]:
    """Each key's values, in the grid's order. They may be lists or tables, so they cannot be hashed."""
    return {key: list({repr(each[key]): each[key] for each in conditions}.values()) for key in conditions[0]}


def _numeric(values: list[Any]) -> bool:
    return all(type(value) in (int, float) for value in values)


def _mark(axes: Axes, values: list[Any], *, crowded: bool) -> None:
    if not _numeric(values):
        step = math.ceil(len(values) / 30)
        names = [one_line(str(value), 20) for value in values[::step]]
        axes.set_xticks(range(0, len(values), step), names, rotation=45, ha="right", rotation_mode="anchor")
        axes.set_xlim(-0.5, len(values) - 0.5)
        return
    if min(values) > 0 and max(values) >= 8 * min(values):
        axes.set_xscale("log")
        log_axis(axes.xaxis)
        axes.tick_params(axis="x", which="minor", bottom=False)
    ticks = sorted(values)[:: math.ceil(len(values) / (4 if crowded else MOST_TICKS))]
    axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
