"""Runs a job again from its result alone."""

from __future__ import annotations

import os

from hpcsimmap.mapping import job as mapping
from hpcsimmap.scheduler.running import run_job
from hpcsimmap.store.reader import Result
from hpcsimmap.studies import running as studies


def replay(result: str | os.PathLike[str], output: str | os.PathLike[str]) -> Result:
    """Repeats a `map` or a `run`. This runs any plug-in files that a study has stored."""
    with Result(result) as stored:
        job = mapping.job_of(stored) if stored.kind == "maps" else studies.job_of(stored)
    return run_job(job, output)
