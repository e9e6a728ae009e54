"""Estimates beside the truth, and the priors, for the first replicates of one condition."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy import special

from hpcsimmap.analysis.pictures.style import INK, style
from hpcsimmap.analysis.studies.figures import panels
from hpcsimmap.analysis.studies.summary import StudySummary
from hpcsimmap.data.arrays import Floats

PRIORS_DRAWN = 30


def _examples(
    summary: StudySummary, condition: int
) -> tuple[Figure, Iterator[tuple[Axes, Floats, str, Floats]]]:
    """A row for each method and a column for each variable; with each panel, the whole column's values."""
    methods = [tally for tally in summary.tallies[condition].methods if tally.n and tally.examples]
    names = list(methods[0].examples)
    figure, axes = panels.sheet(len(methods) * len(names), len(names), 1.5, sharex="col", sharey="col")
    looks = panels.looks(summary)

    def each() -> Iterator[tuple[Axes, Floats, str, Floats]]:
        for panel, (tally, name) in zip(axes, ((m, name) for m in methods for name in names), strict=True):
            panels.title(panel, tally.method.name, name)
            column = np.concatenate([method.examples[name] for method in methods])
            yield panel, tally.examples[name], looks[tally.method.name]["color"], column

    return figure, each()


@style()
def true_against_estimated(summary: StudySummary, condition: int = 0) -> Figure:
    figure, examples = _examples(summary, condition)
    for axes, pairs, colour, column in examples:
        opacity = float(np.clip(10 / np.sqrt(len(pairs)), 0.2, 0.8))
        axes.plot(*pairs.T, ".", color=colour, alpha=opacity, markeredgewidth=0, markersize=5)
        low, high = _view(column)
        axes.plot([low, high], [low, high], **{**panels.REFERENCE, "color": INK, "zorder": 3})
        axes.set(xlim=(low, high), ylim=(low, high))
        if beyond := int((pairs > high).any(axis=1).sum()):
            _remark(axes, f"{beyond:,} beyond")
    panels.label(figure, "true value", "estimate (mean over maps)")
    return figure


@style()
def errors(summary: StudySummary, condition: int = 0) -> Figure:
    figure, examples = _examples(summary, condition)
    for axes, pairs, colour, column in examples:
        reach = _view(np.abs(column[:, 1] - column[:, 0]))[1]
        error = pairs[:, 1] - pairs[:, 0]
        axes.stairs(*np.histogram(error, 25, (-reach, reach)), fill=True, color=colour)
        axes.axvline(0, color=INK, linewidth=0.7)
        if beyond := int((np.abs(error) > reach).sum()):
            _remark(axes, f"{beyond:,} beyond")
    panels.label(figure, "estimate less true value", "replicates")
    return figure


def _view(values: Floats) -> tuple[float, float]:
    """The range to show. One runaway fit must not squeeze all the other replicates into a corner."""
    low, high = values.min(), min(values.max(), 2 * np.quantile(values, 0.98))
    margin = 0.04 * (high - low) or 0.5
    return low - margin, high + margin


def _remark(axes: Axes, text: str) -> None:
    axes.text(1, 1, text, transform=axes.transAxes, ha="right", va="top", fontsize="small")


@style()
def priors(summary: StudySummary, condition: int = 0) -> Figure:
    methods = [tally for tally in summary.tallies[condition].methods if len(tally.priors)]
    figure, axes = panels.sheet(len(methods), 3, 1.9)
    for panel, tally in zip(axes, methods, strict=True):
        colour = panels.looks(summary)[tally.method.name]["color"]
        shape, rate = tally.priors.T
        true_rate = tally.rates.truth.value[0]
        end = np.fmax(np.median(special.gammaincinv(shape, 0.99) / rate), 1.2 * true_rate)
        x = np.linspace(0, end, 301)[1:, None]
        density = np.exp(special.xlogy(shape - 1, x * rate) - x * rate - special.gammaln(shape)) * rate
        panel.plot(x, density[:, :PRIORS_DRAWN], color=colour, linewidth=0.5, alpha=0.3)
        panel.plot(x, density.mean(axis=1), color=colour, linewidth=2)
        panel.axvline(true_rate, color=INK, linewidth=0.7, linestyle="--")
        # A shape under 1 has a pole at zero.
        panel.set(xlim=(0, end), ylim=(0, 1.5 * density.mean(axis=1)[5:].max() or 1))
        panels.title(panel, tally.method.name)
    panels.label(figure, "overall rate", "prior density")
    return figure
