"""Finds the commands and trees of a Newick or NEXUS file, so that only those wanted are parsed."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hpcsimmap.data.tree import Tree
from hpcsimmap.errors import InputError, counted, listing
from hpcsimmap.formats.files import FilePath, line_at
from hpcsimmap.kernels.newick import Parser, Scanner

_NEXUS_HEADER = re.compile(rb"\s*(?:\[[^\]]*\]\s*)*(?:#nexus|(?=begin\s+\w+\s*;))", re.IGNORECASE)
_NEWICK_OPENING = re.compile(rb"\s*(?:\[[^\]]*\]\s*)*\(")


@dataclass(frozen=True)
class Command:
    """A NEXUS command, named in lower case. Its arguments are the bytes from `start` to `stop`."""

    block: str
    name: str
    start: int
    stop: int


@dataclass(frozen=True)
class TreeText:
    """Where a tree stands in its file, and the table that translates its tips."""

    number: int
    name: str
    start: int
    stop: int
    names: dict[str, str]


def is_tree_file(data: bytes) -> bool:
    return bool(_NEXUS_HEADER.match(data) or _NEWICK_OPENING.match(data))


class TreeFile:
    def __init__(self, path: FilePath, data: bytes) -> None:
        self.path, self.data = path, data
        self._nexus_header = _NEXUS_HEADER.match(data)

    @cached_property
    def commands(self) -> list[Command]:
        """The commands of a NEXUS file; none for Newick."""
        if self._nexus_header is None:
            return []
        scanner, block, commands = Scanner(self.data, self._nexus_header.end(), len(self.data)), "", []
        with self._placing_faults():
            while scanner.at < len(self.data):
                name, start = (scanner.word() or "").lower(), scanner.at
                if name == "#nexus":  # files joined end to end
                    continue
                if name == "begin":
                    block = (scanner.word() or "").lower()
                commands.append(Command(block, name, start, scanner.advance_to(b";")))
        return commands

    @cached_property
    def trees(self) -> list[TreeText]:
        with self._placing_faults():
            trees = list(self._nexus_trees() if self._nexus_header else self._newick_trees())
        if not trees:
            raise InputError(f"{self.path} holds no tree; give a Newick file, or NEXUS with a TREES block")
        return trees

    def parse(self, text: TreeText, *, details: bool = False) -> Parser:
        with self._placing_faults():
            return Parser(self.data, text.start, text.stop, text.names, details)

    def checked_tree(self, text: TreeText, parsed: Parser, *, unit_lengths: bool = False) -> Tree:
        length = np.ones_like(parsed.length) if unit_lengths else parsed.length
        length[0] = 0
        if not (length.min() >= 0 and length.max() > 0):
            raise self._fault_in_lengths(text, parsed)
        tree = Tree(parsed.parent, length, parsed.labels, text.name)
        if len(set(tree.tip_labels)) < len(tree.tips):
            repeated = [label for label, count in Counter(tree.tip_labels).items() if count > 1]
            raise InputError(
                f"{self.named(text)}: more than one tip is named {listing(repeated)}; give each its own name"
            )
        return tree

    def named(self, text: TreeText) -> str:
        return f"{self.path}, tree {text.number}" if len(self.trees) > 1 else str(self.path)

    def fault(self, cause: str, offset: int) -> InputError:
        line_start = max(self.data.rfind(b"\n", 0, offset), self.data.rfind(b"\r", 0, offset)) + 1
        near = self.data[max(line_start, offset - 25) : offset + 25].decode(errors="replace").splitlines()
        place = f"line {line_at(self.data, offset)}, column {offset - line_start + 1}"
        return InputError(f"{self.path}, {place}{f' (near {near[0]!r})' if near else ''}: {cause}")

    def words(self, start: int, stop: int) -> list[str]:
        with self._placing_faults():
            return list(iter(Scanner(self.data, start, stop).word, None))

    @contextmanager
    def _placing_faults(self) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except ValueError as error:
            raise self.fault(*error.args) from None

    def _newick_trees(self) -> Iterator[TreeText]:
        scanner, number = Scanner(self.data, 0, len(self.data)), 0
        names: dict[str, str] = {}
        while (start := scanner.at) < len(self.data):
            stop = scanner.advance_to(b";")
            opening = Scanner(self.data, start, stop).advance_to(b"(")
            # Words may stand before a tree, as in the logs of RevBayes, but not pieces of a tree.
            if re.search("[,:)]", "".join(self.words(start, opening))) and (number or opening < stop):
                raise self.fault("this is not a Newick tree, which starts with (", start)
            if opening < stop:
                number += 1
                yield TreeText(number, "", opening, stop, names)

    def _nexus_trees(self) -> Iterator[TreeText]:
        names: dict[str, str] = {}
        taxa, number = names, 0
        for command in self.commands:
            if command.name == "taxlabels":
                labels = self.words(command.start, command.stop)
                taxa = {str(n): label for n, label in enumerate(labels, 1)} | {name: name for name in labels}
            elif command.name == "begin":
                names = taxa
            elif command.block in ("trees", "smptrees") and command.name == "translate":
                names = self._translation(command)
            elif command.block in ("trees", "smptrees") and command.name in ("tree", "utree"):
                opening = Scanner(self.data, command.start, command.stop).advance_to(b"(")
                if opening == command.stop:
                    raise self.fault("this TREE command holds no tree; is the file cut short?", command.start)
                name = " ".join(self.words(command.start, opening)).strip("*= ")
                number += 1
                yield TreeText(number, name, opening, command.stop, names)

    def _translation(self, command: Command) -> dict[str, str]:
        names: dict[str, str] = {}
        entry: list[str] = []
        for word in [*self.words(command.start, command.stop), ","]:
            if word != ",":
                entry.append(word)
            elif entry:
                if len(entry) == 1 or entry[0] in names or (len(entry) > 3 and entry[2].isdigit()):
                    cause = f"TRANSLATE needs a key of its own, a name and a comma at {' '.join(entry[:4])!r}"
                    raise self.fault(cause, command.start)
                names[entry[0]] = " ".join(entry[1:])
                entry = []
        return names

    def _fault_in_lengths(self, text: TreeText, parsed: Parser) -> InputError:
        remedy = "or pass --unit-lengths (unit_lengths=True) to set every branch to 1"
        if not np.nan_to_num(parsed.length).any():
            return InputError(f"{self.named(text)}: the tree has no branch lengths; add them, {remedy}")
        faulty = np.flatnonzero(~(parsed.length >= 0))
        node = faulty[0]
        branch = f"the branch above {parsed.labels[node] or 'this clade'}"
        others = f" ({counted(len(faulty), 'branch')} in all)" if len(faulty) > 1 else ""
        if parsed.length[node] < 0:
            cause = f"{branch} has the negative length {parsed.length[node]:g}{others}; make it 0 or more"
        else:
            cause = f"{branch} has no length{others}; add it, {remedy}"
        return self.fault(cause, int(parsed.offset[node]))
