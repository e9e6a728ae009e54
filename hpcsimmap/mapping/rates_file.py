"""The rates that `map --rates FILE` is given."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from hpcsimmap.data.model import model_label
from hpcsimmap.data.rates import Rates
from hpcsimmap.data.trait import Trait
from hpcsimmap.errors import InputError, listing
from hpcsimmap.formats.files import read_bytes, read_utf8
from hpcsimmap.formats.matrices import read_matrix
from hpcsimmap.mapping.fit_records import Record
from hpcsimmap.models import model_of


class RatesFile:
    """A matrix, or the output of `fit --json`."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.fits = (
            self._read_fits() if read_bytes(path).lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n")[:1] == b"{" else []
        )

    def rates(
        self, trait: Trait, models: Sequence[str] | None, rate_classes: Sequence[int] | None, root: str | None
    ) -> tuple[Rates, str]:
        """The rates for a trait, and a note on where they come from. A fit keeps its root unless told."""
        if not self.fits:
            if models or rate_classes:
                raise InputError(f"{self.path} gives every rate, so drop --model and --rate-classes")
            matrix = read_matrix(self.path, trait.states)
            return self._checked(
                matrix.Q, matrix.states, root or "equal"
            ), f"The rates are those in {self.path}."
        best = self._best_fit(trait, models, rate_classes)
        observed, classes = tuple(best["observed_states"]), best["rate_classes"]
        if not set(trait.states) <= set(observed):
            raise InputError(
                f"{self.path} is a fit of {best['trait']}, with the states {listing(observed)}, but "
                f"{trait.name} has the states {listing(trait.states)}; fit {trait.name} itself"
            )
        rates = self._checked(best["Q"], observed, root or best.get("root", "equal"), classes)
        model = replace(rates.model, name=best["model"])
        note = f"The rates are those of the {model.label} fit of {best['trait']} in {self.path}."
        if best.get("unbounded"):
            note += (
                f" That fit could not bound {listing(best['unbounded'])}: changes of that kind mean little."
            )
        return replace(rates, model=model), note

    def _read_fits(self) -> list[Record]:
        try:
            fits = json.loads(read_utf8(self.path))["fits"]
            for record in [fits[0], *fits]:
                record.update(
                    trait=str(record["trait"]),
                    model=str(record["model"]),
                    states=[str(state) for state in record["states"]],
                    observed_states=[str(state) for state in record.get("observed_states", record["states"])],
                    rate_classes=int(record.get("rate_classes", 1)),
                    Q=np.array(record.get("Q_for_maps", record["Q"]), float),
                    aic=float(record["aic"]),
                )
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise InputError(
                f"{self.path} is not the output of `hpcsimmap fit --json` ({type(error).__name__}: {error}); "
                "write it again, or give a matrix"
            ) from None
        return fits

    def _best_fit(
        self, trait: Trait, models: Sequence[str] | None, rate_classes: Sequence[int] | None
    ) -> Record:
        fitted = list(dict.fromkeys(record["trait"] for record in self.fits))
        if trait.name not in fitted and len(fitted) > 1:
            raise InputError(
                f"{self.path} has fits of {listing(fitted)} but none of {trait.name}; fit it first"
            )
        own = [record for record in self.fits if record["trait"] == trait.name] or self.fits
        if len({record.get("tree") for record in own}) > 1:
            raise InputError(
                f"{self.path} has fits on several trees; use --rates ml to map each with its own"
            )
        wanted = [name.lower() for name in models or ()]
        chosen = [record for record in own if not wanted or record["model"].lower() in wanted]
        chosen = [record for record in chosen if not rate_classes or record["rate_classes"] in rate_classes]
        if not chosen:
            names = [model_label(record["model"], record["rate_classes"]) for record in own]
            raise InputError(f"{self.path} has no fit of that model; choose from {listing(names)}")
        return min(chosen, key=lambda record: record["aic"])

    def _checked(self, Q: Any, states: Sequence[str], root: str, classes: int = 1) -> Rates:
        try:
            return model_of(Q, states, root, classes)
        except InputError as error:
            raise InputError(f"{self.path}: {error}") from None
