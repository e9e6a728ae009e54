import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hpcsimmap as hs
from hpcsimmap.inference.engine import engine_of
from support import oracle
from support.cases import MATRICES, TREES, awkward_tips, simulated, star, trait_of, yule

every_tree = pytest.mark.parametrize("tree", TREES.values(), ids=TREES)
every_matrix = pytest.mark.parametrize("Q", MATRICES.values(), ids=MATRICES)
ER = oracle.rate_matrix([[0, 1], [1, 0]])


def assert_close(found, expected, tolerance=1e-9):
    np.testing.assert_allclose(found, expected, rtol=tolerance, atol=tolerance / 1000)


@every_tree
@every_matrix
def test_likelihood_marginals_and_means_match_enumeration_and_scipy(tree, Q):
    tips = awkward_tips(tree, len(Q))
    if oracle.partials(tree, tips, [oracle.expm(Q * t) for t in tree.length])[0].sum() < 1e-15:
        with pytest.raises(hs.InputError, match="rules out"):
            hs.log_likelihood(tree, trait_of(tree, tips), Q)
        return
    found = hs.expectations(tree, trait_of(tree, tips), Q)
    likelihood, marginals = oracle.enumerate_nodes(tree, tips, Q)
    changes, dwell = oracle.expectations(tree, tips, Q)
    assert_close(found.log_likelihood, np.log(likelihood))
    assert_close(found.node_probabilities, marginals)
    assert_close(found.changes, changes)
    assert_close(found.dwell, dwell)


@pytest.mark.parametrize("name", ["two states", "three states", "ordered", "cycle", "stiff"])
@pytest.mark.parametrize("root", ["stationary", "fitzjohn", "given"])
def test_roots_and_the_gradient_under_each(name, root):
    tree, Q = TREES["caterpillar"], MATRICES[name]
    tips = awkward_tips(tree, len(Q))
    root = list(np.arange(len(Q)) / np.arange(len(Q)).sum()) if root == "given" else root
    trait = trait_of(tree, tips)
    found = hs.expectations(tree, trait, Q, root)
    assert_close(found.log_likelihood, oracle.log_likelihood(tree, tips, Q, root))
    assert_close(found.node_probabilities, oracle.enumerate_nodes(tree, tips, Q, root)[1])
    model = hs.build_model(np.where(Q > 0, np.arange(Q.size).reshape(Q.shape), 0), trait.states, root=root)
    rates = model.rates(Q)
    heights = [
        [oracle.log_likelihood(tree, tips, model.Q(rates + sign * step), root) for sign in (-1, 1)]
        for step in np.diag(1e-4 * rates)
    ]
    gradient = engine_of(tree, trait, model).surface(model).gradient(rates)
    np.testing.assert_allclose(gradient * rates, np.diff(heights).ravel() / 2e-4, atol=1e-7)


@given(st.integers(0, 10**6), st.integers(2, 7), st.floats(-3, 2), st.floats(0, 0.5))
def test_random_trees_and_sparse_matrices_match_scipy(seed, k, log_rate, sparsity):
    random, tree = np.random.default_rng(seed), yule(12, seed)
    Q = oracle.rate_matrix(random.exponential(10**log_rate, (k, k)) * (random.random((k, k)) > sparsity))
    trait = simulated(tree, Q, seed)
    found = hs.expectations(tree, trait, Q)
    assert_close(found.log_likelihood, oracle.log_likelihood(tree, trait.likelihood, Q))
    assert_close(found.dwell.sum(), tree.total_length)
    assert_close(found.node_probabilities.sum(axis=1), 1)


@pytest.mark.parametrize("k", [2, 3])
def test_the_extremes_of_rate_times_length(k):
    tree, Q = TREES["cherry"], MATRICES["two states" if k == 2 else "three states"]
    trait = trait_of(tree, np.eye(k)[:2])
    slow = hs.expectations(tree, trait, Q * 1e-12)
    assert_close(slow.log_likelihood, np.log(1e-12 * (1.1 * Q[0, 1] + 0.4 * Q[1, 0]) / k))
    assert_close(slow.changes.sum(), 1)
    stationary = oracle.root_weights(tree, None, Q, "stationary")
    fast = hs.expectations(tree, trait, Q * 1e4)
    assert_close(fast.log_likelihood, np.log(stationary[0] * stationary[1]))
    assert_close(fast.changes, oracle.expectations(tree, trait.likelihood, Q * 1e4)[0])


def test_staying_put_against_a_huge_one_way_rate_does_not_underflow():
    tree = TREES["cherry"]
    found = hs.expectations(tree, trait_of(tree, np.eye(2)[[0, 0]]), MATRICES["one way"] * 1e4)
    assert_close(found.log_likelihood, np.log(0.5) - 1.2e4 * 1.5)
    assert_close(found.dwell, [1.5, 0])


def test_a_polytomy_of_ten_thousand_in_which_the_trailing_state_wins():
    tree = star(10_000, 0.01)
    tips = np.eye(2)[(np.arange(10_000) >= 4_000).astype(int)]
    by_root = np.log(oracle.expm(0.01 * ER)) @ tips.sum(axis=0)
    found = hs.expectations(tree, trait_of(tree, tips), ER)
    assert_close(found.log_likelihood, np.logaddexp(*by_root) - np.log(2))
    assert_close(found.node_probabilities[0], [0, 1])


def test_a_million_tips_do_not_underflow():
    """At a saturating rate, every tip is an independent coin."""
    tree = yule(1_000_000)
    tree = tree.with_lengths(np.r_[0, np.ones(tree.node_count - 1)])
    trait = trait_of(tree, np.eye(2)[np.arange(1_000_000) % 2])
    assert_close(hs.log_likelihood(tree, trait, 50 * ER), 1_000_000 * np.log(0.5))


def test_tips_that_conflict_at_distance_zero_are_a_very_short_way_apart():
    tree = hs.Tree([-1, 0, 1, 1, 0], [0, 2, 0, 0, 1])
    tips = np.eye(2)[[0, 1, 0]]
    apart = tree.with_lengths([0, 2, 2e-9, 2e-9, 1])
    assert_close(hs.log_likelihood(tree, trait_of(tree, tips), ER), oracle.log_likelihood(apart, tips, ER))
    assert "t1, t2" in hs.sample_maps(tree, trait_of(tree, tips), 1).notes[0]


def test_hidden_classes_are_summed_out():
    tree, Q = TREES["balanced"], oracle.rate_matrix([[0, 1, 2, 0], [3, 0, 0, 1], [1, 0, 0, 5], [0, 2, 4, 0]])
    tips = awkward_tips(tree, 2)
    found = hs.expectations(tree, trait_of(tree, tips), Q, rate_classes=2)
    changes, dwell = oracle.expectations(tree, np.tile(tips, 2), Q)
    assert_close(found.hidden.changes, changes)
    assert_close(found.changes[0, 1], changes[0, 1] + changes[2, 3])
    assert_close(found.dwell, dwell[:2] + dwell[2:])


def test_a_dict_that_is_edited_between_calls_is_read_again():
    tree, tips = TREES["cherry"], {"t1": "a", "t2": "b"}
    before = hs.log_likelihood(tree, tips, MATRICES["two states"])
    tips.update(t1="b", t2="a")
    expected = oracle.log_likelihood(tree, np.eye(2)[::-1], MATRICES["two states"])
    assert hs.log_likelihood(tree, tips, MATRICES["two states"]) == pytest.approx(expected) != before


def test_a_dict_that_only_seems_the_same_is_read_again():
    tree, Q = TREES["cherry"], MATRICES["two states"]
    assert hs.expectations(tree, {"t1": 0, "t2": 1}, Q).states == ("0", "1")
    assert hs.expectations(tree, {"t1": False, "t2": True}, Q).states == ("False", "True")
    tips = {"t1": ["a"], "t2": "b"}
    before = hs.log_likelihood(tree, tips, Q)
    tips["t1"].append("b")
    assert hs.log_likelihood(tree, tips, Q) > before


@pytest.mark.parametrize(
    ("classes", "size", "words"),
    [(0, 2, "1 or more"), (1.5, 3, "whole number"), (100, 2, "has the shape"), (150, 300, "limit is 256")],
)
def test_impossible_rate_classes_are_refused(classes, size, words):
    Q = oracle.rate_matrix(np.ones((size, size)))
    with pytest.raises(hs.InputError, match=words):
        hs.log_likelihood(TREES["cherry"], {"t1": "a", "t2": "b"}, Q, rate_classes=classes)


def test_any_layout_of_Q_gives_the_same_answer():
    tree, Q = TREES["balanced"], MATRICES["two states"]
    trait = trait_of(tree, awkward_tips(tree, 2))
    labelled = pd.DataFrame(Q, ["a", "b"], ["a", "b"]).loc[["b", "a"], ["b", "a"]]
    for form in (Q, Q.tolist(), np.asfortranarray(Q), labelled, Q):
        assert_close(hs.log_likelihood(tree, trait, form), oracle.log_likelihood(tree, trait.likelihood, Q))


@pytest.mark.parametrize(
    ("Q", "root", "words"),
    [
        ([[-1, 2], [1, -1]], None, r"row 1 of Q \(from a\) sums to 1"),
        ([[1, -1], [1, -1]], None, "from a to b is -1"),
        ([[-1, np.nan], [1, -1]], None, "from a to b is nan"),
        (np.zeros((3, 3)), None, "states are a, b"),
        ("ER", None, "not a matrix"),
        (ER * 1e9, None, "too fast"),
        (ER, [0.5, 0.6], "sum to 1"),
        (ER, "flat", "equal, stationary, fitzjohn"),
        (ER * 0, None, r"rules out.*t1 \(a\), t2 \(b\)"),
        (MATRICES["one way"], [0, 1], "another root"),
    ],
)
def test_mistakes_are_named(Q, root, words):
    with pytest.raises(hs.InputError, match=words):
        hs.log_likelihood(TREES["cherry"], {"t1": "a", "t2": "b"}, Q, root)
