"""Builds a study from a TOML file, a built-in name or a dict, checking all of it before any work."""

from __future__ import annotations

import json
import os
import tomllib
from collections.abc import Mapping
from importlib.resources import files as package_files
from pathlib import Path
from typing import Any

import numpy as np

from hpcsimmap.errors import InputError, listing
from hpcsimmap.formats.files import decoded, read_utf8
from hpcsimmap.studies import grid
from hpcsimmap.studies.condition import Condition, read_condition
from hpcsimmap.studies.input_files import InputFiles
from hpcsimmap.studies.plugins import name_of
from hpcsimmap.studies.section import Section
from hpcsimmap.studies.study import MAX_REPLICATES, Study

StudySource = str | os.PathLike[str] | Mapping[str, Any]

DEFAULT_REPLICATES = 200
MAX_SEED = 2**63 - 1


def load_study(source: StudySource, *, replicates: int | None = None, seed: int | None = None) -> Study:
    """`replicates` and `seed`, if given, replace those of the source."""
    given = {key: value for key, value in (("replicates", replicates), ("seed", seed)) if value is not None}
    if isinstance(source, Mapping):
        return build_study("study", {**source, **given}, InputFiles(Path()))
    path = _locate(source)
    text = decoded(read_utf8(path), path)
    try:
        return build_study(path.stem, tomllib.loads(text) | given, InputFiles(path.parent))
    except tomllib.TOMLDecodeError as mistake:
        raise InputError(f"{source} is not valid TOML: {mistake}") from None
    except InputError as mistake:
        raise InputError(f"{source}: {mistake}") from None


def build_study(name: str, settings: Mapping[str, Any], files: InputFiles) -> Study:
    study = Section(_plain(settings), files)
    study.allow("replicates", "seed", "grid", *grid.TABLES)
    replicates = study.whole("replicates", 1, MAX_REPLICATES, DEFAULT_REPLICATES)
    seed = study.whole("seed", 0, MAX_SEED, 1)
    design = _as_json(
        {key: value for key, value in study.values.items() if key not in ("replicates", "seed")}
    )
    conditions = [_condition(section, _as_json(values)) for values, section in grid.conditions(study)]
    return Study(name, replicates, seed, conditions, design, files.contents)


def _condition(study: Section, values: Mapping[str, Any]) -> Condition:
    try:
        return read_condition(study, values)
    except InputError as mistake:
        where = ", ".join(f"{key} = {json.dumps(value)}" for key, value in values.items())
        raise InputError(f"{mistake} (where the grid sets {where})" if where else str(mistake)) from None


def _locate(source: str | os.PathLike[str]) -> Path:
    path = Path(source)
    built_in = {file.stem: file for file in Path(str(package_files("hpcsimmap.jobs"))).glob("*.toml")}
    if path.exists() and not path.is_dir():
        return path
    if str(source) in built_in:
        return built_in[str(source)]
    raise InputError(f"{source} is neither a file nor a built-in study ({listing(sorted(built_in), 20)})")


def _plain(value: Any) -> Any:
    """Python's other sequences and numbers, as TOML would give them."""
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [_plain(item) for item in value]
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _as_json(settings: Mapping[str, Any]) -> dict[str, Any]:
    def named(value: Any) -> str:
        if not callable(value):
            raise InputError(
                f"{value!r:.80} cannot be stored; use numbers, text, lists, tables and functions"
            )
        return name_of(value)

    return json.loads(json.dumps(settings, default=named))
