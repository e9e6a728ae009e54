"""The summary that `fit` prints: models ranked, and the rates of the best."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from hpcsimmap.analysis.document import Block, Document, Listing, Note, Section
from hpcsimmap.analysis.maps.wording import rates_phrase, root_phrase
from hpcsimmap.data.model import model_label
from hpcsimmap.data.table import Table, format_cell
from hpcsimmap.errors import counted

Record = Mapping[str, Any]
#: One model's records, one for each tree.
Fits = list[Record]

_FORMATS = {"log-likelihood": ".3f", "AIC": ".2f", "AICc": ".2f", "AIC weight": ".3f", "AICc weight": ".3f"}


def describe_fits(records: Sequence[Record], notes: Sequence[str]) -> Document:
    """`records` are those of `fit --json`."""
    traits = [_ranked(own) for own in _grouped(records, lambda record: record["trait"])]
    sections = [Section(models[0][0]["trait"], list(_blocks(models))) for models in traits]
    finding = (
        _finding(traits[0]) if len(traits) == 1 else f"{len(traits):,} traits were fitted, each by itself."
    )
    if (trees := len(traits[0][0])) > 1:
        finding += f" Scores are means, and rates medians, over {trees:,} trees."
    return Document("Maximum-likelihood fits", finding, [*sections, Section("Input", notes)])


def _grouped(records: Iterable[Record], key: Callable[[Record], Hashable]) -> list[Fits]:
    groups: dict[Hashable, Fits] = {}
    for record in records:
        groups.setdefault(key(record), []).append(record)
    return list(groups.values())


def _ranked(records: Fits) -> list[Fits]:
    """Models that are the same but for their names become one, which has their joint weight."""
    ranked: list[Fits] = []
    for alike in _grouped(records, lambda r: (r["same_as"] or r["model"], r["rate_classes"])):
        names = dict.fromkeys(record["model"] for record in alike)
        name = model_label(" = ".join(names), alike[0]["rate_classes"])
        ranked.append(
            [
                {**r, "model": name, **{key: r[key] * len(names) for key in ("aic_weight", "aicc_weight")}}
                for r in alike
                if not r["same_as"]
            ]
        )
    return sorted(ranked, key=lambda fits: _mean(fits, "aic"))


def _mean(fits: Fits, key: str) -> float:
    return float(np.mean([record[key] for record in fits]))


def _finding(models: list[Fits]) -> str:
    best = models[0]
    trait, name = best[0]["trait"], best[0]["model"]
    if len(models) == 1:
        return f"{name} fits {trait} with log-likelihood {_mean(best, 'log_likelihood'):.3f}."
    weight = _mean(best, "aic_weight")
    return (
        f"Of {counted(len(models), 'model')} of {trait}, {name} has the lowest AIC, and weight {weight:.2f}."
    )


def _blocks(models: list[Fits]) -> Iterable[Block]:
    unbounded = [
        list(dict.fromkeys(rate for record in fits for rate in record["unbounded"])) for fits in models
    ]
    for fits, rates in zip(models, unbounded, strict=True):
        if rates:
            trees = sum(bool(record["unbounded"]) for record in fits)
            where = f" on {trees:,} of {len(fits):,} trees" if len(fits) > 1 else ""
            yield Note(f"Under {fits[0]['model']} the data cannot bound {rates_phrase(rates)}{where}.")
    yield Listing(Table.from_rows(map(_score_row, models), _FORMATS))
    best = models[0]
    yield Listing(_matrix(best), f"Rates under {best[0]['model']}, for each unit of branch length:")
    yield f"At the root: {root_phrase(best[0]['root'], best[0]['observed_states'])}."
    yield from dict.fromkeys(note for record in best for note in record["notes"])


def _score_row(fits: Fits) -> dict[str, Any]:
    keys = ("log_likelihood", "aic", "aicc", "aic_weight", "aicc_weight")
    scores = {name: _mean(fits, key) for name, key in zip(_FORMATS, keys, strict=True)}
    return {"model": fits[0]["model"], "rates": fits[0]["parameters"], **scores}


def _matrix(fits: Fits) -> Table:
    states, Q = fits[0]["states"], np.median([record["Q"] for record in fits], axis=0)

    def cell(i: int, j: int) -> str:
        name = f"{states[i]}->{states[j]}"
        if 2 * sum(name in record["unbounded"] for record in fits) >= len(fits):
            return "unbounded"
        return format_cell(None if i == j else float(Q[i, j]))

    numbers = range(len(states))
    return Table({"from": states, **{f"to {states[j]}": [cell(i, j) for i in numbers] for j in numbers}})
