import numpy as np
import pandas as pd
import pytest

import hpcsimmap as hs
from hpcsimmap.models import checked_root
from hpcsimmap.models.rate_classes import slowest_first

PAIRS = ["a|x", "a|y", "b|x", "b|y"]


@pytest.mark.parametrize(
    ("name", "states", "classes", "rows"),
    [
        ("er", "abc", 1, ".00 0.0 00."),
        ("SYM", "abc", 1, ".01 0.2 12."),
        ("ARD", "abc", 1, ".01 2.3 45."),
        ("ordered", "abc", 1, ".0. 1.2 .3."),
        ("ordered-SYM", "abc", 1, ".0. 0.1 .1."),
        ("irreversible-ER", "abc", 1, ".00 ..0 ..."),
        ("polymorphic-transient", ["a", "b+a", "b"], 1, ".0. 1.1 .0."),
        ("independent", PAIRS, 1, ".01. 2..1 3..0 .32."),
        ("dependent", PAIRS, 1, ".01. 2..3 4..5 .67."),
        ("dependent-ER", PAIRS, 1, ".01. 0..2 1..3 .23."),
        ("ER", "ab", 2, ".01. 0..1 1..2 .12."),
        ("ARD", "ab", 2, ".01. 2..3 4..5 .67."),
        ([[0, 7], [0, 0]], "ab", 2, ".01. ...1 2..3 .2.."),
    ],
)
def test_each_model_ties_the_rates_that_it_should(name, states, classes, rows):
    index = hs.build_model(name, states, rate_classes=classes).index
    assert " ".join("".join("." if cell < 0 else str(cell) for cell in row) for row in index) == rows


def test_polymorphic_models_add_the_missing_combinations():
    states = ["a", "b", "b+a", "c"]
    assert hs.build_model("polymorphic", states).states == ("a", "b", "c", "b+a", "a+c", "b+c", "a+b+c")
    assert hs.build_model("polymorphic-ordered", states).states == ("a", "b", "c", "b+a", "b+c", "a+b+c")


def test_two_independent_traits_have_the_sum_of_their_likelihoods():
    tree = hs.Tree([-1, 0, 1, 1, 0], [0, 1, 0.5, 0.5, 1.5])
    x = hs.match(tree, {"t1": "a", "t2": "b", "t3": "?"})
    y = hs.match(tree, {"t1": "x", "t2": "x", "t3": "y"})
    joint = hs.join_traits(x, y)
    Q = hs.build_model("independent", joint.states).Q(np.array([0.1, 0.2, 0.3, 0.4]))
    apart = hs.log_likelihood(tree, x, [[-0.2, 0.2], [0.4, -0.4]]) + hs.log_likelihood(
        tree, y, [[-0.1, 0.1], [0.3, -0.3]]
    )
    assert hs.log_likelihood(tree, joint, Q) == pytest.approx(apart)


@pytest.mark.parametrize("name", ["ER", "ARD", "ordered"])
def test_renumbering_rate_classes_keeps_the_likelihood(name):
    tree, tips = hs.Tree([-1, 0, 0, 0], [0, 1, 2, 3]), {"t1": "a", "t2": "b", "t3": "a"}
    model = hs.build_model(name, "ab", rate_classes=3)
    values = np.random.default_rng(1).exponential(0.3, (10, model.parameter_count))
    for before, after in zip(model.Q(values), model.Q(slowest_first(model, values)), strict=True):
        assert (np.diff([after[c, c + 1] + after[c + 1, c] for c in (0, 2, 4)]) >= 0).all()
        heights = [hs.log_likelihood(tree, tips, Q, rate_classes=3) for Q in (before, after)]
        assert heights[0] == pytest.approx(heights[1])


@pytest.mark.parametrize("root", ["0.2,0.8", "b=0.8, a=0.2", {"b": 0.8, "a": 0.2}, np.array([0.2, 0.8])])
def test_a_root_in_any_form(root):
    assert checked_root(root, ("a", "b")) == (0.2, 0.8)


@pytest.mark.parametrize(
    ("model", "states", "words"),
    [
        ("ARDD", "ab", "use ARD"),
        ("ER", "a", "does not vary"),
        ([[0, 0.5], [1, 0]], "ab", "rate indices"),
        ("dependent", "ab", "two traits"),
        ("polymorphic", ["a+b", "b+a"], "same polymorphism"),
        ("polymorphic", "abcdefghi", "limit"),
        ("polymorphic-ordered", ["a", "b", "c", "a+c"], "skips a state"),
    ],
)
def test_mistakes_are_named(model, states, words):
    with pytest.raises(hs.InputError, match=words):
        hs.build_model(model, states)


def test_the_matrix_of_a_polymorphic_fit_is_in_the_order_of_the_trait():
    tree, tips = hs.Tree([-1, 0, 1, 1, 0], [0, 1, 0.5, 0.5, 1.5]), {"t1": "a", "t2": "a+b", "t3": "b"}
    fit = hs.fit(tree, tips, "polymorphic-transient")
    assert hs.log_likelihood(tree, tips, fit.Q) == pytest.approx(fit.log_likelihood)


def test_labels_and_orders_from_pandas_are_kept():
    tree = hs.Tree([-1, 0, 0], [0, 1, 1])
    sizes = pd.Series(pd.Categorical(["low", "high"], ["low", "mid", "high"], ordered=True), ["t1", "t2"])
    assert hs.fit(tree, sizes, "ordered-ER").states == ("low", "mid", "high")
    Q, tips = pd.DataFrame([[-2, 2], [1, -1]], ["y", "x"]), {"t1": "x", "t2": "y"}
    assert hs.simulate(tree, Q).states == ("y", "x")
    assert hs.infer_rates(tree, tips, rates=Q).Q[0].tolist() == [[-1, 1], [2, -2]]
    with pytest.raises(hs.InputError, match="labelled Y, X, but the states are x, y"):
        hs.log_likelihood(tree, tips, Q.set_axis(["Y", "X"]))


def test_a_root_that_is_given_replaces_that_of_a_built_model():
    tree, tips = hs.Tree([-1, 0, 0], [0, 1, 1]), {"t1": "a", "t2": "b"}
    assert hs.sample_maps(tree, tips, 50, model=hs.build_model("ER", "ab"), root=[0, 1]).root.all()
