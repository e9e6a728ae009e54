"""Times every feature beside the fastest peer, on fresh inputs, and prints the tables of docs/performance.md.

    python -m benchmarks.speed [SECTION ...] [--yardstick FOLDER]

Needs Rscript with phytools, castor and jsonlite.
"""

from __future__ import annotations

import argparse
from pathlib import Path

from benchmarks.speed import calls, commands, growth, models, studies

SECTIONS = {
    "calls": calls.usual,
    "extremes": calls.extremes,
    "growth": growth.main,
    "models": models.main,
    "samplers": studies.samplers,
    "studies": studies.founding,
    "check": studies.check,
    "commands": commands.main,
    "large": commands.large,
}

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"default: {' '.join(SECTIONS)}")
parser.add_argument("--yardstick", type=Path, help="a folder with a C sampler and its loader, floor.py")
arguments = parser.parse_args()
if unknown := set(arguments.sections) - set(SECTIONS):
    parser.error(f"no section {', '.join(unknown)}")
for name in arguments.sections or SECTIONS:
    SECTIONS[name](*([arguments.yardstick] if name in ("calls", "extremes") else []))
