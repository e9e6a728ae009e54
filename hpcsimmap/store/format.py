"""The layout that finished results, shards and parts share. docs/file-format.md describes it."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from hpcsimmap.errors import InputError

FORMAT_NAME = "hpcsimmap"
#: A reader opens any minor version of its own major version.
FORMAT_VERSION = (1, 0)

Columns = dict[str, NDArray[Any]]
Tables = dict[str, Columns]


class UnreadableError(InputError):
    """A file that is damaged, or is not a result."""


@dataclass(frozen=True)
class Shard:
    """Share `number` of `count` equal shares of a job's tasks, counted from 1."""

    number: int = 1
    count: int = 1

    def tasks(self, task_count: int) -> range:
        return range((self.number - 1) * task_count // self.count, self.number * task_count // self.count)

    def __str__(self) -> str:
        return f"{self.number}/{self.count}"


WHOLE = Shard()


@dataclass(frozen=True)
class Description:
    """Which job a file belongs to. `identity` is canonical JSON."""

    kind: str
    task_count: int
    identity: str

    @classmethod
    def of(cls, kind: str, task_count: int, identity: Mapping[str, Any]) -> Description:
        return cls(kind, task_count, json.dumps(identity, sort_keys=True))

    @classmethod
    def read(cls, file: h5py.File) -> Description:
        return cls(file.attrs["kind"], int(file.attrs["task_count"]), decoded(file["identity"]))

    @cached_property
    def fingerprint(self) -> str:
        """Equal for two jobs exactly when they may share tasks."""
        return hashlib.sha256(f"{self.kind}\n{self.identity}".encode()).hexdigest()

    def differences(self, other: Description) -> list[str]:
        """The names of the settings in which the jobs differ."""
        if self.kind != other.kind:
            return [f"kind ({other.kind}, not {self.kind})"]
        return list(_differences(json.loads(self.identity), json.loads(other.identity), ""))


def _differences(ours: Any, theirs: Any, name: str) -> Iterator[str]:
    if isinstance(ours, dict) and isinstance(theirs, dict):
        for key in sorted(ours.keys() | theirs.keys()):
            yield from _differences(ours.get(key), theirs.get(key), f"{name}.{key}" if name else key)
    elif json.dumps(ours) != json.dumps(theirs):
        yield name


def parts_folder(path: Path) -> Path:
    """Where the unmerged work on a result is kept."""
    return Path(f"{path.resolve() if path.is_symlink() else path}.parts")


def result_path(path: Path) -> Path:
    """The result that a name stands for: a shell completes an unfinished one to its parts folder."""
    return path.with_suffix("") if path.suffix == ".parts" and path.is_dir() else path


def job_file(path: Path) -> Path:
    """The file that holds the header of an unfinished result."""
    return parts_folder(path) / "job.h5"


def part_files(path: Path) -> list[Path]:
    return sorted(parts_folder(path).glob("part-*.h5"))


def open_file(path: Path) -> h5py.File:
    """Open one file of any role, refusing what this version cannot read."""
    try:
        # Files never change once they have their name, and many cluster file systems have no locks.
        # With a driver of our own, HDF5 lets the user's script open the same file with its defaults.
        file = h5py.File(path, "r", driver="stdio", locking=False)
    except OSError:
        path.open("rb").close()  # the system names a missing or forbidden file better than HDF5 does
        raise (damaged(path) if h5py.is_hdf5(path) else _not_a_result(path)) from None
    try:
        if file.attrs.get("format") != FORMAT_NAME:
            raise _not_a_result(path)
    except KeyError:
        raise damaged(path) from None
    major, minor = file.attrs["format_version"]
    if major > FORMAT_VERSION[0]:
        raise InputError(
            f"{path} has file format {major}.{minor}, and this hpcsimmap reads format {FORMAT_VERSION[0]}; "
            "upgrade hpcsimmap"
        )
    return file


def damaged(path: Path) -> UnreadableError:
    return UnreadableError(f"{path} is cut short or damaged; copy it again or rerun its job")


def _not_a_result(path: Path) -> UnreadableError:
    return UnreadableError(f"{path} is not a result file of `hpcsimmap run`, `map` or `check`")


def encoded(values: Any) -> NDArray[Any]:
    """An array that HDF5 can hold: text becomes UTF-8 of any length."""
    if isinstance(values, list | tuple) and all(isinstance(value, str) for value in values):
        return np.array(values, h5py.string_dtype())
    array = np.asarray(values)
    return array.astype(h5py.string_dtype()) if array.dtype.kind in "OUT" else array


def decoded(dataset: h5py.Dataset, rows: slice | tuple[()] = ()) -> Any:
    """The inverse of `encoded`: text comes back as `str`, or as an object array of `str`."""
    return (dataset.asstr() if dataset.dtype.kind == "O" else dataset)[rows]


class Header(Mapping[str, Any]):
    """What a job stored once. An entry is read each time it is asked for; a dict comes back as a Header."""

    def __init__(self, group: h5py.Group) -> None:
        self._group = group

    def __getitem__(self, name: str) -> Any:
        entry = self._group[name]
        if isinstance(entry, h5py.Group):
            return Header(entry)
        value = decoded(entry)
        return value.item() if isinstance(value, np.generic) else value

    def __iter__(self) -> Iterator[str]:
        return iter(self._group)

    def __len__(self) -> int:
        return len(self._group)
