"""Fits as the plain records that `fit --json` prints."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from hpcsimmap.data.model import Model
from hpcsimmap.data.trait import Trait
from hpcsimmap.data.tree import Tree
from hpcsimmap.inference.fitting import akaike_weights, fit
from hpcsimmap.mapping.candidates import first_alike

Record = dict[str, Any]


def compare(tree: Tree, trait: Trait, models: Sequence[Model]) -> list[Record]:
    """One record for each model, best first. Models that are the same but for their names share a weight."""
    firsts = first_alike(models)
    fits = {first: fit(tree, trait, models[first]) for first in dict.fromkeys(firsts)}
    weights = {
        score: dict(zip(fits, akaike_weights([getattr(each, score) for each in fits.values()]), strict=True))
        for score in ("aic", "aicc")
    }
    records = [
        {
            "trait": trait.name,
            "model": model.name,
            "rate_classes": model.rate_classes,
            "same_as": None if model is models[first] else models[first].name,
            "states": model.hidden_states,
            "observed_states": model.states,
            "root": model.root,
            "Q": fits[first].Q,
            "Q_for_maps": fits[first].rates_for_maps.Q[0],
            "unbounded": list(fits[first].unbounded),
            "log_likelihood": fits[first].log_likelihood,
            "parameters": fits[first].parameter_count,
            "aic": fits[first].aic,
            "aicc": fits[first].aicc,
            "aic_weight": weights["aic"][first] / firsts.count(first),
            "aicc_weight": weights["aicc"][first] / firsts.count(first),
            "notes": list(fits[first].notes),
        }
        for model, first in zip(models, firsts, strict=True)
    ]
    return sorted(records, key=lambda record: record["aic"])
