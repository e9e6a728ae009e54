"""The options that `map` and `fit` share: which trees, which traits and which models."""

from __future__ import annotations

import argparse
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeVar

from hpcsimmap.errors import InputError, listing

if TYPE_CHECKING:
    from hpcsimmap.data.trait import Trait
    from hpcsimmap.data.tree import Tree

T = TypeVar("T")


def names(text: str) -> list[str]:
    if not (found := [name.strip() for name in text.split(",") if name.strip()]):
        raise argparse.ArgumentTypeError("give one name, or several with commas between")
    return found


def count(text: str) -> int:
    if not text.strip().isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of 1 or more")
    return int(text)


def add_arguments(parser: argparse.ArgumentParser, default_models: str) -> None:
    parser.add_argument("trees", metavar="TREES", help="Newick or NEXUS: one tree, or a sample")
    parser.add_argument(
        "traits", metavar="TRAITS", nargs="?", help="CSV, TSV, xlsx or NEXUS (default: the file of trees)"
    )
    add = parser.add_argument_group("trees").add_argument
    add(
        "--burnin", type=float, default=0, metavar="N", help="drop the first N trees, or a share such as 0.25"
    )
    add("--thin", type=count, default=1, metavar="N", help="then keep every N-th tree")
    add("--unit-lengths", action="store_true", help="give every branch length 1")
    add = parser.add_argument_group("traits").add_argument
    add("--trait", action="append", metavar="COLUMN", help="one column or several, as a,b (default: all)")
    add("--joint", action="store_true", help="treat two traits as one, whose states are their pairs")
    add("--states", type=names, metavar="A,B", help="all the states in order, whether or not a tip has them")
    add("--missing", type=names, default=[], metavar="X,Y", help="more spellings of a missing value")
    add("--key", metavar="COLUMN", help="the column of tip names (default: the one that matches the tree)")
    add("--sheet", metavar="NAME", help="the sheet of a workbook")
    add("--exact-names", action="store_true", help="a tip without a row is unknown, even if a name is close")
    add = parser.add_argument_group("models").add_argument
    add(
        "--model",
        type=names,
        metavar="A,B",
        help="ER, SYM, ARD, ordered, irreversible, polymorphic, independent, dependent, a variant such as "
        f"ordered-ER, or a file of rate indices such as index.csv (default: {default_models})",
    )
    add(
        "--rate-classes",
        type=lambda text: [count(name) for name in names(text)],
        metavar="N,M",
        help="hidden rate classes; 1,2 tries each model with both (default: 1)",
    )
    add("--root", help="equal (the default), stationary, fitzjohn, or probabilities as in a=0.2,b=0.8")


@dataclass(frozen=True)
class Data:
    """`named` says that the user chose the traits, so that none may be passed over."""

    trees: list[Tree]
    traits: list[Trait]
    notes: list[str]
    named: bool

    def for_each_trait(self, action: Callable[[Trait], T]) -> list[T]:
        """In a whole table, a trait that the action refuses gets a note, and the others go on."""
        done, errors = [], []
        for trait in self.traits:
            try:
                done.append(action(trait))
            except InputError as error:
                errors.append(f"trait {trait.name!r}: {error}")
        if errors and (self.named or not done):
            raise InputError(errors[0])
        self.notes.extend(f"Left out: {error}." for error in errors)
        return done


def read_data(arguments: argparse.Namespace) -> Data:
    from hpcsimmap.formats.traits import read_traits
    from hpcsimmap.formats.trees import read_trees
    from hpcsimmap.mapping.candidates import of_two_traits
    from hpcsimmap.mapping.tree_samples import on_same_tips
    from hpcsimmap.models import join_traits

    a = arguments
    trees = on_same_tips(
        read_trees(a.trees, burnin=a.burnin, thin=a.thin, unit_lengths=a.unit_lengths), a.trees
    )
    table = read_traits(
        a.traits or a.trees,
        trees[0],
        key=a.key,
        states=a.states,
        missing=a.missing,
        sheet=a.sheet,
        exact_names=a.exact_names,
    )
    columns = [name for text in a.trait or () for name in ([text] if text in table else text.split(","))]
    traits, notes = table.select([name.strip() for name in columns] or None)
    traits = list({trait.name: trait for trait in traits}.values())
    if a.joint or of_two_traits(a.model or ()):
        if len(traits) != 2:
            raise InputError(
                f"a joint model takes two traits, not {len(traits)} ({listing([t.name for t in traits])}); "
                "name them, as in --trait a,b"
            )
        traits = [join_traits(*traits)]
    if (children := int((trees[0].parent == 0).sum())) > 2:
        notes.append(
            f"The root has {children} children, as in a tree that was saved unrooted. If it was, root it "
            "first: the root decides the direction of changes."
        )
    if a.unit_lengths:
        notes.append("Every branch was given length 1, so times and rates are in branches.")
    if a.burnin or a.thin > 1:
        notes.append(
            f"{len(trees):,} trees of {a.trees} were kept (burn-in {a.burnin:g}, thinning {a.thin})."
        )
    return Data(trees, traits, notes, named=bool(columns))
