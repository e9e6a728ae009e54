"""Trees from Newick and NEXUS files, and back to Newick."""

from __future__ import annotations

import re
from collections.abc import Iterable

from hpcsimmap.data.tree import Tree
from hpcsimmap.errors import InputError, counted
from hpcsimmap.formats.files import FilePath, read_utf8, writing
from hpcsimmap.formats.tree_file import TreeFile
from hpcsimmap.kernels.newick_text import Newick

_PUNCTUATION = re.compile(r"""[\x00-\x20()\[\]{}/\\,;:=*'"`+<>-]""")


def read_tree(path: FilePath, *, number: int | None = None, unit_lengths: bool = False) -> Tree:
    """The tree of a Newick, NEXUS or SIMMAP file. `number`, from 1, picks one of several."""
    file = TreeFile(path, read_utf8(path))
    count = len(file.trees)
    if not (count == 1 if number is None else 1 <= number <= count):
        raise InputError(
            f"{path} holds {counted(count, 'tree')} where one is needed; give a file with one tree "
            f"(in Python, use read_trees, or choose with number=1 to {count})"
        )
    text = file.trees[(number or 1) - 1]
    return file.checked_tree(text, file.parse(text), unit_lengths=unit_lengths)


def read_trees(path: FilePath, *, burnin: float = 0, thin: int = 1, unit_lengths: bool = False) -> list[Tree]:
    """Every `thin`-th tree after `burnin`, which is a number of trees or, below 1, a share of them."""
    if not (0 <= burnin < 1 or (burnin >= 1 and burnin % 1 == 0)):
        raise InputError(f"burnin is {burnin}; give a whole number of trees, or a share below 1 such as 0.25")
    if thin < 1:
        raise InputError(f"thin is {thin}; give 1 to keep every tree, or n to keep every n-th")
    file = TreeFile(path, read_utf8(path))
    count = len(file.trees)
    dropped = int(burnin if burnin >= 1 else round(burnin * count, 6))
    if dropped >= count:
        raise InputError(f"{path} holds {counted(count, 'tree')} and burnin drops {dropped:,}; lower it")
    trees: list[Tree] = []
    for text in file.trees[dropped::thin]:
        if trees and not text.names:  # so that a sample keeps one copy of each name
            text.names.update(zip(trees[0].tip_labels, trees[0].tip_labels, strict=True))
        trees.append(file.checked_tree(text, file.parse(text), unit_lengths=unit_lengths))
    return trees


def quoted(label: str) -> str:
    """A label as one word of Newick or NEXUS."""
    return "'" + label.replace("'", "''") + "'" if _PUNCTUATION.search(label) else label


def newick(tree: Tree) -> str:
    """The tree as one line of Newick, with lengths that read back exactly."""
    return Newick(tree.parent, tree.length, list(map(quoted, tree.labels))).text()


def write_newick(path: FilePath, trees: Tree | Iterable[Tree]) -> None:
    with writing(path) as file:
        for tree in [trees] if isinstance(trees, Tree) else trees:
            print(newick(tree), file=file)
