"""Results as JSON that every parser accepts: a number that is not finite becomes null."""

from __future__ import annotations

import json
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from hpcsimmap.data.table import Table


def render_json(value: Any) -> str:
    """A table becomes a list of rows, and an array nested lists."""
    return json.dumps(_plain(value), allow_nan=False, indent=1)


def _plain(value: Any) -> Any:
    match value:
        case np.ndarray() | np.generic():
            return _plain(value.tolist())
        case float():
            return value if math.isfinite(value) else None
        case Mapping():
            return {key: _plain(item) for key, item in value.items()}
        case Table() | list() | tuple():
            return [_plain(item) for item in value]
        case _:
            return value
