"""One simulated data set, with the truth behind it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hpcsimmap.data.arrays import Ints
from hpcsimmap.data.maps import Maps
from hpcsimmap.data.trait import Trait
from hpcsimmap.data.tree import Tree
from hpcsimmap.errors import InputError
from hpcsimmap.inference.exact import log_likelihood
from hpcsimmap.kernels.randomness import Stream

MAX_ATTEMPTS = 10_000


@dataclass(frozen=True)
class Replicate:
    """The methods see `tree` and `trait`. `unknown` indexes the tips whose state they are not told.

    `history` is the one true history; its `rates` are the true rates, if it has any.
    """

    tree: Tree
    trait: Trait
    unknown: Ints
    history: Maps
    node_states: Ints

    @cached_property
    def true_log_likelihood(self) -> float:
        if self.history.rates is None:
            return np.nan
        try:
            return log_likelihood(self.tree, self.trait, self.history.rates)
        except InputError:  # mis-scored tips can be impossible under the true rates
            return -np.inf


def varying(draw: Callable[[Stream], Replicate], stream: Stream) -> Replicate:
    """The first replicate in which two or more states are seen: nobody maps a constant trait."""
    for _ in range(MAX_ATTEMPTS):
        replicate = draw(stream)
        if np.count_nonzero(replicate.trait.tip_counts) > 1:
            return replicate
    raise InputError(f"the trait was constant in {MAX_ATTEMPTS:,} simulations; raise the rate")
