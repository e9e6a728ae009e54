"""Names for the array types, and the one way that data types keep an array."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]


def frozen(values: ArrayLike, dtype: DTypeLike) -> NDArray[Any]:
    """A contiguous, read-only copy: results are cached on these objects, so they must not change."""
    array = np.array(values, dtype, order="C")
    array.setflags(write=False)
    return array
