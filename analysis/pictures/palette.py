"""Colours that stay apart for colour-blind readers, for any number of states."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np
from matplotlib.colors import is_color_like, to_hex, to_rgba_array

from hpcsimmap.data.arrays import Floats
from hpcsimmap.errors import InputError, counted, listing

#: Okabe and Ito's palette, with the colours that differ most in hue first.
OKABE_ITO = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#000000", "#56b4e9", "#d55e00", "#f0e442")

#: Linear RGB as seen with normal vision, protanopia and deuteranopia (Viénot, Brettel and Mollon 1999).
VISIONS = np.array(
    [
        np.eye(3),
        [[0.11238, 0.88762, 0], [0.11238, 0.88762, 0], [0.00401, -0.00401, 1]],
        [[0.29275, 0.70725, 0], [0.29275, 0.70725, 0], [-0.02234, 0.02234, 1]],
    ]
)
#: The two matrices of Oklab, a space in which distance follows perceived difference.
TO_CONES = np.array([[0.4122, 0.5363, 0.0514], [0.2119, 0.6807, 0.1074], [0.0883, 0.2817, 0.6300]])
TO_OKLAB = np.array([[0.2105, 0.7936, -0.0041], [1.9780, -2.4286, 0.4506], [0.0259, 0.7828, -0.8087]])


def colours(count: int) -> list[str]:
    """The first `count` colours of one fixed sequence, as "#rrggbb"."""
    return list(OKABE_ITO[:count] if count <= len(OKABE_ITO) else _extended(count))


def state_colours(states: Sequence[str], chosen: Sequence[str] | Mapping[str, str] | None) -> list[str]:
    """The user's colours, in order or by name. States that a mapping leaves out get ours."""
    if chosen is None:
        return colours(len(states))
    if isinstance(chosen, Mapping):
        if strangers := [name for name in chosen if name not in states]:
            raise InputError(f"there are colours for {listing(strangers)}; the states are {listing(states)}")
        chosen = [chosen.get(*pair) for pair in zip(states, colours(len(states)), strict=True)]
    if len(chosen) != len(states):
        raise InputError(f"{counted(len(chosen), 'colour')} given; give one for each of {listing(states)}")
    if wrong := [repr(colour) for colour in chosen if not is_color_like(colour)]:
        raise InputError(
            f"not a colour: {listing(wrong)}; use a name such as teal, or a code such as #0072b2"
        )
    return list(chosen)


def appearance(rgb: Floats) -> Floats:
    """(visions, colours, 3): where sRGB colours lie in Oklab for each kind of vision."""
    linear = np.where(rgb <= 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4)
    seen = np.clip(linear @ VISIONS.transpose(0, 2, 1), 0, 1)
    return np.cbrt(seen @ TO_CONES.T) @ TO_OKLAB.T


@cache
def _extended(count: int) -> tuple[str, ...]:
    """Adds, one at a time, the colour that is farthest from all before it in the worst of the visions."""
    grid = np.indices((16, 16, 16)).reshape(3, -1).T / 15
    lightness, a, b = appearance(grid)[0].T
    chroma = np.hypot(a, b)
    # Pale colours vanish on paper, dark ones pass for black, greys mean "no state", and neon does not print.
    grid = grid[(lightness > 0.35) & (lightness < 0.87) & (chroma > 0.05) & (chroma < 0.2)]
    rgb = np.concatenate([to_rgba_array(OKABE_ITO)[:, :3], grid])
    seen, nearest = appearance(rgb), np.full(len(rgb), np.inf)
    chosen: list[str] = []
    for number in range(count):
        pick = number if number < len(OKABE_ITO) else int(nearest.argmax())
        chosen.append(to_hex(tuple(rgb[pick])))
        nearest = np.minimum(nearest, np.linalg.norm(seen - seen[:, [pick]], axis=2).min(axis=0))
    return tuple(chosen)
