"""The kinds of array that are passed around."""

from array import array
from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Bytes: TypeAlias = NDArray[np.uint8]
Floats: TypeAlias = NDArray[np.float64]
Mask: TypeAlias = NDArray[np.bool_]
# Cells by number: y * width + x.
Cells: TypeAlias = "array[int]"
EMPTY_CELLS: Cells = array("i")
# Integers up to this size are exact as floats.
EXACT_IN_FLOAT64 = 2**53


def all_masked(shape: tuple[int, int]) -> Array:
    return np.ma.MaskedArray(np.zeros(shape), True)


def group_by(keys: Array) -> Iterator[tuple[int, Array]]:
    """Each distinct whole number in rising order, with the indices at which it stands."""
    order = np.argsort(keys, kind="stable")
    distinct, firsts = np.unique(keys[order], return_index=True)
    return zip(distinct.tolist(), np.split(order, firsts[1:]), strict=False)
