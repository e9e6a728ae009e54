"""A report as one HTML page that needs no other file, no network and no script."""

from __future__ import annotations

import base64
from importlib.resources import files

import jinja2

from hpcsimmap import __version__
from hpcsimmap.analysis.document.blocks import Document, Figure

CSS_PIXELS_PER_INCH = 120
PIXEL_DENSITY = 1.5


def render_page(document: Document) -> str:
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    template = environment.from_string(files(__package__).joinpath("page.html").read_text("utf-8"))
    return template.render(
        document=document, version=__version__, image=_image, kind=lambda block: type(block).__name__
    )


def _image(block: Figure) -> tuple[str, int]:
    """The figure's data URL and its width on the page. A PNG stays small however much is drawn."""
    from hpcsimmap.analysis.pictures.style import render

    figure = block.draw()
    png = render(figure, "png", CSS_PIXELS_PER_INCH * PIXEL_DENSITY)
    url = f"data:image/png;base64,{base64.b64encode(png).decode()}"
    return url, round(figure.get_figwidth() * CSS_PIXELS_PER_INCH)
