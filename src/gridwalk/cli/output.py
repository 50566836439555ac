"""Printing results and complaints."""

import io
import json
import math
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

from gridwalk.errors import printable
from gridwalk.io.files import suffix_of

if TYPE_CHECKING:
    import gridwalk as gw
    from gridwalk.io.table.reports import Sheet
    from gridwalk.pictures.terminal import Screen

# The exit statuses.
NO_ROUTE = 1
BAD_INPUT = 2
INTERRUPTED = 130
_MOST_ROWS = 60


def complain(message: str) -> None:
    # If standard error is closed, the exit status still says what happened.
    with suppress(OSError):
        print(f"gridwalk: {printable(message)}", file=sys.stderr)


def print_json(record: object) -> None:
    print(json.dumps(record))


def records_of(table: Any) -> list[dict[str, Any]]:
    """A table's rows for JSON, which has no geometry, no NaN and no infinity."""
    rows = table.drop(columns="geometry", errors="ignore").to_dict("records")
    return [
        {
            key: None if isinstance(value, float) and not math.isfinite(value) else value
            for key, value in row.items()
        }
        for row in rows
    ]


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]], names: int = 1) -> None:
    """Print aligned columns, of which the first `names` hold text and the others figures."""
    shown = [header, *([printable(field) for field in row] for row in rows[:_MOST_ROWS])]
    widths = [max(map(len, column)) for column in zip(*shown, strict=True)]
    for row in shown if rows else ():
        fields = [
            field.ljust(width) if index < names else field.rjust(width)
            for index, (field, width) in enumerate(zip(row, widths, strict=True))
        ]
        print("  " + "  ".join(fields).rstrip())
    if len(rows) > _MOST_ROWS:
        print(f"  and {len(rows) - _MOST_ROWS:,} more (-o saves them all)")


def screen() -> "Screen":
    from gridwalk.pictures.terminal import Screen

    return Screen.of(sys.stdout)


def draw(result: "gw.Route | gw.Field") -> None:
    from gridwalk.pictures.terminal import map_text

    print(map_text(screen(), result._scene()))


@contextmanager
def table_output(
    outputs: Sequence[str], header: Sequence[str], sheet: "Sheet"
) -> Iterator[Callable[[Sequence[object]], None]]:
    """A function that writes a row to each table in `outputs`. `sheet` has a workbook's columns."""
    from gridwalk.io.table.reports import save_workbook

    workbooks = [path for path in outputs if suffix_of(path) == ".xlsx"]
    rows = []
    with _csv_output(outputs) as write_csv:

        def write_row(row: Sequence[object]) -> None:
            write_csv(row)
            if workbooks:
                rows.append(row)

        write_csv(header)
        yield write_row
        for path in workbooks:
            save_workbook(path, [sheet._replace(rows=rows)])


@contextmanager
def _csv_output(outputs: Sequence[str]) -> Iterator[Callable[[Iterable[object]], None]]:
    """A function that writes a row to each `.csv` in `outputs`, or with no outputs prints it."""
    from gridwalk.io.table.delimited import csv_writer, format_row

    if outputs:
        with csv_writer(path for path in outputs if suffix_of(path) == ".csv") as write_row:
            yield write_row
        return
    is_terminal = sys.stdout.isatty()
    if isinstance(sys.stdout, io.TextIOWrapper) and not is_terminal:
        # What goes down a pipe is a file, and should not depend on the locale or the system.
        sys.stdout.reconfigure(encoding="utf-8", newline="\n")

    def print_row(row: Iterable[object]) -> None:
        line = format_row(row).removesuffix("\n")
        print(printable(line) if is_terminal else line, flush=True)

    yield print_row
