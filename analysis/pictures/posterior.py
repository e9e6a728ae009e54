"""The prior of each rate beside its posterior, and the traces of the chains."""

from __future__ import annotations

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from hpcsimmap.analysis.pictures.canvas import Canvas
from hpcsimmap.analysis.pictures.palette import colours
from hpcsimmap.analysis.pictures.sources import ModelRates, RateSource, model_rates
from hpcsimmap.analysis.pictures.style import FONT_SIZE, INK, PAGE_WIDTH, log_ticks, new_figure, style
from hpcsimmap.data.arrays import Floats
from hpcsimmap.data.model import Model
from hpcsimmap.data.rates import Rates
from hpcsimmap.errors import InputError, counted, listing

MOST_RATES, MOST_TRACED_DRAWS = 6, 2_000
#: Each tree of a sample has its own prior. The curve is the mean of at most this many.
MOST_PRIORS = 20
POSTERIOR = "#7fb8d8"


@style()
def plot_posterior(
    source: RateSource,
    change: tuple[str, str] | None = None,
    *,
    model: str | None = None,
    ax: Axes | None = None,
) -> Figure:
    """Prior, posterior and trace of the overall rate and of the model's six largest rates.

    Given `change`, such as ("a", "b"), or `ax`, it draws the prior and posterior of just that rate, or of
    the overall one. Of a model average it draws the named `model`, or else the one with most maps.
    """
    chosen = _sampled(source, model)
    rates = chosen.rates
    if change is not None or ax is not None:
        canvas, number = Canvas(ax, PAGE_WIDTH / 2, 2.4), _rate_number(rates, change)
        canvas.ax.set(xlabel="Rate", ylabel="Density of log rate")
        _draw_densities(canvas, chosen, number)
        canvas.ax.legend(*_key(), loc="upper left", fontsize=FONT_SIZE - 1)
        return canvas.figure

    count = rates.model.parameter_count
    largest = np.argsort(-np.median(rates.values, axis=0), kind="stable")[: MOST_RATES if count > 1 else 0]
    numbers = [None, *sorted(largest.tolist())]
    figure = new_figure(PAGE_WIDTH, 0.9 + 1.15 * len(numbers))
    panels = figure.subplots(len(numbers), 2, squeeze=False)
    for (left, right), number in zip(panels, numbers, strict=True):
        _draw_densities(Canvas(left), chosen, number)
        _draw_trace(Canvas(right), rates, number)
    note = f" ({counted(count - MOST_RATES, 'smaller rate')} not shown)" if count > MOST_RATES else ""
    panels[-1, 0].set_xlabel(f"Rate{note}")
    panels[-1, 1].set_xlabel(_trace_label(rates))
    figure.supylabel("Density of log rate")
    figure.legend(*_key(), loc="outside upper left", ncols=2)
    return figure


@style()
def plot_trace(
    source: RateSource,
    change: tuple[str, str] | None = None,
    *,
    model: str | None = None,
    ax: Axes | None = None,
) -> Figure:
    """The draws of one rate, or of the overall rate, in order, with a colour for each chain."""
    rates, canvas = _sampled(source, model).rates, Canvas(ax, PAGE_WIDTH / 2, 2.4)
    number = _rate_number(rates, change)
    _draw_trace(canvas, rates, number)
    canvas.ax.set_xlabel(_trace_label(rates))
    canvas.ax.set_title(_rate_name(canvas, rates, number), loc="left")
    return canvas.figure


def prior_density(model: Model, prior: tuple[float, float], number: int | None, values: Floats) -> Floats:
    """The prior density of the natural logarithm of one rate, or of the overall rate."""
    (shape, rate), count = prior, model.parameter_count
    overall, weight = values[:, None], np.ones(1)
    if number is not None and count > 1:
        # The rate's share of the overall rate is Beta(1, count - 1). Sum over its logit.
        logit, step = np.linspace(-30, 15, 1500, retstep=True)
        share = 1 / (1 + np.exp(-logit))
        overall = overall * model.weights[number] / share
        weight = (count - 1) * share * (1 - share) ** (count - 1) * step
    return np.exp(shape * np.log(rate * overall) - rate * overall - math.lgamma(shape)) @ weight


def _sampled(source: RateSource, model: str | None) -> ModelRates:
    chosen = model_rates(source, model)
    if chosen.rates.method != "bayes":
        how = "given" if chosen.rates.method == "given" else "fitted by maximum likelihood"
        raise InputError(f"these rates were {how}, so they have no posterior; map with Bayesian rates")
    return chosen


def _rate_number(rates: Rates, change: tuple[str, str] | None) -> int | None:
    if change is None:
        return None
    states = rates.model.hidden_states
    if len(change) == 2 and set(change) <= set(states):
        number = int(rates.model.index[states.index(change[0]), states.index(change[1])])
        if number >= 0:
            return number
    raise InputError(f"the model has no rate for {change!r}; its states are {listing(states)}")


def _rate_name(canvas: Canvas, rates: Rates, number: int | None) -> str:
    if number is None:
        return "Rate of leaving a state" + (", on average" if rates.model.parameter_count > 1 else "")
    cells = np.argwhere(rates.model.index == number)
    both_ways = rates.model.index[cells[0, 1], cells[0, 0]] == number
    others = len(cells) - 1 - both_ways
    source, target = (rates.model.hidden_states[end] for end in cells[0])
    more = f" and {others} more" if others else ""
    return canvas.change_name(source, "↔" if both_ways else "→", target + more, canvas.room[0], FONT_SIZE)


def _draws(rates: Rates, number: int | None) -> Floats:
    """A draw that underflowed to 0 is raised to where a logarithmic axis can show it."""
    draws = rates.overall if number is None else rates.values[:, number]
    return np.maximum(draws, 1e-12 * draws.max() or np.finfo(float).tiny)


def _key() -> tuple[list[Line2D | Patch], list[str]]:
    return [Line2D([], [], color=INK, linewidth=1), Patch(facecolor=POSTERIOR)], ["Prior", "Posterior"]


def _draw_densities(canvas: Canvas, chosen: ModelRates, number: int | None) -> None:
    ax, rates = canvas.ax, chosen.rates
    logs = np.log(_draws(rates, number))
    low, high = np.quantile(logs, [0.002, 0.998])
    bins = np.linspace(low - 0.01, high + 0.01, int(np.clip(len(logs) ** 0.5, 5, 30)) + 1)
    posterior = np.histogram(logs, bins)[0] / len(logs) / np.diff(bins)
    ax.stairs(posterior, np.exp(bins), fill=True, color=POSTERIOR, linewidth=0)
    margin = max(min(high - low, 1.5), 0.3)
    values = np.exp(np.linspace(low - margin, high + margin, 120))
    if priors := chosen.priors[:: len(chosen.priors) // MOST_PRIORS + 1]:
        curves = [prior_density(rates.model, prior, number, values) for prior in priors]
        ax.plot(values, np.mean(curves, axis=0), color=INK, linewidth=1)
    ax.set(xscale="log", xlim=values[[0, -1]], ylim=(0, None))
    log_ticks(ax.xaxis, values[0], values[-1], canvas.room[0] / 45)
    ax.yaxis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5, 10]))
    ax.set_title(_rate_name(canvas, rates, number), loc="left")


def _chain_count(rates: Rates) -> int:
    return min(rates.convergence.chains if rates.convergence else 1, len(rates.values))


def _trace_label(rates: Rates) -> str:
    chains = _chain_count(rates)
    return "Draw" if chains == 1 else f"Draw, in each of {chains} chains"


def _draw_trace(canvas: Canvas, rates: Rates, number: int | None) -> None:
    ax, draws = canvas.ax, _draws(rates, number)
    chains, stride = np.array_split(draws, _chain_count(rates)), math.ceil(len(draws) / MOST_TRACED_DRAWS)
    for chain, colour in zip(chains, colours(len(chains)), strict=True):
        ax.plot(np.arange(1, len(chain) + 1, stride), chain[::stride], color=colour, linewidth=0.4, alpha=0.8)
    low, high = draws.min() / 1.2, draws.max() * 1.2
    ax.set(yscale="log", ylim=(low, high), xlim=(0, len(chains[0]) + 1), ylabel="Rate")
    log_ticks(ax.yaxis, low, high, canvas.room[1] / 18)
    ax.xaxis.set_major_locator(
        MaxNLocator(max(1, int(canvas.room[0] // 45)), integer=True, steps=[1, 2, 5, 10])
    )
    ax.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
