"""The tree simulators against known distributions. A statistical check fails by chance once in 10,000."""

from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from hpcsimmap.data.tree import Tree
from hpcsimmap.kernels import random_trees
from hpcsimmap.kernels.randomness import Stream
from hpcsimmap.studies.input_files import InputFiles
from hpcsimmap.studies.section import Section
from hpcsimmap.studies.trees import read_tree_source

FALSE_ALARM = 1e-4


def source(folder=Path(), **keys):
    return read_tree_source(Section(keys, InputFiles(folder), "tree."))


def ages(tree):
    """Of the internal nodes, youngest first."""
    return np.sort(tree.height - np.delete(tree.depth, tree.tips))


@settings(max_examples=40, derandomize=True, deadline=None)
@given(
    st.integers(2, 300),
    st.sampled_from(
        [
            {"process": "yule"},
            {"process": "coalescent"},
            {"process": "birth-death", "death": 1, "sampling": 1e-6},
            {"process": "birth-death", "birth": 3, "death": 2.9},
        ]
    ),
    st.floats(1e-6, 1e9),
)
def test_trees_are_binary_and_ultrametric(tips, process, height):
    tree = source(tips=tips, height=height, **process).draw(Stream(tips))
    assert len(tree.tips) == tips
    assert set(np.bincount(tree.parent[1:])) <= {0, 2}
    np.testing.assert_allclose(tree.depth[tree.tips], height, rtol=1e-9)
    assert tree.length[1:].min() > 0


@pytest.mark.parametrize(
    ("grow", "rate"),
    [
        (lambda stream: random_trees.birth_death(8, 1, 0, 1, stream), lambda lineages: lineages),
        (lambda stream: random_trees.coalescent(8, stream), lambda lineages: lineages * (lineages - 1) / 2),
    ],
    ids=["pure birth", "coalescent"],
)
def test_waiting_times_are_exponential(grow, rate):
    stream = Stream(1)
    waits = np.array([np.diff(ages(Tree(*grow(stream))), prepend=0) for _ in range(3000)])
    scaled = waits * rate(np.arange(8, 1, -1))
    assert min(stats.kstest(column, "expon").pvalue for column in scaled.T) > FALSE_ALARM / 7


def test_the_root_splits_the_tips_uniformly():
    trees, stream = source(process="yule", tips=9), Stream(2)
    left = Counter(int(trees.draw(stream).end[1]) // 2 for _ in range(4000))
    assert sorted(left) == list(range(1, 9))
    assert stats.chisquare(list(left.values())).pvalue > FALSE_ALARM


def test_cherries_are_as_common_as_theory_says():
    """McKenzie and Steel (2000): mean n/3 and variance 2n/45."""
    trees, stream, tips, count = source(process="coalescent", tips=90), Stream(3), 90, 2000
    cherries = [np.sum(trees.draw(stream).end - np.arange(2 * tips - 1) == 3) for _ in range(count)]
    z = (np.mean(cherries) - tips / 3) / np.sqrt(2 * tips / 45 / count)
    assert 2 * stats.norm.sf(abs(z)) > FALSE_ALARM


def forward_ages(birth, death, sampling, duration, rng):
    """Grows a clade forwards. Returns the ages of the splits among its sampled survivors, or None."""

    def lineage(left):
        left -= rng.exponential(1 / (birth + death))
        if left <= 0:
            return [] if rng.random() < sampling else None
        if rng.random() < death / (birth + death):
            return None
        first, second = lineage(left), lineage(left)
        if first is None or second is None:
            return second if first is None else first
        return [*first, *second, left]

    return lineage(duration)


def test_birth_death_agrees_with_growing_forwards_and_pruning():
    """Origins are uniform up to 3, so both samples keep the trees whose origin, if known, is within 3."""
    birth, death, sampling, tips, rng = 2.0, 1.4, 0.4, 3, np.random.default_rng(4)
    grown = (forward_ages(birth, death, sampling, rng.uniform(0, 3), rng) for _ in range(20_000))
    expected = np.array([sorted(found) for found in grown if found and len(found) == tips - 1])

    def older(age):
        return 1 / (1 + sampling * birth * np.expm1((birth - death) * age) / (birth - death))

    stream = Stream(4)
    ours = np.array(
        [ages(Tree(*random_trees.birth_death(tips, birth, death, sampling, stream))) for _ in range(6000)]
    )
    ours = ours[rng.random(len(ours)) < 1 - older(3) / older(ours[:, -1])]
    assert len(expected) > 500
    assert min(stats.ks_2samp(ours[:, i], expected[:, i]).pvalue for i in range(2)) > FALSE_ALARM / 2


def test_every_tree_of_a_file_is_used_and_keeps_its_lengths(tmp_path):
    (tmp_path / "trees.nwk").write_text("(a:1,b:2);\n((a:1,b:1):3,c:4,d:1);\n")
    trees, stream = source(tmp_path, file="trees.nwk"), Stream(5)
    assert (trees.fewest_tips, trees.most_tips) == (2, 4)
    assert {trees.draw(stream).height for _ in range(50)} == {2, 4}
    assert source(tmp_path, file="trees.nwk", height=7).draw(stream).height == pytest.approx(7)
