"""Opens files, and words what goes wrong."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from hpcsimmap.errors import InputError

FilePath = str | os.PathLike[str]


def read_bytes(path: FilePath) -> bytes:
    try:
        return Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}; check the path") from None


def read_utf8(path: FilePath) -> bytes:
    return as_utf8(read_bytes(path), path)


def as_utf8(data: bytes, path: FilePath) -> bytes:
    """Unicode text as UTF-8, with no byte-order mark or no-break spaces. Large tree files stay bytes."""
    encoding = json.detect_encoding(data)
    utf8 = data if encoding == "utf-8" else decoded(data, path, encoding).encode()
    return utf8 if utf8.isascii() else utf8.replace("\N{NO-BREAK SPACE}".encode(), b" ")


def decoded(data: bytes, path: FilePath, encoding: str = "utf-8") -> str:
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        raise InputError(
            f"{path}, line {line_at(data, error.start)}: this is not UTF-8 text; "
            'save the file as UTF-8 (in Excel, "CSV UTF-8" or .xlsx)'
        ) from None


def line_at(data: bytes, offset: int) -> int:
    return max(data.count(b"\n", 0, offset), data.count(b"\r", 0, offset)) + 1


@contextmanager
def writing(path: FilePath) -> Iterator[TextIO]:
    """A text file that takes the place of `path` only once it is whole."""
    partial = Path(f"{path}.{os.getpid()}.partial")
    try:
        with partial.open("w", encoding="utf-8", newline="") as file:
            try:
                yield file
                file.flush()
                partial.replace(path)
            finally:
                partial.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
