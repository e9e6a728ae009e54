"""Fits beside those of phytools, with an equal root: agreement, optimum and time.

fitHRM gets 2 starts in place of its 10, with which one fit takes a quarter of an hour.
"""

from __future__ import annotations

import numpy as np

import hpcsimmap as hs
from benchmarks.inputs import cells, evolve, grow, save, unequal_rates, unloaded
from benchmarks.measuring import allocated, duration, heading, in_r, megabytes, ratio, row, scratch, seconds

PHYTOOLS = """
tree <- read.tree("tree.nwk"); named <- function(states) setNames(factor(states), tree$tip.label)
start <- cpu(); capture.output(fit <- eval(parse(text = given$call))); time <- cpu() - start
if (inherits(fit, "fitPagel")) {
  Q <- fit$dependent.Q; height <- fit$dependent.logL
} else {
  Q <- unclass(as.Qmatrix(fit)); height <- logLik(fit)
}
found <- list(time = time, Q = unname(Q), states = rownames(Q), log_likelihood = as.numeric(height))
"""
TIPS = 80
HIDDEN = np.array([[-0.7, 0.2, 0.5, 0], [0.2, -0.7, 0, 0.5], [0.5, 0, -4.5, 4], [0, 0.5, 4, -4.5]])


def main() -> None:
    columns = (
        "phytools",
        "model",
        "error at their Q",
        "our optimum less theirs",
        "our time",
        "theirs",
        "ratio",
        "memory",
    )
    heading(f"Fits on {TIPS} tips", *columns)
    tree = grow(TIPS)
    three, hidden = evolve(tree, unequal_rates(3), every_state=True), evolve(tree, HIDDEN, classes=2)
    for model in ("ER", "SYM", "ARD"):
        _compare(tree, three, [model], f'fitMk(tree, named(given$x), "{model}", pi = "equal")')
    for model in ("ER", "ARD"):
        call = f'fitHRM(tree, named(given$x), "{model}", ncat = 2, niter = 2, pi = "equal")'
        _compare(tree, hidden, [model], call, classes=2)
    first, second = (evolve(tree, unequal_rates(2)) for _ in range(2))
    call = 'fitPagel(tree, named(given$x), named(given$y), pi = "equal")'
    _compare(tree, hs.join_traits(first, second), ["independent", "dependent"], call, x=first, y=second)
    model = hs.build_model("polymorphic-ER", "abc")
    seen = evolve(tree, model.Q(np.ones(1)), every_state=True)
    morphs = hs.Trait(seen.tips, model.states, seen.likelihood)
    for ties in ("ER", "transient"):
        call = f'fitpolyMk(tree, named(given$x), "{ties}", pi = "equal")'
        _compare(tree, morphs, [f"polymorphic-{ties}"], call)


def _compare(
    tree: hs.Tree, trait: hs.Trait, models: list[str], call: str, classes: int = 1, **given: hs.Trait
) -> None:
    """The last of `models` is compared; all are timed, as the call fits them all."""
    with scratch() as folder:
        save(folder, tree, trait=trait)
        columns = {name: cells(column) for name, column in ({"x": trait} | given).items()}
        theirs = in_r(PHYTOOLS, folder, call=call, **columns)
    order = [theirs["states"].index(state + "*" * c) for c in range(classes) for state in trait.states]
    at_theirs = hs.log_likelihood(
        tree, trait, np.array(theirs["Q"])[np.ix_(order, order)], rate_classes=classes
    )
    gain = hs.fit(tree, trait, models[-1], rate_classes=classes).log_likelihood - theirs["log_likelihood"]

    def fit_all(trait: hs.Trait = trait) -> object:
        return [hs.fit(tree, trait, model, rate_classes=classes).Q for model in models]

    ours, peak = seconds(fit_all), allocated(lambda: fit_all(unloaded(trait)))
    times = duration(ours), duration(theirs["time"]), ratio(theirs["time"] / ours), megabytes(peak)
    row(
        f"`{call.partition('(')[0]}`",
        models[-1],
        f"{abs(at_theirs - theirs['log_likelihood']):.0e}",
        f"{gain:+.0e}",
        *times,
    )
