"""The kinds of array that are passed around."""

from array import array
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Bytes: TypeAlias = NDArray[np.uint8]
Floats: TypeAlias = NDArray[np.float64]
Mask: TypeAlias = NDArray[np.bool_]
# Cells by number: y * width + x.
Cells: TypeAlias = "array[int]"


def all_masked(shape: tuple[int, int]) -> Array:
    return np.ma.MaskedArray(np.zeros(shape), True)
