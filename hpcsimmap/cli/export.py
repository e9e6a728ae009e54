"""`hpcsimmap export`: a result of `map`, in the formats of other programs."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from hpcsimmap.cli.data_options import names
from hpcsimmap.errors import InputError, listing

if TYPE_CHECKING:
    from hpcsimmap.analysis.maps.tables import TraitSummary

TABLES = ("nodes", "branches", "changes", "maps", "rates")

#: Reads the chosen traits, one at a time.
Traits = Callable[[], Iterator["TraitSummary"]]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a result of `map`")
    parser.add_argument(
        "--to",
        required=True,
        choices=["simmap", "nexus", "csv"],
        help="the maps, for phytools; a tree with probabilities, for FigTree and ggtree; or tidy tables",
    )
    parser.add_argument(
        "-o",
        "--output",
        required=True,
        type=Path,
        metavar="PATH",
        help="a file; for csv, a folder for all the tables, or a .csv file for one",
    )
    parser.add_argument("--trait", type=names, metavar="A,B", help="(default: all; simmap holds just one)")
    parser.add_argument("--table", choices=TABLES, help="the table for a .csv file (default: nodes)")
    parser.add_argument("--by-class", action="store_true", help="split each state by its hidden rate class")
    parser.add_argument("--force", action="store_true", help="replace files that exist")


def main(arguments: argparse.Namespace) -> None:
    from hpcsimmap.analysis.maps.results import load_maps
    from hpcsimmap.data.table import printable
    from hpcsimmap.formats.simmap import write_simmap

    result, output = load_maps(arguments.file), arguments.output
    chosen = result.select(arguments.trait or [])
    traits = partial(result.each, chosen, by_class=arguments.by_class)
    if arguments.table and arguments.to != "csv":
        raise InputError(f"--table goes with --to csv, not {arguments.to}; drop it")
    tables = _table_files(output, arguments.table) if arguments.to == "csv" else {}
    paths = list(tables.values()) or [output]
    _refuse_to_replace(paths, Path(arguments.file), force=arguments.force)
    if arguments.to == "simmap":
        if len(chosen) > 1:
            raise InputError(f"a SIMMAP file holds one trait; choose one of {listing(chosen)} with --trait")
        notes = write_simmap(output, next(traits()).blocks())
    elif arguments.to == "nexus":
        notes = _write_nexus(output, traits)
    else:
        notes = _write_tables(tables, traits)
    for note in filter(None, [result.result.progress, *notes]):
        print(f"Note: {printable(note)}", file=sys.stderr)
    print(f"Wrote {listing(paths)}", file=sys.stderr)


def _table_files(output: Path, table: str | None) -> dict[str, Path]:
    if output.suffix.lower() == ".csv":
        return {table or TABLES[0]: output}
    if output.is_file():
        raise InputError(f"{output} is a file; give -o a folder for the tables, or a name ending in .csv")
    return {name: output / f"{name}.csv" for name in ([table] if table else TABLES)}


def _refuse_to_replace(paths: list[Path], source: Path, *, force: bool) -> None:
    for path in paths:
        if path.resolve() == source.resolve():
            raise InputError(f"{path} is the result that is being exported; give -o another name")
        if path.is_file() and path.stat().st_size and not force:
            raise InputError(f"{path} exists; give -o another name, or replace it with --force")


def _write_nexus(path: Path, traits: Traits) -> list[str]:
    from hpcsimmap.formats.annotated import Annotation, state_annotations, write_nexus

    annotations: dict[str, Annotation] = {}
    for trait in traits():
        annotations |= state_annotations(trait.name, trait.states, trait.node_probabilities)
        annotations[f"{trait.name}.changes"] = trait.branch_changes
    if trait.support.min() < 1:
        annotations.setdefault("posterior", trait.support)
    return write_nexus(path, trait.tree, annotations)


def _write_tables(tables: dict[str, Path], traits: Traits) -> list[str]:
    from hpcsimmap.analysis.maps import export
    from hpcsimmap.formats.tidy import write_csv

    for name, path in tables.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        write_csv(path, (rows for trait in traits() for rows in export.rows_of(trait, name)))
    return []
