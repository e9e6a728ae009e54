"""`hpcsimmap merge`: one result from the shards of a job, or from the parts that a job left."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from hpcsimmap.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "inputs",
        nargs="+",
        type=Path,
        metavar="FILE",
        help="every shard of a job, or the output of a job that ran with --defer-merge",
    )
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="the result; shards are kept")
    parser.add_argument("--force", action="store_true", help="replace the result of another job")


def main(arguments: argparse.Namespace) -> None:
    from hpcsimmap.store.format import result_path
    from hpcsimmap.store.shards import merge

    inputs = list(dict.fromkeys(map(result_path, arguments.inputs)))
    if arguments.output is None and len(inputs) > 1:
        raise InputError("name the merged result with -o FILE")
    output = arguments.output or inputs[0]
    merge(inputs, output, force=arguments.force)
    print(f"Wrote {output}.", file=sys.stderr)
