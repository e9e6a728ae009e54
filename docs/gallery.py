"""Draws the pictures of gallery.md from the example data: `python docs/gallery.py`."""

import shlex
import sys
import tempfile
from pathlib import Path

from PIL import Image

from hpcsimmap.cli.main import main

DOCS = Path(__file__).parent
EXAMPLES = DOCS.parent / "examples"

RESULTS = {
    "habitat": ("tree.nwk", "traits.csv", "--trait habitat --model ARD"),
    "region": ("large_tree.nwk", "large_traits.csv", "--trait region"),
}
PICTURES = {
    "nodes": "habitat",
    "history": "habitat",
    "density": "region",
    "changes": "habitat",
    "lineages": "region",
    "tempo": "region",
    "rates": "habitat",
    "posterior": "habitat",
}


def run(*words: object) -> None:
    if main(list(map(str, words))):
        sys.exit(1)


with tempfile.TemporaryDirectory() as scratch:
    for name, (tree, traits, options) in RESULTS.items():
        run("map", EXAMPLES / tree, EXAMPLES / traits, *shlex.split(options), "-o", f"{scratch}/{name}.h5")
    for kind, name in PICTURES.items():
        run("plot", f"{scratch}/{name}.h5", "--kind", kind, "-o", f"{scratch}/print.png")
        picture = Image.open(f"{scratch}/print.png").convert("RGB")
        picture.thumbnail((1000, 1400))  # print resolution is too heavy for a web page
        picture.quantize(dither=Image.Dither.NONE).save(DOCS / "images" / f"{kind}.png", optimize=True)
