"""Checks likelihoods, marginals, the distribution of changes and SIMMAP files against phytools itself.

    python -m benchmarks.phytools_agreement [--maps 1000]

Needs Rscript with phytools and jsonlite. Exits with 1 on a disagreement. The distributions are compared
by permutation tests, which together raise a false alarm in at most 1 run of 100.
"""

from __future__ import annotations

import argparse
import json
import sys
import tempfile
from pathlib import Path

import numpy as np

import hpcsimmap as hs
from benchmarks.inputs import equal_rates, write_data
from benchmarks.measuring import HPCSIMMAP, run
from hpcsimmap.data.table import Table

#: Tips, unknown tips, Q and the root's probabilities.
CASES = {
    "2 states, ER": (40, 0, equal_rates(2, 1.5), [0.5, 0.5]),
    "2 states, ARD, given root": (40, 4, np.array([[-0.5, 0.5], [2.5, -2.5]]), [0.2, 0.8]),
    "3 states, ARD": (30, 3, np.array([[-2.0, 1.5, 0.5], [0.2, -1.2, 1.0], [2.0, 0.4, -2.4]]), [1 / 3] * 3),
}
OUR_MAPS, EXPORTED_MAPS = 20_000, 50
TOLERANCE, FALSE_ALARMS = 1e-6, 0.01


def compare(folder: Path, tips: int, unknown: int, Q: np.ndarray, root: list[float], maps: int) -> dict:
    states = write_data(folder, tips, Q, unknown)
    tree = hs.read_tree(folder / "tree.nwk")
    trait = hs.read_traits(folder / "traits.csv", tree, states=states)["trait"]
    case = {"states": states, "Q": Q.tolist(), "root": root, "likelihood": trait.likelihood.tolist()}
    (folder / "case.json").write_text(json.dumps(case))
    np.savetxt(folder / "Q.csv", Q, delimiter=",")
    mapping = [*HPCSIMMAP, "map", "tree.nwk", "traits.csv", "--rates", "Q.csv", "--states", ",".join(states)]
    for name, count in (("many.h5", OUR_MAPS), ("few.h5", EXPORTED_MAPS)):
        run([*mapping, "--root", ",".join(map(repr, root)), "--maps", str(count), "-o", name], folder)
    run([*HPCSIMMAP, "export", "few.h5", "--to", "simmap", "-o", "ours.simmap"], folder)
    run(["Rscript", str(Path(__file__).with_suffix(".R").resolve()), str(folder), str(maps)], folder)

    answers = json.loads((folder / "answers.json").read_text())
    assert len(states) > 2 or answers["density"] == "densityMap"
    many, few = (hs.load_maps(folder / name)["trait"] for name in ("many.h5", "few.h5"))
    exact = hs.expectations(tree, trait, Q, root=root)
    theirs = hs.read_simmap(folder / "theirs.simmap")
    order = [theirs.states.index(state) for state in states]
    p_values = [
        same_distribution(ours, others)
        for ours, others in zip(
            variables(many.changes, many.dwell), variables(**tallied(answers["theirs"])), strict=True
        )
    ]
    return {
        "phytools": answers["version"],
        "log-likelihood": abs(exact.log_likelihood - answers["log_likelihood"]),
        "marginals": np.abs(exact.node_probabilities[many.internal_nodes] - answers["marginals"]).max(),
        "they read ours": mismatch(few.changes, few.dwell, answers["ours"]),
        "we read theirs": mismatch(
            theirs.changes[:, order][..., order], theirs.dwell[:, order], answers["theirs"]
        ),
        "our changes": many.changes.sum(axis=(1, 2)).mean(),
        "their changes": np.mean(answers["theirs"]["counted"]),
        "tests": len(p_values),
        "least p": min(p_values),
    }


def tallied(answer: dict) -> dict[str, np.ndarray]:
    return {"changes": np.array(answer["changes"]), "dwell": np.array(answer["dwell"])}


def variables(changes: np.ndarray, dwell: np.ndarray) -> list[np.ndarray]:
    kinds = changes[:, ~np.eye(dwell.shape[1], dtype=bool)]
    return [changes.sum(axis=(1, 2)), *kinds.T, *dwell.T[1:]]


def mismatch(changes: np.ndarray, dwell: np.ndarray, answer: dict) -> float:
    """The largest difference, over all maps, in a count or in a state's time."""
    theirs, total = tallied(answer), changes.sum(axis=(1, 2))
    differences = changes - theirs["changes"], total - answer["counted"], dwell - theirs["dwell"]
    return float(max(np.abs(difference).max() for difference in differences))


def same_distribution(ours: np.ndarray, theirs: np.ndarray, permutations: int = 20_000) -> float:
    """The p-value of the Kolmogorov-Smirnov distance over up to 50 quantile bins. Exact, even with ties."""
    pooled = np.concatenate([ours, theirs])
    bins = np.searchsorted(np.unique(np.quantile(pooled, np.linspace(0, 1, 51))), pooled)
    totals = np.bincount(bins)
    observed = np.bincount(bins[len(ours) :], minlength=len(totals))
    shuffled = np.random.default_rng(0).multivariate_hypergeometric(totals, len(theirs), permutations)
    excess = np.vstack([observed, shuffled]) / len(theirs) - totals / len(pooled)
    distances = np.abs(excess.cumsum(axis=1)).max(axis=1)
    return float(np.mean(distances >= distances[0] - 1e-12))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--maps", type=int, default=1000, help="that phytools draws in each case")
    maps, rows = parser.parse_args().maps, []
    for name, case in CASES.items():
        with tempfile.TemporaryDirectory() as folder:
            rows.append({"case": name, **compare(Path(folder), *case, maps)})
    exact = ["log-likelihood", "marginals", "they read ours", "we read theirs"]
    table = Table.from_rows(
        rows, dict.fromkeys(exact, ".0e") | dict.fromkeys(["our changes", "their changes"], ".2f")
    )
    print(table)
    agree = all(max(table[name]) <= TOLERANCE for name in exact)
    return int(not agree or min(table["least p"]) < FALSE_ALARMS / sum(table["tests"]))


if __name__ == "__main__":
    sys.exit(main())
