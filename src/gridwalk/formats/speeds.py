"""A table of travel speeds by class: from a file, a DataFrame or a mapping."""

import math
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from gridwalk.errors import InputError, argument, at_line, prefix_errors, quoted
from gridwalk.formats.files import as_path
from gridwalk.formats.numbers import whole_if_possible
from gridwalk.formats.tables import read_table

_COLUMNS = ("class", "speed")
_IS_MOTORIZED = {
    "": False,
    "walking": False,
    "bicycling": False,
    "motorized": True,
    "motorised": True,
}
# A class is a number or a name.
Class = float | str


class Speed(NamedTuple):
    km_an_hour: float
    is_motorized: bool


class Speeds(NamedTuple):
    name: str
    by_class: dict[Class, Speed]


def as_class(value: object) -> Class:
    """A class as it is compared: 3, 3.0 and "3" are one class, and so are Road and road."""
    with suppress(ValueError):
        if math.isfinite(number := float(str(value).replace(",", "."))):
            return whole_if_possible(number)
    return str(value).strip().casefold()


def read_speeds(source: Any) -> Speeds:
    is_file = isinstance(source, str | os.PathLike)
    speeds = Speeds(as_path(source) if is_file else argument("speeds"), {})
    with prefix_errors(speeds.name):
        if is_file:
            _read_file(speeds)
        else:
            for row in _rows(source):
                _add(speeds, *row)
        if not speeds.by_class:
            raise InputError("it is empty (expected a class and a speed in each row)")
    return speeds


def _read_file(speeds: Speeds) -> None:
    with open(speeds.name, "rb") as stream:
        table = read_table(stream, _COLUMNS, speeds.name)
        rows = list(table.rows)
    for row in rows:
        table.learn(row, "speed")
    for row in rows:
        with at_line(row.line):
            _add(
                speeds,
                table.text(row, "class"),
                table.number(row, "speed"),
                table.optional(row, "mode"),
            )


def _rows(source: Any) -> Iterator[tuple[Any, Any, Any]]:
    if isinstance(source, Mapping):
        for name, value in source.items():
            is_pair = isinstance(value, tuple | list) and len(value) == 2
            yield (name, value[0], value[1]) if is_pair else (name, value, None)
    elif hasattr(source, "columns") and hasattr(source, "isna"):
        table = source.rename(columns=lambda title: str(title).strip().lower()).dropna(how="all")
        for column in _COLUMNS:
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


def _add(speeds: Speeds, name: object, km_an_hour: Any, mode: object) -> None:
    if name is None or (key := as_class(name)) == "":
        raise InputError("a row has no class")
    try:
        is_valid = 0 <= km_an_hour < math.inf
    except (TypeError, ValueError):
        is_valid = False
    if not is_valid:
        raise InputError(
            f"the speed of class {name} is {quoted(km_an_hour)} (expected km/h, 0 or more)"
        )
    if (word := "" if mode is None else str(mode).strip().lower()) not in _IS_MOTORIZED:
        raise InputError(
            f"the mode of class {name} is {quoted(mode)} (expected walking, bicycling or motorized)"
        )
    speed = Speed(float(km_an_hour), _IS_MOTORIZED[word])
    if speeds.by_class.setdefault(key, speed) != speed:
        raise InputError(f"class {name} is given twice, with different speeds or modes")
