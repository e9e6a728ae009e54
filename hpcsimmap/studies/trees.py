"""The [tree] table: where each replicate's tree comes from."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from hpcsimmap.data.arrays import Floats, Ints
from hpcsimmap.data.tree import Tree
from hpcsimmap.errors import InputError
from hpcsimmap.kernels import random_trees, topology
from hpcsimmap.kernels.randomness import Stream
from hpcsimmap.studies.plugins import plug_in
from hpcsimmap.studies.section import Section

MAX_TIPS = 1_000_000
BIRTH_DEATH_KEYS = ("birth", "death", "sampling")


@dataclass(frozen=True)
class TreeSource:
    draw: Callable[[Stream], Tree]
    fewest_tips: int
    most_tips: int


def read_tree_source(section: Section) -> TreeSource:
    section.allow("process", "file", "function", "options", "tips", "height", *BIRTH_DEATH_KEYS)
    kind = section.one_of("process", "file", "function")
    if kind != "function":
        section.refuse(["options"], "without a function")
    if section.values.get("process") != "birth-death":
        section.refuse(BIRTH_DEATH_KEYS, 'without process = "birth-death"')
    height = section.number("height") if "height" in section else None
    if kind == "file":
        section.refuse(["tips"], "to trees from a file")
        return _from_file(section, height)
    tips = section.whole("tips", 2, MAX_TIPS)
    if kind == "function":
        return TreeSource(partial(_plugged, plug_in(section, "tips", "seed"), tips, height), tips, tips)
    return TreeSource(partial(_grown, _process(section, tips), height or 1.0), tips, tips)


def _process(section: Section, tips: int) -> Callable[[Stream], tuple[Ints, Floats]]:
    if section.choice("process", ["yule", "birth-death", "coalescent"]) == "coalescent":
        return partial(random_trees.coalescent, tips)
    birth = section.number("birth", 1.0)
    death = section.number("death", 0.0, high=birth, zero=True)
    return partial(
        random_trees.birth_death, tips, 1.0, death / birth, section.number("sampling", 1.0, high=1)
    )


def _grown(process: Callable[[Stream], tuple[Ints, Floats]], height: float, stream: Stream) -> Tree:
    parent, length = process(stream)
    return Tree(parent, length * (height / topology.sum_from_root(parent, length)[-1]))


def _scaled(tree: Tree, height: float | None) -> Tree:
    return tree if height is None else tree.with_lengths(tree.length * (height / tree.height))


def _plugged(function: Callable[..., object], tips: int, height: float | None, stream: Stream) -> Tree:
    tree = function(tips, stream)
    if not isinstance(tree, Tree) or len(tree.tips) != tips:
        raise InputError(f"tree.function returned {tree!r:.80}; it must return a Tree of {tips:,} tips")
    return _scaled(tree, height)


def _from_file(section: Section, height: float | None) -> TreeSource:
    from hpcsimmap.formats.trees import read_trees

    name = section.text("file")
    with section.blaming("file"):
        trees = [_scaled(tree, height) for tree in section.files.load(name, read_trees)]
    sizes = [len(tree.tips) for tree in trees]
    return TreeSource(lambda stream: trees[int(stream.uniforms(1)[0] * len(trees))], min(sizes), max(sizes))
