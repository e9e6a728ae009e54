"""Simulated trees and traits, saved as a user would have them, and commands run on them."""

from __future__ import annotations

import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import hpcsimmap as hs
from hpcsimmap.formats.trees import write_newick
from hpcsimmap.kernels import random_trees
from hpcsimmap.kernels.randomness import Stream

HPCSIMMAP = [sys.executable, "-m", "hpcsimmap"]


def write_data(folder: Path, tips: int, Q: np.ndarray, unknown: int = 0) -> list[str]:
    """Writes tree.nwk, of height 1, and traits.csv, with the column `trait`. Returns the states."""
    stream, states = Stream("user files", tips, len(Q)), list("abcdefgh"[: len(Q)])
    tree = hs.Tree(*random_trees.birth_death(tips, 1.0, 0.0, 1.0, stream))
    tree = tree.with_lengths(tree.length / tree.height)
    cells = np.array(states)[hs.simulate(tree, Q, seed=stream)[0].node_states[tree.tips]]
    cells[stream.generator().choice(tips, unknown, replace=False)] = "?"
    write_newick(folder / "tree.nwk", tree)
    rows = "".join(f"{tip},{cell}\n" for tip, cell in zip(tree.tip_labels, cells.tolist(), strict=True))
    (folder / "traits.csv").write_text(f"species,trait\n{rows}")
    return states


def equal_rates(states: int, leaving: float) -> np.ndarray:
    return leaving * (1 - states * np.eye(states)) / (states - 1)


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    megabytes: float
    output: str


def run(command: list[str], folder: Path) -> Cost:
    """The whole process is measured, start-up included."""
    start = time.perf_counter()
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{' '.join(command)} failed")
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, output)
