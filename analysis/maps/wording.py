"""Phrases that the summaries of maps and of fits share."""

from __future__ import annotations

from collections.abc import Sequence

from hpcsimmap.data.model import Root
from hpcsimmap.errors import listing

_ROOT_RULES = {
    "equal": "equal probabilities for all states",
    "stationary": "the stationary distribution of the rates",
    "fitzjohn": "each state weighted by its share of the likelihood (FitzJohn et al. 2009)",
}


def root_phrase(root: Root, states: Sequence[str]) -> str:
    if isinstance(root, str):
        return _ROOT_RULES[root]
    return "the given probabilities " + ", ".join(f"{s} {p:.4g}" for s, p in zip(states, root, strict=True))


def rates_phrase(names: Sequence[str]) -> str:
    return f"the rate{'s' * (len(names) > 1)} {listing(names, 6)}"
