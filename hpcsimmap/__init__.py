"""Stochastic character mapping that carries rate uncertainty, and simulation to check it."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

# Each public name is imported on first use, so that start-up pays only for what runs.
_HOMES = {
    "GammaPrior": "data.rates",
    "Chain": "data.rates",
    "History": "data.maps",
    "InputError": "errors",
    "Maps": "data.maps",
    "Model": "data.model",
    "Trait": "data.trait",
    "Tree": "data.tree",
    "expectations": "inference.exact",
    "fit": "inference.fitting",
    "log_likelihood": "inference.exact",
    "read_traits": "formats.traits",
    "read_tree": "formats.trees",
    "read_trees": "formats.trees",
    "sample_maps": "inference.sampling",
    "simulate": "inference.simulation",
}
__all__ = sorted(_HOMES)

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'hpcsimmap' has no attribute {name!r}")
        globals()[name] = value = getattr(import_module(f"hpcsimmap.{_HOMES[name]}"), name)
        return value

    def __dir__() -> list[str]:
        return __all__
