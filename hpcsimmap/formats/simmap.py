"""Histories in SIMMAP's notation, as phytools, RevBayes and SIMMAP itself write them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from urllib.parse import quote, unquote

import numpy as np

from hpcsimmap.data.arrays import Floats, Ints
from hpcsimmap.data.cells import sorted_states
from hpcsimmap.data.maps import Maps
from hpcsimmap.data.trait import MAX_STATES
from hpcsimmap.data.tree import Tree
from hpcsimmap.errors import InputError
from hpcsimmap.formats.files import FilePath, read_utf8, writing
from hpcsimmap.formats.renaming import renaming_notes, safe_names
from hpcsimmap.formats.tree_file import TreeFile, TreeText
from hpcsimmap.formats.trees import quoted
from hpcsimmap.kernels.newick_text import Newick

# phytools never unquotes.
_UNSAFE_IN_STATE = r"""[,:;=\[\]{}'"]|^ | $"""
_UNSAFE_IN_TIP = r"""[\s,;\[\]'"]"""
# Our own files say what the safe names stand for, and list the states that no map visits.
_TRUE_NAMES = re.compile(rb"\[hpcsimmap (states|tips) ([^\]]*)\]")
# phytools rounds each segment to 8 decimals. As a share of the tree's height:
_ROUNDING = 1e-5


def write_simmap(path: FilePath, maps: Maps | Iterable[Maps]) -> list[str]:
    """Writes what phytools' `read.simmap` reads by default. Returns notes on the names it had to change.

    `maps` may come in blocks, on trees with the same tips.
    """
    blocks = iter([maps] if isinstance(maps, Maps) else maps)
    first = next(blocks)
    states = safe_names(first.states, _UNSAFE_IN_STATE)
    tips = safe_names(first.tree.tip_labels, _UNSAFE_IN_TIP)
    numbers = {tip: str(number) for number, tip in enumerate(tips, 1)}
    renamed_tips = {tip: safe for tip, safe in tips.items() if tip != safe}
    with writing(path) as file:
        file.write(f"#NEXUS\n{_true_names('states', states)}\n{_true_names('tips', renamed_tips)}\n")
        entries = ",\n".join(f"\t\t{numbers[tip]}\t{quoted(safe)}" for tip, safe in tips.items())
        file.write(f"BEGIN SMPTREES;\n\tTRANSLATE\n{entries}\n\t;\n")
        tree, count, names = None, 0, list(states.values())
        for block in chain([first], blocks):
            if block.states != first.states:
                raise InputError(f"{path} can hold maps of one trait only; write each to a file of its own")
            if block.tree is not tree:
                tree, newick = block.tree, _numbered(block.tree, numbers, path)
            for history in block:
                count += 1
                text = newick.painted(names, history.root, history.branch, history.position, history.target)
                print(f"\tTREE map_{count} = [&R]", text, file=file)
        file.write("END;\n")
    return renaming_notes(path, "phytools", [states, renamed_tips])


def _true_names(kind: str, safe: dict[str, str]) -> str:
    return f"[hpcsimmap {kind} {' '.join(f'{quote(safe[name])}={quote(name)}' for name in safe)}]"


def _numbered(tree: Tree, numbers: dict[str, str], path: FilePath) -> Newick:
    if numbers.keys() != set(tree.tip_labels):
        raise InputError(f"the trees of {path} must have the same tips; write each to a file of its own")
    labels = np.full(tree.node_count, "", object)
    labels[tree.tips] = list(map(numbers.__getitem__, tree.tip_labels))
    return Newick(tree.parent, tree.length, labels.tolist())


def read_simmap(path: FilePath) -> Maps:
    """The histories of a file in which all are on the same tree."""
    sample = read_simmap_sample(path)
    if len(sample) > 1:
        raise InputError(f"the maps of {path} are on different trees; read them with read_simmap_sample")
    return sample[0]


def read_simmap_sample(path: FilePath) -> list[Maps]:
    """The histories of a file, as one `Maps` for each run of them on the same tree."""
    file = TreeFile(path, read_utf8(path))
    return read_histories(file, file.trees)


@dataclass(frozen=True, eq=False)
class _History:
    """States are numbered in the order in which the file first has them."""

    root: int
    branch: Ints
    position: Floats
    source: Ints
    target: Ints


def read_histories(file: TreeFile, texts: Sequence[TreeText]) -> list[Maps]:
    """A file does not record which end of a branch comes first, so both are tried on all of its maps."""
    true_names: dict[str, dict[str, str]] = {"states": {}, "tips": {}}
    for kind, pairs in _TRUE_NAMES.findall(file.data, 0, file.trees[0].start):
        split = (pair.partition("=") for pair in pairs.decode(errors="replace").split())
        true_names[kind.decode()] = {unquote(safe): unquote(name) for safe, _, name in split}
    codes = {state: code for code, state in enumerate(true_names["states"])}
    trees: list[Tree] = []
    readings: dict[bool, list[list[_History]]] = {True: [], False: []}  # keyed by "tipward first"
    for text in texts:
        tree, segments = _segments(file, text, codes)
        if not trees or not _same_tree(trees[-1], tree):
            trees.append(tree)
            for runs in readings.values():
                runs.append([])
        for tipward_first in list(readings):
            if history := segments.history(tree, tipward_first):
                readings[tipward_first][-1].append(history)
            else:
                del readings[tipward_first]
        if not readings:
            raise InputError(
                f"{file.named(text)}: some branch does not start in the state in which its parent ends, "
                "whichever end of a branch is written first; export the maps again"
            )
    names = [true_names["states"].get(state, state) for state in codes]
    states = names if true_names["states"] else sorted_states(names)
    order = np.array([states.index(name) for name in names], np.uint8)
    return [
        _maps(_renamed(tree, true_names["tips"]), states, order, run)
        for tree, run in zip(trees, next(iter(readings.values())), strict=True)
    ]


@dataclass(frozen=True, eq=False)
class _Segments:
    """The segments of one map, sorted by branch and otherwise as written."""

    branch: Ints
    state: Ints
    duration: Floats

    def history(self, tree: Tree, tipward_first: bool) -> _History | None:
        """None if, read this way, some branch does not start in its parent's state."""
        bounds = np.searchsorted(self.branch, np.arange(tree.node_count + 1))
        rows = np.arange(len(self.branch))
        if tipward_first:
            rows = bounds[self.branch] + bounds[self.branch + 1] - 1 - rows
        state, duration = self.state[rows], self.duration[rows]
        at_node = np.concatenate([state[:1], state[bounds[2:] - 1]])
        if (state[bounds[1:-1]] != at_node[tree.parent[1:]]).any():
            return None
        # Shares of a branch are summed, not lengths, so that a long branch costs a short one no precision.
        later = np.flatnonzero(self.branch[1:] == self.branch[:-1]) + 1
        branch, length = self.branch[later], tree.length[self.branch[later]]
        share = np.divide(duration[later - 1], length, out=np.zeros(len(later)), where=length > 0)
        reached = np.cumsum(share)
        position = np.clip(reached - (reached - share)[np.searchsorted(branch, branch)], 0, 1)
        real = state[later] != state[later - 1]
        return _History(state[0], branch[real], position[real], state[later - 1][real], state[later][real])


def _segments(file: TreeFile, text: TreeText, codes: dict[str, int]) -> tuple[Tree, _Segments]:
    parsed = file.parse(text, details=True)
    tree = file.checked_tree(text, parsed)
    code = {s: codes.setdefault(s.strip("\"' "), len(codes)) for s in dict.fromkeys(parsed.segment_states)}
    if len(codes) > MAX_STATES:
        raise InputError(
            f"{file.named(text)}: the maps have more than {MAX_STATES} states, which is the limit"
        )
    branch = np.array(parsed.segment_nodes, np.int32)
    bare = np.flatnonzero(np.bincount(branch, minlength=tree.node_count)[1:] == 0) + 1
    if len(bare):
        cause = "this branch has no history such as :{state,0.1}; read a plain tree with read_tree"
        raise file.fault(cause, int(parsed.offset[bare[0]]))
    rows = np.argsort(branch, kind="stable")[np.count_nonzero(branch == 0) :]
    branch, duration = branch[rows], np.array(parsed.segment_durations)[rows]
    implied = np.isnan(duration)
    left = tree.length - np.bincount(branch, np.nan_to_num(duration), tree.node_count)
    if left.min() < -_ROUNDING * tree.height:
        raise file.fault(
            "this branch is shorter than its segments; correct it", int(parsed.offset[left.argmin()])
        )
    duration[implied] = np.maximum(left[branch[implied]], 0)
    state = np.fromiter(map(code.__getitem__, parsed.segment_states), np.uint8)
    return tree, _Segments(branch, state[rows], duration)


def _same_tree(one: Tree, other: Tree) -> bool:
    return (
        np.array_equal(one.parent, other.parent)
        and one.tip_labels == other.tip_labels
        and np.abs(one.length - other.length).max() <= _ROUNDING * one.height
    )


def _renamed(tree: Tree, names: dict[str, str]) -> Tree:
    return Tree(tree.parent, tree.length, [names.get(label, label) for label in tree.labels], tree.name)


def _maps(tree: Tree, states: Sequence[str], order: Ints, histories: list[_History]) -> Maps:
    return Maps(
        tree,
        tuple(states),
        order[[history.root for history in histories]],
        np.cumsum([0, *(len(history.branch) for history in histories)], dtype=np.int64),
        np.concatenate([history.branch for history in histories]),
        np.concatenate([history.position for history in histories]),
        order[np.concatenate([history.source for history in histories])],
        order[np.concatenate([history.target for history in histories])],
    )
