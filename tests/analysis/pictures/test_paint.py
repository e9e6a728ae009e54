import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hpcsimmap.analysis.pictures import outline, paint
from hpcsimmap.analysis.pictures.outline import Outline
from hpcsimmap.data.tree import Tree
from support.drawable import named_tree, simulated, state_at, written_maps

quick = settings(max_examples=12, deadline=None, derandomize=True)


def middles(tree, pieces):
    top = tree.depth[tree.parent[pieces.branch]]
    return ((pieces.start + pieces.stop) / 2 - top) / tree.length[pieces.branch]


def test_a_node_lies_midway_between_its_first_and_last_child():
    # ((a, b, c), (d)), with a polytomy and a single child.
    drawn = Outline(Tree([-1, 0, 1, 1, 1, 0, 5], [0, 1, 1, 1, 1, 1, 1]))
    assert drawn.row.tolist() == [2, 1, 0, 1, 2, 3, 3]
    assert drawn.forks.tolist() == [0, 1]


@quick
@given(tips=st.integers(2, 12), k=st.integers(2, 5), seed=st.integers(0, 999), dated=st.booleans())
def test_the_pieces_of_a_history_cover_its_branches_in_its_states(tips, k, seed, dated):
    tree = named_tree(tips, seed, dated)
    maps, drawn = simulated(tree, k, 1, rate=4, seed=seed), Outline(tree)
    pieces = paint.history_pieces(drawn, maps[0])
    expected = [state_at(maps, 0, *point) for point in zip(pieces.branch, middles(tree, pieces), strict=True)]
    assert pieces.ink.tolist() == expected
    seen = paint.visible(drawn, pieces)
    dwell = np.bincount(seen.ink, seen.stop - seen.start, k)
    assert dwell == pytest.approx(maps.dwell[0], abs=0.003)


@quick
@given(tips=st.integers(2, 6), k=st.integers(2, 5), seed=st.integers(0, 999), dated=st.booleans())
def test_the_density_counts_the_maps_in_each_state(tips, k, seed, dated):
    tree = named_tree(tips, seed, dated)
    blocks = [simulated(tree, k, 2, rate=4, seed=seed + block) for block in range(2)]
    density = paint.Density(Outline(tree), k)
    for maps in blocks:
        density.add(maps)
    pieces = density.pieces()
    for branch, position, counts in list(
        zip(pieces.branch, middles(tree, pieces), density.counts, strict=True)
    )[::7]:
        states = [state_at(maps, number, branch, position) for maps in blocks for number in range(2)]
        assert counts.tolist() == np.bincount(states, minlength=k).tolist()


def test_maps_on_other_trees_count_where_their_tree_has_the_clade():
    ours = Tree([-1, 0, 1, 1, 0], [0, 1, 1, 1, 2], ["", "", "a", "b", "c"])
    turned = Tree([-1, 0, 0, 2, 2], [0, 8, 2, 6, 6], ["", "c", "", "b", "a"])
    conflicting = Tree([-1, 0, 1, 1, 0], [0, 1, 1, 1, 2], ["", "", "a", "c", "b"])
    density = paint.Density(Outline(ours), 2)
    density.add(written_maps(turned, ("x", "y"), [0, (2, 0.2, 0, 1)]))
    density.add(written_maps(conflicting, ("x", "y"), [0]))
    branch = density.pieces().branch
    assert density.counts[branch == 1].tolist() == [[1, 0]] * 30 + [[0, 1]] * 120
    assert np.unique(density.counts[branch == 2], axis=0).tolist() == [[1, 1]]
    assert np.unique(density.counts[branch == 4], axis=0).tolist() == [[2, 0]]


def test_what_is_drawn_of_a_huge_caterpillar_is_bounded(monkeypatch):
    monkeypatch.setattr(outline, "MOST_TIPS", 500)
    monkeypatch.setattr(paint, "MOST_CELLS", 20_000)
    spine = np.arange(0, 100_000, 2)
    parent = np.concatenate([[-1], np.repeat(spine, 2)])
    length = np.concatenate([[0], np.column_stack([len(spine) - spine / 2, np.ones(len(spine))]).ravel()])
    drawn = Outline(Tree(parent, length))
    assert len(drawn.tips) == 500
    assert len(drawn.branches) <= 500 + outline.DEPTH_STEPS
    assert paint.Density(drawn, 2).counts.size <= 20_000 + 2 * len(drawn.branches)
