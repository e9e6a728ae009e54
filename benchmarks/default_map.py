"""The cost of `hpcsimmap map` with no options, start-up and summary included.

    python -m benchmarks.default_map phytools    1,000 maps of 1,000 tips and 4 states, beside phytools' 10
    python -m benchmarks.default_map million     1,000 maps of a million tips, in under 2 GB

Exits with 1 if the target is missed.
"""

from __future__ import annotations

import argparse
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import hpcsimmap as hs
from benchmarks.inputs import equal_rates, write_data
from benchmarks.measuring import HPCSIMMAP, run

MAP = [*HPCSIMMAP, "map", "tree.nwk", "traits.csv"]
# Only the call is timed: R's own start-up, and loading phytools, are left out.
TEN_MAPS = """
suppressMessages(library(phytools)); set.seed(1)
tree <- read.tree("tree.nwk"); table <- read.csv("traits.csv")
Q <- matrix(1 / 3, 4, 4, dimnames = list(letters[1:4], letters[1:4])); diag(Q) <- -1
x <- setNames(table$trait, table$species)
time <- system.time(make.simmap(tree, x, Q = Q, nsim = 10, message = FALSE))
cat(time[1] + time[2])
"""


def beside_phytools(folder: Path) -> bool:
    write_data(folder, 1000, equal_rates(4, 1.0))
    theirs = float(run(["Rscript", "-e", TEN_MAPS], folder).output)
    print(f"phytools, 10 maps at a fixed Q: {theirs:.2f} CPU-seconds")
    costs = {"no options": run(MAP, folder), "--model ARD": run([*MAP, "--model", "ARD", "--force"], folder)}
    for name, cost in costs.items():
        print(f"map, {name}: {cost.cpu_seconds:.2f} CPU-seconds, {theirs / cost.cpu_seconds:.1f} times less")
    return costs["no options"].cpu_seconds < theirs


def million_tips(folder: Path) -> bool:
    # A child's peak memory starts from its parent's, so the data are made in a process of their own.
    with ProcessPoolExecutor(1) as process:
        process.submit(write_data, folder, 1_000_000, equal_rates(4, 1.0)).result()
    cost = run(MAP, folder)
    changes = hs.load_maps(folder / "maps.h5")["trait"].total_changes()["mean"]
    print(f"1,000,000 tips, 4 states, 1,000 maps of {changes:,.0f} changes each")
    print(f"{cost.cpu_seconds:.0f} CPU-seconds, {cost.megabytes:,.0f} MB of memory at most")
    print(f"{(folder / 'maps.h5').stat().st_size / 1e6:,.0f} MB on disk")
    return cost.megabytes < 2000


def main() -> int:
    jobs = {"phytools": beside_phytools, "million": million_tips}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("job", choices=jobs)
    job = jobs[parser.parse_args().job]
    with tempfile.TemporaryDirectory() as folder:
        return int(not job(Path(folder)))


if __name__ == "__main__":
    sys.exit(main())
