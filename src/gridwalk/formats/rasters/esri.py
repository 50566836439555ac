"""ESRI ASCII grids (`.asc`), with the coordinate system in a `.prj` beside them."""

import math
import os
from collections.abc import Iterator
from itertools import chain
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from gridwalk.errors import InputError, prefix_errors, quoted, warn
from gridwalk.formats.files import atomic_write
from gridwalk.formats.numbers import parse_count
from gridwalk.formats.rasters.raster import Raster
from gridwalk.formats.text import read_grid_text, read_words
from gridwalk.geo.crs import as_prj
from gridwalk.geo.placement import Placement, Transform
from gridwalk.limits import check_size

NODATA = -9999
_KEYS = (
    *("ncols", "nrows", "xllcorner", "yllcorner", "xllcenter", "yllcenter"),
    *("cellsize", "dx", "dy", "nodata_value"),
)
_Lines = Iterator[tuple[int, list[str]]]


def read(stream: BinaryIO, path: str) -> Raster:
    header, end, lines = _read_header(read_words(stream))
    width, height = int(_pick(header, end, "ncols")[1]), int(_pick(header, end, "nrows")[1])
    check_size(width, height)
    transform = _transform(header, end, height)
    values = _read_values(lines, width, height, end)
    if (nodata := header.get("nodata_value")) is not None:
        # Writers round the lowest float32, a common marker, differently in header and body.
        slack = 1e-6 * abs(nodata) if 1e30 < abs(nodata) < math.inf else 0
        values[(values >= nodata - slack) & (values <= nodata + slack)] = np.nan
    elif (values == NODATA).any():
        warn(f"{path} has no NODATA_value, so {NODATA} is read as a value")
    return Raster(values, transform, _read_prj(path))


def _number(token: str, line: int) -> float:
    try:
        if token.isascii() and "_" not in token:
            return float(token.replace(",", "."))
    except ValueError:
        pass
    raise InputError(f"{quoted(token)} is not a number (expected one like 12.5)", line=line)


def _read_header(lines: _Lines) -> tuple[dict[str, float], int, _Lines]:
    """The header, the number of the line that ends it, and the lines of values."""
    header: dict[str, float] = {}
    number = 1
    for number, words in lines:
        key = words[0].lower()
        if key not in _KEYS:
            if not header or (len(words) == 2 and key[0].isalpha() and "nrows" not in header):
                raise InputError(
                    f"{quoted(words[0])} is not a key (expected {', '.join(_KEYS)})", line=number
                )
            return header, number, chain([(number, words)], lines)
        if key in header or len(words) != 2:
            raise InputError(
                f"{quoted(' '.join(words))} (expected {key} once, with one number)", line=number
            )
        if key in ("ncols", "nrows"):
            header[key] = parse_count(words[1], key, number)
            continue
        header[key] = value = _number(words[1], number)
        is_size = key in ("cellsize", "dx", "dy")
        if key != "nodata_value" and (not math.isfinite(value) or (is_size and value <= 0)):
            raise InputError(
                f"{key} is {quoted(words[1])} "
                f"(expected a {'positive' if is_size else 'finite'} number)",
                line=number,
            )
    return header, number, lines


def _pick(header: dict[str, float], line: int, *keys: str) -> tuple[str, float]:
    given = [key for key in keys if key in header]
    if len(given) != 1:
        found = " and ".join(given) or f"no {keys[0]}"
        raise InputError(f"the header has {found} (expected {' or '.join(keys)})", line=line)
    return given[0], header[given[0]]


def _transform(header: dict[str, float], line: int, height: int) -> Transform:
    dx, dy = _pick(header, line, "cellsize", "dx")[1], _pick(header, line, "cellsize", "dy")[1]
    x_key, left = _pick(header, line, "xllcorner", "xllcenter")
    y_key, bottom = _pick(header, line, "yllcorner", "yllcenter")
    if x_key == "xllcenter":
        left -= dx / 2
    if y_key == "yllcenter":
        bottom -= dy / 2
    return Transform(dx, 0.0, left, 0.0, -dy, bottom + height * dy)


def _read_values(lines: _Lines, width: int, height: int, number: int) -> NDArray[np.float64]:
    values = np.empty(width * height)
    filled = line_count = 0
    wraps = False
    # The first line that is not one whole row, and how many values it has.
    odd_line = odd_count = 0
    for number, words in lines:
        line_count += 1
        if len(words) != width:
            wraps |= line_count == 1
            if not odd_line:
                odd_line, odd_count = number, len(words)
        row = _parse_row(words, number)
        if filled + len(row) > values.size:
            if odd_line not in (0, number) and not wraps:
                break
            raise InputError(
                f"{quoted(words[values.size - filled])} is a surplus value "
                f"(expected {values.size}: {height} rows of {width})",
                line=number,
            )
        values[filled : filled + len(row)] = row
        filled += len(row)
    else:
        # Rows may wrap, so an odd line is a fault only where the others show one row a line.
        if filled == values.size and (wraps or not odd_line or line_count != height):
            if wraps and line_count == width and len(words) == height:
                warn(f"the grid has {width} lines of {height} values: are ncols and nrows swapped?")
            return values.reshape(height, width)
    odd_row = f"this row has {odd_count} values"
    if odd_line and not wraps:
        raise InputError(f"{odd_row} (expected {width}, as ncols says)", line=odd_line)
    ending = (
        f"the file ends after {filled} values (expected {values.size}: {height} rows of {width})"
    )
    if line_count == height:
        raise InputError(f"{odd_row}: {ending}", line=odd_line)
    raise InputError(ending, line=number)


def _parse_row(words: list[str], number: int) -> list[float]:
    joined = "".join(words)
    try:
        if joined.isascii() and "_" not in joined:
            return list(map(float, words))
    except ValueError:
        pass
    return [_number(word, number) for word in words]


def prj_path(path: str) -> str:
    """The `.prj` that is beside a grid, or where a new one goes."""
    stem = os.path.splitext(path)[0]
    return stem + (".PRJ" if os.path.isfile(stem + ".PRJ") else ".prj")


def _read_prj(path: str) -> str | None:
    name = prj_path(path)
    if not os.path.isfile(name):
        return None
    with open(name, "rb") as stream, prefix_errors(os.path.basename(name)):
        text = read_grid_text(stream).strip()
        # Other notations can name files or addresses for PROJ to open.
        if text and not (text.partition("[")[0].strip().replace("_", "").isalpha() and "]" in text):
            raise InputError(
                f"{quoted(text.splitlines()[0])} is not a coordinate system (expected WKT)", line=1
            )
    return text or None


def check_writable(placement: Placement) -> None:
    if placement.transform is not None and (placement.transform.b or placement.transform.d):
        raise InputError("an .asc file cannot hold a rotated raster (expected .tif or .npy)")
    if placement.crs is not None:
        as_prj(placement.crs)


def save(path: str, raster: Raster) -> None:
    unit_cells = Transform(1.0, 0.0, 0.0, 0.0, -1.0, float(len(raster.values)))
    with atomic_write(path) as stream:
        _write(stream, raster.values, raster.transform or unit_cells)
        stream.flush()
        if raster.crs is not None:
            with atomic_write(prj_path(path)) as prj:
                prj.write(as_prj(raster.crs).encode())
        elif os.path.exists(name := prj_path(path)):
            warn(f"{name} is left as it was, though this grid has no coordinate system")


def _write(stream: BinaryIO, values: NDArray[np.float64], transform: Transform) -> None:
    """Write in full precision, north up, with nodata in place of inf."""
    height, width = values.shape
    a, _, c, _, e, f = transform
    size = f"cellsize {abs(a)!r}" if abs(a) == abs(e) else f"dx {abs(a)!r}\ndy {abs(e)!r}"
    stream.write(
        f"ncols {width}\nnrows {height}\nxllcorner {min(c, c + a * width)!r}\n"
        f"yllcorner {min(f, f + e * height)!r}\n{size}\nNODATA_value {NODATA}\n".encode()
    )
    for row in values[:: 1 if e < 0 else -1, :: 1 if a > 0 else -1]:
        line = " ".join(map(repr, row.tolist())).replace("inf", str(NODATA))
        stream.write(f"{line}\n".encode())
