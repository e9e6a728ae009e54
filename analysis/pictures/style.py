"""The look of every figure, and how one is made and saved. Nothing here touches pyplot."""

from __future__ import annotations

import io
import logging
import math
import os
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib import font_manager, ticker
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from matplotlib.text import Text

from hpcsimmap.analysis.pictures.palette import colours
from hpcsimmap.errors import InputError, listing

INK, GREY = "#222222", "#8c8c8c"
#: Inches across two columns of a journal.
PAGE_WIDTH = 7.0
FONT_SIZE = 8.0

#: Each format, with the metadata that would otherwise make two saves of one figure differ.
FORMATS: dict[str, dict[str, None]] = {"pdf": {"CreationDate": None}, "svg": {"Date": None}, "png": {}}

#: Fonts for the scripts that matplotlib's own lacks, on Linux, macOS and Windows.
WIDE_FONTS = (
    "Noto Sans CJK JP",
    "Noto Sans Devanagari",
    "Noto Sans Thai",
    "WenQuanYi Micro Hei",
    "Droid Sans Fallback",
    "Arial Unicode MS",
    "Microsoft YaHei",
)


@cache
def _settings() -> dict[str, Any]:
    installed = set(font_manager.get_font_names())
    return {
        "font.family": ["DejaVu Sans", *(name for name in WIDE_FONTS if name in installed), "sans-serif"],
        "font.sans-serif": ["DejaVu Sans", "Helvetica", "Arial"],
        "font.size": FONT_SIZE,
        "text.parse_math": False,
        "text.hinting": "no_hinting",  # a label then has one size in every format and at every dpi
        "text.color": INK,
        "axes.prop_cycle": cycler(color=colours(8)),
        "axes.edgecolor": INK,
        "axes.labelcolor": INK,
        "axes.linewidth": 0.6,
        "axes.titlesize": FONT_SIZE,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.formatter.useoffset": False,
        "figure.titlesize": FONT_SIZE + 1,
        "figure.labelsize": FONT_SIZE,
        "legend.frameon": False,
        "lines.linewidth": 1.2,
        "lines.markersize": 4,
        **{f"{axis}tick.color": INK for axis in "xy"},
        **{f"{axis}tick.labelsize": FONT_SIZE - 1 for axis in "xy"},
        **{f"{axis}tick.major.width": 0.6 for axis in "xy"},
        **{f"{axis}tick.major.size": 2.5 for axis in "xy"},
        "savefig.dpi": 300,
        "pdf.fonttype": 42,  # journals refuse Type 3 fonts
        "svg.fonttype": "none",
        "svg.hashsalt": "hpcsimmap",
    }


@contextmanager
def style() -> Iterator[None]:
    """Our settings in place of the user's, for a `with` block or as the decorator `@style()`.

    Text made inside is never parsed as mathtext, so logarithmic axes need `log_axis`.
    """
    with matplotlib.style.context(["default", _settings()]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")  # `Picture` says it once, on saving
        yield


class Picture(Figure):
    """A figure that keeps our style when it is saved, and shows itself in a notebook."""

    def savefig(self, fname: Any, **options: Any) -> None:
        with style():
            super().savefig(fname, **options)
            if not str(options.get("format", fname)).lower().endswith("svg"):
                _note_missing_glyphs(frozenset("".join(text.get_text() for text in self.findobj(Text))))

    def _repr_png_(self) -> bytes:
        return render(self, "png", dpi=130)


def _note_missing_glyphs(characters: frozenset[str]) -> None:
    fonts = [font_manager.get_font(font_manager.findfont(name)) for name in _settings()["font.family"][:-1]]
    for_boxes = (
        c for c in characters if c.isprintable() and not any(f.get_char_index(ord(c)) for f in fonts)
    )
    if missing := sorted(for_boxes):
        _say_once(
            f"No installed font has the characters {listing(missing)}, so they are drawn as boxes; "
            "install a Noto font that has them, or save the figure as SVG."
        )


@cache
def _say_once(message: str) -> None:
    logging.getLogger(__name__).warning(message)


@style()
def new_figure(width: float = PAGE_WIDTH, height: float = 3.0) -> Figure:
    """An empty figure of this size in inches, which lays out its own axes."""
    figure = Picture(figsize=(width, height), layout="constrained")
    FigureCanvasAgg(figure)
    return figure


def log_axis(axis: Axis) -> None:
    """Labels a logarithmic axis with plain numbers. Call it after setting the scale."""
    axis.set_major_formatter(ticker.StrMethodFormatter("{x:,g}"))
    axis.set_minor_formatter(ticker.NullFormatter())


def log_ticks(axis: Axis, low: float, high: float, most: float) -> None:
    """Ticks at the finest series of round numbers that has no more than `most` in the range."""
    decades = 10.0 ** np.arange(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    for steps in ([1, 1.5, 2, 3, 5, 7], [1, 2, 5], [1, 3], [1]):
        ticks = np.outer(decades, steps).ravel()
        ticks = ticks[(low <= ticks) & (ticks <= high)]
        if len(ticks) <= most:
            break
    axis.set_ticks(ticks[:: max(1, math.ceil(len(ticks) / max(most, 1)))])
    axis.set_minor_locator(ticker.NullLocator())
    log_axis(axis)


def one_line(name: str, most: int = 60) -> str:
    """A user's name on one line, without the control characters that SVG forbids, cut in its middle."""
    name = re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]", " ", name)
    return name if len(name) <= most else f"{name[: most // 2]}…{name[1 - most // 2 :]}"


def render(figure: Figure, form: str, dpi: float = 300) -> bytes:
    """The bytes of a figure in one of `FORMATS`."""
    buffer = io.BytesIO()
    figure.savefig(buffer, format=form, dpi=dpi, metadata=FORMATS[form])
    return buffer.getvalue()


def format_of(path: str | os.PathLike[str]) -> str:
    form = Path(path).suffix[1:].lower()
    if form not in FORMATS:
        raise InputError(f"{path}: cannot tell the figure's format; end the name in .pdf, .svg or .png")
    return form


def save(figure: Figure, path: str | os.PathLike[str], dpi: float = 300) -> None:
    """Writes a figure as PDF, SVG or PNG, as the name's ending says."""
    content = render(figure, format_of(path), dpi)
    try:
        Path(path).write_bytes(content)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}; choose another place") from None
