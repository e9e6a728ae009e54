"""`hpcsimmap summary`: a result's finding and tables, as text or JSON."""

from __future__ import annotations

import argparse
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from hpcsimmap.cli.data_options import names
from hpcsimmap.errors import InputError

if TYPE_CHECKING:
    from hpcsimmap.analysis.document import Document
    from hpcsimmap.store.reader import Result


@dataclass(frozen=True)
class View:
    """How a result is to be summarised. `report` takes the same options."""

    level: float = 0.95
    bins: int = 20
    traits: Sequence[str] | None = None
    by_class: bool = False

    @classmethod
    def of(cls, arguments: argparse.Namespace) -> View:
        return cls(arguments.level, arguments.bins, arguments.trait, arguments.by_class)

    def document(self, result: Result, *, page: bool) -> Document:
        if self._is_maps(result):
            from hpcsimmap.analysis.maps import report as maps

            document = maps.describe(result, self.level, self.traits, self.by_class, page)
        else:
            from hpcsimmap.analysis.studies import report, summarize_study

            document = report.describe(summarize_study(result, self.level, self.bins))
        return document if result.complete else replace(document, notes=[result.progress, *document.notes])

    def data(self, result: Result) -> dict[str, Any]:
        if self._is_maps(result):
            from hpcsimmap.analysis.maps import report as maps

            tables = maps.data(result, self.level, self.traits, self.by_class)
        else:
            from hpcsimmap.analysis.studies import summarize_study

            tables = summarize_study(result, self.level, self.bins).to_json()
        progress = {"done": result.done_count, "tasks": result.task_count, "complete": result.complete}
        return {"kind": result.kind, "progress": progress, **tables}

    def _is_maps(self, result: Result) -> bool:
        if result.kind != "maps" and (self.traits or self.by_class):
            raise InputError(f"{result.path} is not a result of `map`; leave out --trait and --by-class")
        return result.kind == "maps"


def add_view_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a result of `map`, `run` or `check`, finished or not")
    parser.add_argument("--level", type=_level, default=View.level, help="of the intervals (default: 0.95)")
    parser.add_argument(
        "--bins", type=int, default=View.bins, help="bins of predicted probability in a study (default: 20)"
    )
    parser.add_argument("--trait", type=names, metavar="NAME[,NAME]", help="only these mapped traits")
    parser.add_argument("--by-class", action="store_true", help="show hidden-rate maps by rate class")


def _level(text: str) -> float:
    try:
        if 0 < (level := float(text)) < 1:
            return level
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text} is not a number between 0 and 1, such as 0.95")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_view_arguments(parser)
    parser.add_argument("--json", action="store_true", help="print every table, in full, as one JSON object")


def main(arguments: argparse.Namespace) -> None:
    print_summary(arguments.file, View.of(arguments), as_json=arguments.json)


def print_summary(path: str | os.PathLike[str], view: View | None = None, *, as_json: bool = False) -> None:
    from hpcsimmap.analysis.document.strict_json import render_json
    from hpcsimmap.analysis.document.text import render_text
    from hpcsimmap.store.reader import Result

    view = view or View()
    with Result(path) as result:
        print(render_json(view.data(result)) if as_json else render_text(view.document(result, page=False)))
