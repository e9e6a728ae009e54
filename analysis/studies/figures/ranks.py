"""Coverage at one level and at all levels, and the ECDFs of ranks, for one condition."""

from __future__ import annotations

import numpy as np
from matplotlib.figure import Figure

from hpcsimmap.analysis.pictures.style import INK, one_line, style
from hpcsimmap.analysis.studies import uniformity
from hpcsimmap.analysis.studies.figures import panels
from hpcsimmap.analysis.studies.rows import BAND
from hpcsimmap.analysis.studies.summary import StudySummary
from hpcsimmap.analysis.studies.tally import headline_variables

MOST_QUANTITIES = 20


@style()
def coverage_dots(summary: StudySummary, condition: int = 0) -> Figure:
    described = summary.description.conditions[condition]
    names, table = headline_variables(described), summary.coverage.where(condition=described.label)
    looks = panels.only(panels.looks(summary), list(table["method"]))
    figure, axes = panels.sheet(2, 2, len(names) * (0.12 * len(looks) + 0.15) + 0.4, sharex=True, sharey=True)
    for panel, kind, prefix in zip(axes, ("ordinary", "from randomised ranks"), ("", "rank_"), strict=True):
        for number, (method, look) in enumerate(looks.items()):
            found = [row for row in table.where(method=method) if row["variable"] in names]
            places = [
                names.index(row["variable"]) + 0.7 * ((number + 0.5) / len(looks) - 0.5) for row in found
            ]
            values, se = ([row[prefix + column] for row in found] for column in ("coverage", "se"))
            panel.errorbar(values, places, xerr=BAND * np.array(se), linestyle="none", **look)
        panel.axvline(summary.level, **panels.REFERENCE)
        panels.title(panel, kind)
    axes[0].set_yticks(range(len(names)), [one_line(name, 30) for name in names])
    axes[0].set_ylim(len(names) - 0.5, -0.5)
    figure.supxlabel("share of intervals that hold the truth")
    panels.legend(figure, looks)
    return figure


@style()
def coverage_curves(summary: StudySummary, condition: int = 0) -> Figure:
    described = summary.description.conditions[condition]
    names, table = headline_variables(described), summary.curves.where(condition=described.label)
    looks = panels.only(panels.looks(summary), list(table["method"]))
    figure, axes = panels.sheet(2 * len(names), len(names), sharex=True, sharey=True)
    kinds = [(kind, name) for kind in ("coverage", "rank_coverage") for name in names]
    for panel, (kind, name) in zip(axes, kinds, strict=True):
        found = [row for row in table.where(variable=name) if row["n"]]
        level = found[0]["level"]
        reach = BAND * np.sqrt(level * (1 - level) / min(row["n"] for row in found))
        panel.fill_between(level, -reach, reach, **panels.BAND)
        panel.axhline(0, **panels.REFERENCE)
        for row in found:
            panel.plot(level, row[kind] - level, color=looks[row["method"]]["color"])
        panel.set_xticks([0, 0.5, 1], ["0", "0.5", "1"])
        panels.title(panel, name, "ordinary" if kind == "coverage" else "from ranks")
    panels.label(figure, "nominal level", "coverage less nominal level")
    panels.legend(
        figure, {name: {"color": look["color"]} for name, look in looks.items()}, "95% pointwise band"
    )
    return figure


@style()
def rank_ecdfs(summary: StudySummary, method: str, condition: int = 0) -> Figure:
    """Each ECDF less the uniform one, in the band that decides its verdict. Of many, the worst."""
    table = summary.ranks.where(condition=summary.description.conditions[condition].label, method=method)
    found = [row for row in table if row["n"]]
    worst = sorted(range(len(found)), key=lambda index: found[index]["p_value"])[:MOST_QUANTITIES]
    figure, axes = panels.sheet(len(worst), 4 if len(worst) <= 8 else 5, 1.3, sharex=True, sharey=True)
    colour, points = (
        panels.looks(summary)[method]["color"],
        np.pad(uniformity.POINTS, 1, constant_values=(0, 1)),
    )
    for panel, row in zip(axes, (found[index] for index in sorted(worst)), strict=True):
        limits = np.array(uniformity.band(row["n"], row["threshold"])) / row["n"]
        lower, upper, gap = (np.pad(values - uniformity.POINTS, 1) for values in (*limits, row["ecdf"]))
        panel.fill_between(points, lower, upper, **panels.BAND)
        panel.axhline(0, **panels.REFERENCE)
        panel.plot(points, gap, color=colour)
        panel.set_xticks([0, 0.5, 1], ["0", "0.5", "1"])
        panels.title(panel, row["variable"])
        if row["verdict"] == "fail":
            panel.text(0.03, 1, "fails", transform=panel.transAxes, va="top", color=INK, weight="bold")
    panels.label(figure, "randomised rank of the truth among the draws", "ECDF less uniform")
    figure.suptitle(one_line(method))
    return figure
