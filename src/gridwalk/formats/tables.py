"""Tables with named columns: CSV, workbooks, and Moving AI `.scen` files."""

import re
from collections.abc import Iterator
from itertools import chain
from typing import BinaryIO, NamedTuple

from gridwalk.errors import InputError, prefix_errors, quoted, warn
from gridwalk.formats.numbers import NumberReader, whole_if_possible
from gridwalk.formats.sheets import Record, read_sheet
from gridwalk.formats.text import read_lines, read_words
from gridwalk.formats.workbooks import read_workbook

QUERY_COLUMNS = ("from_x", "from_y", "to_x", "to_y")
POINT_COLUMNS = ("x", "y")
NAME_COLUMNS = ("name", "id")
# What a header may have in place of x and y. All but the first pair mean longitude and latitude.
_AXES = (("x", "y"), ("lon", "lat"), ("longitude", "latitude"), ("lng", "lat"), ("long", "lat"))
_LONGEST_PREAMBLE = 100
_SCEN_FIELDS = 9


class TableRow(NamedTuple):
    line: int
    fields: list[str]
    # Why the fields cannot be matched with the columns, if so.
    fault: str | None = None


class Table(NamedTuple):
    columns: list[str]
    # Where the wanted columns are.
    places: dict[str, int]
    rows: Iterator[TableRow]
    numbers: NumberReader
    is_lonlat: bool = False

    def text(self, row: TableRow, column: str) -> str:
        if row.fault:
            raise InputError(row.fault)
        return row.fields[self.places[column]].strip()

    def optional(self, row: TableRow, *columns: str) -> str | None:
        """The text in the first of these columns that the table has."""
        keys = [_key(column) for column in self.columns]
        found = [keys.index(key) for key in columns if key in keys]
        return row.fields[found[0]].strip() if found else None

    def number(self, row: TableRow, column: str) -> float:
        text = self.text(row, column)
        with prefix_errors(column):
            number = self.numbers.parse(text)
        return whole_if_possible(number)

    def learn(self, row: TableRow, *columns: str) -> None:
        """Let a row's numbers show the decimal mark, ahead of reading any."""
        for column in columns:
            self.numbers.learn(row.fields[self.places[column]])


def _key(name: str) -> str:
    return re.sub(r"[\s_.-]", "", name).lower()


def _spellings(wanted: tuple[str, ...]) -> list[dict[str, str]]:
    """For each way to name the axes, the wanted columns by their keys."""
    if not wanted[0].endswith("x"):
        return [{column: column for column in wanted}]
    return [
        {_key(column[:-1] + (x if column.endswith("x") else y)): column for column in wanted}
        for x, y in _AXES
    ]


def read_table(stream: BinaryIO, wanted: tuple[str, ...], name: str = "") -> Table:
    """A CSV or .xlsx with the `wanted` columns, in any case and order, perhaps below a title."""
    spellings = _spellings(wanted)

    def spelling(fields: list[str]) -> dict[str, str]:
        present = set(map(_key, fields))
        return max(spellings, key=lambda keys: len(present & keys.keys()))

    def matches(fields: list[str]) -> int:
        return len(spelling(fields).keys() & map(_key, fields))

    if name.lower().endswith(".xlsx"):
        separator, records = (
            ",",
            read_workbook(stream, lambda fields: matches(fields) == len(wanted)),
        )
    else:
        separator, records = read_sheet(
            read_lines(stream), lambda fields: matches(fields) ** 4, len(wanted) ** 4
        )
    closest = Record(1, [])
    for _, record in zip(range(_LONGEST_PREAMBLE), records, strict=False):
        if matches(record.fields) > matches(closest.fields) or not closest.fields:
            closest = record
        if matches(record.fields) == len(wanted):
            break
    found, keys = [_key(field) for field in closest.fields], spelling(closest.fields)
    for key, column in keys.items():
        if found.count(key) != 1:
            what = quoted(separator.join(closest.fields)) if found else "the empty file"
            others = "; or lon and lat for x and y" if len(spellings) > 1 else ""
            raise InputError(
                f"{what} has {found.count(key) or 'no'} columns named "
                f"{column} (expected a header with {', '.join(wanted)}{others})",
                line=closest.line,
            )
    columns = [field.strip() for field in closest.fields]
    while not columns[-1]:
        columns.pop()
    return Table(
        columns,
        {column: found.index(key) for key, column in keys.items()},
        (_fit(record, len(columns)) for record in records if "".join(record.fields).strip()),
        NumberReader(commas_are_decimal=separator == ";"),
        is_lonlat=keys is not spellings[0],
    )


def _fit(record: Record, width: int) -> TableRow:
    line, fields = record
    fault = None
    if "".join(fields[width:]).strip():
        fault = f"this row has {len(fields)} fields (expected {width}, as in the header)"
    return TableRow(line, (fields + [""] * width)[:width], fault)


def read_scenario(stream: BinaryIO, size: tuple[int, int]) -> Table:
    """The queries of a `.scen`, for a map of this width and height."""
    lines = read_words(stream)
    number, first = next(lines, (1, []))
    if [word.lower() for word in first] not in (["version", "1"], ["version", "1.0"]):
        found = quoted(" ".join(first)) if first else "the file is empty"
        raise InputError(f"{found} (expected 'version 1')", line=number)
    if (query := next(lines, None)) is not None:
        lines = chain([query], lines)
        meant, actual = " x ".join(query[1][-7:-5]), f"{size[0]} x {size[1]}"
        if meant != actual and not _scenario_row(*query).fault:
            warn(f"the scenario is for a map of {meant} cells, but this one has {actual}")
    return Table(
        [*QUERY_COLUMNS, "optimal"],
        {column: index for index, column in enumerate(QUERY_COLUMNS)},
        (_scenario_row(number, words) for number, words in lines),
        NumberReader(commas_are_decimal=True),
    )


def _scenario_row(line: int, words: list[str]) -> TableRow:
    # Counted from the end, because a map's name may have spaces in it. A number where the name
    # should end shows a surplus field instead.
    if len(words) == _SCEN_FIELDS or (len(words) > _SCEN_FIELDS and not words[-8].isdigit()):
        return TableRow(line, words[-5:])
    fault = f"{quoted(' '.join(words))} has {len(words)} fields (expected {_SCEN_FIELDS})"
    return TableRow(line, [*words[4:], *[""] * 5][:5], fault)
