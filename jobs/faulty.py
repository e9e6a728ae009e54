"""A plug-in method that is wrong on purpose, to show that rank calibration catches it."""

from __future__ import annotations

from dataclasses import replace

from hpcsimmap.data.rates import GammaPrior, Rates
from hpcsimmap.data.trait import Trait
from hpcsimmap.data.tree import Tree
from hpcsimmap.inference.sampling import infer_rates
from hpcsimmap.kernels.randomness import Stream


def too_fast(
    tree: Tree, trait: Trait, n: int, seed: Stream, *, model: str, mean: float, shape: float, factor: float
) -> Rates:
    """Draws from the right posterior, and then multiplies every rate by `factor`."""
    rates = infer_rates(tree, trait, n, model=model, prior=GammaPrior(mean, shape), seed=seed)
    return replace(rates, values=rates.values * factor)
