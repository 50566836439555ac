"""Printing results and complaints."""

import io
import json
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from gridwalk.errors import printable
from gridwalk.io.files import suffix_of

if TYPE_CHECKING:
    from gridwalk.pictures.scenes import Map
    from gridwalk.pictures.terminal import Screen

# The exit statuses.
NO_ROUTE = 1
BAD_INPUT = 2
INTERRUPTED = 130


def complain(message: str) -> None:
    # If standard error is closed, the exit status still says what happened.
    with suppress(OSError):
        print(f"gridwalk: {printable(message)}", file=sys.stderr)


def print_json(record: object) -> None:
    print(json.dumps(record))


def screen() -> "Screen":
    from gridwalk.pictures.terminal import Screen

    return Screen.of(sys.stdout)


def draw(scene: "Map") -> None:
    from gridwalk.pictures.terminal import map_text

    print(map_text(screen(), scene))


@contextmanager
def csv_output(outputs: Sequence[str]) -> Iterator[Callable[[Iterable[object]], None]]:
    """A function that writes a row to each `.csv` in `outputs`, or with no outputs prints it."""
    from gridwalk.io.delimited import csv_writer, format_row

    if outputs:
        with csv_writer(path for path in outputs if suffix_of(path) == ".csv") as write_row:
            yield write_row
        return
    is_terminal = sys.stdout.isatty()
    if isinstance(sys.stdout, io.TextIOWrapper) and not is_terminal:
        # What goes down a pipe is a file, and should not depend on the locale.
        sys.stdout.reconfigure(encoding="utf-8")

    def print_row(row: Iterable[object]) -> None:
        line = format_row(row).removesuffix("\n")
        print(printable(line) if is_terminal else line, flush=True)

    yield print_row
