"""Measures the text that a figure really draws."""

from unittest.mock import patch

import numpy as np
from matplotlib.text import Text
from matplotlib.transforms import Affine2D

from hpcsimmap.analysis.pictures.style import style


def drawn_texts(figure):
    """Every piece of text that is drawn, tick labels and legends included."""
    texts, draw = {}, Text.draw

    def record(text, renderer):
        if text.get_visible() and text.get_text().strip():
            texts[id(text)] = text
        draw(text, renderer)

    with patch.object(Text, "draw", record):
        figure.draw_without_rendering()
    return list(texts.values())


def corners(text):
    """The four corners of a text's box in pixels, turned with the text."""
    angle = text.get_rotation()
    if angle % 90 == 0:
        return text.get_window_extent().corners()[[0, 1, 3, 2]]
    assert text.get_rotation_mode() == "anchor"
    text.set_rotation(0)
    level = corners(text)
    text.set_rotation(angle)
    anchor = text.get_transform().transform(text.get_position())
    return Affine2D().rotate_deg_around(*anchor, angle).transform(level)


def text_faults(figure):
    """The pairs of texts that overlap, and the texts that run off the figure."""
    with style():
        texts = drawn_texts(figure)
        boxes = np.array([corners(text) for text in texts])
    names = [text.get_text() for text in texts]
    outside = ((boxes < -0.5) | (boxes > figure.bbox.size + 0.5)).any(axis=(1, 2))
    # Two rectangles are apart if their shadows on a side of either one are apart.
    sides = boxes[:, 1:3] - boxes[:, :2]
    shadows = np.einsum("isx,jcx->isjc", sides, boxes)
    low, high, own = shadows.min(axis=3), shadows.max(axis=3), np.arange(len(boxes))
    apart = ((low >= high[own, :, own, None]) | (high <= low[own, :, own, None])).any(axis=1)
    overlaps = np.argwhere(np.triu(~(apart | apart.T), 1))
    return [(names[i], names[j]) for i, j in overlaps] + [names[i] for i in np.flatnonzero(outside)]
