"""Ten times the tips should cost at most twelve times the time and memory."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

import hpcsimmap as hs
from benchmarks.inputs import equal_rates, evolve, grow, save, unloaded
from benchmarks.measuring import allocated, duration, heading, megabytes, ratio, row, scratch, seconds

SIZES = (1000, 10_000, 100_000, 1_000_000)
Q = equal_rates(2, 1)


def main() -> None:
    columns = []
    for tips in SIZES:
        with scratch() as folder:
            columns.append(
                {job: (seconds(work), allocated(work)) for job, work in jobs(tips, folder).items()}
            )
    heading(
        "Growth with the tips (2 states)",
        "job",
        *(f"{tips:,}" for tips in SIZES),
        "worst step: time",
        "memory",
    )
    for job in columns[0]:
        costs = np.array([column[job] for column in columns])
        cells = [f"{duration(time)}, {megabytes(size)}" for time, size in costs]
        row(job, *cells, *map(ratio, (costs[1:] / costs[:-1]).max(axis=0)))


def jobs(tips: int, folder: Path) -> dict[str, Callable[[], object]]:
    tree = grow(tips)
    trait = evolve(tree, Q)
    save(folder, tree, trait=trait)
    maps = hs.sample_maps(tree, trait, 3, rates=Q)

    new = partial(unloaded, trait)
    return {
        "`read_tree`": lambda: hs.read_tree(folder / "tree.nwk"),
        "`read_traits`": lambda: hs.read_traits(folder / "traits.csv", tree)["trait"],
        "`log_likelihood`": lambda: hs.log_likelihood(tree, new(), Q),
        "`expectations`": lambda: hs.expectations(tree, new(), Q),
        "`fit`": lambda: hs.fit(tree, new()),
        "100 maps, fixed Q": lambda: hs.sample_maps(tree, new(), 100, rates=Q).changes,
        "100 maps, Bayesian": lambda: hs.sample_maps(tree, new(), 100).changes,
        "`write_simmap`, 3 maps": lambda: hs.write_simmap(folder / "maps.nex", maps),
    }
