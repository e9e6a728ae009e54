"""What figures draw from: maps in memory or a stored result, which may span trees and models."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from hpcsimmap.analysis.maps.mapped_trait import MappedTrait
from hpcsimmap.analysis.maps.results import summarize
from hpcsimmap.data.maps import Maps
from hpcsimmap.data.rates import Rates
from hpcsimmap.errors import InputError, listing

MapSource = Maps | MappedTrait


class Fitted(Protocol):
    @property
    def rates(self) -> Rates: ...
    @property
    def unbounded(self) -> tuple[str, ...]: ...


RateSource = Rates | Fitted | Maps | MappedTrait


def mapped(source: MapSource) -> MappedTrait:
    if not isinstance(source, MapSource):
        raise InputError(f"{source!r:.80} cannot be drawn here; give maps, or one trait of load_maps(file)")
    return summarize(source, "") if isinstance(source, Maps) else source


@dataclass(frozen=True)
class ModelRates:
    """One model's rates on every tree, tree after tree, with each tree's prior.

    `unbounded` names, as "a->b", the maximum-likelihood rates that are only where the optimiser stopped.
    """

    rates: Rates
    priors: tuple[tuple[float, float], ...]
    unbounded: tuple[str, ...]

    @property
    def name(self) -> str:
        return self.rates.model.label


def model_shares(trait: MappedTrait) -> dict[str, float]:
    """The share of the maps that each model drew, the largest first."""
    maps: Counter[str] = Counter()
    for inference in trait.inferences:
        maps[inference.model.label] += inference.maps
    return {name: count / maps.total() for name, count in maps.most_common() if count}


def model_rates(source: RateSource, model: str | None = None) -> ModelRates:
    """Of several models, the one that is named, or else the one with most maps."""
    if isinstance(source, Rates):
        return _pooled([source], ())
    if not isinstance(source, MapSource):
        return _pooled([source.rates], tuple(source.unbounded))
    trait = mapped(source)
    names = list(model_shares(trait))
    if not names:
        raise InputError("these maps do not record their rates; draw a fit, or maps from sample_maps")
    if model is not None and model not in names:
        raise InputError(f"no map was drawn under the model {model!r}; choose from {listing(names)}")
    own = [each for each in trait.inferences if each.maps and each.model.label == (model or names[0])]
    # The median over trees is a real number if fewer than half of them leave the rate unbounded.
    votes = Counter(name for each in own for name in each.unbounded)
    unbounded = tuple(name for name, count in votes.items() if 2 * count >= len(own))
    return _pooled([each.rates for each in own if each.rates], unbounded)


def _pooled(parts: list[Rates], unbounded: tuple[str, ...]) -> ModelRates:
    rates = parts[0]
    if len(parts) > 1:
        values = np.concatenate([part.values for part in parts])
        log_likelihood = np.concatenate([part.log_likelihood for part in parts])
        rates = replace(rates, values=values, log_likelihood=log_likelihood, convergence=None)
    priors = tuple(part.prior for part in parts if part.prior)
    return ModelRates(rates, priors, unbounded if rates.method == "ml" else ())
