"""ESRI ASCII grids (`.asc`), with the coordinate system in a `.prj` beside them."""

import math
import os
import re
from collections import Counter
from collections.abc import Iterator
from html import escape
from itertools import chain
from typing import BinaryIO

import numpy as np

from gridwalk.arrays import Floats
from gridwalk.errors import InputError, quoted
from gridwalk.geo.crs import as_prj, is_same_crs
from gridwalk.geo.placement import Placement, Transform
from gridwalk.geo.window import NO_CELLS, Window
from gridwalk.io.files import atomic_writes, remove_files
from gridwalk.io.records import OpenFile, OutputRaster, Raster, ReadOptions
from gridwalk.io.sidecars import Sidecars
from gridwalk.io.table.numbers import parse_count
from gridwalk.io.text import read_lines, read_text, split_words
from gridwalk.limits import check_size
from gridwalk.native.interrupts import report

_CELLS_AT_ONCE = 1 << 18
_KEYS = (
    *("ncols", "nrows", "xllcorner", "yllcorner", "xllcenter", "yllcenter"),
    *("cellsize", "dx", "dy", "nodata_value"),
)
_THOUSANDS = re.compile(r"\b[1-9][0-9]{0,2},[0-9]{3}\b")
# The number and the words of each line.
_Lines = Iterator[tuple[int, list[str]]]


def has_header(head: bytes) -> bool:
    """Whether a file begins as an ESRI grid does, in any encoding."""
    keys = "|".join(_KEYS).encode()
    return bool(re.match(rb"\W*(%b)\s+\S" % keys, head[:1000].replace(b"\0", b""), re.I))


def read(file: OpenFile, options: ReadOptions, window: Window | None) -> Raster:
    text = read_lines(file.stream, file.name, options.encoding)
    header, end, lines = _read_header(split_words(text))
    width = int(_pick(header, end, "ncols")[1])
    height = int(_pick(header, end, "nrows")[1])
    window = window or Window(0, 0, width, height)
    check_size(window.width, window.height, options.budget)
    transform = _transform(header, end, height)
    values = np.empty(window.shape)
    if window != NO_CELLS:
        for start, run in _read_values(lines, width, height, end):
            _copy_into_window(values, window, width, start, run)
    nodata = (header["nodata_value"],) if "nodata_value" in header else ()
    return Raster(values, transform, nodata=nodata, whole_shape=(height, width))


def _copy_into_window(values: Floats, window: Window, width: int, start: int, run: Floats) -> None:
    """Copy the part of a run of values that lies in the window. The run begins at cell `start`."""
    last_row = min((start + len(run) - 1) // width, window.bottom - 1)
    for y in range(max(start // width, window.top), last_row + 1):
        left = y * width + window.left - start
        low, high = max(left, 0), min(left + window.width, len(run))
        if low < high:
            values[y - window.top, low - left : high - left] = run[low:high]


def _number(token: str, line: int) -> float:
    if token.lower() in ("null", "*"):
        return math.nan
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
    """The one of these keys that the header has, with its value."""
    given = [key for key in keys if key in header]
    if len(given) != 1:
        found = " and ".join(given) or f"no {keys[0]}"
        raise InputError(f"the header has {found} (expected {' or '.join(keys)})", line=line)
    return given[0], header[given[0]]


def _transform(header: dict[str, float], line: int, height: int) -> Transform:
    dx = _pick(header, line, "cellsize", "dx")[1]
    dy = _pick(header, line, "cellsize", "dy")[1]
    x_key, left = _pick(header, line, "xllcorner", "xllcenter")
    y_key, bottom = _pick(header, line, "yllcorner", "yllcenter")
    if x_key == "xllcenter":
        left -= dx / 2
    if y_key == "yllcenter":
        bottom -= dy / 2
    return Transform(dx, 0.0, left, 0.0, -dy, bottom + height * dy)


def _read_values(
    lines: _Lines, width: int, height: int, number: int
) -> Iterator[tuple[int, Floats]]:
    """Each line's values, with the number of the cell at which they begin.

    Rows may wrap over several lines. But if the first line is one whole row, all must be.
    """
    size, expected = width * height, f"{height} rows of {width}"
    filled = 0
    counts: Counter[int] = Counter()
    is_by_rows = has_points = False
    ambiguous = None
    for number, words in lines:
        is_by_rows |= not counts and len(words) == width
        counts[len(words)] += 1
        text = " ".join(words)
        has_points |= "." in text
        if not ambiguous and "," in text and (found := _THOUSANDS.search(text)):
            ambiguous = found[0], number
        if has_points and ambiguous:
            raise InputError(
                f"{ambiguous[0]!r} is ambiguous, because the file has decimal points too "
                "(expected one decimal mark, and no thousands separators)",
                line=ambiguous[1],
            )
        try:
            # NumPy, like Python, would take 1_0 for a number.
            row = np.array(text.replace("_", "?").split(), np.float64)
        except ValueError:
            row = np.array([_number(word, number) for word in words])
        if filled + len(row) > size:
            surplus = quoted(words[size - filled])
            raise InputError(
                f"{surplus} is a surplus value (expected {size}: {expected})", line=number
            )
        if is_by_rows and len(row) != width:
            raise InputError(
                f"this row has {len(row)} values (expected {width}, as ncols says)", line=number
            )
        report(filled, size)
        yield filled, row
        filled += len(row)
    if filled < size:
        raise InputError(
            f"the file ends after {filled} values (expected {size}: {expected})", line=number
        )
    if not is_by_rows and counts == {height: width}:
        raise InputError(
            f"it has {width} lines of {height} values, so ncols and nrows may be swapped "
            f"(expected ncols {height} and nrows {width}, or lines of {width} values)"
        )


def check_writable(path: str, placement: Placement, inputs: tuple[str, ...]) -> None:
    if placement.transform is not None and placement.transform.is_rotated:
        raise InputError("an .asc file cannot hold a rotated raster (expected .tif or .npy)")
    sidecars = Sidecars()
    prj = sidecars.prj(path)
    if prj is None or (placement.crs is None and prj in sidecars.stale(path, inputs)):
        return
    if placement.crs is None:
        raise InputError(f"{prj} would give it a coordinate system (expected a new name)")
    owner = sidecars.other_owner(path, prj, inputs)
    if owner and not is_same_crs(read_text(prj).strip(), as_prj(placement.crs)):
        raise InputError(f"{prj} belongs to {owner}, in another system (expected a new name)")


def save(path: str, raster: OutputRaster) -> None:
    """Write the grid, with its coordinate system in a `.prj` and its unit in an `.aux.xml`."""
    sidecars = Sidecars()
    stale = sidecars.stale(path, raster.inputs)
    prj = sidecars.prj(path)
    crs = raster.placement.crs
    new_sidecars = {}
    if crs is not None and not (prj and sidecars.other_owner(path, prj, raster.inputs)):
        new_sidecars[prj or os.path.splitext(path)[0] + ".prj"] = as_prj(crs)
    tags = {"UnitType": raster.unit, "Description": raster.description}
    if facts := "".join(f"<{tag}>{escape(text)}</{tag}>" for tag, text in tags.items() if text):
        band = f'<PAMRasterBand band="1">{facts}</PAMRasterBand>'
        new_sidecars[path + ".aux.xml"] = f"<PAMDataset>{band}</PAMDataset>\n"
    with atomic_writes([path, *new_sidecars]) as (stream, *sidecar_streams):
        _write(stream, raster)
        for sidecar, text in zip(sidecar_streams, new_sidecars.values(), strict=True):
            sidecar.write(text.encode())
    remove_files(file for file in stale if file not in new_sidecars)


def _write(stream: BinaryIO, raster: OutputRaster) -> None:
    """Write in full precision, north up, with nodata in place of inf."""
    nodata = raster.choose_nodata()
    whole = raster.placement.whole
    a, _, c, _, e, f = raster.placement.require(None, ".asc")
    # ArcGIS cannot read dx and dy, so sides that differ only by rounding count as equal.
    is_square = math.isclose(abs(a), abs(e), rel_tol=1e-7)
    size = f"cellsize {abs(a)!r}" if is_square else f"dx {abs(a)!r}\ndy {abs(e)!r}"
    stream.write(
        f"ncols {whole.width}\nnrows {whole.height}\nxllcorner {min(c, c + a * whole.width)!r}\n"
        f"yllcorner {min(f, f + e * whole.height)!r}\n{size}\nNODATA_value {nodata}\n".encode()
    )
    row_step = 1 if e < 0 else -1
    column_step = 1 if a > 0 else -1
    for strip in list(whole.strips(_CELLS_AT_ONCE))[::row_step]:
        for row in raster.values[strip.slices][::row_step, ::column_step]:
            line = " ".join(map(repr, row.tolist())).replace("inf", str(nodata))
            stream.write(f"{line}\n".encode())
