"""Studies from Python."""

from __future__ import annotations

import json
import os
from pathlib import Path
from tempfile import TemporaryDirectory

from hpcsimmap.errors import InputError
from hpcsimmap.scheduler.running import run_job
from hpcsimmap.store import study_layout
from hpcsimmap.store.reader import Result
from hpcsimmap.studies.input_files import InputFiles
from hpcsimmap.studies.study import Study
from hpcsimmap.studies.study_file import StudySource, build_study, load_study


def run_study(
    study: StudySource,
    output: str | os.PathLike[str],
    *,
    replicates: int | None = None,
    seed: int | None = None,
    force: bool = False,
) -> Result:
    """Run a study file, a built-in study or a dict with a study file's keys, as `hpcsimmap run` does.

    In a dict, `function` may be the function itself. Under `mpiexec`, every rank makes this call.
    """
    return run_job(load_study(study, replicates=replicates, seed=seed), Path(output), force=force)


def job_of(result: Result) -> Study:
    """The study behind a result, from that file alone. This runs any plug-in files stored in it."""
    result.require(study_layout.KIND)
    stored = study_layout.Description.from_json(json.loads(result.header["description"]))
    if stored.checked:
        raise InputError(f"{result.path} is a check; repeat it with `hpcsimmap check {stored.checked}`")
    settings = {
        **stored.settings,
        "seed": stored.seed,
        "replicates": result.task_count // len(stored.conditions),
    }
    with TemporaryDirectory() as folder:
        files = InputFiles(Path(folder))
        for number, file in result.header["files"].items():
            files.paths[file["name"]] = Path(folder, str(int(number)))
            files.paths[file["name"]].write_bytes(file["content"].tobytes())
        return build_study(stored.name, settings, files)
