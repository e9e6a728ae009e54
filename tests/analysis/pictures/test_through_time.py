import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hpcsimmap.analysis.pictures import timeline
from hpcsimmap.analysis.pictures.through_time import plot_changes_through_time, plot_lineages
from hpcsimmap.data.tree import Tree
from support.drawable import ODD_NAMES, named_tree, simulated, state_at, written_maps
from support.text_boxes import text_faults

CHERRY = Tree([-1, 0, 0], [0, 20, 20])


@settings(max_examples=10, deadline=None, derandomize=True)
@given(tips=st.integers(2, 8), k=st.integers(2, 4), seed=st.integers(0, 999), dated=st.booleans())
def test_lineages_match_a_count_of_the_branches_at_each_moment(tips, k, seed, dated):
    tree = named_tree(tips, seed, dated)
    maps = simulated(tree, k, 3, rate=4, seed=seed)
    lineages = timeline.Lineages(tree, maps.states)
    lineages.add(maps)
    top = tree.depth[tree.parent]
    for step, moment in list(enumerate(lineages.moments))[::-11]:
        alive = [node for node in range(1, tree.node_count) if top[node] <= moment < tree.depth[node]]
        for number in range(3):
            states = [
                state_at(maps, number, node, (moment - top[node]) / tree.length[node]) for node in alive
            ]
            assert lineages.spread.sample[number, step].tolist() == np.bincount(states, minlength=k).tolist()


@pytest.mark.parametrize(("per_length", "scale"), [(False, 1), (True, 0.5)])
def test_changes_fall_in_their_periods_by_the_state_entered(per_length, scale):
    changes = timeline.Changes(CHERRY, ("a", "b"), per_length)
    changes.add(written_maps(CHERRY, ("a", "b"), [0, (1, 0.11, 0, 1), (1, 0.99, 1, 0)], [0, (2, 0.12, 0, 1)]))
    expected = np.zeros((20, 2))
    expected[2, 1], expected[19, 0] = 2, 1
    assert changes.entered == pytest.approx(scale * expected)
    assert changes.spread.interval[:, 19] == pytest.approx([0, scale])


def test_dated_trees_of_a_sample_share_their_present():
    older = CHERRY.with_lengths([0, 40, 40])
    changes = timeline.Changes(CHERRY, ("a", "b"), per_length=False)
    changes.add(written_maps(older, ("a", "b"), [0, (1, 0.1, 0, 1), (2, 0.96, 0, 1)]))
    assert np.argwhere(changes.entered).tolist() == [[18, 1]]


def test_a_spread_keeps_an_even_and_bounded_sample_but_an_exact_mean():
    spread = timeline.Spread(1)
    for block in np.array_split(np.arange(10_001.0)[:, None], 13):
        spread.add(block)
    assert spread.sample.ravel().tolist() == list(range(0, 10_001, 8))
    assert spread.mean == 5_000


def test_the_curves_end_at_the_tips_counts():
    maps = simulated(named_tree(50), 2, 20)
    curves = plot_lineages(maps).axes[0].lines
    at_tips = maps.node_probabilities[maps.tree.tips].sum(axis=0)
    assert [curve.get_ydata()[-1] for curve in curves] == pytest.approx(at_tips, abs=1)
    assert curves[0].get_xdata()[[0, -1]] == pytest.approx([1, 0], abs=0.01)


@pytest.mark.parametrize("plot", [plot_lineages, plot_changes_through_time])
@pytest.mark.parametrize(("states", "rate"), [(2, 1e-9), (ODD_NAMES, 1), (61, 1)])
def test_no_text_overlaps(plot, states, rate):
    assert text_faults(plot(simulated(named_tree(200), states, rate=rate))) == []
