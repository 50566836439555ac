"""NumPy's `.npy`. The header is checked first, and a pickle is never loaded."""

import os
from tokenize import TokenError
from typing import Any, BinaryIO

import numpy as np

from gridwalk.arrays import Array
from gridwalk.errors import InputError
from gridwalk.formats.files import atomic_write
from gridwalk.formats.rasters.raster import Raster, Request
from gridwalk.geo.placement import Placement
from gridwalk.geo.window import Window
from gridwalk.limits import check_size
from gridwalk.native.interrupts import report

_CELLS_AT_ONCE = 1 << 18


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
    whole = Window(0, 0, shape[1], shape[0])
    window = request.window or whole
    check_size(window.width, window.height)
    if fortran_order:
        whole, window = (Window(w.top, w.left, w.height, w.width) for w in (whole, window))
    values = _read_rows(stream, dtype, whole, window)
    return Raster(
        values.T if fortran_order else values, whole_shape=request.window and shape, block_width=1
    )


def _read_rows(stream: BinaryIO, dtype: Any, whole: Window, window: Window) -> Array:
    values = np.empty(window.shape, dtype)
    first = 0
    if stream.seekable() and window.top:
        stream.seek((first := window.top) * whole.width * dtype.itemsize, os.SEEK_CUR)
    for band in Window(0, first, whole.width, window.top + window.height - first).bands(
        _CELLS_AT_ONCE
    ):
        content = stream.read(band.width * band.height * dtype.itemsize)
        if (count := len(content) // dtype.itemsize) < band.width * band.height:
            present, expected = band.top * band.width + count, whole.width * whole.height
            raise InputError(f"it is cut off after {present:,} values (expected {expected:,})")
        if part := band.overlap(window):
            rows = np.frombuffer(content, dtype).reshape(band.shape)
            values[part.within(window).slices] = rows[part.within(band).slices]
    return values


def check_writable(path: str, placement: Placement, inputs: tuple[str, ...]) -> None:
    """Any grid will do, since the file does not place it."""


def save(path: str, raster: Raster, inputs: tuple[str, ...] = ()) -> None:
    # `numpy.save` writes through C's stdio, and can lose the error of its last flush.
    with atomic_write(path) as stream:
        header = {
            "descr": raster.values.dtype.str,
            "fortran_order": False,
            "shape": raster.values.shape,
        }
        np.lib.format.write_array_header_1_0(stream, header)
        for band in raster.placement.whole.bands(_CELLS_AT_ONCE):
            report(band.top, len(raster.values))
            stream.write(raster.values[band.slices].tobytes())
