"""NumPy's `.npy`. The header is checked first, and a pickle is never loaded."""

import os
import warnings
from tokenize import TokenError
from typing import BinaryIO

import numpy as np

from gridwalk.errors import InputError
from gridwalk.formats.files import atomic_write
from gridwalk.formats.rasters.raster import Raster
from gridwalk.geo.placement import Placement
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


def check_writable(placement: Placement) -> None:
    """Any grid will do, since the file does not place it."""


def save(path: str, raster: Raster) -> None:
    with atomic_write(path) as stream:
        np.save(stream, raster.values, allow_pickle=False)
