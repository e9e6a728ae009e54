"""The traits written on the tips of trees: comments of BEAST, MrBayes and NHX, and SIMMAP's states."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from hpcsimmap.errors import InputError
from hpcsimmap.formats.simmap import read_histories
from hpcsimmap.formats.text_table import TextTable
from hpcsimmap.formats.tree_file import TreeFile, TreeText

_KEY = "tip name"
_MOST_TREES = 100
_VALUE = r"""("[^"]*"|'[^']*'|\{(?:[^{}]|\{[^{}]*\})*+\}|[^%s]*)"""
_BEAST_FIELD = re.compile(r"""[&,]\s*("[^"]*"|[^=,&]+)=\s*""" + _VALUE % ",")
_NHX_FIELD = re.compile(r":([^=:]+)=" + _VALUE % ":")


def tip_table(file: TreeFile, trees: Sequence[TreeText] | None = None) -> TextTable:
    """A tip whose value differs between trees was itself inferred, so it may have any of those values."""
    trees = trees or file.trees[:: -(-len(file.trees) // _MOST_TREES)]
    tips: dict[str, None] = {}
    values: defaultdict[str, defaultdict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for text in trees:
        for tip, name, value in _fields(file, text):
            tips[tip] = None
            values[name][tip].add(value)
    if not values:
        raise InputError(
            f"{file.path} holds trees but no traits; give a table, a NEXUS matrix, or a tree with "
            'comments on its tips, such as a[&host="bird"]'
        )
    names = list(tips)
    columns = {name: ["&".join(sorted(found[tip])) for tip in names] for name, found in values.items()}
    return TextTable(str(file.path), columns | {_KEY: names}, "tip", names, _KEY)


def _fields(file: TreeFile, text: TreeText) -> Iterator[tuple[str, str, str]]:
    parsed = file.parse(text, details=True)
    if parsed.segment_nodes:
        maps = read_histories(file, [text])[0]
        states = maps[0].node_states[maps.tree.tips].tolist()
        for tip, state in zip(maps.tree.tip_labels, states, strict=True):
            yield tip, "state", maps.states[state]
    for node, comment in parsed.comments:
        for name, value in (_NHX_FIELD if comment.startswith("&&NHX") else _BEAST_FIELD).findall(comment):
            yield parsed.labels[node], name.strip('" '), value.strip("\"' ")
