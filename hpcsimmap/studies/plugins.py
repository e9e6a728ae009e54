"""A user's Python function, named in a study as "file.py:function" or "module:function"."""

from __future__ import annotations

import inspect
import runpy
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib import import_module
from typing import Any

from hpcsimmap.errors import InputError
from hpcsimmap.studies.input_files import InputFiles
from hpcsimmap.studies.section import Section


def plug_in(section: Section, *arguments: str) -> Callable[..., Any]:
    """The section's `function` with its `options` bound, checked to take the named arguments."""
    function = section.values["function"]
    if not callable(function):
        reference = section.text("function")
        with section.blaming("function"):
            function = _find(reference, section.files)
    options = section.section("options", required=False).values
    try:
        inspect.signature(function).bind(*arguments, **options)
    except TypeError as mismatch:
        call = ", ".join([*arguments, *(f"{option}=..." for option in options)])
        raise section.error("function", f"cannot be called with ({call}): {mismatch}") from None
    # The code is an input, so that an edited function never adds to the results of the old one.
    with suppress(OSError, TypeError):
        section.files.contents[section.prefix + name_of(function)] = inspect.getsource(function).encode()
    return partial(function, **options)


def name_of(function: Callable[..., Any]) -> str:
    return getattr(function, "__qualname__", type(function).__qualname__)


def _find(reference: str, files: InputFiles) -> Callable[..., Any]:
    place, _, name = reference.rpartition(":")
    if not place:
        raise InputError(f'"{reference}" names no file; write "file.py:function" or "module:function"')
    try:
        if place.endswith(".py"):
            names = files.load(place, lambda path: runpy.run_path(str(path)))
        else:
            names = vars(import_module(place))
    except InputError:
        raise
    except Exception as fault:
        raise InputError(f"{place} did not load: {type(fault).__name__}: {fault}") from None
    if not callable(names.get(name)):
        raise InputError(f"{place} has no function {name}; check its spelling")
    return names[name]
