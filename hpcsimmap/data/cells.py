"""What the cells of a trait's column mean: a state, a choice of states, or nothing."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from unicodedata import normalize

import numpy as np

from hpcsimmap.data.arrays import Floats
from hpcsimmap.data.names import plain
from hpcsimmap.data.trait import MAX_STATES, blank_likelihood
from hpcsimmap.errors import InputError, listing

# NULL is a database's blank, but null may be an allele.
_MISSING = re.compile(r"(?i:|\?+|[-–—]+|\.|na|#?n/a|n\.a\.|<na>|nan|no data|unknown)|NULL")
_NUMBER = re.compile(r"[-+−]?(?:\d++[.,]?\d*|[.,]\d+)(?:[eE][-+]?\d+)?")
_WHOLE_DECIMAL = re.compile(r"(-?\d+)[.,]0+")
_DATE = re.compile(r"(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/. ]\w{1,3}[-/. ]\d{4})\b")
_BRACKETED = re.compile(r"\{(.*)\}|\(([^()]*)\)")
_SPREADSHEET_ERROR = re.compile(r"#(?:REF!|VALUE!|DIV/0!|NAME\?|NUM!|NULL!|SPILL!)")
_MANY_CELLS = 4 * MAX_STATES
_IF_STATES = "if these are its states, list them with --states"


@dataclass(frozen=True)
class Coding:
    """What the user says of a column: its `states` in order, and more spellings of a `missing` value.

    `listed` holds the states that the file names. They give the order, and all count if only one is seen.
    """

    states: Sequence[str] | None = None
    missing: Collection[str] = ()
    listed: Sequence[str] = ()


@dataclass(frozen=True, eq=False)
class Meanings:
    """A row of `likelihood` for each distinct cell, and a note that counts them."""

    states: tuple[str, ...]
    likelihood: Floats
    note: str


def cell_text(value: object) -> str:
    """A value from a spreadsheet or from Python, as a CSV file would hold it."""
    if isinstance(value, list | tuple | set | frozenset):
        return "{" + ",".join(sorted(map(cell_text, value))) + ",}"
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value).strip()


def is_missing(cell: str) -> bool:
    return _MISSING.fullmatch(cell) is not None


def number(cell: str) -> float:
    """The value of a cell with a decimal point or comma; NaN if it is not a number."""
    return float(cell.replace(",", ".").replace("−", "-")) if _NUMBER.fullmatch(cell) else math.nan


def sorted_states(states: Collection[str]) -> list[str]:
    """By name; by value if all are numbers, so that 2 comes before 10."""
    names = sorted(states)
    return sorted(names, key=number) if all(map(_NUMBER.fullmatch, names)) else names


def interpret(counts: Counter[str], coding: Coding, name: str, place: Callable[[str], str]) -> Meanings:
    """Reads the distinct cells of the column `name`. `place(cell)` says where a cell first stands."""
    declared = coding.states or ()
    named = [*declared, *coding.listed]
    blank = _missing_spellings(counts, coding, place)
    filled = [cell for cell in counts if cell not in blank]
    if not filled:
        raise InputError(f"{place(next(iter(counts)))}: every value is missing; choose another column")
    total = sum(map(counts.__getitem__, filled))
    if not named and len(filled) > _MANY_CELLS:  # spares splitting each cell of a long column of numbers
        _refuse_measurements(filled, total, place)
    alone = {*named, *(_state(cell, named) for cell in filled)}
    choices = {cell: _choices(cell, alone, named) for cell in filled}
    first_cell: dict[str, str] = {}
    for cell in filled:
        for state in choices[cell]:
            first_cell.setdefault(state, cell)
    if not named:
        _refuse_measurements(list(first_cell), total, lambda state: place(first_cell[state]))
    _check_states(first_cell, declared, place)
    listed = [state for state in coding.listed if state in first_cell or len(first_cell) == 1]
    states = tuple(declared or dict.fromkeys([*listed, *sorted_states(first_cell)]))
    column = {state: j for j, state in enumerate(states)}
    likelihood = np.zeros((len(counts), len(states)))
    for row, cell in enumerate(counts):
        if cell in choices:
            likelihood[row, [column[state] for state in choices[cell]]] = 1
        else:
            likelihood[row] = blank_likelihood(states)
    return Meanings(states, likelihood, _tally(name, states, counts, choices))


def _missing_spellings(counts: Counter[str], coding: Coding, place: Callable[[str], str]) -> set[str]:
    blank = set(filter(is_missing, counts)) - {*(coding.states or ()), *coding.listed}
    if "+" in counts:
        blank -= {"-", "--"}
    others = [cell for cell in counts if cell not in blank and "&" not in cell]
    for spelling in sorted(blank & {"NA", "Na", "na"} - set(coding.missing) if not coding.states else ()):
        alike = [c for c in others if len(c) == 2 and c.isalpha() and c.isupper() == spelling.isupper()]
        if 2 * len(alike) > len(others):
            raise InputError(
                f"{place(spelling)}: among the codes {listing(sorted(alike))}, {spelling} may be a state "
                f"(North America, say) or a missing value. Say which: --missing {spelling}, or "
                f"--states {','.join(sorted([*others[:MAX_STATES], spelling]))}"
            )
    return blank | (counts.keys() & set(coding.missing))


def _refuse_measurements(distinct: Sequence[str], rows: int, place: Callable[[str], str]) -> None:
    """Numbers are states if they are few, or are whole codes close together, and mostly recur."""
    sample = distinct[:_MANY_CELLS]
    values = [value for value in map(number, sample) if not math.isnan(value)]
    if len(values) >= 0.8 * len(sample):
        if any(value % 1 for value in values):
            most = min(5, rows / 3)
        elif max(values) - min(values) >= 2 * len(distinct):
            most = min(20, max(3, rows / 2))
        else:
            most = max(10, 0.7 * rows)
        if len(distinct) > most:
            telling = next((cell for cell in sample if number(cell) % 1 > 0), sample[0])
            raise InputError(
                f"{place(telling)}: the column looks continuous ({listing(distinct, 4)}); map a discrete "
                f"trait or bin this one; {_IF_STATES}"
            )
    if all(map(_DATE.match, sample)):
        raise InputError(f"{place(sample[0])}: the column holds dates ({listing(distinct, 4)}); {_IF_STATES}")
    if len(distinct) > max(10, 0.9 * rows):
        raise InputError(
            f"{place(sample[0])}: nearly every row has a value of its own ({listing(distinct, 4)}), as names "
            f"do; {_IF_STATES}"
        )


def _state(text: str, declared: Sequence[str]) -> str:
    """Programs that hold a column as floats write state 1 as 1.0, and macOS may decompose accents."""
    text = " ".join((text if text in declared else normalize("NFC", text)).split())
    whole = _WHOLE_DECIMAL.fullmatch(text)
    return whole[1] if whole and text not in declared else text


def _choices(cell: str, alone: set[str], declared: Sequence[str]) -> list[str]:
    """The states that a cell allows. `alone` holds what is known to stand as a whole cell."""

    def split(separator: str, text: str) -> list[str]:
        parts = (_state(part, declared).strip("\"'") for part in re.split(separator, text))
        return list(dict.fromkeys(filter(None, parts)))

    if cell in declared:
        return [cell]
    if bracketed := _BRACKETED.fullmatch(cell):
        inner = (bracketed[1] or bracketed[2] or "").strip()
        if inner in alone:
            return [inner]
        run_together = inner.isdigit() or (len(inner) <= MAX_STATES and not alone.isdisjoint(inner))
        parts = split("[,&/|]" if re.search("[,&/|]", inner) else "" if run_together else " ", inner)
        return parts or [cell]
    # "Trinidad & Tobago" and "grass/shrub" are names, unless their parts are states too.
    parts = split("&", cell)
    if len(parts) > 1 and (" & " not in cell or not alone.isdisjoint(parts)):
        return parts
    parts = split("[/|,;]| or ", cell)
    if len(parts) > 1 and alone.issuperset(parts) and math.isnan(number(cell)):
        return parts
    return [_state(cell, declared)]


def _check_states(first_cell: dict[str, str], declared: Sequence[str], place: Callable[[str], str]) -> None:
    spellings: dict[str, str] = {}
    for state, cell in first_cell.items():
        if declared and state not in declared:
            raise InputError(
                f"{place(cell)}: {state!r} is not among the states {listing(declared)}; correct it, or add "
                "it to --states or --missing"
            )
        if not declared and state.endswith("?") and (state == "?" or state[:-1].strip() in first_cell):
            raise InputError(f"{place(cell)}: {cell!r} is unclear; write a state, a&b for either, or ? alone")
        if not declared and _SPREADSHEET_ERROR.fullmatch(state):
            raise InputError(f"{place(cell)}: {state} is a spreadsheet's error; correct it or empty the cell")
        # Case alone may tell apart alleles and genotypes: A and a, AA and Aa.
        other = spellings.setdefault(normalize("NFKC", plain(state)).casefold().rstrip(".,;:"), state)
        if not declared and other != state and len(state) > 2:
            raise InputError(
                f"{place(first_cell[other])}: {other!r} and {state!r} look like one state; spell them alike, "
                "or list both with --states"
            )
        if len(spellings) > MAX_STATES:
            raise InputError(f"{place(cell)}: the column has more than {MAX_STATES} states; merge some")


def _tally(name: str, states: Sequence[str], counts: Counter[str], choices: dict[str, list[str]]) -> str:
    known, ambiguous, missing = dict.fromkeys(states, 0), [], []
    for cell, count in sorted(counts.items()):
        if cell not in choices:
            missing.append(f"{repr(cell) if cell else 'empty'} ({count:,})")
        elif len(choices[cell]) > 1:
            ambiguous.append(f"{' or '.join(choices[cell])} ({count:,})")
        else:
            known[choices[cell][0]] += count
    parts = [f"Tips in each state of {name}: {', '.join(f'{s} ({n:,})' for s, n in known.items())}"]
    if ambiguous:
        parts.append(f"ambiguous: {listing(ambiguous)}")
    if missing:
        parts.append(f"read as missing: {', '.join(missing)}")
    return "; ".join(parts) + "."
