"""A grid of numbers in CSV.

Titles, a header row and row names are skipped only where their text shows them to be labels, so the
grid is never shifted by a guess.
"""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridwalk.errors import InputError, at_line, quoted, warn
from gridwalk.formats.numbers import NumberReader, is_number, readings
from gridwalk.formats.rasters.raster import Raster
from gridwalk.formats.sheets import Record, read_sheet
from gridwalk.limits import max_cells, over_limit

_NO_VALUE = {"na", "n/a", "#n/a", "null", "none"}


class _Row(NamedTuple):
    line: int
    values: NDArray[np.float64]
    # By column, the fields that are empty or are not plain numbers.
    odd: dict[int, str]
    # How many fields there are up to the last that is not empty.
    length: int


def read(stream: BinaryIO, path: str) -> Raster:
    separator, records = read_sheet(stream, _score)
    numbers = NumberReader(commas_are_decimal=separator == ";")
    header, records = _skip_titles(records)
    rows, left = _skip_labels(path, header, _read_rows(records, numbers))
    filled = [row for row in rows if row.length]
    width = max(row.length for row in filled)
    if header and len(header.fields) == len(filled[0].values):
        width = max(width, _length(header.fields))
    if width <= left:
        raise InputError("there are only labels (expected numbers)", line=filled[0].line)
    _check_widths(filled, width, left)
    _check_margins(rows, filled, left, width)
    return Raster(np.array([_finish(row, left, width, numbers) for row in filled]))


def _skip_labels(path: str, header: Record | None, rows: list[_Row]) -> tuple[list[_Row], int]:
    """The rows below any header of numbers, and the first column that holds values."""
    filled = [row for row in rows if row.length]
    left = min(next(x for x in range(row.length) if row.odd.get(x) != "") for row in filled)
    if left and not header:
        warn(f"{path} begins with an empty column, which is skipped; 'nan' marks missing values")
    if _has_numbered_header(header, filled, left):
        if filled[0].length < left + 4 and filled[0].values[left + 1] > 1:
            warn(f"{path} has an empty corner, so its first row and column are skipped as labels")
        rows = [row for row in rows if row.line > filled[0].line]
        left += 1
    elif _has_row_names(header, filled, left):
        if header is None and _heads_row_names(corner := filled[0].odd[left]):
            raise InputError(
                f"{quoted(corner)} makes this row ambiguous: a header of "
                "numbers, or values (expected an empty corner for a header)",
                line=filled[0].line,
            )
        left += 1
    elif header and len(header.fields) > left + 1 and _heads_row_names(header.fields[left]):
        warn(f"{path}: the column {header.fields[left]!r} holds numbers, so it is read as values")
    return rows, left


def _is_value(field: str) -> bool:
    return not field.strip() or field.strip().lower() in _NO_VALUE or is_number(field)


def _is_word(field: str) -> bool:
    """Text that can be a label, unlike "-", "?" or "#DIV/0!", which stand where a value should."""
    has_letter = any(map(str.isalnum, field)) and not re.fullmatch(r"#[A-Z/0]+[!?]", field.strip())
    return has_letter and not _is_value(field)


def _heads_row_names(field: str) -> bool:
    return field.strip().lower() in ("id", "index", "label", "name", "row", "y/x", "y\\x")


def _length(fields: list[str]) -> int:
    return next((x + 1 for x in range(len(fields) - 1, -1, -1) if fields[x].strip()), 0)


def _score(fields: list[str]) -> int:
    """How many characters are numbers or separators. The right separator leaves no others."""
    return sum(len(field.strip()) + 1 for field in fields if _is_value(field)) * (len(fields) > 1)


def _skip_titles(records: Iterator[Record]) -> tuple[Record | None, Iterator[Record]]:
    """The last row of words above the numbers, and all the rows after it."""
    header = None
    empty: list[Record] = []
    for record in records:
        if not _length(record.fields):
            empty.append(record)
        elif _is_title(record):
            header, empty = record, []
        else:
            return header, chain(empty, [record], records)
    line, what = (header.line, quoted(header.fields[0])) if header else (1, "it is empty")
    raise InputError(f"{what}, and no row has numbers (expected a grid of them)", line=line)


def _is_title(record: Record) -> bool:
    given = [field for field in record.fields if field.strip()]
    is_text = any(map(_is_word, given)) and not any(map(_is_value, given))
    return is_text or given[0].startswith("# ")


def _read_rows(records: Iterator[Record], numbers: NumberReader) -> list[_Row]:
    rows: list[_Row] = []
    cells, limit = 0, max_cells()
    for line, fields in records:
        cells += len(fields) - 1 if rows else 0
        if max(cells, len(rows) - 1, len(fields) - 1) > limit:
            raise over_limit("the grid", line)
        rows.append(_read_row(line, fields, numbers))
    return rows


def _read_row(line: int, fields: list[str], numbers: NumberReader) -> _Row:
    joined = "".join(fields)
    # With semicolons a point may group thousands, which only the whole file can tell.
    if (
        joined.isascii()
        and "_" not in joined
        and not (numbers.commas_are_decimal and "." in joined)
    ):
        try:
            return _Row(line, np.array(list(map(float, fields))), {}, len(fields))
        except ValueError:
            pass
    values, odd = np.full(len(fields), np.nan), {}
    for x, field in enumerate(map(str.strip, fields)):
        if (value := numbers.parse_if_certain(field)) is None:
            odd[x] = field
        else:
            values[x] = value
    return _Row(line, values, odd, _length(fields))


def _has_numbered_header(header: Record | None, rows: list[_Row], left: int) -> bool:
    """An empty corner, with a label for every column beside it and for every row below."""
    top, below = rows[0], rows[1:]
    if top.odd.get(left) != "" or not below or (header and _length(header.fields) >= top.length):
        return False
    if any(top.odd.get(x) == "" for x in range(left + 1, max(row.length for row in rows))):
        return False
    if any(row.odd.get(left) == "" for row in below):
        return False
    across = [top.odd.get(x, top.values[x]) for x in range(left + 1, top.length)]
    down = [row.odd.get(left, row.values[left]) for row in below]
    if not (_are_labels(across) and _are_labels(down)):
        raise InputError(
            "the first cell is empty, so this row is ambiguous: labels, or "
            "values with one missing (expected evenly spaced labels, or 'nan' for a missing value)",
            line=top.line,
        )
    return True


def _are_labels(fields: list[Any]) -> bool:
    """Words, or numbers that count along an axis."""
    if all(isinstance(field, str) and _is_word(field) for field in fields):
        return True
    values = [
        next((n for n in readings(f) if n is not None), None) if isinstance(f, str) else f
        for f in fields
    ]
    numbers = np.array(values, float)
    if not (np.abs(numbers) < 1e300).all():
        return False
    steps = np.diff(numbers)
    if len(steps) < 2:
        return bool(steps.all() and not (numbers % 0.5).any())
    return bool(steps.all() and np.allclose(steps, steps[0], rtol=0.02, atol=0))


def _has_row_names(header: Record | None, rows: list[_Row], left: int) -> bool:
    if header and len(header.fields) == len(rows[0].values) and _length(header.fields) > left + 1:
        if not header.fields[left].strip():
            return True
    if header and _length(header.fields) == rows[0].length - 1 > 1:
        # R's write.table leaves out the corner, and numbers the rows.
        if all(row.values[left] == number for number, row in enumerate(rows, 1)):
            return True
    return all(_is_word(row.odd.get(left, "")) for row in rows)


def _check_widths(rows: list[_Row], width: int, left: int) -> None:
    """Rows may differ only in empty fields past the grid's last column."""
    if len({len(row.values) for row in rows}) == 1 or all(row.length == width for row in rows):
        return
    # The usual row is the one to go by, since the first may be the faulty one.
    usual = Counter(len(row.values) for row in rows).most_common(1)[0][0]
    model = next(row for row in rows if len(row.values) == usual)
    odd = next(row for row in rows if len(row.values) != usual)
    raise InputError(
        f"this row has {len(odd.values) - left} values "
        f"(expected {usual - left}, as in line {model.line})",
        line=odd.line,
    )


def _check_margins(rows: list[_Row], filled: list[_Row], left: int, width: int) -> None:
    """Rows and columns with no values are padding, unless empty fields are missing values too."""
    gaps = (row for row in filled for x in row.odd if left <= x < width and not row.odd[x])
    if (gap := next(gaps, None)) is None:
        return
    margin = next((row for row in rows if not row.length and row.line < filled[-1].line), None)
    if margin or all(row.odd.get(0) == "" for row in filled):
        what = "this empty row" if margin else "the empty first column"
        raise InputError(
            f"{what} is ambiguous: padding, or missing values as in line {gap.line} "
            "(expected 'nan' for missing values)",
            line=margin and margin.line,
        )


def _finish(row: _Row, left: int, width: int, numbers: NumberReader) -> NDArray[np.float64]:
    for x, field in row.odd.items():
        if left <= x < width and field and field.lower() not in _NO_VALUE:
            with at_line(row.line, x + 1):
                row.values[x] = numbers.parse(field)
    return row.values[left:width]
