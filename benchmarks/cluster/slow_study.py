"""A real study whose replicates also sleep, so that it lasts for minutes and leaves the cores free."""

import os
import time
from pathlib import Path

import h5py
import numpy as np

SECONDS = 0.05
STUDY = """
[tree]
process = "yule"
tips = 30
[truth]
states = 2
rate = 1
[method.slow]
function = "{file}:slow"
maps = 500
"""


def slow(tree, trait, n, seed):
    """Notes the replicate and the process in the file `log`."""
    time.sleep(SECONDS)
    with Path("log").open("a") as log:
        log.write(f"{seed.key[2]} {os.getpid()}\n")
    return [[-1, 1], [1, -1]]


def write_study(folder: Path) -> Path:
    (folder / "slow.toml").write_text(STUDY.format(file=Path(__file__).resolve()))
    return folder / "slow.toml"


def same_rows(first: Path, second: Path) -> bool:
    """Compares the tables of two results, bit for bit, through h5py alone."""

    def columns(path: Path) -> dict[str, bytes]:
        with h5py.File(path) as file:
            return {
                f"{name}/{column}": np.asarray(table[column]).tobytes()
                for name, table in file["tables"].items()
                for column in table.attrs["columns"]
            }

    return columns(first) == columns(second) != {}
