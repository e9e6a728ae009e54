"""The files that a study names. Each is read once, and kept so that the result can describe itself."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from hpcsimmap.formats.files import read_bytes

Loaded = TypeVar("Loaded")


@dataclass
class InputFiles:
    """Names are relative to `folder`, which holds the study file, unless `paths` places them elsewhere."""

    folder: Path
    paths: dict[str, Path] = field(default_factory=dict)
    contents: dict[str, bytes] = field(default_factory=dict)
    _loaded: dict[str, Any] = field(default_factory=dict)

    def load(self, name: str, reader: Callable[[Path], Loaded]) -> Loaded:
        if name not in self._loaded:
            path = self.paths.get(name, self.folder / name)
            self.contents[name] = read_bytes(path)
            self._loaded[name] = reader(path)
        return self._loaded[name]
