"""Rank-normalised split R-hat and bulk effective sample size (Vehtari and others 2021)."""

from __future__ import annotations

from functools import lru_cache
from statistics import NormalDist

import numpy as np

from hpcsimmap.data.arrays import Floats


def worst_diagnostics(draws: Floats) -> tuple[float, float]:
    """The highest R-hat and the lowest effective size among the quantities of (chain, draw, quantity)."""
    half = draws.shape[1] // 2
    if half < 4:
        return np.nan, np.nan
    series = np.moveaxis(draws[:, -2 * half :], 2, 0).reshape(draws.shape[2], -1)
    scores = _normal_scores(series).reshape(len(series), -1, half)  # (quantity, half chain, draw)
    means = scores.mean(axis=2)
    spectrum = np.fft.rfft(scores - means[..., None], 2 * half)
    covariance = np.fft.irfft((spectrum.real**2 + spectrum.imag**2).mean(axis=1))[:, :half] / half
    within = covariance[:, 0] * half / (half - 1)
    if not within.all():  # a chain that never moved
        return np.inf, 0.0
    overall = covariance[:, 0] + means.var(axis=1, ddof=1)
    correlation = 1 - (within[:, None] - covariance) / overall[:, None]
    correlation[:, 0] = 1
    # Geyer's initial monotone sequence.
    pairs = correlation[:, : half - 1 : 2] + correlation[:, 1::2]
    time = 2 * np.minimum.accumulate(pairs, axis=1).clip(0).sum(axis=1) - 1
    count = series.shape[1]
    return float(np.sqrt((overall / within).max())), count / max(float(time.max()), 1 / np.log10(count))


def _normal_scores(series: Floats) -> Floats:
    """Equal values, as from a rejected move, share their mean rank."""
    quantiles = _quantiles(series.shape[1])
    scores = np.empty_like(series)
    for row, values in enumerate(series):
        order = values.argsort()
        ordered = values[order]
        scores[row, order] = quantiles[ordered.searchsorted(ordered) + ordered.searchsorted(ordered, "right")]
    return scores


@lru_cache(maxsize=32)
def _quantiles(count: int) -> Floats:
    """Entry r is the score of the rank (r + 1) / 2."""
    shares = (np.arange(1, 2 * count + 1) / 2 - 3 / 8) / (count + 1 / 4)
    return np.array(list(map(NormalDist().inv_cdf, shares.tolist())))
