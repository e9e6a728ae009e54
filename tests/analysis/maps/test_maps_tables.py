import math
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import hpcsimmap as hs
from hpcsimmap.analysis.maps import trait_report
from hpcsimmap.analysis.maps.clades import Clades
from hpcsimmap.analysis.maps.intervals import describe_draws
from hpcsimmap.data.rates import Convergence, Rates

quick = settings(derandomize=True, deadline=None, max_examples=60)


@quick
@given(st.lists(st.integers(0, 30), min_size=1, max_size=60), st.sampled_from(["0.5", "0.9", "0.95"]))
def test_intervals_hold_their_share_and_the_hpd_is_the_shortest(draws, level):
    found = {name: value[0] for name, value in describe_draws(np.array(draws)[:, None], float(level)).items()}
    needed = math.ceil(Fraction(level) * len(draws))
    holding = [(a, b) for a in set(draws) for b in set(draws) if sum(a <= x <= b for x in draws) >= needed]
    assert (found["hpd_low"], found["hpd_high"]) in holding
    assert found["hpd_high"] - found["hpd_low"] == min(b - a for a, b in holding)
    tail = (1 - Fraction(level)) / 2 * len(draws)
    assert sum(x < found["low"] for x in draws) <= tail < sum(x <= found["low"] for x in draws)
    assert sum(x > found["high"] for x in draws) <= tail < sum(x >= found["high"] for x in draws)
    assert found["median"] == np.median(draws)


def random_tree(random, tips):
    """With polytomies and single-child nodes."""
    parent, labels = [], []

    def grow(above, names, may_repeat):
        node = len(parent)
        parent.append(above)
        labels.append("")
        if may_repeat and random.random() < 0.2:
            grow(node, names, False)
        elif len(names) == 1:
            labels[node] = names[0]
        else:
            cuts = sorted(random.sample(range(1, len(names)), min(len(names) - 1, random.choice([1, 2]))))
            for start, stop in zip([0, *cuts], [*cuts, None], strict=True):
                grow(node, names[start:stop], True)

    grow(-1, random.sample("ABCDEFG"[:tips], tips), True)
    return hs.Tree(parent, [0] + [1] * (len(parent) - 1), labels)


@quick
@given(st.randoms(use_true_random=False), st.integers(2, 7))
def test_clades_are_found_as_sets_of_names_would_find_them(random, tips):
    ours, theirs = random_tree(random, tips), random_tree(random, tips)

    def sets(tree):
        return [frozenset(tree.labels[node:end]) - {""} for node, end in enumerate(tree.end)]

    latest = {clade: node for node, clade in enumerate(sets(theirs))}
    assert Clades(ours).find(theirs).tolist() == [latest.get(clade, -1) for clade in sets(ours)]


@pytest.fixture
def maps():
    """On ((A:1,B:1):1,C:2), one map turns b halfway to A, and one turns a a quarter of the way to C."""
    tree = hs.Tree([-1, 0, 1, 1, 0], [0, 1, 1, 1, 2], ["", "", "A", "B", "C"])
    root, target = np.uint8([0, 1]), np.uint8([1, 0])
    return hs.Maps(
        tree, ("a", "b"), root, np.arange(3), np.int32([2, 4]), np.array([0.5, 0.25]), root, target
    )


def test_tables_of_maps_in_memory(maps):
    summary = hs.summarize(maps)
    means = dict(zip(summary.variables()["variable"], summary.variables()["mean"], strict=True))
    expected = {"changes:a->b": 0.5, "changes:b->a": 0.5, "changes": 1, "time:a": 0.6, "time:b": 0.4}
    assert means == pytest.approx(expected)
    nodes = summary.nodes().to_pandas()
    assert nodes[["node", "ape_node", "tips", "first_tip", "last_tip", "p:a"]].values.tolist() == [
        [0, 4, 3, "A", "C", 0.5],
        [1, 5, 2, "A", "B", 0.5],
    ]
    assert summary.tips()["tip"] == ["B"]
    assert summary.branches()["changes"].tolist() == [0, 0.5, 0, 0.5]
    assert summary.branches()["ape_node"].tolist() == [5, 1, 2, 3]
    assert summary[-1].branch.tolist() == [4]


@pytest.mark.parametrize("converged", [True, False])
def test_a_sampler_that_did_not_converge_is_a_warning(maps, converged):
    model = hs.Model("ARD", maps.states, np.array([[-1, 0], [1, -1]]))
    chain = Convergence("hamiltonian", 4, 1000, 1.31, 12.0, converged)
    rates = Rates("bayes", model, np.ones((2, 2)), np.zeros(2), (0.5, 1.0), chain)
    warnings = trait_report.warnings(hs.summarize(replace(maps, rates=rates)))
    assert ["did not converge (R-hat 1.310" in warning for warning in warnings] == [True] * (not converged)
