"""A grid of numbers in CSV, or a table of its cells' x, y and z."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import BinaryIO

import numpy as np

from gridwalk.arrays import Floats
from gridwalk.errors import at_line, warn
from gridwalk.formats.numbers import NumberReader
from gridwalk.formats.rasters import xyz
from gridwalk.formats.rasters.csv_layout import NO_VALUE, Layout, Row, find_layout, score
from gridwalk.formats.rasters.raster import Raster, Request
from gridwalk.formats.rasters.side_files import suffix_of
from gridwalk.formats.sheets import read_sheet
from gridwalk.formats.text import read_lines

_CELLS_AT_ONCE = 1 << 16
_AS_NAN = {spelling: "nan" for word in NO_VALUE for spelling in (word, word.upper(), word.title())}


def read(stream: BinaryIO, request: Request) -> Raster:
    return read_numbers(read_lines(stream), request)


def read_numbers(lines: Iterator[str], request: Request) -> Raster:
    separator, records = read_sheet(lines, score)
    layout = find_layout(records, request.name)
    values = _convert(layout, NumberReader(commas_are_decimal=separator == ";"))
    titles = layout.header.fields if layout.header else []
    # NumPy writes its header as a comment.
    titles = titles[1:] if titles[:1] == ["#"] else titles
    columns = xyz.columns_named(titles[layout.left :], values)
    if columns or suffix_of(request.path) == ".xyz":
        return xyz.as_raster(
            values[:, columns] if columns else values, [row.line for row in layout.rows]
        )
    if xyz.looks_like_points(values):
        warn(
            f"{request.name} looks like a table of x, y and z, but is read as a grid of three "
            "columns: give it the header x,y,z or the suffix .xyz"
        )
    return Raster(values)


def _convert(layout: Layout, numbers: NumberReader) -> Floats:
    """Decide the decimal mark from all the values, then convert them many rows at a time."""
    _, rows, left, right = layout
    count = max(1, _CELLS_AT_ONCE // (right - left))
    texts = [row.text.split("\0", left)[-1].rsplit("\0", row.count - right)[0] for row in rows]
    starts = range(0, len(rows), count)
    for start in starts:
        numbers.learn_all("\0".join(texts[start : start + count]))
    values = np.empty((len(rows), right - left))
    for start in starts:
        block = rows[start : start + count]
        converted = _convert_plain(texts[start : start + count], numbers)
        if converted is None or converted.shape != (len(block), right - left):
            converted = np.array([_convert_row(row, left, right, numbers) for row in block])
        values[start : start + count] = converted
    return values


def _convert_plain(lines: list[str], numbers: NumberReader) -> Floats | None:
    """None unless all are numbers with no mark but a decimal one, or the usual words for none."""
    marks = {mark for mark in ".," if any(mark in line for line in lines)}
    if len(marks) > 1 or not marks <= numbers.decimal_marks():
        return None
    for attempt in lines, map(_with_nans, lines):
        with suppress(ValueError):
            plain = [line.replace(",", ".") or "nan" for line in attempt]
            return np.loadtxt(plain, delimiter="\0", comments=None, ndmin=2)
    return None


def _with_nans(line: str) -> str:
    fields = line.split("\0")
    return "\0".join(map(_AS_NAN.get, fields, fields))


def _convert_row(row: Row, left: int, right: int, numbers: NumberReader) -> list[float]:
    values = []
    for x, field in enumerate(row.fields()[left:right], left):
        if re.fullmatch("[0-9]+", field):
            values.append(float(field))
        else:
            with at_line(row.line, x + 1):
                values.append(np.nan if field.lower() in NO_VALUE else numbers.parse(field))
    return values
