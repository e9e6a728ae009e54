"""From one trait on one tree to its maps: weigh the models, infer their rates, draw."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from hpcsimmap.data.arrays import Floats
from hpcsimmap.data.maps import Maps
from hpcsimmap.data.matching import match
from hpcsimmap.data.plan import Inference, Subject
from hpcsimmap.data.rates import Rates
from hpcsimmap.data.tree import Tree
from hpcsimmap.inference.engine import engine_of
from hpcsimmap.inference.fitting import akaike_weights, fit
from hpcsimmap.inference.posterior import draw_posterior
from hpcsimmap.inference.sampling import infer_rates, sample_maps
from hpcsimmap.kernels.randomness import Stream


def infer(tree: Tree, subject: Subject, count: int, stream: Stream, *, diagnose: bool) -> list[Inference]:
    """Shares `count` maps among the models, and infers the rates for each model's share.

    `diagnose` also finds the rates that the data cannot bound.
    """
    trait, models = match(tree, subject.trait), subject.models
    if isinstance(subject.rates, Rates):
        return [Inference(0, models[0], count, infer_rates(tree, trait, count, rates=subject.rates))]
    needs_fits = diagnose or len(models) > 1 or subject.rates == "ml"
    fits = [fit(tree, trait, model) for model in models] if needs_fits else []
    weights = akaike_weights([each.aic for each in fits]) if fits else np.ones(1)
    inferences = []
    for number, maps in enumerate(share_maps(weights, count, stream)):
        inference = Inference(0, models[number], maps, None, float(weights[number]))
        if fits:
            unbounded = tuple(fits[number].unbounded) if diagnose and maps else ()
            inference = replace(inference, aic=fits[number].aic, unbounded=unbounded)
        if maps and subject.rates == "ml":
            inference = replace(inference, rates=fits[number].rates_for_maps)
        elif maps:
            engine = engine_of(tree, trait, models[number])
            rates = draw_posterior(engine, models[number], maps, subject.prior, None, stream)
            inference = replace(inference, rates=rates)
        inferences.append(inference)
    return inferences


def draw(tree: Tree, subject: Subject, inference: Inference, rows: range, stream: Stream) -> Maps:
    """These of an inference's maps, counted from 0, in the states of its model."""
    assert inference.rates is not None
    rates = inference.rates.take(np.array(rows)) if subject.rates == "bayes" else inference.rates
    return sample_maps(tree, subject.trait, len(rows), rates=rates, seed=stream)


def share_maps(weights: Floats, count: int, stream: Stream) -> list[int]:
    """Systematic sampling: each share is within one map of its due, and right on average over trees."""
    edges = np.floor(np.cumsum(weights[:-1]) * count + stream.uniforms(1)).clip(max=count)
    return np.diff(edges.astype(int), prepend=0, append=count).tolist()
