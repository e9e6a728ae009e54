"""The founding studies, `check` and the samplers of rates, beside phytools on the same data.

phytools takes about a quarter of an hour over one chain, so a short chain of theirs is timed and scaled.
"""

from __future__ import annotations

from pathlib import Path
from statistics import fmean

import numpy as np

import hpcsimmap as hs
from benchmarks.inputs import equal_rates, evolve, grow, save, unequal_rates, unloaded
from benchmarks.measuring import (
    HPCSIMMAP,
    MPIEXEC,
    Cost,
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
from hpcsimmap.inference.convergence import worst_diagnostics
from hpcsimmap.kernels.randomness import Stream
from hpcsimmap.studies.study_file import load_study

SETTING = """
tree <- read.tree("tree.nwk"); x <- given$x; states <- letters[1:ncol(x)]
dimnames(x) <- list(tree$tip.label, states); x <- x / rowSums(x)
timed <- function(...) {
  start <- cpu(); capture.output(maps <<- make.simmap(tree, x, ..., message = FALSE)); cpu() - start
}
prior <- list(use.empirical = TRUE, beta = 2)
"""
UNIT_COSTS = """
Q <- matrix(c(-1, 1, 1, -1), 2, dimnames = list(states, states))
invisible(timed(Q = Q, nsim = 1))
found <- list(map = timed(Q = Q, nsim = 100) / 100)
if (given$chain) {
  found$fit <- max(timed(model = "ER", Q = "empirical", nsim = 1) - found$map, 0)
  chain <- timed(model = "ER", Q = "mcmc", nsim = 1, burnin = 100, samplefreq = 100, prior = prior)
  found$generation <- (chain - found$map - found$fit) / 200
}
"""
CHAIN = """
time <- timed(model = given$model, Q = "mcmc", nsim = 100, burnin = 100, samplefreq = 10, prior = prior)
found <- list(time = time, draws = t(sapply(maps, function(map) map$Q[row(map$Q) != col(map$Q)])))
"""
THEIR_REPLICATES = 3


def _unit_costs(folder: Path, tree: hs.Tree, trait: hs.Trait, chain: bool) -> dict[str, float]:
    save(folder, tree, trait=trait)
    return in_r(SETTING + UNIT_COSTS, folder, x=trait.likelihood, chain=chain)


def _their_replicate(name: str, number: int, folder: Path) -> float:
    study = load_study(name)
    replicate = study.conditions[0].draw(Stream(study.seed, 0, number))
    cost = _unit_costs(folder, replicate.tree, replicate.trait, chain=name == "coverage")
    if name == "tips":
        return 100 * cost["map"]
    return 3 * 200 * cost["map"] + 2 * cost["fit"] + 21_000 * cost["generation"]


def _on_one_and_two_ranks(arguments: list[object], name: str, folder: Path) -> tuple[Cost, Cost]:
    command = [*HPCSIMMAP, *arguments, "-o"]
    one = run([*command, f"one-{name}.h5"], folder)
    return one, run([MPIEXEC, "-n", 2, *command, f"two-{name}.h5"], folder)


def founding() -> None:
    columns = (
        "study",
        "replicates",
        "CPU a replicate",
        "phytools",
        "ratio",
        "2 ranks against 1",
        "memory of a rank",
    )
    heading("The founding studies, with start-up and summary", *columns)
    for name, sizes in (("coverage", (200, 1000)), ("tips", (200, 50_000))):
        with scratch() as folder:
            theirs = fmean(_their_replicate(name, number, folder) for number in range(THEIR_REPLICATES))
            for size in sizes:
                one, two = _on_one_and_two_ranks(["run", name, "--replicates", size], str(size), folder)
                ours, peak = one.cpu_seconds / size, max(one.megabytes, two.megabytes)
                times = duration(ours), duration(theirs), ratio(theirs / ours)
                row(f"`{name}`", f"{size:,}", *times, ratio(one.seconds / two.seconds), megabytes(peak))


def check() -> None:
    heading(
        "`check`: 1,000 replicates of 500 maps, 200 tips, 2 states",
        "rates",
        "CPU",
        "2 ranks against 1",
        "memory",
        "phytools",
        "ratio",
    )
    tree = grow(200)
    with scratch() as folder:
        cost = _unit_costs(folder, tree, evolve(tree, equal_rates(2, 1)), chain=True)
        fixed = cost["fit"] + 500 * cost["map"]
        for rates, theirs in (("bayes", fixed + 51_000 * cost["generation"]), ("ml", fixed)):
            run([*HPCSIMMAP, "map", "tree.nwk", "traits.csv", "--rates", rates, "-o", f"{rates}.h5"], folder)
            ours, two = _on_one_and_two_ranks(["check", f"{rates}.h5", "--replicates", 1000], rates, folder)
            beside = f"{1000 * theirs / 3600:,.0f} hours", ratio(1000 * theirs / ours.cpu_seconds)
            row(
                rates,
                duration(ours.cpu_seconds),
                ratio(ours.seconds / two.seconds),
                megabytes(ours.megabytes),
                *beside,
            )


def samplers() -> None:
    heading(
        "Effective samples of Q a second, each with its map, on 100 tips",
        "model",
        "ours",
        "phytools",
        "ratio",
        "memory",
    )
    for model, Q in (("ER", equal_rates(2, 1)), ("ARD", unequal_rates(2)), ("ARD", unequal_rates(3))):
        row(f"{model}, {len(Q)} states", *_sampling_rates(grow(100), Q, model))


def _sampling_rates(tree: hs.Tree, Q: np.ndarray, model: str) -> list[str]:
    trait = evolve(tree, Q, every_state=True)
    with scratch() as folder:
        save(folder, tree, trait=trait)
        chain = in_r(SETTING + CHAIN, folder, x=trait.likelihood, model=model)
    theirs = np.clip(worst_diagnostics(np.array(chain["draws"])[None])[1], 1, 100) / chain["time"]
    effective = min(hs.infer_rates(tree, trait, model=model, seed=1).convergence.ess, 1000)
    ours = effective / seconds(lambda: hs.sample_maps(tree, trait, model=model, seed=1))
    peak = allocated(lambda: hs.sample_maps(tree, unloaded(trait), model=model, seed=1))
    return [f"{ours:,.0f}", f"{theirs:.2f}", ratio(ours / theirs), megabytes(peak)]
