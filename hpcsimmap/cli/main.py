"""The `hpcsimmap` command. Only the chosen sub-command's module is imported."""

from __future__ import annotations

import argparse
import atexit
import gc
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import redirect_stderr, redirect_stdout, suppress
from importlib import import_module
from io import StringIO

from hpcsimmap import __version__
from hpcsimmap.errors import InputError
from hpcsimmap.scheduler.faults import JobError, explain
from hpcsimmap.scheduler.launcher import Launch, one_thread_each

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


def _parse(argv: Sequence[str]) -> argparse.Namespace:
    command = argv[0] if argv else None
    parser = build_parser(command)
    if Launch.detect().rank == 0:
        return parser.parse_args(argv, argparse.Namespace(argv=argv))
    # Rank 0 reports a usage error, and must not be killed first because another rank failed.
    with redirect_stdout(StringIO()), redirect_stderr(StringIO()), suppress(SystemExit):
        return parser.parse_args(argv, argparse.Namespace(argv=argv))
    raise SystemExit(0)


def main(argv: Sequence[str] | None = None) -> int:
    one_thread_each()
    try:
        arguments = _parse(sys.argv[1:] if argv is None else argv)
        # A study's plug-ins may leave it to the collector to close their files.
        if arguments.command != "run":
            _collect_seldom()
        status = arguments.main(arguments) or 0
        sys.stdout.flush()
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        _discard_output()
        return 128 + signal.SIGPIPE
    except (InputError, JobError, OSError, MemoryError, KeyboardInterrupt) as error:
        message, status = explain(error)
        print(message, file=sys.stderr)
        try:
            sys.stdout.flush()
        except OSError:
            _discard_output()
    return status


def _collect_seldom() -> None:
    """Imports leave no garbage, but looking for it, as they run and at exit, is much of a short command."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)


def _discard_output() -> None:
    """Keep the interpreter from failing again as it flushes at exit."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
