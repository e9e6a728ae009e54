import numpy as np
import pytest
from scipy.optimize import minimize

import hpcsimmap as hs
from support import oracle
from support.cases import MATRICES, simulated, star, trait_of, yule


@pytest.mark.parametrize("model", ["ER", "SYM", "ARD", "ordered"])
@pytest.mark.parametrize("root", ["equal", "stationary", "fitzjohn"])
@pytest.mark.parametrize("tips", [15, 150])
def test_no_start_of_scipy_finds_a_higher_peak(model, root, tips):
    tree = yule(tips, tips)
    trait = simulated(tree, MATRICES["three states"], tips)
    fit = hs.fit(tree, trait, model, root=root)

    def depth(logs):
        return -hs.log_likelihood(tree, trait, fit.model.Q(np.exp(logs)), root)

    starts = np.random.default_rng(1).normal(size=(4, fit.parameter_count))
    theirs = -min(minimize(depth, start, bounds=[(-20, 7)] * len(start)).fun for start in starts)
    assert fit.log_likelihood >= theirs - 1e-6
    assert fit.log_likelihood == pytest.approx(hs.log_likelihood(tree, trait, fit), abs=1e-9)
    assert fit.aic == pytest.approx(2 * fit.parameter_count - 2 * fit.log_likelihood)


def test_a_star_has_its_estimate_in_closed_form():
    tree = star(100, 2.0)
    fit = hs.fit(tree, trait_of(tree, np.eye(2)[[0] * 80 + [1] * 20]), root=[1, 0])
    assert fit.Q[0, 1] == pytest.approx(-np.log(1 - 2 * 0.2) / 4, rel=1e-5)
    assert fit.unbounded == ()
    assert fit.aicc == pytest.approx(fit.aic + 4 / 98)


def test_a_constant_trait_has_a_rate_of_exactly_zero():
    tree = yule(30)
    fit = hs.fit(tree, trait_of(tree, np.eye(2)[[0] * 30]))
    assert not fit.Q.any()
    assert fit.log_likelihood == pytest.approx(np.log(0.5))


def test_noise_reaches_the_plateau_is_called_unbounded_and_still_maps():
    tree = yule(40)
    trait = trait_of(tree, np.eye(2)[np.arange(40) % 2])
    fit = hs.fit(tree, trait)
    assert fit.log_likelihood == pytest.approx(40 * np.log(0.5), abs=1e-6)
    assert fit.unbounded == ("a->b", "b->a")
    assert "cannot bound a->b" in repr(fit)
    assert hs.sample_maps(tree, trait, 10, rates="ml", seed=1).changes.sum() < 10 * 22 * tree.node_count


def test_a_large_tree_is_not_trapped_on_the_plateau():
    tree, Q = yule(5000), oracle.rate_matrix([[0, 0.2], [0.6, 0]])
    trait = simulated(tree, Q)
    fit = hs.fit(tree.with_lengths(tree.length * 1e4), trait, "ARD")
    assert fit.log_likelihood >= hs.log_likelihood(tree, trait, Q)
    assert fit.unbounded == ()


def test_a_model_that_rules_out_the_data_names_the_tips():
    with pytest.raises(hs.InputError, match=r"rules out.*t1 \(a\)"):
        hs.fit(star(2, 1), {"t1": "a", "t2": "b"}, "irreversible", root=[0, 1])


@pytest.mark.parametrize(
    ("seed", "rates"), [(283, [0, 23.6, 0.97]), (316, [1.13, 0.33, 630]), (950, [0, 2, 289])]
)
def test_peaks_with_a_frozen_or_a_noisy_rate_class_are_found(seed, rates):
    """Scattered starts alone fall short of these by 0.006 to 0.4."""
    tree, model = yule(80, seed), hs.build_model("ER", "ab", rate_classes=2)
    history = hs.simulate(tree, model.Q(np.array([0.2, 0.5, 4])), seed=seed)[0]
    tips = np.eye(2)[history.node_states[tree.tips] % 2]
    height = oracle.log_likelihood(tree, np.tile(tips, 2), model.Q(np.array(rates, float)))
    assert hs.fit(tree, trait_of(tree, tips), model).log_likelihood > height - 1e-6
