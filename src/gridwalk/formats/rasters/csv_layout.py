"""Where the values of a CSV grid are, among its titles, header and row names.

Labels are skipped only where their text shows them to be labels, so the grid is never shifted by a
guess.
"""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np

from gridwalk.errors import InputError, quoted, warn
from gridwalk.formats.numbers import is_number, readings
from gridwalk.formats.sheets import Record
from gridwalk.limits import max_cells, over_limit

NO_VALUE = {"", "na", "n/a", "#n/a", "null", "none"}


class Row(NamedTuple):
    line: int
    # The fields with NUL between them, which takes far less memory than a list.
    text: str
    count: int  # type: ignore[assignment]
    # How many fields there are up to the last that is not empty.
    length: int

    def field(self, x: int) -> str:
        return self.text.split("\0", x + 1)[x].strip() if x < self.count else ""

    def fields(self) -> list[str]:
        return [field.strip() for field in self.text.split("\0")]


class Layout(NamedTuple):
    header: Record | None
    rows: list[Row]
    # The values are in the columns from `left` up to `right`.
    left: int
    right: int


def find_layout(records: Iterator[Record], name: str) -> Layout:
    header, records = _skip_titles(records)
    rows, left = _skip_labels(name, header, _read_rows(records))
    filled = [row for row in rows if row.length]
    right = max(row.length for row in filled)
    if header and len(header.fields) == filled[0].count:
        right = max(right, _length(header.fields))
    if right <= left:
        raise InputError("there are only labels (expected numbers)", line=filled[0].line)
    _check_widths(filled, right, left)
    _check_margins(rows, filled, left, right)
    return Layout(header, filled, left, right)


def _skip_labels(name: str, header: Record | None, rows: list[Row]) -> tuple[list[Row], int]:
    """The rows below any header of numbers, and the first column that holds values."""
    filled = [row for row in rows if row.length]
    left = min(next(x for x in range(row.length) if row.field(x)) for row in filled)
    if left and not header:
        warn(f"{name} begins with an empty column, which is skipped; 'nan' marks missing values")
    if _has_numbered_header(header, filled, left):
        if filled[0].length < left + 4 and _number(filled[0].field(left + 1)) > 1:
            warn(f"{name} has an empty corner, so its first row and column are skipped as labels")
        rows = [row for row in rows if row.line > filled[0].line]
        left += 1
    elif _has_row_names(header, filled, left):
        if header is None and _heads_row_names(corner := filled[0].field(left)):
            raise InputError(
                f"{quoted(corner)} makes this row ambiguous: a header of "
                "numbers, or values (expected an empty corner for a header)",
                line=filled[0].line,
            )
        left += 1
    elif header and len(header.fields) > left + 1 and _heads_row_names(header.fields[left]):
        warn(f"{name}: the column {header.fields[left]!r} holds numbers, so it is read as values")
    return rows, left


def is_value(field: str) -> bool:
    return field.strip().lower() in NO_VALUE or is_number(field)


def _is_word(field: str) -> bool:
    """Text that can be a label, unlike "-", "?" or "#DIV/0!", which stand where a value should."""
    has_letter = any(map(str.isalnum, field)) and not re.fullmatch(r"#[A-Z/0]+[!?]", field.strip())
    return has_letter and not is_value(field)


def _heads_row_names(field: str) -> bool:
    return field.strip().lower() in ("id", "index", "label", "name", "row", "y/x", "y\\x")


def _length(fields: list[str]) -> int:
    return next((x + 1 for x in range(len(fields) - 1, -1, -1) if fields[x].strip()), 0)


def score(fields: list[str]) -> int:
    """How many characters are numbers or separators. The right separator leaves no others."""
    return sum(len(field.strip()) + 1 for field in fields if is_value(field)) * (len(fields) > 1)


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
    is_text = any(map(_is_word, given)) and not any(map(is_value, given))
    return is_text or given[0].startswith("# ")


def _read_rows(records: Iterator[Record]) -> list[Row]:
    rows: list[Row] = []
    cells, limit = 0, max_cells()
    for line, fields in records:
        cells += len(fields) - 1 if rows else 0
        if max(cells, len(rows) - 1, len(fields) - 1) > limit:
            raise over_limit("the grid", line)
        rows.append(Row(line, "\0".join(fields), len(fields), _length(fields)))
    return rows


def _number(field: str) -> float:
    """A label's value under either decimal mark, or NaN."""
    return next((value for value in readings(field) if value is not None), np.nan)


def _has_numbered_header(header: Record | None, rows: list[Row], left: int) -> bool:
    """An empty corner, with a label for every column beside it and for every row below."""
    top, below = rows[0], rows[1:]
    if top.field(left) or not below or (header and _length(header.fields) >= top.length):
        return False
    across = top.fields()[left + 1 : max(row.length for row in rows)]
    down = [row.field(left) for row in below]
    if "" in across or "" in down:
        return False
    if not (_are_labels(across) and _are_labels(down)):
        raise InputError(
            "the first cell is empty, so this row is ambiguous: labels, or "
            "values with one missing (expected evenly spaced labels, or 'nan' for a missing value)",
            line=top.line,
        )
    return True


def _are_labels(fields: list[str]) -> bool:
    """Words, or numbers that count along an axis."""
    if all(map(_is_word, fields)):
        return True
    numbers = np.array(list(map(_number, fields)))
    if not (np.abs(numbers) < 1e300).all():
        return False
    steps = np.diff(numbers)
    if len(steps) < 2:
        return bool(steps.all() and not (numbers % 0.5).any())
    return bool(steps.all() and np.allclose(steps, steps[0], rtol=0.02, atol=0))


def _has_row_names(header: Record | None, rows: list[Row], left: int) -> bool:
    if header and len(header.fields) == rows[0].count and _length(header.fields) > left + 1:
        if not header.fields[left].strip():
            return True
    if header and _length(header.fields) == rows[0].length - 1 > 1:
        # R's write.table leaves out the corner, and numbers the rows.
        if all(_number(row.field(left)) == number for number, row in enumerate(rows, 1)):
            return True
    return all(_is_word(row.field(left)) for row in rows)


def _check_widths(rows: list[Row], width: int, left: int) -> None:
    """Rows may differ only in empty fields past the grid's last column."""
    if len({row.count for row in rows}) == 1 or all(row.length == width for row in rows):
        return
    # The usual row is the one to go by, since the first may be the faulty one.
    usual = Counter(row.count for row in rows).most_common(1)[0][0]
    model = next(row for row in rows if row.count == usual)
    odd = next(row for row in rows if row.count != usual)
    raise InputError(
        f"this row has {odd.count - left} values "
        f"(expected {usual - left}, as in line {model.line})",
        line=odd.line,
    )


def _check_margins(rows: list[Row], filled: list[Row], left: int, width: int) -> None:
    """Rows and columns with no values are padding, unless empty fields are missing values too."""
    margin = next((row for row in rows if not row.length and row.line < filled[-1].line), None)
    if not margin and any(row.field(0) for row in filled):
        return
    if gap := next((row for row in filled if "" in row.fields()[left:width]), None):
        what = "this empty row" if margin else "the empty first column"
        raise InputError(
            f"{what} is ambiguous: padding, or missing values as in line {gap.line} "
            "(expected 'nan' for missing values)",
            line=margin and margin.line,
        )
