"""The named models. Each says which rate a change has: changes with equal keys share a rate."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence

import numpy as np

from hpcsimmap.data.arrays import Ints
from hpcsimmap.models.compound import joint_states, polymorphic_states

#: The key of the rate from one state to another, or None where there is no such change.
Rule = Callable[[int, int], Hashable | None]
States = tuple[str, ...]
Family = Callable[[States, str], tuple[States, Rule]]

TIES = ("ER", "SYM", "ARD")


def tied(ties: str, source: int, target: int) -> Hashable:
    return () if ties == "ER" else frozenset((source, target)) if ties == "SYM" else (source, target)


def numbered(size: int, rule: Rule) -> Ints:
    """The index matrix of a rule, with rates numbered as they first appear, row by row."""
    numbers: dict[Hashable, int] = {}
    keys = [None if i == j else rule(i, j) for i in range(size) for j in range(size)]
    index = [-1 if key is None else numbers.setdefault(key, len(numbers)) for key in keys]
    return np.array(index, np.int32).reshape(size, size)


def free(states: States, ties: str) -> tuple[States, Rule]:
    return states, lambda i, j: tied(ties, i, j)


def ordered(states: States, ties: str) -> tuple[States, Rule]:
    return states, lambda i, j: tied(ties, i, j) if abs(i - j) == 1 else None


def irreversible(states: States, ties: str) -> tuple[States, Rule]:
    return states, lambda i, j: tied(ties, i, j) if i < j else None


def _polymorphic(in_order: bool) -> Family:
    def family(states: States, ties: str) -> tuple[States, Rule]:
        names, sets = polymorphic_states(states, in_order)

        def rule(i: int, j: int) -> Hashable | None:
            if len(sets[i] ^ sets[j]) != 1:
                return None
            return sets[i] < sets[j] if ties == "transient" else tied(ties, i, j)

        return names, rule

    return family


def _of_two_traits(dependent: bool) -> Family:
    def family(states: States, ties: str) -> tuple[States, Rule]:
        names, pairs = joint_states(states)

        def rule(i: int, j: int) -> Hashable | None:
            changing = [trait for trait in (0, 1) if pairs[i][trait] != pairs[j][trait]]
            if len(changing) != 1:
                return None
            (trait,) = changing
            background = pairs[i][1 - trait] if dependent else None
            return trait, background, tied(ties, pairs[i][trait], pairs[j][trait])

        return names, rule

    return family


def _variants(name: str, family: Family, ties: Sequence[str] = TIES) -> dict[str, tuple[Family, str]]:
    return {name: (family, "ARD")} | {f"{name}-{tie}": (family, tie) for tie in ties}


NAMED: dict[str, tuple[Family, str]] = {
    **{ties: (free, ties) for ties in TIES},
    **_variants("ordered", ordered),
    **_variants("irreversible", irreversible, ("ER", "ARD")),
    **_variants("polymorphic", _polymorphic(False), (*TIES, "transient")),
    **_variants("polymorphic-ordered", _polymorphic(True), (*TIES, "transient")),
    **_variants("independent", _of_two_traits(False)),
    **_variants("dependent", _of_two_traits(True)),
}
