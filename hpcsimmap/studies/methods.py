"""The [method.NAME] tables: the analyses that are run on every replicate."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Literal, cast

import numpy as np

from hpcsimmap.data.arrays import Floats
from hpcsimmap.data.maps import Maps
from hpcsimmap.data.model import Model
from hpcsimmap.data.rates import Chain, Rates
from hpcsimmap.errors import InputError, listing
from hpcsimmap.inference.exact import expectations
from hpcsimmap.inference.sampling import infer_rates, sample_maps
from hpcsimmap.kernels.randomness import Stream
from hpcsimmap.store import study_layout
from hpcsimmap.studies.model_keys import MODEL_KEYS, read_model, read_prior
from hpcsimmap.studies.plugins import plug_in
from hpcsimmap.studies.rate_summary import RateSummary
from hpcsimmap.studies.replicate import Replicate
from hpcsimmap.studies.section import Section

DEFAULT_MAPS = 200
MAX_STORED_COUNTS = 4_000_000  # maps x states x states, for one replicate
MAX_GENERATIONS = 100_000_000

Inference = Literal["true", "ml", "bayes", "plug-in"]


@dataclass(frozen=True)
class Marginals:
    """What an exact method gives in place of maps."""

    node_probabilities: Floats
    rates: Rates


@dataclass(frozen=True)
class Method:
    name: str
    inference: Inference
    model: Model
    maps: int
    analyse: Callable[[Replicate, Stream], Maps | Marginals]

    def __post_init__(self) -> None:
        if self.maps * len(self.model.states) ** 2 > MAX_STORED_COUNTS:
            most = MAX_STORED_COUNTS // len(self.model.states) ** 2
            raise InputError(f"with this many states a replicate stores at most {most:,} maps; ask for fewer")

    @cached_property
    def rate_summary(self) -> RateSummary:
        return RateSummary(self.model)

    @cached_property
    def layout(self) -> study_layout.Method:
        draws = {"true": 0, "ml": 1}.get(self.inference, self.maps)
        names = [*self.rate_summary.names, "log_likelihood"] if draws else []
        model = self.model.name if draws else "true"
        return study_layout.Method(self.name, self.inference, model, self.maps, max(draws, 1), names)


def read_methods(section: Section, states: Sequence[str]) -> list[Method]:
    if not section.values:
        raise InputError('the study has no method; add a table such as [method.bayes] with rates = "bayes"')
    return [_method(name, section.section(name), states) for name in section.values]


def _method(name: str, section: Section, states: Sequence[str]) -> Method:
    section.allow("rates", "function", "options", "maps", "exact", "prior", "chain", *MODEL_KEYS)
    inference: Inference = "plug-in"
    if section.one_of("rates", "function") == "rates":
        inference = cast(Inference, section.choice("rates", ["true", "ml", "bayes"]))
        section.refuse(["options"], "without a function")
    if inference != "bayes":
        section.refuse(["prior", "chain"], 'without rates = "bayes"')
    if inference in ("true", "plug-in"):
        section.refuse(["root"], "here: the root comes with the rates")
    model = read_model(section, states)
    if model.states != tuple(states):
        raise section.error("model", f"has the states {listing(model.states)}; give them as truth.states")
    if section.flag("exact"):
        section.refuse(["maps"], "to exact probabilities")
        if inference not in ("true", "ml"):
            raise section.error("exact", 'needs one rate matrix; use rates = "true" or "ml"')
        return Method(name, inference, model, 0, partial(_exact, inference, model))
    maps = section.whole("maps", 1, MAX_STORED_COUNTS, DEFAULT_MAPS)
    if inference == "plug-in":
        analyse = partial(_plugged, plug_in(section, "tree", "trait", "n", "seed"), maps)
    elif inference == "true":
        analyse = partial(_under_true_rates, maps)
    else:
        prior = read_prior(section) if "prior" in section else None
        options = {"rates": inference, "model": model, "prior": prior, "chain": _chain(section, maps)}
        analyse = partial(_under_inferred_rates, maps, options)
    with section.blaming("maps"):
        return Method(name, inference, model, maps, analyse)


def _chain(section: Section, maps: int) -> Chain | None:
    if "chain" not in section:
        return None
    chain = section.section("chain")
    chain.allow("burnin", "generations", "thin")
    generations = chain.whole("generations", 1, MAX_GENERATIONS)
    thin = chain.whole("thin", 1, generations)
    if generations // thin < maps:
        raise section.error("chain", f"keeps {generations // thin:,} draws for {maps:,} maps; lengthen it")
    return Chain(chain.whole("burnin", 0, MAX_GENERATIONS), generations, thin)


def _true_rates(replicate: Replicate) -> Rates:
    if replicate.history.rates is None:
        raise InputError('rates = "true" needs a truth.function whose history carries its rates')
    return replicate.history.rates


def _under_true_rates(maps: int, replicate: Replicate, stream: Stream) -> Maps:
    return sample_maps(replicate.tree, replicate.trait, maps, rates=_true_rates(replicate), seed=stream)


def _under_inferred_rates(maps: int, options: dict[str, Any], replicate: Replicate, stream: Stream) -> Maps:
    return sample_maps(replicate.tree, replicate.trait, maps, seed=stream, **options)


def _exact(inference: Inference, model: Model, replicate: Replicate, stream: Stream) -> Marginals:
    tree, trait = replicate.tree, replicate.trait
    if inference == "true":
        rates = _true_rates(replicate)
    else:
        rates = infer_rates(tree, trait, 1, rates="ml", model=model, seed=stream)
    return Marginals(expectations(tree, trait, rates).node_probabilities, rates)


def _plugged(function: Callable[..., Any], maps: int, replicate: Replicate, stream: Stream) -> Maps:
    tree, trait = replicate.tree, replicate.trait
    result = function(tree, trait, maps, stream)
    if result is None:
        raise InputError("the function returned nothing; it must return maps, or rates to draw them under")
    if not isinstance(result, Maps):
        return sample_maps(tree, trait, maps, rates=result, seed=stream)
    if (len(result), result.states) != (maps, trait.states) or not np.array_equal(
        result.tree.parent, tree.parent
    ):
        raise InputError(
            f"the function returned {result!r}; it must return {maps:,} maps of the states "
            f"{listing(trait.states)} on the tree that it is given"
        )
    return result
