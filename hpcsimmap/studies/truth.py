"""The [truth] table: the process that makes each replicate's true history."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from hpcsimmap.data.arrays import Floats
from hpcsimmap.data.maps import History, Maps
from hpcsimmap.data.rates import Rates
from hpcsimmap.data.trait import MAX_STATES
from hpcsimmap.data.tree import Tree
from hpcsimmap.errors import InputError, listing
from hpcsimmap.inference.simulation import default_states, draw_prior, simulate
from hpcsimmap.kernels.randomness import Stream
from hpcsimmap.models import model_of
from hpcsimmap.studies import subsets
from hpcsimmap.studies.model_keys import MODEL_KEYS, read_model, read_prior, read_rate_classes, read_root
from hpcsimmap.studies.plugins import plug_in
from hpcsimmap.studies.section import Section


@dataclass(frozen=True)
class Truth:
    """`draw` gives one history, as `Maps` whose `rates` are the true rates, if it has any."""

    states: tuple[str, ...]
    draw: Callable[[Tree, Stream], Maps]
    from_prior: bool = False

    @cached_property
    def certainties(self) -> Floats:
        """Row i is the likelihood of a tip that is seen in state i."""
        return np.eye(len(self.states))


@dataclass(frozen=True)
class FastClade:
    """One clade, with about `share` of the tips, evolves `factor` times as fast from its stem on."""

    share: float
    factor: float

    def stretched(self, tree: Tree, stream: Stream) -> Tree:
        top = subsets.clade(tree, self.share, stream)
        length = tree.length.copy()
        length[top : tree.end[top]] *= self.factor
        return tree.with_lengths(length)


def read_truth(section: Section) -> Truth:
    section.allow("states", "Q", "rate", "prior", "function", "options", "fast_clade", *MODEL_KEYS)
    kind, states = section.one_of("Q", "rate", "prior", "function"), _states(section)
    if kind == "function":
        section.refuse(["fast_clade", *MODEL_KEYS], "beside a function")
        return Truth(states, partial(_plugged, plug_in(section, "tree", "states", "seed"), states))
    section.refuse(["options"], "without a function")
    if section.values.get("root") == "fitzjohn":
        raise section.wrong("root", '"equal", "stationary" or probabilities: FitzJohn\'s rule needs data')
    rates: Rates | Callable[[Stream], Rates]
    if kind == "Q":
        rates = _given_matrix(section, states)
    else:
        model = read_model(section, states)
        states = model.states
        if kind == "rate":
            each = section.number("rate") / model.weight_sum
            rates = Rates("given", model, np.full((1, model.parameter_count), each), np.full(1, np.nan))
        else:
            rates = partial(draw_prior, model, *_shape_and_rate(section), 1)
    return Truth(states, partial(_simulated, rates, _fast_clade(section)), kind == "prior")


def _states(section: Section) -> tuple[str, ...]:
    names = section.values.get("states")
    if isinstance(names, list | tuple):
        if not all(isinstance(name, str) and name for name in names):
            raise section.wrong("states", "names in quotes, or the number of states")
        if not 2 <= len(set(names)) == len(names) <= MAX_STATES:
            raise section.wrong("states", f"from 2 to {MAX_STATES} different names")
        return tuple(names)
    return default_states(section.whole("states", 2, MAX_STATES))


def _given_matrix(section: Section, states: tuple[str, ...]) -> Rates:
    section.refuse(["model"], "beside Q, which already gives every rate")
    classes, root = read_rate_classes(section), read_root(section, states)
    with section.blaming("Q"):
        return model_of(section.values["Q"], states, root, classes)


def _shape_and_rate(section: Section) -> tuple[float, float]:
    mean = section.section("prior").number("mean")  # "ml" and "parsimony" need data
    return read_prior(section).shape_and_rate(mean)


def _fast_clade(section: Section) -> FastClade | None:
    if "fast_clade" not in section:
        return None
    clade = section.section("fast_clade")
    clade.allow("share", "factor")
    return FastClade(clade.number("share", high=1), clade.number("factor"))


def _simulated(
    rates: Rates | Callable[[Stream], Rates], fast: FastClade | None, tree: Tree, stream: Stream
) -> Maps:
    drawn = rates(stream) if callable(rates) else rates
    if fast is None:
        return simulate(tree, drawn, seed=stream)
    # Positions are fractions of a branch, so a history on the stretched tree is one on the real tree.
    return replace(simulate(fast.stretched(tree, stream), drawn, seed=stream), tree=tree, hidden=None)


def _plugged(function: Callable[..., object], states: tuple[str, ...], tree: Tree, stream: Stream) -> Maps:
    result = function(tree, states, stream)
    history = result.as_maps if isinstance(result, History) else result
    if not (
        isinstance(history, Maps)
        and (len(history), history.states) == (1, states)
        and np.array_equal(history.tree.parent, tree.parent)
    ):
        raise InputError(
            f"truth.function returned {result!r:.80}; it must return one history of the states "
            f"{listing(states)} on the tree that it is given"
        )
    return replace(history, tree=tree)
