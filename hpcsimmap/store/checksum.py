"""A part ends with the CRC-32 of its HDF5 bytes, so that one which a lost node left with holes is redone."""

from __future__ import annotations

import zlib
from pathlib import Path

SIZE = 4
BLOCK = 1 << 20


def checksum(path: Path, length: int) -> bytes:
    """Of the first `length` bytes."""
    value = 0
    with path.open("rb") as file:
        for start in range(0, length, BLOCK):
            value = zlib.crc32(file.read(min(BLOCK, length - start)), value)
    return value.to_bytes(SIZE)


def is_intact(part: Path) -> bool:
    length = max(part.stat().st_size - SIZE, 0)
    with part.open("rb") as file:
        file.seek(length)
        return length > 0 and file.read() == checksum(part, length)
