"""The keys that [truth] and [method] share: a model, its root and a prior."""

from __future__ import annotations

from collections.abc import Sequence

from hpcsimmap.data.model import Model, Root
from hpcsimmap.data.rates import GammaPrior
from hpcsimmap.models import build_model, checked_root
from hpcsimmap.studies.section import Section

MODEL_KEYS = ("model", "rate_classes", "root")
MAX_RATE_CLASSES = 10


def read_rate_classes(section: Section) -> int:
    return section.whole("rate_classes", 1, MAX_RATE_CLASSES, 1)


def read_model(section: Section, states: Sequence[str]) -> Model:
    classes, root = read_rate_classes(section), read_root(section, states)
    with section.blaming("model"):
        return build_model(section.values.get("model", "ER"), states, rate_classes=classes, root=root)


def read_root(section: Section, states: Sequence[str]) -> Root:
    with section.blaming("root"):
        return checked_root(section.values.get("root", "equal"), states)


def read_prior(section: Section) -> GammaPrior:
    prior = section.section("prior")
    prior.allow("family", "mean", "shape", "rate")
    prior.choice("family", ["gamma"], "gamma")
    numbers = {key: prior.number(key) for key in ("shape", "rate") if key in prior}
    with section.blaming("prior"):
        return GammaPrior(prior.values.get("mean", "parsimony"), **numbers)
