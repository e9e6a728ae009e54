"""What one model gave on all the trees of a sample."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from hpcsimmap.analysis.maps.intervals import describe_draws
from hpcsimmap.data.arrays import Floats
from hpcsimmap.data.model import Model
from hpcsimmap.data.plan import Inference
from hpcsimmap.data.rates import Convergence, Rates

#: A rate that is unbounded behind fewer of the maps than this cannot move a 95% interval.
_NEGLIGIBLE_SHARE = 0.025


@dataclass(frozen=True, eq=False)
class ModelRuns:
    model: Model
    inferences: Sequence[Inference]

    @property
    def name(self) -> str:
        return self.model.label

    @cached_property
    def maps(self) -> int:
        return sum(inference.maps for inference in self.inferences)

    @cached_property
    def drawn(self) -> list[Rates]:
        return [inference.rates for inference in self.inferences if inference.rates]

    @cached_property
    def samplers(self) -> list[Convergence]:
        return [rates.convergence for rates in self.drawn if rates.convergence]

    @property
    def values(self) -> Floats:
        """(maps, rates)."""
        count = self.model.parameter_count
        return np.vstack(
            [np.broadcast_to(i.rates.values, (i.maps, count)) for i in self.inferences if i.rates]
        )

    def unbounded(self, among: int | None = None) -> list[str]:
        """The rates that the data cannot bound behind a real share of its maps, or of `among` maps."""
        maps: Counter[str] = Counter()
        for inference in self.inferences:
            maps.update(dict.fromkeys(inference.unbounded, inference.maps))
        return [rate for rate, count in maps.items() if count > _NEGLIGIBLE_SHARE * (among or self.maps)]

    def rates(self, level: float) -> Iterator[dict[str, Any]]:
        states, unbounded = self.model.hidden_states, self.unbounded()
        described = describe_draws(self.values, level)
        for source, target in np.argwhere(self.model.index >= 0).tolist():
            yield {
                "model": self.name,
                "from": states[source],
                "to": states[target],
                **{
                    name: float(values[self.model.index[source, target]])
                    for name, values in described.items()
                },
                "unbounded": f"{states[source]}->{states[target]}" in unbounded,
            }

    def ranking(self) -> dict[str, Any]:
        return {
            "model": self.name,
            "parameters": self.model.parameter_count,
            "aic": float(np.mean([inference.aic for inference in self.inferences])),
            "weight": float(np.mean([inference.weight for inference in self.inferences])),
            "maps": self.maps,
        }

    def convergence(self) -> dict[str, Any]:
        return {
            "model": self.name,
            "sampler": self.samplers[0].sampler,
            "chains": self.samplers[0].chains,
            "iterations": max(run.iterations for run in self.samplers),
            "r_hat": float(np.max([run.r_hat for run in self.samplers])),
            "ess": float(np.min([run.ess for run in self.samplers])),
            "converged": all(run.converged for run in self.samplers),
        }


def by_model(inferences: Sequence[Inference]) -> list[ModelRuns]:
    """The models, the one with most maps first."""
    groups: dict[Model, list[Inference]] = {}
    for inference in inferences:
        groups.setdefault(inference.model, []).append(inference)
    return sorted((ModelRuns(*group) for group in groups.items()), key=lambda runs: -runs.maps)
