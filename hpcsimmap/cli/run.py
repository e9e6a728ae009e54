"""`hpcsimmap run`: a simulation study."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from hpcsimmap.cli import execution

if TYPE_CHECKING:
    from hpcsimmap.studies.study import Study


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "study", metavar="STUDY", help="a TOML file, or a built-in study such as coverage or tips"
    )
    parser.add_argument(
        "--replicates", type=int, metavar="N", help="for each condition; more than before extends a result"
    )
    parser.add_argument("--seed", type=int, metavar="S", help="in place of the study's own")
    execution.add_arguments(parser)


def main(arguments: argparse.Namespace) -> int | None:
    def build() -> Study:
        from hpcsimmap.studies.study_file import load_study

        return load_study(arguments.study, replicates=arguments.replicates, seed=arguments.seed)

    return execution.execute(arguments, build=build, default_output=Path(f"{Path(arguments.study).stem}.h5"))
