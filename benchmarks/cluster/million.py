"""Time, memory and files of the `coverage` study, less its chain, at 100,000 and a million replicates.

    python -m benchmarks.cluster.million

Needs 15 GB in the folder for temporary files.
"""

from __future__ import annotations

import json
import re
from concurrent.futures import ThreadPoolExecutor, wait
from importlib.resources import files
from pathlib import Path

from benchmarks.measuring import HPCSIMMAP, Cost, duration, heading, megabytes, ratio, row, run, scratch

SIZES = (100_000, 1_000_000)


def measure(folder: Path, replicates: int) -> tuple[dict[str, Cost], int]:
    study = (files("hpcsimmap.jobs") / "coverage.toml").read_text()
    (folder / "direct.toml").write_text(re.sub(r"(?m)^chain.*", "", study))
    command = [*HPCSIMMAP, "run", "direct.toml", "--replicates", replicates, "-n", "all", "--defer-merge"]
    most_files = 0
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(run, command, folder)
        while not wait([running], 1).done:
            most_files = max(most_files, len(list(folder.glob("direct.h5.parts/*"))))
    steps = {
        "merge": ["merge", "direct.h5"],
        "summary": ["summary", "direct.h5", "--json"],
        "report": ["report", "direct.h5"],
    }
    return {"run": running.result()} | {
        name: run([*HPCSIMMAP, *step], folder) for name, step in steps.items()
    }, most_files


def main() -> None:
    costs = []
    for replicates in SIZES:
        with scratch() as folder:
            steps, most_files = measure(folder, replicates)
            size = (folder / "direct.h5").stat().st_size / 1e9
        rows = [r for r in json.loads(steps["summary"].output)["coverage"] if r["variable"] == "changes"]
        print(
            f"{replicates:,} replicates: {most_files} files at most, {size:.2f} GB; coverage of changes",
            end=" ",
        )
        print(
            {r["method"]: (round(r["coverage"], 4), round(r["rank_coverage"], 4), r["failed"]) for r in rows}
        )
        costs.append(steps)
    heading(
        "CPU time, and the memory of the largest process",
        "step",
        *(f"{n:,}" for n in SIZES),
        "time",
        "memory",
    )
    for name, small in costs[0].items():
        large = costs[1][name]
        cells = (f"{duration(cost.cpu_seconds)}, {megabytes(cost.megabytes)}" for cost in (small, large))
        row(
            name,
            *cells,
            ratio(large.cpu_seconds / small.cpu_seconds),
            ratio(large.megabytes / small.megabytes),
        )


if __name__ == "__main__":
    main()
