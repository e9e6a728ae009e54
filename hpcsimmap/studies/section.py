"""Typed access to one table of a study file. Every mistake is reported with its key."""

from __future__ import annotations

import difflib
import json
import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from hpcsimmap.errors import InputError
from hpcsimmap.studies.input_files import InputFiles


@dataclass(frozen=True)
class Section:
    """`prefix` is the table's dotted name, such as "method.mcmc."

    A getter without a default treats its key as required.
    """

    values: Mapping[str, Any]
    files: InputFiles
    prefix: str = ""

    def __contains__(self, key: str) -> bool:
        return key in self.values

    def error(self, key: str, problem: str) -> InputError:
        return InputError(f"{self.prefix}{key} {problem}")

    def wrong(self, key: str, wanted: str) -> InputError:
        shown = json.dumps(self.values[key], default=str, ensure_ascii=False)
        return self.error(key, f"is {shown if len(shown) < 80 else shown[:76] + ' ...'}; give {wanted}")

    @contextmanager
    def blaming(self, key: str) -> Iterator[None]:
        """Names `key` as the place of any mistake that the library finds in its value."""
        try:
            yield
        except InputError as mistake:
            raise InputError(f"{self.prefix}{key}: {mistake}") from None

    def allow(self, *keys: str) -> None:
        for key in self.values:
            if key not in keys:
                close = difflib.get_close_matches(str(key), keys, n=1)
                hint = f"did you mean {close[0]}?" if close else f"the keys here are {', '.join(keys)}"
                raise self.error(key, f"is an unknown key; {hint}")

    def refuse(self, keys: Sequence[str], reason: str) -> None:
        """For keys that are known, but would have no effect beside the others."""
        for key in keys:
            if key in self:
                raise self.error(key, f"does not apply {reason}; remove it")

    def one_of(self, *keys: str, required: bool = True) -> str | None:
        given = [key for key in keys if key in self]
        if len(given) > 1:
            raise self.error(given[0], f"and {self.prefix}{given[1]} exclude each other; keep one")
        if required and not given:
            raise InputError(f"[{self.prefix[:-1]}] needs one of the keys {', '.join(keys)}")
        return given[0] if given else None

    def _get(self, key: str, default: Any, kind: type | tuple[type, ...], wanted: str) -> Any:
        if key not in self:
            if default is None:
                raise self.error(key, f"is missing; give {wanted}")
            return default
        value = self.values[key]
        if not isinstance(value, kind) or (isinstance(value, bool) and kind is not bool):
            raise self.wrong(key, wanted)
        return value

    def whole(self, key: str, low: int, high: int, default: int | None = None) -> int:
        wanted = f"a whole number from {low:,} to {high:,}"
        value = self._get(key, default, (int, float), wanted)
        if not (low <= value <= high and value == int(value)):  # TOML reads 1e6 as a float
            raise self.wrong(key, wanted)
        return int(value)

    def number(
        self, key: str, default: float | None = None, *, high: float = math.inf, zero: bool = False
    ) -> float:
        wanted = "a number " + ("of 0 or more" if zero else "above 0")
        wanted += f" and at most {high:g}" if high < math.inf else ""
        value = self._get(key, default, (int, float), wanted)
        if not (0 <= value <= high and value < 1e300 and (zero or value > 0)):
            raise self.wrong(key, wanted)
        return float(value)

    def flag(self, key: str) -> bool:
        return self._get(key, False, bool, "true or false")

    def text(self, key: str, default: str | None = None) -> str:
        return self._get(key, default, str, "text in quotes")

    def choice(self, key: str, choices: Sequence[str], default: str | None = None) -> str:
        wanted = "one of " + ", ".join(f'"{choice}"' for choice in choices)
        value = self._get(key, default, str, wanted)
        if value not in choices:
            raise self.wrong(key, wanted)
        return value

    def section(self, key: str, *, required: bool = True) -> Section:
        values = self._get(key, None if required else {}, Mapping, f"a table: [{self.prefix}{key}]")
        return Section(values, self.files, f"{self.prefix}{key}.")
