"""Kills jobs at random moments, resumes them on another number of ranks, and compares the results.

    python -m benchmarks.cluster.faults [--kills 200]

A kill is a SIGKILL of one rank or of all. Exits with 1 if a result differs from the uninterrupted one, or
if over 10 seconds of any rank's work is lost.
"""

from __future__ import annotations

import argparse
import os
import random
import signal
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from benchmarks.cluster import slow_study
from benchmarks.measuring import HPCSIMMAP, MPIEXEC, scratch
from hpcsimmap.errors import InputError
from hpcsimmap.store.format import parts_folder
from hpcsimmap.store.reader import Result

MOST_LOST_SECONDS = 10


@dataclass(frozen=True)
class Kill:
    phase: str
    victims: str
    lost_tasks: int  # by the rank that lost most


@dataclass(frozen=True)
class Victim:
    """A command that takes `-o`, and notes each task and its process in the file `log`."""

    command: list[str]
    tasks: int
    longest_life: float

    def start(self, folder: Path, ranks: int) -> subprocess.Popen:
        (folder / "log").write_text("")
        quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        return subprocess.Popen(
            [MPIEXEC, "-n", str(ranks), *self.command, "-o", "out.h5"], cwd=folder, **quiet
        )

    def torment(self, folder: Path, most_kills: int, chance: random.Random) -> list[Kill]:
        """Kills and resumes the job until it is done. Half the runs that reach the merge are killed in it."""
        kills, ranks, done = [], 0, 0
        while True:
            ranks = chance.choice([count for count in (1, 2, 3) if count != ranks])
            job = self.start(folder, ranks)
            moment = time.monotonic() + chance.uniform(0, self.longest_life)
            in_merge = chance.random() < 0.5
            while job.poll() is None and (len(kills) == most_kills or time.monotonic() < moment):
                if in_merge and len(kills) < most_kills and self._merging(folder, done):
                    time.sleep(chance.uniform(0, 0.01))
                    break
                time.sleep(0.005)
            targets = _ranks_of(job.pid)
            victims = chance.choice(["one rank", "all ranks"])
            for target in chance.sample(targets, 1) if targets and victims == "one rank" else targets:
                with suppress(ProcessLookupError):
                    os.kill(target, signal.SIGKILL)
            if job.wait() == 0:
                return kills
            if not targets:
                sys.exit(f"a job that was not killed failed with status {job.returncode}")
            saved, ran = _saved(folder / "out.h5"), _logged(folder)
            lost = Counter(process for task, process in ran if task not in saved)
            phase = "tasks" if ran else "start-up"
            if len(saved) == self.tasks:
                phase = "merge" if parts_folder(folder / "out.h5").exists() else "summary"
            kills.append(Kill(phase, victims, max(lost.values(), default=0)))
            done = len(saved)

    def _merging(self, folder: Path, done: int) -> bool:
        drafts = any(parts_folder(folder / "out.h5").glob("*.tmp"))
        return (
            drafts
            and len(_logged(folder)) + done == self.tasks
            and len(_saved(folder / "out.h5")) == self.tasks
        )


def _ranks_of(process: int) -> list[int]:
    """The descendants of our own launcher that run Python."""
    with suppress(OSError):
        children = Path(f"/proc/{process}/task/{process}/children").read_text().split()
        own = [process] if "python" in Path(f"/proc/{process}/comm").read_text() else []
        return own or [rank for child in children for rank in _ranks_of(int(child))]
    return []


def _logged(folder: Path) -> list[tuple[int, ...]]:
    return [tuple(map(int, line.split())) for line in (folder / "log").read_text().splitlines()]


def _saved(path: Path) -> set[int]:
    try:
        with Result(path) as result:
            return {task for span in result.tasks for task in span}
    except InputError:
        return set()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--kills", type=int, default=200)
    wanted, kills, same = parser.parse_args().kills, [], []
    with scratch() as home:
        command = [*HPCSIMMAP, "run", str(slow_study.write_study(home)), "--replicates", "1000"]
        victim = Victim(command, 1000, longest_life=15)
        began = time.monotonic()
        victim.start(home, 1).wait()
        task_seconds = (time.monotonic() - began) / victim.tasks

        def keep_tormenting(_: int) -> None:
            while len(kills) < wanted:
                with scratch() as folder:
                    kills.extend(victim.torment(folder, 10, random.Random()))
                    same.append(slow_study.same_rows(folder / "out.h5", home / "out.h5"))

        with ThreadPoolExecutor(6) as threads:
            list(threads.map(keep_tormenting, range(6)))
    lost = max(kill.lost_tasks for kill in kills) * task_seconds
    print(
        f"{len(kills)} kills:", dict(Counter(k.phase for k in kills)), dict(Counter(k.victims for k in kills))
    )
    print(f"{sum(same)} of {len(same)} results equal the uninterrupted one; a rank lost {lost:.1f} s at most")
    return int(not all(same) or lost > MOST_LOST_SECONDS)


if __name__ == "__main__":
    sys.exit(main())
