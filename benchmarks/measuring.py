"""The cost of a call, of a command, and of R code; and tables of them."""

from __future__ import annotations

import json
import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HPCSIMMAP = [sys.executable, "-m", "hpcsimmap"]
MPIEXEC = str(Path(sys.executable).with_name("mpiexec"))

# A child's peak memory starts from its parent's, so a small process stands between.
_METER = """
import json, os, subprocess, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[2:]).pid, 0)
cost = [time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024]
json.dump(cost, open(sys.argv[1], "w"))
sys.exit(status != 0)
"""
_R_PRELUDE = """
suppressMessages({library(phytools); library(castor)})
given <- jsonlite::fromJSON("given.json")
cpu <- function() sum(proc.time()[1:2])
seconds <- function(work) {
  best <- Inf; began <- cpu()
  for (round in 1:3) {
    start <- cpu(); calls <- 0
    while (cpu() - start < 0.2) { work(); calls <- calls + 1 }
    best <- min(best, (cpu() - start) / calls)
    if (cpu() - began > 3) break
  }
  best
}
"""


@contextmanager
def scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)


def seconds(work: Callable[[], object]) -> float:
    """CPU time of one call: the best of three rounds of at least 0.2 s, as for the peers."""
    best, began, batch = float("inf"), time.process_time(), 1
    for _ in range(3):
        start, calls = time.process_time(), 0
        while (spent := time.process_time() - start) < 0.2:
            for _ in range(batch):
                work()
            calls += batch
            batch *= 2 if spent < 0.02 else 1
        best, batch = min(best, spent / calls), 1
        if time.process_time() - began > 3:
            break
    return best


def allocated(work: Callable[[], object]) -> float:
    """The most megabytes that a call holds at once, counting room that it reserves and never touches."""
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


@dataclass(frozen=True)
class Cost:
    """`megabytes` is the peak of the largest process."""

    seconds: float
    cpu_seconds: float
    megabytes: float
    output: str


def run(command: Sequence[object], folder: Path) -> Cost:
    """The whole process is measured, start-up included."""
    words = [str(word) for word in command]
    metered = [sys.executable, "-S", "-c", _METER, "cost.json", *words]
    done = subprocess.run(metered, cwd=folder, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    if done.returncode:
        sys.exit(f"{' '.join(words)} failed:\n{done.stderr}")
    return Cost(*json.loads((folder / "cost.json").read_text()), done.stdout)


def in_r(script: str, folder: Path, **given: Any) -> Any:
    """Runs R code, which finds its inputs in `given` and leaves its answer in `found`."""
    (folder / "given.json").write_text(json.dumps(given, default=lambda array: array.tolist()))
    ending = 'jsonlite::write_json(found, "found.json", auto_unbox = TRUE, digits = I(17))'
    (folder / "peer.R").write_text(f"{_R_PRELUDE}\n{script}\n{ending}")
    run(["Rscript", "peer.R"], folder)
    return json.loads((folder / "found.json").read_text())


def duration(time: float) -> str:
    unit, scale = next((u, s) for u, s in (("s", 1), ("ms", 1e3), ("µs", 1e6)) if time * s >= 1 or s == 1e6)
    return f"{time * scale:,.0f} {unit}" if time * scale >= 100 else f"{time * scale:.3g} {unit}"


def megabytes(size: float) -> str:
    return f"{size:,.{1 if size < 10 else 0}f} MB"


def ratio(value: float) -> str:
    return f"{float(f'{value:.3g}'):,.0f}×" if value >= 10 else f"{value:.2f}×"


def heading(title: str, *columns: str) -> None:
    """Tables are Markdown, as docs/performance.md holds them."""
    print(f"\n{title}\n")
    row(*columns)
    print("|" + "---|" * len(columns))


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
