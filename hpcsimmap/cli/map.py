"""`hpcsimmap map`: histories of the user's traits on the user's trees."""

from __future__ import annotations

import argparse
import math
from pathlib import Path
from typing import TYPE_CHECKING

from hpcsimmap.cli import data_options, execution
from hpcsimmap.errors import InputError

if TYPE_CHECKING:
    from hpcsimmap.data.plan import Subject
    from hpcsimmap.data.rates import GammaPrior
    from hpcsimmap.data.tree import Tree
    from hpcsimmap.mapping.job import MapJob

DEFAULT_MODEL = "ER"
DEFAULT_MAPS = 1000
MOST_MAPS = 10_000_000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    data_options.add_arguments(parser, f"{DEFAULT_MODEL}; several are averaged by their AIC weights")
    add = parser.add_argument_group("rates").add_argument
    add(
        "--rates",
        default="bayes",
        metavar="bayes|ml|FILE",
        help="drawn from their posterior (the default), fixed at their maximum likelihood, or read from a "
        "matrix or the output of `fit --json`",
    )
    add(
        "--prior-mean",
        type=_mean,
        metavar="X",
        help="of the overall rate: a number, ml or parsimony (default)",
    )
    add("--prior-shape", type=float, metavar="X", help="of its gamma prior (default: 0.25)")
    add("--prior-rate", type=float, metavar="X", help="of its gamma prior, in place of the shape")
    add = parser.add_argument_group("maps").add_argument
    add(
        "--maps",
        type=data_options.count,
        metavar="N",
        help=f"of each trait, over all trees (default: {DEFAULT_MAPS}, rounded up to equal shares)",
    )
    add("--seed", type=int, default=1, metavar="S", help="(default: 1)")
    add(
        "--summary-tree",
        metavar="FILE",
        help="the tree whose clades a sample's nodes are summarised on (default: its most credible tree)",
    )
    execution.add_arguments(parser)


def main(arguments: argparse.Namespace) -> int | None:
    return execution.execute(arguments, build=lambda: build_job(arguments), default_output=Path("maps.h5"))


def build_job(arguments: argparse.Namespace) -> MapJob:
    from hpcsimmap.data.plan import Plan
    from hpcsimmap.mapping.job import MapJob
    from hpcsimmap.mapping.tree_samples import spread

    if (arguments.maps or 0) > MOST_MAPS:
        raise InputError(f"--maps is {arguments.maps:,} and the limit is {MOST_MAPS:,}; ask for fewer")
    prior = _prior(arguments)
    if arguments.rates in ("bayes", "ml"):
        data = data_options.read_data(arguments)
        subjects = _inferred(arguments, data, prior)
    else:
        data, subjects = _given(arguments)
    maps = arguments.maps or math.ceil(DEFAULT_MAPS / len(data.trees)) * len(data.trees)
    trees, notes = spread(data.trees, maps)
    summary_tree = arguments.summary_tree and _summary_tree(arguments.summary_tree, trees[0])
    return MapJob(Plan(trees, subjects, maps, arguments.seed, summary_tree, [*data.notes, *notes]))


def _mean(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text


def _prior(arguments: argparse.Namespace) -> GammaPrior | None:
    from hpcsimmap.data.rates import GammaPrior

    options = {part: getattr(arguments, f"prior_{part}") for part in ("mean", "shape", "rate")}
    given = {part: value for part, value in options.items() if value is not None}
    if given and arguments.rates != "bayes":
        raise InputError(f"a prior has no effect with --rates {arguments.rates}; drop one of the two")
    return GammaPrior(**given) if given else None


def _inferred(
    arguments: argparse.Namespace, data: data_options.Data, prior: GammaPrior | None
) -> list[Subject]:
    from hpcsimmap.data.plan import Subject
    from hpcsimmap.data.trait import Trait
    from hpcsimmap.mapping.candidates import candidates, first_alike

    def subject(trait: Trait) -> Subject:
        models = candidates(
            trait, arguments.model or [DEFAULT_MODEL], arguments.rate_classes, arguments.root or "equal"
        )
        distinct = tuple(models[first] for first in dict.fromkeys(first_alike(models)))
        return Subject(trait, distinct, arguments.rates, prior)

    return data.for_each_trait(subject)


def _given(arguments: argparse.Namespace) -> tuple[data_options.Data, list[Subject]]:
    from hpcsimmap.data.plan import Subject
    from hpcsimmap.data.trait import Trait
    from hpcsimmap.mapping.candidates import of_two_traits
    from hpcsimmap.mapping.rates_file import RatesFile

    if not Path(arguments.rates).exists():
        raise InputError(f"--rates is bayes, ml or a file, and there is no file {arguments.rates}")
    file = RatesFile(arguments.rates)
    arguments.joint |= of_two_traits([record["model"] for record in file.fits])
    data = data_options.read_data(arguments)

    def subject(trait: Trait) -> Subject:
        rates, note = file.rates(trait, arguments.model, arguments.rate_classes, arguments.root)
        noted = Trait(
            trait.tips, trait.states, trait.likelihood, trait.name, trait.source, [note, *trait.notes]
        )
        return Subject(noted, (rates.model,), rates)

    return data, data.for_each_trait(subject)


def _summary_tree(path: str, first: Tree) -> Tree:
    from hpcsimmap.formats.trees import read_tree
    from hpcsimmap.mapping.tree_samples import on_tips_of

    try:
        tree = read_tree(path)
    except InputError:  # Only its clades matter, so a consensus without branch lengths will do.
        tree = read_tree(path, unit_lengths=True)
    return on_tips_of(first, tree, path)
