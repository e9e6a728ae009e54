"""What a study stores, and how to read it back as plain numbers. docs/file-format.md lists the columns.

Condition c has the tables `truth_table(c)` and, for its method m, `method_table(c, m)`.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from hpcsimmap.data.arrays import Floats, Ints
from hpcsimmap.data.variables import variable_names

KIND = "study"
FAILURES = "failures"

#: A multiple of the usual numbers of maps and bins, so that 15 maps of 100 are exactly 0.15.
WHOLE = 60_000

DIMENSIONS = {
    "true_changes": ["kind"],
    "true_time": ["state_but_last"],
    "site_state": ["node_or_tip"],
    "tip_counts": ["state"],
    "changes": ["map", "kind"],
    "time": ["map", "state_but_last"],
    "site": ["node_or_tip", "state_but_last"],
    "rates": ["draw", "quantity"],
    "true_rates": ["quantity"],
    "prior": ["shape_and_rate"],
}

Columns = Mapping[str, NDArray[Any]]


@dataclass(frozen=True)
class Method:
    """`inference` is "true", "ml", "bayes" or "plug-in". A method with no maps gives exact marginals.

    `rates` names the last axis of its rates: "rate" (overall), "rate:a->b", ..., "log_likelihood".
    Their true values are the same functions of the true Q. `draws` is `maps`, or 1 for a point estimate.
    """

    name: str
    inference: Literal["true", "ml", "bayes", "plug-in"]
    model: str
    maps: int
    draws: int
    rates: Sequence[str]


@dataclass(frozen=True)
class Observed:
    """The statistics of the real data that `check` sets against those of its replicates."""

    parsimony: int
    tip_counts: Sequence[int]


@dataclass(frozen=True)
class Condition:
    """One cell of the grid. `values` holds its value of each of the grid's keys, such as "tree.tips".

    `rates_from_prior` says that the true rates are drawn from a prior, as rank calibration of rates needs.
    """

    values: Mapping[str, Any]
    states: Sequence[str]
    node_sites: int
    tip_sites: int
    methods: Sequence[Method]
    rates_from_prior: bool = False
    observed: Observed | None = None

    @property
    def label(self) -> str:
        return ", ".join(f"{key}={value}" for key, value in self.values.items())

    @property
    def variables(self) -> list[str]:
        return variable_names(self.states)

    @property
    def sites(self) -> dict[str, slice]:
        """Where each target lies on the site axis. The root is one of the nodes."""
        return {
            "root": slice(0, 1),
            "nodes": slice(0, self.node_sites),
            "tips": slice(self.node_sites, self.node_sites + self.tip_sites),
        }


@dataclass(frozen=True)
class Description:
    """Stored once, as JSON. `settings` is the study file as it was parsed.

    For a result of `check`, `checked` names the result of `map`, and each trait is a condition.
    """

    name: str
    seed: int
    conditions: Sequence[Condition]
    settings: Mapping[str, Any]
    checked: str | None = None

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Description:
        conditions = [
            Condition(
                **{
                    **condition,
                    "methods": [Method(**method) for method in condition["methods"]],
                    "observed": condition["observed"] and Observed(**condition["observed"]),
                }
            )
            for condition in stored["conditions"]
        ]
        return cls(**{**stored, "conditions": conditions})


def truth_table(condition: int) -> str:
    return f"condition_{condition}.truth"


def method_table(condition: int, method: int) -> str:
    return f"condition_{condition}.method_{method}"


def pack_shares(weights: Floats) -> Ints:
    """Weights (..., state) as stored. Rounding the running sums keeps the total, and keeps zeros zero."""
    running = np.moveaxis(weights, -1, 0).astype(np.float64, order="C")
    for state in range(1, len(running)):
        running[state] += running[state - 1]
    scale = WHOLE / np.where(running[-1] > 0, running[-1], 1)
    edges = np.rint(running[:-1] * scale).astype(np.uint16)
    return np.ascontiguousarray(np.moveaxis(np.diff(edges, axis=0, prepend=np.uint16(0)), 0, -1))


def pack_changes(counts: Ints) -> dict[str, Ints]:
    """The columns for counts (replicate, map, kind), which are exact while they fit in 16 bits."""
    step = (counts.max(axis=(1, 2), initial=0) // 2**16 + 1).astype(np.uint32)
    if step.max() > 1:
        counts = counts // step[:, None, None]
    return {"changes": counts.astype(np.uint16), "changes_step": step}
