"""Tables of each class's speed and mode of travel, from a file, a DataFrame or a mapping."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import nullcontext, suppress
from typing import Any, NamedTuple

from gridwalk.errors import InputError, argument, at_line, prefix_errors, quoted, warn
from gridwalk.humanize import int_if_whole, short_list
from gridwalk.io import inputs, selectors
from gridwalk.io.files import WHOLE_TABLE, open_input
from gridwalk.io.selectors import words_of
from gridwalk.io.table import tables
from gridwalk.io.table.delimited import Record
from gridwalk.io.table.numbers import is_blank, is_number
from gridwalk.io.table.tables import Header, Table, titled, with_word
from gridwalk.io.table.workbooks import UNSAVED_FORMULA, frame_records

_MODES = {
    **dict.fromkeys(("", "walking"), "walking"),
    **dict.fromkeys(("bicycling", "cycling"), "bicycling"),
    **dict.fromkeys(("motorized", "motorised", "driving", "boat"), "motorized"),
}
# A column with one of these words may be meant as the mode.
_LIKE_MOTORIZED = {"motorized", "motorised", "driving", "drive", "car", "vehicle", "motor"}
_LIKE_MOTORIZED |= {"motorbike"}
# A title with one of these words gives its speeds in another unit than km/h.
_OTHER_UNITS = {
    *("mph", "mi", "mile", "miles", "m", "ms", "mps", "metres", "meters", "ft", "feet", "fps"),
    *("knot", "knots", "kn", "kt", "kts", "s", "sec", "second", "minute", "minutes", "day"),
}
_NOT_MINUTES = {"h", "hr", "hour", "hours", "s", "sec", "second", "seconds"}
_LABEL_WORDS = "label", "name", "description"
# Nobody walks faster than this many km/h.
_FASTEST_WALK = 12
# A class is a number or a name.
Class = float | str


class Speed(NamedTuple):
    km_per_hour: float
    # This is walking, bicycling or motorized.
    mode: str = "walking"
    # The minutes that are paid on boarding a road of this class.
    wait: float = 0

    @property
    def is_motorized(self) -> bool:
        return self.mode == "motorized"


class Row(NamedTuple):
    """A row as the user wrote it."""

    line: int | None
    name: Any
    km_per_hour: Any
    mode: Any = None
    wait: Any = 0
    label: str = ""


class Speeds(NamedTuple):
    name: str
    by_class: dict[Class, Speed]
    files: tuple[str, ...] = ()
    rows: Sequence[Row] = ()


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
        if isinstance(given.value, Mapping):
            rows = list(_rows_of_mapping(given.value))
        else:
            rows = list(_rows_of_table(_open_table(given), speeds.name, given.selector))
        for row in rows:
            with nullcontext() if row.line is None else at_line(row.line):
                _add_speed(speeds, row)
        if not rows:
            raise InputError("it is empty (expected a class and a speed in each row)")
        if not isinstance(given.value, Mapping):
            _check_no_mode_is_left_out(rows)
    return speeds._replace(rows=rows)


def _speed_above_numbers(fields: list[str], below: list[Record]) -> list[int]:
    """A note beside the header may have the word too."""
    numbered = {x for row in below for x, field in enumerate(row.fields) if is_number(field)}
    return [x for x in with_word("speed")(fields, below) if x in numbered]


def _headers(selector: selectors.Selector) -> list[Header]:
    classes = {"class": [titled("class"), with_word("class"), titled("fclass"), titled("highway")]}
    if "class" in selector:
        classes = {selector["class"]: [tables.chosen(selector["class"])]}
    return [
        Header({title: class_finder, "speed": speed_finder})
        for speed_finder in (titled("speed"), with_word("speed"), _speed_above_numbers)
        for title, finders in classes.items()
        for class_finder in finders
    ]


def _open_table(given: inputs.Input) -> Table:
    selector, expected = given.selector, "a header with class and speed"
    if isinstance(given, inputs.TableFile):
        options = "layer", "subset", "class", "encoding"
        selectors.check_applies(selector, options, "a table of speeds")
        expected += (
            f"; {selectors.example(given.value, selector, {'class': 'COLUMN'})} chooses the class"
        )
        with open_input(given.value, WHOLE_TABLE) as stream:
            return tables.read_table(stream, given.value, selector, _headers(selector), expected)
    if hasattr(given.value, "columns") and hasattr(given.value, "isna"):
        return tables.as_table(frame_records(given.value), _headers(selector), expected)
    raise InputError(
        f"{quoted(given.value)} is no table (expected a file, a DataFrame or a mapping)"
    )


def _rows_of_table(table: Table, path: str, selector: selectors.Selector) -> Iterator[Row]:
    rows = [_allow_note(row) for row in table.rows]
    class_column = selector.get("class", "class")
    used = list(table.indices.values())
    # A row with neither a class nor a speed holds only a note.
    rows = [row for row in rows if any(row.fields[index].strip() for index in used)]
    # So does text with no speed below the table.
    while (
        rows
        and not any(map(is_number, rows[-1].fields))
        and not rows[-1].fields[table.indices["speed"]].strip()
    ):
        rows.pop()
    rows = tables.subset_of(table, rows, selector)
    _check_unit(table.columns[table.indices["speed"]])
    width = max((len(row.fields) + len(row.notes) for row in rows), default=0)
    titles = table.columns + [""] * (width - len(table.columns))
    texts = [[*row.fields, *row.notes, *[""] * width][: len(titles)] for row in rows]
    mode = _find_mode(path, titles, texts)
    wait = next(iter(with_word("wait")(titles, []) or with_word("waiting")(titles, [])), None)
    table = table._replace(columns=titles, indices=table.indices | {"wait": wait or 0})
    if wait is not None and words_of(titles[wait]) & _NOT_MINUTES:
        raise InputError(f"the column {titles[wait]!r} is in another unit (expected minutes)")
    labels = [x for word in _LABEL_WORDS for x in with_word(word)(titles, []) if x not in used]
    for row, fields in zip(rows, texts, strict=True):
        with at_line(row.line):
            name, speed = table.text(row, class_column), table.number(row, "speed")
            row = row._replace(fields=fields)
            word = None if mode is None else table.text_at(row, mode)
            minutes = 0 if wait is None or is_blank(fields[wait]) else table.number(row, "wait")
        label = fields[labels[0]].strip().replace(UNSAVED_FORMULA, "") if labels else ""
        yield Row(row.line, name, speed, word, minutes, label)


def _allow_note(row: tables.TableRow) -> tables.TableRow:
    """Text after a row is a note. A number there is more likely the decimals of its speed."""
    return row if row.notes and is_number(row.notes[0]) else row._replace(fault=None)


def _rows_of_mapping(speeds: Mapping[Any, Any]) -> Iterator[Row]:
    for name, value in speeds.items():
        has_mode = isinstance(value, tuple | list) and len(value) in (2, 3)
        yield Row(None, name, *value) if has_mode else Row(None, name, value)


def _check_unit(title: str) -> None:
    words = words_of(title)
    is_hourly = words & {"kmh", "kph", "kmph"} or ("km" in words and words & {"h", "hr", "hour"})
    # "min" alone may be a minimum.
    if not is_hourly and ({"min", "km"} <= words or words & _OTHER_UNITS):
        raise InputError(f"the column {title!r} is in another unit (expected speeds in km/h)")


def _find_mode(name: str, titles: list[str], rows: Sequence[Sequence[Any]]) -> int | None:
    """The column that has the word mode in its title, or else the one that holds modes."""
    found = titled("mode")(titles, []) or with_word("mode")(titles, [])
    if len(found) == 1:
        return found[0]
    others = [index for index, title in enumerate(titles) if "class" not in words_of(title)]
    for index in others:
        column = repr(titles[index]) if titles[index] else index + 1
        words = {_as_mode(row[index]) for row in rows} - {""}
        if words and words <= _MODES.keys() and not found:
            warn(f"{name}: column {column} is taken for the mode (title it mode, to be sure)")
            return index
        if index in found or words & _LIKE_MOTORIZED or UNSAVED_FORMULA.lower() in words:
            raise InputError(
                f"column {column} may or may not be the mode of travel "
                "(expected one column titled mode, with walking, bicycling or motorized)"
            )
    return None


def _as_mode(mode: object) -> str:
    return "" if mode is None else str(mode).strip().lower()


def _check_no_mode_is_left_out(rows: list[Row]) -> None:
    """Merged cells that were saved as CSV keep their text only in the first row."""
    classes = []
    is_below_motorized = False
    for row in rows:
        if mode := _as_mode(row.mode):
            is_below_motorized = _MODES[mode] == "motorized"
        elif is_below_motorized and row.km_per_hour > _FASTEST_WALK:
            classes.append(row.name)
    if classes:
        raise InputError(
            f"the mode of class {short_list(classes)} is empty, but its speed is too high for "
            "walking (expected the mode in every row)"
        )


def _add_speed(speeds: Speeds, row: Row) -> None:
    _, name, km_per_hour, mode, wait, _ = row
    key = as_class(name)
    if name is None or key == "":
        raise InputError("a row has no class")
    for what, value, unit in ("speed", km_per_hour, "km/h"), ("wait", wait, "minutes"):
        try:
            is_valid = 0 <= value < math.inf
        except (TypeError, ValueError):
            is_valid = False
        if not is_valid:
            raise InputError(
                f"the {what} of class {name} is {quoted(value)} (expected {unit}, 0 or more)"
            )
    if _as_mode(mode) not in _MODES:
        raise InputError(
            f"the mode of class {name} is {quoted(mode)} "
            "(expected walking, bicycling, motorized or boat)"
        )
    speed = Speed(float(km_per_hour), _MODES[_as_mode(mode)], float(wait))
    if speeds.by_class.setdefault(key, speed) != speed:
        raise InputError(f"class {name} is given twice, with different speeds, modes or waits")
