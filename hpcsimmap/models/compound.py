"""States made of other states: `a+b` for a polymorphism, and `a|x` for two traits taken together."""

from __future__ import annotations

from itertools import combinations, product

from hpcsimmap.data.trait import MAX_STATES, Trait
from hpcsimmap.errors import InputError, listing

States = tuple[str, ...]
MAX_MORPHS = MAX_STATES.bit_length() - 1


def polymorphic_states(states: States, in_order: bool) -> tuple[States, list[frozenset[str]]]:
    """Every set of the single states, or every run of neighbours. Sets keep the user's spelling."""
    parts = {state: [part.strip() for part in state.split("+")] for state in states}
    if not all(map(all, parts.values())):
        raise InputError(f"the states {listing(states)} do not read as polymorphisms; write them as a+b")
    spelling = {frozenset(morphs): state for state, morphs in parts.items()}
    for state, morphs in parts.items():
        if (other := spelling[frozenset(morphs)]) != state:
            raise InputError(f"{state} and {other} are the same polymorphism; spell it in one way")
    morphs = list(dict.fromkeys(morph for morphs in parts.values() for morph in morphs))
    alone = [morphs[0] for morphs in parts.values() if len(morphs) == 1]
    morphs = alone if len(alone) == len(morphs) else morphs
    if not in_order and len(morphs) > MAX_MORPHS:
        raise InputError(f"{len(morphs)} states make too many polymorphisms; the limit is {MAX_MORPHS}")
    sizes = range(1, len(morphs) + 1)
    if in_order:
        groups = [tuple(morphs[i : i + size]) for size in sizes for i in range(len(morphs) - size + 1)]
    else:
        groups = [group for size in sizes for group in combinations(morphs, size)]
    names = tuple(spelling.get(frozenset(group), "+".join(group)) for group in groups)
    if gaps := [state for state in states if state not in names]:
        raise InputError(f"{gaps[0]} skips a state of the order {listing(morphs)}; declare the states' order")
    if len(names) == len(states):  # so that a fit's Q is in the trait's own order
        return states, list(spelling)
    return names, [frozenset(group) for group in groups]


def joint_states(states: States) -> tuple[States, list[tuple[int, int]]]:
    """Every pair of the two traits' states, and the number of each trait's state in it."""
    pairs = [state.split("|") for state in states]
    if any(len(pair) != 2 for pair in pairs):
        raise InputError(
            f"this model is for two traits, whose states read as a|x, not {listing(states)}; "
            "name two traits, or join them with join_traits"
        )
    first, second = (list(dict.fromkeys(column)) for column in zip(*pairs, strict=True))
    names = tuple(f"{a}|{b}" for a, b in product(first, second))
    return names, list(product(range(len(first)), range(len(second))))


def join_traits(first: Trait, second: Trait) -> Trait:
    """Two traits of one table as one, with a state `a|x` for each pair."""
    for trait in (first, second):
        if not isinstance(trait, Trait):
            raise InputError("join_traits takes two Traits; make one from a dict with match(tree, states)")
        if len(trait.states) < 2:
            raise InputError(f"{trait.name} does not vary, so it cannot be joined with another trait")
        if any("|" in state for state in trait.states):
            raise InputError(f"a state of {trait.name} holds '|', which joins two traits; rename it")
    if first.tips != second.tips:
        raise InputError(
            f"{first.name} and {second.name} list other tips; pass each through match(tree, ...)"
        )
    if (count := len(first.states) * len(second.states)) > MAX_STATES:
        raise InputError(f"the two traits make {count:,} states and the limit is {MAX_STATES}; merge some")
    return Trait(
        first.tips,
        [f"{a}|{b}" for a, b in product(first.states, second.states)],
        (first.likelihood[:, :, None] * second.likelihood[:, None, :]).reshape(len(first.tips), -1),
        f"{first.name}|{second.name}",
        first.source,
        list(dict.fromkeys(first.notes + second.notes)),
    )
