"""Pairs the rows of a table with the tips of a tree, by name."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, repeat

import numpy as np

from hpcsimmap.data.arrays import Ints
from hpcsimmap.errors import InputError, counted, listing

_SHOWN = 8
# One letter apart, shorter names are more often different things than misspellings.
_FEWEST_LETTERS = 5
_MOST_LETTERS = 200
_LATIN_ENDING = re.compile("(?:us|um|is|ae|a|e|i)$")


def plain(name: str) -> str:
    """The form in which names are compared: underscores are spaces, and accents are composed."""
    return " ".join(unicodedata.normalize("NFC", name).replace("_", " ").split())


@dataclass(frozen=True, eq=False)
class Pairing:
    """Row `rows[i]` describes tip `tips[i]`. A tip may have several rows, or none."""

    rows: Ints
    tips: Ints
    notes: tuple[str, ...]


class TipIndex:
    """Finds tips by name."""

    def __init__(self, labels: Sequence[str]) -> None:
        self.labels = labels
        self._exact = dict(zip(labels, range(len(labels)), strict=True))

    @cached_property
    def _plain(self) -> dict[str, int]:
        return dict(zip(map(plain, self.labels), range(len(self.labels)), strict=True))

    def find(self, names: Sequence[str]) -> Ints:
        """The number of the tip that has each name, or -1."""
        found = np.fromiter(map(self._exact.get, names, repeat(-1)), np.intp, len(names))
        inexact = np.flatnonzero(found < 0).tolist()
        found[inexact] = [self._plain.get(plain(names[row]), -1) for row in inexact]
        return found

    def count(self, names: Iterable[str]) -> int:
        """How many tips are among the names."""
        return len(set(self.find(list(set(names))).tolist()) - {-1})

    def pair(self, names: Sequence[str], source: str, *, exact_names: bool = False) -> Pairing:
        """Refuses names that look misspelt or mostly foreign, unless `exact_names` vouches for them."""
        found = self.find(names)
        rows = np.flatnonzero(found >= 0)
        rowless = np.flatnonzero(np.bincount(found[rows], minlength=len(self.labels)) == 0)
        lost = [self.labels[tip] for tip in rowless.tolist()]
        spare = [names[row] or "(no name)" for row in np.flatnonzero(found < 0).tolist()]
        matched = len(self.labels) - len(lost)
        if not matched or (not exact_names and matched < min(len(lost), len(spare))):
            raise InputError(
                f"{len(lost):,} of {counted(len(self.labels), 'tip')} have no row in {source}. "
                f"Closest names: {_shown(_closest(lost, spare)) or 'none'}. Make the names agree, or "
                "choose their column with --key"
                + ("; --exact-names takes those tips as unknown" if matched else "")
            )
        if not exact_names and (misspelt := _shown(_near_misses(lost, spare))):
            raise InputError(
                f"names in the tree and in {source} nearly match: {misspelt}. Correct the spelling; if they "
                "are different taxa, give the tip a row with ? or pass --exact-names"
            )
        notes = []
        if lost:
            notes.append(
                f"No row in {source} for {counted(len(lost), 'tip')}, taken as unknown: {listing(lost)}."
            )
        if spare:
            notes.append(f"No tip for {counted(len(spare), 'row')} of {source}, left out: {listing(spare)}.")
        return Pairing(rows, found[rows], tuple(notes))


def _shown(pairs: Iterable[tuple[str, str]]) -> str:
    return "; ".join(f"tip {tip!r} and row {row!r}" for tip, row in islice(pairs, _SHOWN))


def _closest(lost: Sequence[str], spare: Sequence[str]) -> Iterator[tuple[str, str]]:
    from difflib import get_close_matches

    for tip in lost[:3]:
        letters = set(tip)
        likely = sorted(spare[:50_000], key=lambda name: len(letters.symmetric_difference(name)))[:500]
        for name in get_close_matches(tip, likely, n=1, cutoff=0):
            yield tip, name


def _near_misses(lost: Sequence[str], spare: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Names that share a blurred spelling. Hashing them keeps the search linear."""
    if not lost or not spare:
        return
    fewer, more = sorted((lost, spare), key=len)
    owners = {blur: name for name in fewer for blur in _blurred(name)}
    for name in more:
        if other := next(filter(None, map(owners.get, _blurred(name))), None):
            yield (other, name) if fewer is lost else (name, other)


def _blurred(name: str) -> list[str]:
    """A name less case, accents, punctuation and leading zeros; then less its ending, or any one letter.

    Numbers are kept, because neighbouring accessions and specimens are different things.
    """
    folded = unicodedata.normalize("NFKD", name).casefold()
    numbers = " ".join(digits.lstrip("0") for digits in re.findall(r"\d+", folded))
    letters = "".join(filter(str.isalpha, folded))
    forms = [letters]
    if _FEWEST_LETTERS <= len(letters) <= _MOST_LETTERS:
        forms.append(_LATIN_ENDING.sub("", re.sub(r"(.)\1", r"\1", letters)))
        forms += [letters[:gap] + letters[gap + 1 :] for gap in range(len(letters))]
    return [f"{form} {numbers}" for form in forms]
