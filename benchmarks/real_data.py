"""Runs published data sets, untouched, and compares likelihoods and fits with those of phytools.

    python -m benchmarks.real_data FOLDER

Each subfolder of FOLDER holds a data set and a `phytools.json`, whose `fits` give the `tree` and `data`
files, `trait_column`, `preparation`, `model`, `states`, and phytools' `Q` and `log_likelihood` (or those
of a `second_opinion`). Exits with 1 if a data set fails to map, a log-likelihood differs by more than 1e-6,
or a fit is worse than the recorded one.
"""

from __future__ import annotations

import argparse
import json
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

import hpcsimmap as hs
from hpcsimmap.formats.files import read_utf8
from hpcsimmap.formats.tip_comments import tip_table
from hpcsimmap.formats.traits import TraitTable
from hpcsimmap.formats.tree_file import TreeFile

TOLERANCE = 1e-6


@dataclass(frozen=True)
class Case:
    """One entry of `fits`. Its fields are prose, from which the options are read."""

    folder: Path
    record: dict[str, Any]

    @property
    def files(self) -> tuple[Path, Path]:
        return self.folder / self.record["tree"].split()[0], self.folder / self.record["data"]

    @property
    def column(self) -> str:
        described = self.record["trait_column"]
        found = re.match(r"character \d+ \(([a-z]+)\)|character (\d+)|tip comment '(.*)'", described)
        return found[found.lastindex] if found else described

    @property
    def unit_lengths(self) -> bool:
        return "no branch lengths" in self.record["preparation"]

    @property
    def references(self) -> list[dict[str, Any]]:
        return [fit for fit in (self.record, self.record.get("second_opinion", {})) if "Q" in fit]

    def tree_and_trait(self) -> tuple[hs.Tree, hs.Trait]:
        """The tree and tip states that phytools was given."""
        tree_path, data_path = self.files
        numbered = re.search(r"\(tree (\d+)", self.record["tree"])
        number = int(numbered[1]) if numbered else 1
        tree = hs.read_tree(tree_path, number=number, unit_lengths=self.unit_lengths)
        if "tip comment" in self.record["trait_column"]:  # of this one tree, not of the whole sample
            file = TreeFile(data_path, read_utf8(data_path))
            trait = TraitTable([tip_table(file, [file.trees[number - 1]])], tree.tip_labels)[self.column]
        else:
            trait = hs.read_traits(data_path, tree)[self.column]
        likelihood = trait.likelihood.copy()
        if recoded := re.search(r"tip (\S+) recoded as missing", self.record["preparation"]):
            likelihood[tree.tip_labels.index(recoded[1])] = 1
        return tree, hs.Trait(trait.tips, trait.states, likelihood, trait.name)

    def maps_untouched(self) -> bool:
        """Whether `hpcsimmap map`, with its defaults, runs on the files as they are."""
        options = ["--trait", self.column, "--model", self.record["model"]]
        options += ["--unit-lengths"] * self.unit_lengths
        with tempfile.TemporaryDirectory() as scratch:
            command = [
                sys.executable,
                "-m",
                "hpcsimmap",
                "map",
                *self.files,
                *options,
                "-o",
                f"{scratch}/maps.h5",
            ]
            done = subprocess.run(command, capture_output=True, text=True)
        if done.returncode:
            print(done.stderr, file=sys.stderr)
        return done.returncode == 0


def compare(case: Case) -> bool:
    """Prints a row of the table, and returns whether it passes."""
    tree, trait = case.tree_and_trait()
    counted = trait.likelihood[trait.known].sum(axis=0).tolist() == case.record["unambiguous_counts"]
    mapped = case.maps_untouched()
    row = f"{case.folder.name:19}{case.column:11}{case.record['model']:6}{len(tree.tips):6}"
    row += f"{'same' if counted else 'DIFFER':>8}{'ran' if mapped else 'FAILED':>8}"
    if not case.references:
        print(f"{row}   phytools gives no fit")
        return counted and mapped
    error = max(
        abs(hs.log_likelihood(tree, trait, np.array(fit["Q"])) - fit["log_likelihood"])
        for fit in case.references
    )
    best = max(fit["log_likelihood"] for fit in case.references)
    gain = hs.fit(tree, trait, model=case.record["model"]).log_likelihood - best
    print(f"{row}{error:12.1e}{best:16.6f}{gain:+12.1e}", flush=True)
    return counted and mapped and error <= TOLERANCE and gain >= -TOLERANCE


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    records = sorted(parser.parse_args().folder.glob("*/phytools.json"))
    if not records:
        parser.error("no subfolder has a phytools.json")
    print(f"{'data set':19}{'trait':11}{'model':6}{'tips':>6}{'counts':>8}{'map':>8}", end="")
    print(f"{'error at Q':>12}{'their optimum':>16}{'our gain':>12}")
    passed = [
        compare(Case(path.parent, fit)) for path in records for fit in json.loads(path.read_text())["fits"]
    ]
    print(f"{sum(passed)} of {len(passed)} pass")
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
