"""Type aliases for the arrays that are passed around, and small helpers on them."""

from array import array
from collections.abc import Iterator
from typing import Any, Protocol, TypeAlias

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


class WindowedArray(Protocol):
    """A 2-D array, or a layer on the disk that can be read one window at a time."""

    @property
    def dtype(self) -> np.dtype[Any]: ...

    def __getitem__(self, slices: tuple[slice, slice], /) -> Array: ...

    def __array__(self) -> Array: ...

    def min(self) -> Any: ...


def cell_typecode(width: int, height: int) -> str:
    """The type code of a grid's `Cells`. The kernels take 32 bits, and never see a larger grid."""
    return "i" if width * height < 2**31 else "q"


def to_cells(numbers: Array, typecode: str = "i") -> Cells:
    return array(typecode, numbers.astype(typecode).tobytes())


def all_masked(shape: tuple[int, int]) -> Array:
    return np.ma.MaskedArray(np.zeros(shape), True)


def concatenate_ranges(firsts: Array | int, counts: Array) -> Array:
    """`range(first, first + count)` for each first and count, one after another."""
    return np.asarray(np.arange(counts.sum()) + (firsts - counts.cumsum() + counts).repeat(counts))


def group_by(keys: Array) -> Iterator[tuple[int, Array]]:
    """Each distinct integer in rising order, with the indices at which it occurs."""
    order = np.argsort(keys, kind="stable")
    distinct, starts = np.unique(keys[order], return_index=True)
    return zip(distinct.tolist(), np.split(order, starts[1:]), strict=False)


def distinct_pairs(cells: Array, owners: Array) -> tuple[Array, Array]:
    """Each cell of each owner once, in the order of the owners."""
    order = np.lexsort((cells, owners))
    cells, owners = cells[order], owners[order]
    is_new = np.diff(cells, prepend=-1).astype(bool) | np.diff(owners, prepend=-1).astype(bool)
    return cells[is_new], owners[is_new]
