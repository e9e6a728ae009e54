"""Runs both founding studies at 10,000 replicates, and sets them against independent figures.

    python -m benchmarks.founding_studies [--replicates 10000]

The reference figures are from a separate implementation in C and scipy, at 30,000 replicates (3,000 for
the Brier score). Exits with 1 on a disagreement; the false-alarm rate is about 1 in 100.
"""

from __future__ import annotations

import argparse
import json
import sys
from math import hypot

from benchmarks.measuring import HPCSIMMAP, heading, row, run, scratch

VARIABLES = ("changes:a->b", "changes:b->a", "changes", "time:a")
COVERAGE = {
    "empirical": (0.895, 0.895, 0.811, 0.918),
    "mcmc": (0.945, 0.946, 0.935, 0.926),
    "known": (0.957, 0.960, 0.957, 0.941),
}
BRIER, BRIER_ERROR = 0.107, 0.001
LIMIT = 3.6  # standard errors, for 33 comparisons


def summary(study: str, replicates: int) -> dict:
    with scratch() as folder:
        run([*HPCSIMMAP, "run", study, "--replicates", replicates, "-n", "all"], folder)
        return json.loads(run([*HPCSIMMAP, "summary", f"{study}.h5", "--json"], folder).output)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--replicates", type=int, default=10_000)
    replicates, scores = parser.parse_args().replicates, []

    found = {(r["method"], r["variable"]): r for r in summary("coverage", replicates)["coverage"]}
    heading(
        "Coverage: ours (the reference)", "method", *(f"`{name}`" for name in VARIABLES), "width of `changes`"
    )
    for method, references in COVERAGE.items():
        pairs = [(found[method, name], value) for name, value in zip(VARIABLES, references, strict=True)]
        scores += [(r["coverage"] - p) / hypot(r["se"], (p * (1 - p) / 30_000) ** 0.5) for r, p in pairs]
        row(
            f"`{method}`",
            *(f"{r['coverage']:.3f} ({p:.3f})" for r, p in pairs),
            f"{found[method, 'changes']['width']:.1f}",
        )
    print(f"\nThe largest difference is {max(map(abs, scores)):.1f} standard errors.")

    for r in summary("tips", replicates)["calibration"]:
        if (r["target"], r["state"]) == ("tips", "a"):
            gaps = [each["observed"] - each["predicted"] for each in r["bins"]]
            errors = [gap / each["se"] for gap, each in zip(gaps, r["bins"], strict=True)]
            inside = sum(each["band_low"] <= each["observed"] <= each["band_high"] for each in r["bins"])
            print(
                f"{r['method']}: Brier score {r['brier']:.4f}; bins are within {max(map(abs, gaps)):.4f} "
                f"({max(map(abs, errors)):.1f} standard errors) of the 1:1 line; "
                f"{inside} of 20 are in their 95% bands"
            )
            if r["method"] == "exact":
                scores += [*errors, (r["brier"] - BRIER) / BRIER_ERROR]
    return int(max(map(abs, scores)) > LIMIT)


if __name__ == "__main__":
    sys.exit(main())
