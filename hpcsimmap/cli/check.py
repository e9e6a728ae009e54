"""`hpcsimmap check`: repeats the analysis behind a result of `map` on traits simulated from it."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from hpcsimmap.cli import data_options, execution

if TYPE_CHECKING:
    from hpcsimmap.studies.study import Study


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", type=Path, help="a result of `map`")
    add(
        "--replicates",
        type=data_options.count,
        default=1000,
        metavar="N",
        help="simulations of each trait (default: 1000); more than before extends a result",
    )
    add("--trait", type=data_options.names, metavar="NAME[,NAME]", help="only these traits")
    add("--seed", type=int, default=1, metavar="S", help="(default: 1)")
    execution.add_arguments(parser)


def main(arguments: argparse.Namespace) -> int | None:
    def build() -> Study:
        from hpcsimmap.store.reader import Result
        from hpcsimmap.studies.check import check_study

        with Result(arguments.file) as result:
            return check_study(result, arguments.replicates, arguments.seed, arguments.trait)

    return execution.execute(arguments, build=build, default_output=Path(f"{arguments.file.stem}.check.h5"))
