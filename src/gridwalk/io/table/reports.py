"""Saving tables as a workbook for people to read: with headings, minutes and whole people."""

import io
import math
import shlex
from collections.abc import Iterable, Sequence
from numbers import Real
from typing import Any, NamedTuple

from gridwalk import humanize
from gridwalk.errors import COMMAND, LimitError
from gridwalk.io.files import FilePath, as_path, save_bytes
from gridwalk.version import __version__

_MOST_ROWS, _MOST_COLUMNS, _LONGEST_TEXT = 1_048_576, 16_384, 32_767
_WIDEST_COLUMN = 60


class Column(NamedTuple):
    heading: str
    # A number is multiplied by `factor`, rounded to `digits`, and shown in Excel's `style`.
    factor: float = 1
    digits: int | None = None
    style: str = "General"


class Sheet(NamedTuple):
    title: str
    # A column that is None is left out.
    columns: Sequence[Column | None]
    rows: Iterable[Iterable[Any]]


def _people(heading: str, style: str = "#,##0") -> Column:
    return Column(heading, 1, 0, style)


def _degrees(heading: str) -> Column:
    return Column(heading, 1, 6, "0.00000")


_COLUMNS = {
    "x": Column("Column"),
    "y": Column("Row"),
    "lon": _degrees("Longitude"),
    "lat": _degrees("Latitude"),
    "source": Column("Number"),
    "zone": Column("Number"),
    "height": Column("Height (m)", 1, 1, "#,##0"),
    "ascent": Column("Ascent (m)", 1, 1, "#,##0"),
    "descent": Column("Descent (m)", 1, 1, "#,##0"),
    "steepest_ground": Column("Steepest ground (degrees)", 1, 1, "0"),
    "length": Column("Length (km)", 0.001, 3, "#,##0.00"),
    "share": Column("Share", 1, 4, "0.0%"),
    "population": _people("People"),
    "people": _people("People"),
    "total": _people("All people"),
    "capacity": _people("Capacity"),
    "served": _people("People served"),
    "gain": _people("People added"),
    "covered": _people("People covered so far"),
    "before": _people("People before"),
    "change": _people("Change", "+#,##0;-#,##0;0"),
    # The headings of costs have their unit.
    "unit": None,
}


def cost_column(unit: str, heading: str | None = None) -> Column:
    if unit in humanize.SECONDS_IN:
        return Column(
            f"{heading or 'Time'} (minutes)", humanize.SECONDS_IN[unit] / 60, 1, "#,##0.0"
        )
    if unit == "m":
        return Column(f"{heading or 'Distance'} (km)", 0.001, 3, "#,##0.00")
    return Column(f"{heading or 'Cost'} ({unit})".removesuffix(" ()"))


def columns_for(names: Iterable[str], unit: str, cost: str | None = None) -> list[Column | None]:
    """For a result's own columns. `cost` is the heading of the one with that name."""
    known = _COLUMNS | {"cost": cost_column(unit, cost), "back": cost_column(unit, "Back")}
    if "source" in (names := list(names)):
        # A baseline has no catchments of its own, so it is counted in today's.
        known["before"] = _people("People before, in today's catchment")
    known |= {
        f"{end}_{axis}": _degrees(f"{end.capitalize()}, {word}")
        for end in ("from", "to")
        for axis, word in (("lon", "longitude"), ("lat", "latitude"))
    }
    return [known.get(name, Column(name.capitalize())) for name in names]


def save_workbook(path: FilePath, sheets: Iterable[Sheet]) -> None:
    """A last sheet says what made it."""
    from xlsxwriter import Workbook

    command = shlex.join(COMMAND.get()) or "none, since it was saved from Python or the viewer"
    facts = [("Command", command[:_LONGEST_TEXT]), ("Version", __version__)]
    about = Sheet("About", [Column("Made with"), Column("gridwalk")], facts)
    with Workbook(content := io.BytesIO(), {"constant_memory": True}) as book:
        for sheet in *sheets, about:
            _add_sheet(book, sheet, as_path(path))
    save_bytes(path, content.getvalue())


def _add_sheet(book: Any, sheet: Sheet, name: str) -> None:
    page = book.add_worksheet(sheet.title)
    shown = list(filter(None, sheet.columns))
    too_large = LimitError(
        f"{name}: a sheet holds {_MOST_ROWS:,} rows of {_MOST_COLUMNS:,} columns, with "
        f"{_LONGEST_TEXT:,} characters in each (expected a smaller table, or .csv)"
    )
    styles = {each.style: book.add_format({"num_format": each.style}) for each in shown}
    widths = [len(column.heading) for column in shown]
    bold = book.add_format({"bold": True, "bottom": 1})
    # XlsxWriter reports what does not fit by a status. Text is never written as a formula.
    if any(page.write_string(0, x, column.heading, bold) for x, column in enumerate(shown)):
        raise too_large
    for y, row in enumerate(sheet.rows, 1):
        values = (value for column, value in zip(sheet.columns, row, strict=False) if column)
        for x, (column, value) in enumerate(zip(shown, values, strict=False)):
            value = _as_shown(value, column)
            if isinstance(value, str):
                status, widths[x] = page.write_string(y, x, value), max(widths[x], len(value))
            else:
                status = page.write(y, x, value, styles[column.style])
            if status:
                raise too_large
    for x, width in enumerate(widths):
        page.set_column(x, x, min(max(width, 9) + 3, _WIDEST_COLUMN))
    page.freeze_panes(1, 0)


def _as_shown(value: Any, column: Column) -> str | float | None:
    if not isinstance(value, Real):
        return str(value).encode(errors="replace").decode() if value else None
    number = float(value) * column.factor
    if not math.isfinite(number):
        return None if math.isnan(number) else "no route" if column.digits != 0 else "no limit"
    return number if column.digits is None else round(number, column.digits)
