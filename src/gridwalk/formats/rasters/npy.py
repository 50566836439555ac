"""NumPy's `.npy`. The header is checked first, and a pickle is never loaded."""

from tokenize import TokenError
from typing import BinaryIO

import numpy as np

from gridwalk.errors import InputError
from gridwalk.formats.files import atomic_write
from gridwalk.formats.rasters.raster import Raster, Request
from gridwalk.geo.placement import Placement
from gridwalk.limits import check_size


def read(stream: BinaryIO, request: Request) -> Raster:
    try:
        if np.lib.format.read_magic(stream) == (1, 0):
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
    values = np.empty(shape[0] * shape[1], dtype)
    present = stream.readinto(values.view(np.uint8)) // dtype.itemsize  # type: ignore[attr-defined]
    if present < values.size:
        raise InputError(f"it is cut off after {present:,} values (expected {values.size:,})")
    return Raster(values.reshape(shape, order="F" if fortran_order else "C"))


def check_writable(path: str, placement: Placement, inputs: tuple[str, ...]) -> None:
    """Any grid will do, since the file does not place it."""


def save(path: str, raster: Raster, inputs: tuple[str, ...] = ()) -> None:
    # `numpy.save` writes through C's stdio, and can lose the error of its last flush.
    with atomic_write(path) as stream:
        np.lib.format.write_array_header_1_0(
            stream, np.lib.format.header_data_from_array_1_0(raster.values)
        )
        stream.writelines(row.tobytes() for row in raster.values)
