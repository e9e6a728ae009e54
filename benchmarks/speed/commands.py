"""Whole commands, start-up included, beside the same job in an R session that is already open."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import hpcsimmap as hs
from benchmarks.inputs import equal_rates, evolve, grow, save, write_data
from benchmarks.measuring import (
    HPCSIMMAP,
    MPIEXEC,
    allocated,
    duration,
    heading,
    in_r,
    megabytes,
    ratio,
    row,
    run,
    scratch,
    seconds,
)

SETTING = """
tree <- read.tree("tree.nwk"); table <- read.csv("traits.csv"); x <- setNames(table$trait, table$species)
Q <- given$Q; dimnames(Q) <- list(letters[1:4], letters[1:4])
once <- function(work) { start <- cpu(); force(work); cpu() - start }
"""
ONE_MAP = "found <- once(make.simmap(tree, x, Q = Q, message = FALSE))"
EVERY_JOB = """
found <- list(ten = once(maps <- make.simmap(tree, x, Q = Q, nsim = 10, message = FALSE)))
found$summary <- 100 * once(described <- summary(maps))
found$export <- 100 * once(write.simmap(maps, "theirs.nex", format = "nexus"))
found$plot <- once({ pdf("theirs.pdf"); plot(described); dev.off() })
found$fit <- once(for (model in c("ER", "SYM", "ARD"))
  fit_mk(tree, 4, match(x, letters), rate_model = model, root_prior = "flat"))
"""
MAP = ["map", "tree.nwk", "traits.csv", "--force"]
COLUMNS = "command", "CPU", "wall", "memory", "peer", "its CPU", "ratio"


def _measure(
    name: str, command: list, folder: Path, peer: str = "", theirs: float = 0, ranks: int = 1
) -> None:
    cost = run([*([MPIEXEC, "-n", ranks] if ranks > 1 else []), *HPCSIMMAP, *command], folder)
    beside = [peer, duration(theirs), ratio(theirs / cost.cpu_seconds)] if peer else [""] * 3
    row(name, duration(cost.cpu_seconds), duration(cost.seconds), megabytes(cost.megabytes), *beside)


def main() -> None:
    Q = equal_rates(4, 1)
    heading("Commands, on 1,000 tips, 4 states and 1,000 maps", *COLUMNS)
    with scratch() as folder:
        write_data(folder, 1000, Q)
        theirs = in_r(SETTING + EVERY_JOB, folder, Q=Q)
        ten = "phytools, 10 maps at a fixed Q", theirs["ten"]
        loading = run(["Rscript", "-e", "library(castor)"], folder).cpu_seconds
        _measure("`--help`", ["--help"], folder, "starting R with castor", loading)
        _measure("`fit`", ["fit", "tree.nwk", "traits.csv"], folder, "castor", theirs["fit"])
        _measure("`map --model ARD`", [*MAP, "--model", "ARD"], folder, *ten)
        _measure("`map`", MAP, folder, *ten)
        _measure("`summary`", ["summary", "maps.h5"], folder, "phytools, 10 maps × 100", theirs["summary"])
        export = ["export", "maps.h5", "--to"]
        _measure(
            "`export --to simmap`", [*export, "simmap", "-o", "m.nex"], folder, "the same", theirs["export"]
        )
        _measure("`export --to csv`", [*export, "csv", "-o", "tables"], folder)
        _measure("`plot`", ["plot", "maps.h5", "-o", "tree.pdf"], folder, "phytools", theirs["plot"])
        _measure("`report`", ["report", "maps.h5"], folder)
        _in_python(folder, theirs)

        tree = hs.read_tree(folder / "tree.nwk")
        hs.write_newick(
            folder / "trees.nwk", (tree.with_lengths(tree.length * (1 + n / 1e4)) for n in range(1000))
        )
        sample = ["map", "trees.nwk", "traits.csv", "-o"]
        all_maps = "phytools, 10 maps at a fixed Q × 100", 100 * theirs["ten"]
        _measure("`map`, 1,000 trees", [*sample, "a.h5"], folder, *all_maps)
        _measure("the same, `mpiexec -n 2`", [*sample, "b.h5"], folder, *all_maps, ranks=2)
        save(folder, tree, **{f"trait{n}": evolve(tree, Q) for n in range(1000)})
        table = [*MAP, "--maps", "100", "-o"]
        all_maps = "the same × 10,000", 10_000 * theirs["ten"]
        _measure("`map`, 1,000 traits, 100 maps each", [*table, "c.h5"], folder, *all_maps)
        _measure("the same, `mpiexec -n 2`", [*table, "d.h5"], folder, *all_maps, ranks=2)


def _in_python(folder: Path, theirs: dict[str, float]) -> None:
    """The same jobs with Python already running, as the peers' are."""
    tree = hs.read_tree(folder / "tree.nwk")
    trait = hs.read_traits(folder / "traits.csv", tree)["trait"]
    maps = hs.sample_maps(tree, trait)

    def tables() -> object:
        summary = hs.summarize(replace(maps))  # a copy, whose counts are not yet made
        return summary.variables(), summary.nodes()

    jobs = {
        "`fit`, three models": (
            "fit",
            lambda: [hs.fit(tree, trait, name).Q for name in ("ER", "SYM", "ARD")],
        ),
        "`summarize`": ("summary", tables),
        "`write_simmap`": ("export", lambda: hs.write_simmap(folder / "m.nex", maps)),
        "`plot_nodes`, saved": ("plot", lambda: hs.plot_nodes(maps).savefig(folder / "tree.pdf")),
    }
    for name, (job, work) in jobs.items():
        work()  # pays for imports
        ours = seconds(work)
        beside = "as for the command", duration(theirs[job]), ratio(theirs[job] / ours)
        row(f"Python: {name}", duration(ours), "", megabytes(allocated(work)), *beside)


def large() -> None:
    heading("Commands on large trees, with 4 states and 1,000 maps", *COLUMNS)
    for tips in (100_000, 1_000_000):
        with scratch() as folder:
            write_data(folder, tips, equal_rates(4, 1))
            _measure(f"`map`, {tips:,} tips", MAP, folder)
            _measure("`summary`", ["summary", "maps.h5"], folder)
    with scratch() as folder:
        tree = grow(10_000)
        save(folder, tree, trait=evolve(tree, equal_rates(4, 1)))
        one = in_r(SETTING + ONE_MAP, folder, Q=equal_rates(4, 1))
        _measure("`map`, 10,000 tips", MAP, folder, "phytools, one map at a fixed Q × 1,000", 1000 * one)
        _measure("`plot`", ["plot", "maps.h5", "-o", "tree.pdf"], folder)
