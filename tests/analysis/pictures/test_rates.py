from types import SimpleNamespace

import numpy as np
import pytest
from matplotlib.patches import FancyArrowPatch
from scipy import integrate, stats

from hpcsimmap.analysis.pictures.diagram import plot_rates
from hpcsimmap.analysis.pictures.posterior import plot_posterior, plot_trace, prior_density
from hpcsimmap.data.rates import Convergence, Rates
from hpcsimmap.errors import InputError
from hpcsimmap.inference.simulation import draw_prior
from hpcsimmap.models import build_model, model_of
from support.drawable import ODD_NAMES
from support.text_boxes import drawn_texts, text_faults


def posterior(name, states, rate_classes=1, unit=1.0):
    model = build_model(name, states, rate_classes=rate_classes)
    values = np.random.default_rng(1).gamma(3, unit, (40, model.parameter_count))
    return Rates(
        "bayes", model, values, np.zeros(40), (0.5, 1 / unit), Convergence("hamiltonian", 4, 10, 1, 40, True)
    )


def test_an_arrow_runs_from_row_to_column():
    ax = plot_rates(model_of([[-0.25, 0.25], [0, 0]], ["a", "b"])).axes[0]
    x = {text.get_text(): text.get_position()[0] for text in ax.texts}
    (arrow,) = (patch for patch in ax.patches if isinstance(patch, FancyArrowPatch))
    tail, *_, tip, _, _ = arrow.get_path().vertices[:, 0]
    assert x["a"] < tail < x["0.250"] < tip < x["b"]


def test_a_matrix_says_which_way_it_reads():
    Q = np.arange(36.0).reshape(6, 6) * (1 - np.eye(6))
    ax = plot_rates(model_of(Q - np.diag(Q.sum(axis=1)), list("abcdef"))).axes[0]
    assert (ax.get_ylabel(), ax.get_xlabel()) == ("From", "To")
    assert {text.get_text(): text.get_position() for text in ax.texts}["17.0"] == (5, 2)


@pytest.mark.parametrize(("k", "shown"), [(2, "unbounded"), (6, "∞")])
def test_an_unbounded_rate_is_not_drawn_as_a_number(k, shown):
    model = build_model("ARD", list("abcdef"[:k]))
    values = np.where(np.arange(model.parameter_count) == model.index[1, 0], 77_777.0, 0.5)
    fit = SimpleNamespace(rates=Rates("ml", model, values[None], np.zeros(1)), unbounded=("b->a",))
    texts = [text.get_text() for text in drawn_texts(plot_rates(fit))]
    assert texts.count(shown) == 1
    assert not any("777" in text for text in texts)


@pytest.mark.parametrize(("name", "number"), [("ER", None), ("ARD", None), ("ARD", 2), ("SYM", 0)])
def test_the_prior_curve_is_the_prior_that_the_sampler_uses(name, number):
    """Each case fails by chance once in 10,000."""
    model, logs = build_model(name, list("abc")), np.linspace(-30, 4, 600)
    draws = draw_prior(model, 0.5, 2.0, 5_000, 1)
    cdf = integrate.cumulative_trapezoid(
        prior_density(model, (0.5, 2.0), number, np.exp(logs)), logs, initial=0
    )
    values = draws.overall if number is None else draws.values[:, number]
    assert stats.kstest(np.log(values), lambda x: np.interp(x, logs, cdf)).pvalue > 1e-4


def test_a_trace_has_a_line_for_each_chain():
    rates = posterior("ARD", ["a", "b"])
    lines = plot_trace(rates, ("b", "a")).axes[0].lines
    assert np.array([line.get_ydata() for line in lines]) == pytest.approx(rates.Q[:, 1, 0].reshape(4, 10))


def test_mistakes_are_named():
    with pytest.raises(InputError, match="no posterior"):
        plot_posterior(model_of([[-1, 1], [1, -1]], ["a", "b"]))
    with pytest.raises(InputError, match="no rate"):
        plot_posterior(posterior("ordered", list("abc")), ("a", "c"))


@pytest.mark.parametrize(
    ("plot", "name", "states", "classes", "unit"),
    [
        (plot_rates, "ARD", ODD_NAMES[:4], 1, 1e-9),
        (plot_rates, "ER", ["a" * 80, "b"], 2, 1),
        (plot_rates, "ordered", list("abcdefgh"), 1, 1e7),
        (plot_rates, "ARD", ODD_NAMES, 1, 1),
        (plot_rates, "ER", [f"codon {number}" for number in range(61)], 1, 1),
        (plot_posterior, "ER", ODD_NAMES, 1, 1e6),
        (plot_posterior, "ARD", ODD_NAMES, 1, 1e-5),
    ],
)
def test_no_text_overlaps(plot, name, states, classes, unit):
    assert text_faults(plot(posterior(name, states, classes, unit))) == []
