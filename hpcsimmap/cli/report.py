"""`hpcsimmap report`: a result as one self-contained HTML page."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from hpcsimmap.cli.summary import View, add_view_arguments
from hpcsimmap.errors import InputError

SUFFIXES = (".html", ".htm")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_view_arguments(parser)
    parser.add_argument(
        "-o", "--output", type=Path, default=Path("report.html"), help="the page (default: report.html)"
    )


def main(arguments: argparse.Namespace) -> None:
    from hpcsimmap.analysis.document.page import render_page
    from hpcsimmap.formats.files import writing
    from hpcsimmap.store.reader import Result

    output = arguments.output
    if output.exists() and output.suffix.lower() not in SUFFIXES:
        raise InputError(
            f"{output} exists and is not a page, so it is left alone; give -o a name ending in .html"
        )
    with Result(arguments.file) as result, writing(output) as page:
        page.write(render_page(View.of(arguments).document(result, page=True)))
    print(f"Wrote {output}", file=sys.stderr)
