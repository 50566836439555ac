"""Tables with named columns: points, queries and speeds, from CSV, workbooks or `.scen` files."""

import math
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from itertools import chain, count, islice
from typing import Any, BinaryIO, NamedTuple

from gridwalk.errors import InputError, argument, at_line, import_extra, prefix_errors, quoted, warn
from gridwalk.io import inputs
from gridwalk.io.delimited import Record, read_delimited
from gridwalk.io.files import suffix_of
from gridwalk.io.text import NumberReader, int_if_whole, read_lines, read_words

QUERY_COLUMNS = ("from_x", "from_y", "to_x", "to_y")
POINT_COLUMNS = ("x", "y")
NAME_COLUMNS = ("name", "id")
# What a header may have in place of x and y. All but the first pair mean longitude and latitude.
_AXES = (("x", "y"), ("lon", "lat"), ("longitude", "latitude"), ("lng", "lat"), ("long", "lat"))
_LONGEST_PREAMBLE = 100
_SCEN_FIELDS = 9
_ROWS_AHEAD = 1024
_SPEED_COLUMNS = ("class", "speed")
_IS_MOTORIZED = {
    "": False,
    "walking": False,
    "bicycling": False,
    "motorized": True,
    "motorised": True,
}
# A class is a number or a name.
Class = float | str


class TableRow(NamedTuple):
    line: int
    fields: list[str]
    # Why the fields cannot be matched with the columns, if so.
    fault: str | None = None


class Table(NamedTuple):
    columns: list[str]
    # The index of each wanted column.
    indices: dict[str, int]
    rows: Iterator[TableRow]
    numbers: NumberReader
    is_lonlat: bool = False

    def text(self, row: TableRow, column: str) -> str:
        if row.fault:
            raise InputError(row.fault)
        return row.fields[self.indices[column]].strip()

    def optional(self, row: TableRow, *columns: str) -> str | None:
        """The text in the first of these columns that the table has."""
        keys = [_key(column) for column in self.columns]
        found = [keys.index(key) for key in columns if key in keys]
        return row.fields[found[0]].strip() if found else None

    def number(self, row: TableRow, column: str) -> float:
        text = self.text(row, column)
        with prefix_errors(column):
            number = self.numbers.parse(text)
        return int_if_whole(number)

    def learn(self, row: TableRow, *columns: str) -> None:
        """Let a row's numbers show the decimal mark, ahead of reading any."""
        for column in columns:
            self.numbers.learn(row.fields[self.indices[column]])

    def rows_learning(self, *columns: str) -> Iterator[TableRow]:
        """The rows, in batches that first show the decimal mark of these columns."""
        while rows := list(islice(self.rows, _ROWS_AHEAD)):
            for row in rows:
                self.learn(row, *columns)
            yield from rows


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

    if suffix_of(name) == ".xlsx":
        separator = ","
        records = _read_workbook(stream, lambda fields: matches(fields) == len(wanted))
    else:
        # The fourth power lets one whole header outweigh many lines with a single match.
        separator, records = read_delimited(
            read_lines(stream), lambda fields: matches(fields) ** 4, len(wanted) ** 4
        )
    closest = Record(1, [])
    for record in islice(records, _LONGEST_PREAMBLE):
        if matches(record.fields) > matches(closest.fields) or not closest.fields:
            closest = record
        if matches(record.fields) == len(wanted):
            break
    found = [_key(field) for field in closest.fields]
    keys = spelling(closest.fields)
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


def _read_workbook(stream: BinaryIO, is_header: Callable[[list[str]], bool]) -> Iterator[Record]:
    """The records of the one sheet that has the header, or else of the first."""
    openpyxl = import_extra("openpyxl", "geo", "a workbook")
    sheets = {}
    try:
        for sheet in openpyxl.load_workbook(stream, read_only=True, data_only=True).worksheets:
            # Some programs declare a sheet to be one cell large.
            sheet.reset_dimensions()
            rows = ([_as_text(value) for value in row] for row in sheet.iter_rows(values_only=True))
            sheets[sheet.title] = [Record(*pair) for pair in enumerate(rows, 1) if any(pair[1])]
    except MemoryError:
        raise
    except Exception as error:
        # openpyxl passes on whatever its zip and XML readers raise.
        raise InputError(f"it is cut off, broken or not a workbook: {error}") from None
    fitting = [
        title for title, records in sheets.items() if any(is_header(r.fields) for r in records)
    ]
    if len(fitting) > 1:
        raise InputError(
            f"the sheets {' and '.join(fitting)} each hold such a table (expected one)"
        )
    return iter(sheets[fitting[0]] if fitting else next(iter(sheets.values()), []))


def _as_text(value: object) -> str:
    text = "" if value is None else str(value)
    # A fourth decimal shows that the point of a number like 1.234 does not group thousands.
    if isinstance(value, float) and text[-4:-3] == "." and "e" not in text:
        return f"{text}0"
    return text


def distinct_names(columns: list[str], reserved: tuple[str, ...]) -> list[str]:
    """A table's column names, changed where they would repeat each other or a `reserved` one."""
    taken = set(reserved)
    names = []
    for column in columns:
        stem = f"input_{column}" if column.lower() in reserved else column
        name = stem
        numbers = count(2)
        while name.lower() in taken or (name != column and name in columns):
            name = f"{stem}_{next(numbers)}"
        taken.add(name.lower())
        names.append(name)
    return names


def read_queries(stream: BinaryIO, name: str, size: tuple[int, int]) -> Table:
    """A table of starts and goals, or a `.scen`, for a map of this width and height."""
    if suffix_of(name) == ".scen":
        return _read_scenario(stream, size)
    return read_table(stream, QUERY_COLUMNS, name)


def estimate_rows(path: str) -> int:
    """About how many rows a table has, for a progress bar."""
    with open(path, "rb") as stream, prefix_errors(path):
        return sum(bool(line.strip()) for line in read_lines(stream)) - 1


def _read_scenario(stream: BinaryIO, size: tuple[int, int]) -> Table:
    lines = read_words(stream)
    number, first = next(lines, (1, []))
    if [word.lower() for word in first] not in (["version", "1"], ["version", "1.0"]):
        found = quoted(" ".join(first)) if first else "the file is empty"
        raise InputError(f"{found} (expected 'version 1')", line=number)
    query = next(lines, None)
    if query is not None:
        lines = chain([query], lines)
        meant = " x ".join(query[1][-7:-5])
        actual = f"{size[0]} x {size[1]}"
        if meant != actual and not _scenario_row(*query).fault:
            warn(f"the scenario is for a map of {meant} cells, but this one has {actual}")
    return Table(
        [*QUERY_COLUMNS, "optimal"],
        {column: index for index, column in enumerate(QUERY_COLUMNS)},
        (_scenario_row(number, words) for number, words in lines),
        NumberReader(commas_are_decimal=True),
    )


def _scenario_row(line: int, words: list[str]) -> TableRow:
    # Fields are counted from the end, because a map's name may have spaces in it. If a number
    # stands where the name should end, the row has a surplus field instead.
    if len(words) == _SCEN_FIELDS or (len(words) > _SCEN_FIELDS and not words[-8].isdigit()):
        return TableRow(line, words[-5:])
    fault = f"{quoted(' '.join(words))} has {len(words)} fields (expected {_SCEN_FIELDS})"
    return TableRow(line, [*words[4:], *[""] * 5][:5], fault)


class Speed(NamedTuple):
    km_per_hour: float
    is_motorized: bool


class Speeds(NamedTuple):
    name: str
    by_class: dict[Class, Speed]
    files: tuple[str, ...] = ()


def as_class(value: object) -> Class:
    """A class as it is compared: 3, 3.0 and "3" are one class, and so are Road and road."""
    with suppress(ValueError):
        number = float(str(value).replace(",", "."))
        if math.isfinite(number):
            return int_if_whole(number)
    return str(value).strip().casefold()


def read_speeds(given: inputs.Input) -> Speeds:
    speeds = Speeds(argument("speeds"), {})
    if isinstance(given, inputs.TableFile):
        speeds = Speeds(given.value, {}, (given.value,))
    with prefix_errors(speeds.name):
        if speeds.files:
            _read_speeds_file(speeds)
        else:
            for row in _speed_rows(given):
                _add_speed(speeds, *row)
        if not speeds.by_class:
            raise InputError("it is empty (expected a class and a speed in each row)")
    return speeds


def _read_speeds_file(speeds: Speeds) -> None:
    with open(speeds.name, "rb") as stream:
        table = read_table(stream, _SPEED_COLUMNS, speeds.name)
        rows = list(table.rows)
    for row in rows:
        table.learn(row, "speed")
    for row in rows:
        with at_line(row.line):
            _add_speed(
                speeds,
                table.text(row, "class"),
                table.number(row, "speed"),
                table.optional(row, "mode"),
            )


def _speed_rows(given: inputs.Input) -> Iterator[tuple[Any, Any, Any]]:
    """The class, the speed and the mode in each row of a mapping or a DataFrame."""
    source = given.value
    if isinstance(source, Mapping):
        for name, value in source.items():
            is_pair = isinstance(value, tuple | list) and len(value) == 2
            yield (name, value[0], value[1]) if is_pair else (name, value, None)
    elif hasattr(source, "columns") and hasattr(source, "isna"):
        table = source.rename(columns=lambda title: str(title).strip().lower()).dropna(how="all")
        for column in _SPEED_COLUMNS:
            if list(table.columns).count(column) != 1:
                raise InputError(
                    f"it has no single column named {column} (expected class and speed)"
                )
        for row in table.astype(object).where(table.notna(), None).to_dict("records"):
            yield row["class"], row["speed"], row.get("mode")
    else:
        raise InputError(
            f"{quoted(source)} is no table (expected a file, a DataFrame or a mapping)"
        )


def _add_speed(speeds: Speeds, name: object, km_per_hour: Any, mode: object) -> None:
    key = as_class(name)
    if name is None or key == "":
        raise InputError("a row has no class")
    try:
        is_valid = 0 <= km_per_hour < math.inf
    except (TypeError, ValueError):
        is_valid = False
    if not is_valid:
        raise InputError(
            f"the speed of class {name} is {quoted(km_per_hour)} (expected km/h, 0 or more)"
        )
    word = "" if mode is None else str(mode).strip().lower()
    if word not in _IS_MOTORIZED:
        raise InputError(
            f"the mode of class {name} is {quoted(mode)} (expected walking, bicycling or motorized)"
        )
    speed = Speed(float(km_per_hour), _IS_MOTORIZED[word])
    if speeds.by_class.setdefault(key, speed) != speed:
        raise InputError(f"class {name} is given twice, with different speeds or modes")
