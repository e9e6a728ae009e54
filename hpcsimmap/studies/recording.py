"""Collects the replicates of one condition as the rows of `store.study_layout`.

A row costs a few array copies; all the arithmetic waits for `columns`, which does a batch at once.
"""

from __future__ import annotations

from collections import defaultdict

import numpy as np
from numpy.typing import NDArray

from hpcsimmap.data.arrays import Floats, Ints
from hpcsimmap.data.maps import Maps
from hpcsimmap.data.model import Model
from hpcsimmap.data.rates import Rates
from hpcsimmap.inference.exact import parsimony
from hpcsimmap.kernels.randomness import Stream
from hpcsimmap.store import study_layout
from hpcsimmap.store.format import Columns
from hpcsimmap.studies import subsets
from hpcsimmap.studies.methods import Marginals, Method
from hpcsimmap.studies.rate_summary import RateSummary
from hpcsimmap.studies.replicate import Replicate


class TruthRows:
    def __init__(self, layout: study_layout.Condition, replicates: range) -> None:
        rows, k = len(replicates), len(layout.states)
        self._layout, self._replicates = layout, replicates
        self._changes, self._dwell = np.zeros((rows, k, k), np.int32), np.zeros((rows, k))
        self._site_state = np.full((rows, layout.node_sites + layout.tip_sites), -1, np.int16)
        self._tie_breaker = np.zeros(rows)
        self._parsimony, self._tip_counts = np.zeros(rows, np.int32), np.zeros((rows, k), np.int32)

    def add(self, row: int, replicate: Replicate, stream: Stream) -> Ints:
        """Returns the node at each site, or -1."""
        sites = self._sites(replicate, stream)
        self._site_state[row] = np.where(sites < 0, -1, replicate.node_states[sites])
        self._changes[row], self._dwell[row] = replicate.history.changes, replicate.history.dwell
        self._tie_breaker[row] = stream.uniforms(1)[0]
        self._parsimony[row] = parsimony(replicate.tree, replicate.trait)
        self._tip_counts[row] = replicate.trait.tip_counts
        return sites

    def _sites(self, replicate: Replicate, stream: Stream) -> Ints:
        below_root, first_tip = (~replicate.tree.is_tip).nonzero()[0][1:], self._layout.node_sites
        nodes = subsets.at_most(below_root, first_tip - 1, stream)
        tips = replicate.tree.tips[subsets.at_most(replicate.unknown, self._layout.tip_sites, stream)]
        sites = np.full(self._site_state.shape[1], -1)
        sites[0], sites[1 : 1 + len(nodes)], sites[first_tip : first_tip + len(tips)] = 0, nodes, tips
        return sites

    def columns(self) -> Columns:
        return {
            "replicate": np.array(self._replicates, np.int64),
            "true_changes": _kinds(self._changes).astype(np.uint32),
            "true_time": study_layout.pack_shares(self._dwell),
            "site_state": self._site_state,
            "tie_breaker": self._tie_breaker,
            "parsimony": self._parsimony,
            "tip_counts": self._tip_counts,
        }


class MethodRows:
    def __init__(self, layout: study_layout.Condition, method: Method, rows: int) -> None:
        k, self._has_rates = len(layout.states), bool(method.layout.rates)
        self._failed = np.ones(rows, bool)
        self._changes = np.zeros((rows, method.maps, k, k), np.int32)
        self._dwell = np.zeros((rows, method.maps, k))
        self._site = np.zeros((rows, layout.node_sites + layout.tip_sites, k))
        self._rates = _RateRows(method.rate_summary, rows, method.layout.draws)
        self._true_rates = _RateRows(method.rate_summary, rows, 1)
        self._prior = np.full((rows, 2), np.nan, np.float32)
        self._r_hat, self._ess = np.full((2, rows), np.nan, np.float32)
        self._converged = np.ones(rows, bool)

    def add(self, row: int, replicate: Replicate, sites: Ints, result: Maps | Marginals) -> None:
        if isinstance(result, Maps):
            self._changes[row], self._dwell[row] = result.changes, result.dwell
            self._site[row] = result.node_counts.take(sites, 0)
        else:
            self._site[row] = result.node_probabilities.take(sites, 0)
        if self._has_rates and result.rates is not None:
            self._add_rates(row, replicate, result.rates)
        self._failed[row] = False

    def _add_rates(self, row: int, replicate: Replicate, rates: Rates) -> None:
        self._rates.add(row, rates, rates.log_likelihood)
        if replicate.history.rates is not None:
            self._true_rates.add(row, replicate.history.rates, replicate.true_log_likelihood)
        if rates.prior is not None:
            self._prior[row] = rates.prior
        if (convergence := rates.convergence) is not None:
            self._r_hat[row], self._ess[row] = convergence.r_hat, convergence.ess
            self._converged[row] = convergence.converged

    def columns(self) -> Columns:
        names = slice(None if self._has_rates else 0)
        return {
            "failed": self._failed,
            **study_layout.pack_changes(_kinds(self._changes)),
            "time": study_layout.pack_shares(self._dwell),
            "site": study_layout.pack_shares(self._site),
            "rates": self._rates.column()[..., names],
            "true_rates": self._true_rates.column()[:, 0, names],
            "prior": self._prior,
            "r_hat": self._r_hat,
            "ess": self._ess,
            "converged": self._converged,
        }


class _RateRows:
    """Rates by name, then the log-likelihood. Rows under one model are converted together."""

    def __init__(self, summary: RateSummary, rows: int, draws: int) -> None:
        self._summary = summary
        self._column = np.full((rows, draws, len(summary.names) + 1), np.nan, np.float32)
        self._pending: dict[tuple[Model, int], dict[int, Floats]] = defaultdict(dict)

    def add(self, row: int, rates: Rates, log_likelihood: Floats | float) -> None:
        self._column[row, :, -1] = log_likelihood
        self._pending[rates.model, len(rates.values)][row] = rates.values

    def column(self) -> NDArray[np.float32]:
        for (model, draws), values in self._pending.items():
            named = self._summary(model, np.concatenate(list(values.values())))
            self._column[list(values), :, :-1] = named.reshape(len(values), draws, -1)
        return self._column


def _kinds(changes: Ints) -> Ints:
    """Counts (..., from, to) without their diagonal."""
    k = changes.shape[-1]
    return changes.reshape(*changes.shape[:-2], k * k).take(np.flatnonzero(~np.eye(k, dtype=bool)), axis=-1)
