"""NumPy's `.npy`. The header is checked first, and a pickle is never loaded."""

import os
import warnings
from tokenize import TokenError
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from gridwalk.errors import InputError
from gridwalk.formats.raster import Raster
from gridwalk.limits import check_size


def read(stream: BinaryIO, path: str) -> Raster:
    try:
        with warnings.catch_warnings(action="ignore"):
            is_first_version = np.lib.format.read_magic(stream) == (1, 0)
            if is_first_version:
                shape, fortran_order, dtype = np.lib.format.read_array_header_1_0(stream)
            else:
                shape, fortran_order, dtype = np.lib.format.read_array_header_2_0(stream)
    except (ValueError, TypeError, SyntaxError, TokenError):
        raise InputError("its header is broken (expected a file from numpy.save)") from None
    if dtype.kind not in "biuf":
        raise InputError(f"it holds {dtype} (expected numbers; pickled objects are never loaded)")
    if len(shape) != 2 or min(shape) < 1:
        raise InputError(f"its shape is {shape} (expected two dimensions, neither empty)")
    check_size(shape[1], shape[0])
    count = shape[0] * shape[1]
    present = (os.fstat(stream.fileno()).st_size - stream.tell()) // dtype.itemsize
    if present < count:
        raise InputError(f"it is cut off after {max(present, 0):,} values (expected {count:,})")
    values = np.fromfile(stream, dtype, count)
    return Raster(values.reshape(shape, order="F" if fortran_order else "C"))


def write(stream: BinaryIO, values: NDArray[Any]) -> None:
    np.save(stream, values, allow_pickle=False)
