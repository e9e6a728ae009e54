"""Calibration of state probabilities, and the posterior predictive check, for one condition."""

from __future__ import annotations

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from hpcsimmap.analysis.pictures.palette import colours
from hpcsimmap.analysis.pictures.style import INK, style
from hpcsimmap.analysis.studies import rows
from hpcsimmap.analysis.studies.figures import panels
from hpcsimmap.analysis.studies.summary import StudySummary
from hpcsimmap.data.table import Table

MOST_STATES = 4
MOST_STATISTICS = 9
MOST_BARS = 40


@style()
def calibration(summary: StudySummary, target: str, condition: int = 0) -> Figure:
    """Observed frequency against mean prediction, for each method and state. Of two states, the first."""
    tally = summary.tallies[condition]
    states = tally.condition.states[: 1 if len(tally.condition.states) == 2 else MOST_STATES]
    methods = [method for method in tally.methods if method.n]
    columns = len(states) if len(states) > 1 else 3 if len(methods) != 4 else 4
    figure, axes = panels.sheet(len(methods) * len(states), columns, 2.2, sharex=True, sharey=True)
    for panel, (method, state) in zip(axes, ((m, state) for m in methods for state in states), strict=True):
        table = Table.from_rows(rows.bins(method)).where(target=target, state=state)
        filled = np.array(table["n"]) > 0
        x, y, low, high = (
            np.array(table[name])[filled] for name in ("predicted", "observed", "band_low", "band_high")
        )
        panel.fill_between(x, low, high, **panels.BAND)
        panel.plot([0, 1], [0, 1], **panels.REFERENCE)
        look = panels.looks(summary)[method.method.name]
        panel.plot(x, y, linestyle="none", markersize=3, clip_on=False, **look)
        panel.set(xlim=(0, 1), ylim=(0, 1))
        panel.set_xticks([0, 0.5, 1], ["0", "0.5", "1"])
        panel.set_yticks([0, 0.5, 1], ["0", "0.5", "1"])
        panels.title(panel, method.method.name, f"state {state}")
    panels.label(figure, "predicted probability", "observed frequency")
    return figure


@style()
def predictive(summary: StudySummary, condition: int = 0) -> Figure:
    """The simulated values of each statistic, with a line at the real one. The worst, if there are many."""
    statistics = summary.tallies[condition].predictive.statistics
    worst = sorted(statistics, key=lambda name: statistics[name].p_value)[:MOST_STATISTICS]
    figure, axes = panels.sheet(len(worst), 3)
    for panel, name in zip(axes, (name for name in statistics if name in worst), strict=True):
        values, counts = statistics[name].distribution()
        # Whole numbers of tips lie on a lattice; bars of a whole number of steps do not beat against it.
        step = np.diff(values).min() if len(values) > 1 else 1
        width = step * np.ceil((np.ptp(values) + step) / step / MOST_BARS)
        edges = np.arange(values[0] - step / 2, values[-1] + width, width)
        panel.stairs(*np.histogram(values, edges, weights=counts), fill=True, color=colours(1)[0], alpha=0.6)
        panel.axvline(statistics[name].observed, color=INK, linewidth=1.5)
        panel.xaxis.set_major_locator(MaxNLocator(4, integer=name == "parsimony"))
        panels.title(panel, name)
    figure.supylabel("simulations")
    panels.legend(figure, {"your data": {"color": INK, "linewidth": 1.5}})
    return figure
