"""Why some jobs grow faster than their input: instructions and cache misses for each tip, from valgrind.

    python -m benchmarks.cache_profile

The simulated last-level cache holds 32 MB. Needs valgrind, and takes about a quarter of an hour.
"""

from __future__ import annotations

import os
import subprocess
import sys
from pathlib import Path

from benchmarks.measuring import heading, ratio, row, scratch
from benchmarks.speed.growth import jobs

SIZES = (10_000, 100_000, 1_000_000)
CALLGRIND = [
    "valgrind",
    "-q",
    "--tool=callgrind",
    "--instr-atstart=no",
    "--cache-sim=yes",
    "--LL=33554432,16,64",
]
HEADINGS = ("events:", "totals:")


def control(*words: str) -> None:
    subprocess.run(["callgrind_control", *words, str(os.getpid())], check=True, capture_output=True)


def profiled(tips: int) -> None:
    """Runs under callgrind. Each job runs once to fill the cache, and once for its own dump."""
    with scratch() as folder:
        work = jobs(tips, folder)
        control("--instr=on")
        for name, job in work.items():
            if tips < SIZES[-1]:  # the largest has left the cache again by its end
                job()
            control("--zero")
            job()
            control("--dump")
            print(name)
        control("--instr=off")


def counts(dump: Path) -> tuple[int, int]:
    """Instructions, and the reads and writes that missed every cache."""
    fields = dict(line.split(": ", 1) for line in dump.read_text().splitlines() if line.startswith(HEADINGS))
    events = dict(zip(fields["events"].split(), map(int, fields["totals"].split()), strict=True))
    return events["Ir"], events["DLmr"] + events["DLmw"]


def main() -> None:
    found: dict[str, list[tuple[float, float]]] = {}
    for tips in SIZES:
        with scratch() as folder:
            command = [*CALLGRIND, f"--callgrind-out-file={folder}/dump", sys.executable, "-m", __spec__.name]
            names = subprocess.check_output([*command, str(tips)], text=True).splitlines()
            for number, name in enumerate(names, 1):
                instructions, misses = counts(folder / f"dump.{number}")
                found.setdefault(name, []).append((instructions / tips, misses / tips))
    sizes = [f"{tips:,}" for tips in SIZES]
    heading("Instructions, and misses of every cache, for each tip", "job", *sizes, "last step: instructions")
    for name, costs in found.items():
        cells = [f"{instructions:,.0f}, {misses:.2f}" for instructions, misses in costs]
        row(name, *cells, ratio(10 * costs[-1][0] / costs[-2][0]))


if __name__ == "__main__":
    profiled(int(sys.argv[1])) if sys.argv[1:] else main()
