"""A job whose rows are known in closed form, and that misbehaves on request.

Run as a script, it is a command like `hpcsimmap run`.
"""

from __future__ import annotations

import argparse
import os
import signal
import sys
import time
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from hpcsimmap.cli import execution
from hpcsimmap.errors import InputError
from hpcsimmap.scheduler import team
from hpcsimmap.scheduler.job import describe
from hpcsimmap.store import saver
from hpcsimmap.store.format import WHOLE
from hpcsimmap.store.output import claim
from hpcsimmap.store.writer import Head


@dataclass(frozen=True)
class ToyJob:
    task_count: int = 50
    seed: int = 1
    seconds: float = 0.0
    #: What happens at task `fault_at` (-1 for any): "raise", "input", "exit", or the name of a signal.
    fault: str = ""
    fault_at: int = 0
    #: A file that gets a line for each task that is run: the task and the process.
    log: Path | None = None
    grain: int = 1
    kind = "toy"

    def identity(self):
        return {"seed": self.seed, "method": {"name": "toy"}}

    def header(self):
        return {"title": "Å toy", "seed": self.seed, "names": ["a", "β"], "inner": {"grid": np.eye(2)}}

    def dimensions(self):
        return {"square": ["from", "to"]}

    def run(self, start, stop):
        for task in range(start, stop):
            if self.seconds:
                time.sleep(self.seconds)
            if self.fault and self.fault_at in (task, -1):
                self._misbehave()
            if self.log:
                with self.log.open("a") as file:
                    file.write(f"{task} {os.getpid()}\n")
        tasks = np.arange(start, stop)
        ragged = np.repeat(tasks, tasks % 4)
        tables = {
            "even": {"task": tasks, "square": (tasks * self.seed)[:, None, None] + np.eye(2, dtype=int)},
            "ragged": {"task": ragged, "value": ragged / 7, "flag": ragged % 2 == 0},
        }
        if len(rare := tasks[tasks % 17 == 16]):
            tables["rare"] = {"task": rare, "reason": np.array([f"é{task}" for task in rare])}
        return tables

    def _misbehave(self):
        if self.fault == "raise":
            raise ZeroDivisionError("on purpose")
        if self.fault == "input":
            raise InputError("a bad tree")
        if self.fault == "exit":
            sys.exit(0)
        os.kill(os.getpid(), signal.Signals[self.fault])


def interrupted(job, path, held, shard=WHOLE):
    """Leave what a killed job would: one part for each range in `held`. Returns the job's fingerprint."""
    head = Head(describe(job), shard, job.header(), job.dimensions(), [{"command": ["killed"]}])
    with claim(path, head, force=False):
        saving = saver.Saver(path, head.description.fingerprint, rank=0, checkpoint=lambda: None)
        for span in held:
            saving.add(span, replace(job, log=None).run(span.start, span.stop), seconds=0)
            saving.save()
    return head.description.fingerprint


def logged_tasks(log):
    return [int(line.split()[0]) for line in log.read_text().splitlines()]


def add_arguments(parser):
    parser.add_argument("--tasks", type=int, default=50)
    parser.add_argument("--seconds", type=float, default=0.0)
    parser.add_argument("--fault", default="")
    parser.add_argument("--fault-at", type=int, default=0)
    parser.add_argument("--log", type=Path)
    execution.add_arguments(parser)


def main(arguments: argparse.Namespace):
    job = ToyJob(arguments.tasks, 1, arguments.seconds, arguments.fault, arguments.fault_at, arguments.log)
    return execution.execute(arguments, lambda: job, Path("toy.h5"))


if __name__ == "__main__":
    from hpcsimmap.cli import main as command

    saver.SAVE_SECONDS, saver.FOLD = 0.05, 3
    team.GRACE_SECONDS = float(os.environ.get("TOY_GRACE", team.GRACE_SECONDS))
    execution.print_summary = lambda _: print("finished")
    command.COMMANDS["toy"] = "a toy job"
    sys.modules["hpcsimmap.cli.toy"] = sys.modules[__name__]
    sys.exit(command.main(["toy", *sys.argv[1:]]))
