"""`hpcsimmap plot`: one figure from a result of `map`."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from hpcsimmap.cli.data_options import count
from hpcsimmap.errors import InputError, counted, listing

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from hpcsimmap.analysis.maps.mapped_trait import MappedTrait

TREE_KINDS = ("nodes", "density", "history")
TIME_KINDS = ("lineages", "changes-through-time", "tempo")
RATE_KINDS = ("rates", "posterior")
KINDS = (*TREE_KINDS, "changes", *TIME_KINDS, *RATE_KINDS)

#: The kinds that each option applies to.
SCOPES = {
    "layout": TREE_KINDS,
    "labels": TREE_KINDS,
    "map": ("history",),
    "colours": TREE_KINDS + TIME_KINDS,
    "model": RATE_KINDS,
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a result of `map`")
    parser.add_argument("-o", "--output", required=True, type=Path, help="a .pdf, .svg or .png file")
    parser.add_argument(
        "--kind",
        choices=KINDS,
        help="on the tree: pies at nodes (the default), the density of all maps, or one history; the number "
        "of changes; through time: lineages, changes, or changes per unit of branch length; the rates as a "
        "diagram, or their prior, posterior and trace",
    )
    parser.add_argument("--trait", metavar="NAME", help="needed if the result holds several")
    parser.add_argument("--layout", choices=["rectangular", "fan"], help="(default: a fan beyond 110 tips)")
    parser.add_argument(
        "--labels",
        action=argparse.BooleanOptionalAction,
        help="name the tips even if the figure outgrows a page, or never (default: if they fit)",
    )
    parser.add_argument("--map", type=count, metavar="N", help="draw this history, counted from 1")
    parser.add_argument("--by-class", action="store_true", help="split each state by its hidden rate class")
    parser.add_argument("--model", help="whose rates to draw, of a model average (default: the heaviest)")
    parser.add_argument("--colours", "--colors", metavar="A,B", help="a name or #rrggbb for each state")


def main(arguments: argparse.Namespace) -> None:
    from hpcsimmap.analysis.maps.results import load_maps
    from hpcsimmap.analysis.pictures import style
    from hpcsimmap.analysis.pictures.results import tree_remarks

    kind = arguments.kind or ("nodes" if arguments.map is None else "history")
    for option, kinds in SCOPES.items():
        if getattr(arguments, option) is not None and kind not in kinds:
            raise InputError(f"--{option} does not apply to --kind {kind}; it is for {listing(kinds)}")
    style.format_of(arguments.output)
    result = load_maps(arguments.file)
    trait = result.one(arguments.trait, by_class=arguments.by_class)
    style.save(_draw(kind, trait, arguments), arguments.output)
    remarks = tree_remarks(trait) if kind in ("nodes", "density") else []
    for line in filter(None, [result.result.progress, *remarks, f"Wrote {arguments.output}"]):
        print(line, file=sys.stderr)


def _draw(kind: str, trait: MappedTrait, arguments: argparse.Namespace) -> Figure:
    from hpcsimmap.analysis.pictures import counts, diagram, posterior, through_time, trees

    colours = arguments.colours and [colour.strip() for colour in arguments.colours.split(",")]
    look = trees.TreeOptions(layout=arguments.layout, labels=arguments.labels, colours=colours)
    match kind:
        case "nodes":
            return trees.plot_nodes(trait, **look)
        case "density":
            return trees.plot_density(trait, **look)
        case "history":
            number = arguments.map or 1
            if number > len(trait):
                raise InputError(f"there is no map {number:,}: {trait.name} has {counted(len(trait), 'map')}")
            look["title"] = trait.name
            return trees.plot_history(trait[number - 1], **look)
        case "changes":
            return counts.plot_changes(trait)
        case "lineages":
            return through_time.plot_lineages(trait, colours=colours)
        case "rates":
            return diagram.plot_rates(trait, model=arguments.model)
        case "posterior":
            return posterior.plot_posterior(trait, model=arguments.model)
        case _:
            return through_time.plot_changes_through_time(trait, per_length=kind == "tempo", colours=colours)
