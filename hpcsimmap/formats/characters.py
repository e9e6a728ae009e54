"""The character matrices of a NEXUS file, read by commonnexus and checked for what it lets pass."""

from __future__ import annotations

import re
import warnings
from collections.abc import Sequence
from typing import Any

from hpcsimmap.errors import InputError, counted
from hpcsimmap.formats.renaming import distinct_names
from hpcsimmap.formats.text_table import TextTable
from hpcsimmap.formats.tree_file import Command, TreeFile
from hpcsimmap.formats.trees import quoted

_KEY = "taxon"
_ROW = re.compile(r"\s*('(?:[^']|'')*'|\S+)(.*)")
_CELL = re.compile(r"\([^()]*\)|\{[^{}]*\}|\S")
_COMMENT = re.compile(r"\[[^\[\]]*\]")
# commonnexus reports a malformed block by whichever exception it happens to meet.
_FAULTS = (AssertionError, AttributeError, LookupError, RuntimeError, StopIteration, TypeError, ValueError)


def has_matrix(file: TreeFile) -> bool:
    return any(c.name == "matrix" and c.block in ("data", "characters") for c in file.commands)


def character_table(file: TreeFile) -> TextTable:
    """Every discrete character of every block. One without a name is named by its number."""
    names: list[str] = []
    cells: list[dict[str, str]] = []
    states: list[list[str]] = []
    notes = []
    for block in _blocks(file):
        if re.search(r"datatype\s*=\s*continuous", block.text("format"), re.IGNORECASE):
            notes.append(f"A matrix of continuous characters in {file.path} was left out.")
            continue
        for name, column, labels in block.characters():
            names.append(name or f"character_{len(names) + 1}")
            cells.append(column)
            states.append(labels)
    if not names:
        raise InputError(f"{file.path} holds only continuous characters; map a discrete trait")
    names = distinct_names(names, taken=[_KEY])
    taxa = list(dict.fromkeys(taxon for column in cells for taxon in column))
    columns = {
        name: [column.get(taxon, "?") for taxon in taxa] for name, column in zip(names, cells, strict=True)
    }
    return TextTable(
        str(file.path),
        {_KEY: taxa} | columns,
        "taxon",
        taxa,
        _KEY,
        dict(zip(names, states, strict=True)),
        tuple(notes),
    )


def _blocks(file: TreeFile) -> list[_Block]:
    current: dict[str, Command] = {}
    blocks, taxa = [], current
    for command in file.commands:
        if command.name == "begin":
            current = {}
            taxa = current if command.block == "taxa" else taxa
        current[command.name] = command
        if command.name == "matrix" and command.block in ("data", "characters"):
            blocks.append(_Block(file, current, taxa))
    return blocks


class _Block:
    def __init__(self, file: TreeFile, commands: dict[str, Command], taxa: dict[str, Command]) -> None:
        self.file, self.commands = file, commands
        self.taxa = self._words(commands.get("taxlabels") or taxa.get("taxlabels"))

    def text(self, name: str) -> str:
        command = self.commands.get(name)
        return self.file.data[command.start : command.stop].decode(errors="replace") if command else ""

    def characters(self) -> list[tuple[str, dict[str, str], list[str]]]:
        """Each character's name, its cell for each taxon, and its labelled states."""
        count = self._dimension("nchar")
        if not count or count > len(self.text("matrix")):
            raise self._fault("DIMENSIONS needs NCHAR, the number of characters in the matrix")
        try:
            block = self._parsed()
            matrix, form = block.get_matrix(), block.matrix_format
        except _FAULTS as error:
            self._check_rows(count)
            raise self._fault(
                f"cannot read this matrix{f' ({error})' if str(error) else ''}; check it against "
                "DIMENSIONS and the SYMBOLS of FORMAT"
            ) from None
        self._check_rows(count, set(matrix))
        expected = self._dimension("ntax") or len(self.taxa) or len(matrix)
        if len(matrix) != expected or not matrix:
            self._check_rows(count)
            raise self._fault(
                f"the matrix has {counted(len(matrix), 'whole row')}, but NTAX is {expected}; correct one"
            )
        names, labels = self._labels()
        symbols = form.symbols if form.explicit_symbols else list("0123456789")
        characters = []
        for number in range(1, count + 1):
            label = {s: text for s, text in zip(symbols, labels.get(number, ()), strict=False) if text != "_"}
            column = {taxon: _cell(row[str(number)], label) for taxon, row in matrix.items()}
            listed = [label.get(symbol, symbol) for symbol in symbols[: len(labels.get(number, ()))]]
            characters.append((names.get(number, ""), column, listed))
        return characters

    def _parsed(self) -> Any:
        from commonnexus import Nexus

        # Given a list of taxa, commonnexus drops the rows that are not on it; so it gets one only if it must.
        taxa = ""
        if re.search(r"transpose|nolabels", self.text("format"), re.IGNORECASE):
            listed = " ".join(map(quoted, self.taxa))
            taxa = f"BEGIN TAXA; DIMENSIONS NTAX={len(self.taxa)}; TAXLABELS {listed}; END;"
        body = "".join(f"{name} {self.text(name)};\n" for name in ("dimensions", "format", "matrix"))
        with warnings.catch_warnings(action="ignore"):
            return Nexus(f"#NEXUS\n{taxa}\nBEGIN DATA;\n{body}END;").DATA

    def _labels(self) -> tuple[dict[int, str], dict[int, list[str]]]:
        """The names of the characters and of their states, by the character's number."""
        names = dict(enumerate(self._words(self.commands.get("charlabels")), 1))
        labels = {}
        for command in ("statelabels", "charstatelabels"):
            for entry in re.findall(r"(?:'[^']*'|[^,'])+", _COMMENT.sub(" ", self.text(command))):
                words = re.findall(r"'(?:[^']|'')*'|/|[^\s/]+", entry)
                if words and not words[0].isdecimal():
                    raise self._fault(f"{command.upper()} needs a character's number before {words[0]}")
                if words:
                    slash = 0 if command == "statelabels" else [*words, "/"].index("/")
                    labels[int(words[0])] = [_unquoted(word) for word in words[slash + 1 :]]
                    if slash > 1:
                        names[int(words[0])] = " ".join(map(_unquoted, words[1:slash]))
        return {number: name for number, name in names.items() if name != "_"}, labels

    def _check_rows(self, count: int, read: set[str] | None = None) -> None:
        """Names a row that is repeated, or of the wrong length if the matrix could not be `read`."""
        lengths: dict[str, int] = {}
        for line in _COMMENT.sub(" ", self.text("matrix")).splitlines():
            if row := _ROW.match(line):
                taxon = _unquoted(row[1])
                lengths[taxon] = lengths.get(taxon, 0) + len(_CELL.findall(row[2]))
        for taxon, length in lengths.items():
            if length == 2 * count and (read is None or taxon in read):
                raise self._fault(f"{taxon} has two rows in the matrix; keep one")
            if length != count and read is None:
                raise self._fault(
                    f"{taxon} has {counted(length, 'character')}, but NCHAR is {count}; correct one"
                )

    def _dimension(self, name: str) -> int:
        found = re.search(rf"{name}\s*=\s*(\d{{1,18}})", self.text("dimensions"), re.IGNORECASE)
        return int(found[1]) if found else 0

    def _words(self, command: Command | None) -> list[str]:
        return self.file.words(command.start, command.stop) if command else []

    def _fault(self, cause: str) -> InputError:
        return self.file.fault(cause, self.commands["matrix"].start)


def _unquoted(word: str) -> str:
    return word[1:-1].replace("''", "'") if word.startswith("'") else word


def _cell(entry: str | Sequence[str | None] | set[str | None] | None, label: dict[str, str]) -> str:
    """A gap, which commonnexus gives as U+FFFD, is missing; so is a choice that includes one."""
    if isinstance(entry, str):
        return "-" if entry == "\ufffd" else label.get(entry, entry)
    if not entry or None in entry or "\ufffd" in entry:
        return "?"
    return "&".join(sorted(_cell(symbol, label) for symbol in entry))
