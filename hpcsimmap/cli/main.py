"""The `hpcsimmap` command. Only the chosen sub-command's module is imported."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Sequence
from importlib import import_module

from hpcsimmap import __version__
from hpcsimmap.errors import InputError

COMMANDS = {
    "map": "draw histories of a trait on your tree",
    "fit": "fit models of a trait by maximum likelihood and rank them",
    "check": "test by simulation whether a result of `map` can be trusted",
    "run": "run a simulation study",
    "summary": "print the tables of a result",
    "report": "write a result as one HTML page",
    "plot": "draw a figure from a result of `map`",
    "export": "write maps for other programs",
    "merge": "join the shards of a job into one result",
}


def build_parser(command: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="hpcsimmap", description="Stochastic character mapping that carries rate uncertainty."
    )
    parser.add_argument("--version", action="version", version=f"hpcsimmap {__version__}")
    subparsers = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, purpose in COMMANDS.items():
        subparser = subparsers.add_parser(name, help=purpose, description=purpose)
        if name == command:
            module = import_module(f"hpcsimmap.cli.{name}")
            module.add_arguments(subparser)
            subparser.set_defaults(main=module.main)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    arguments = build_parser(argv[0] if argv else None).parse_args(argv)
    try:
        return arguments.main(arguments) or 0
    except InputError as error:
        print(f"hpcsimmap: error: {error}", file=sys.stderr)
        return 2
