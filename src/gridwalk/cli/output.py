"""The flags that say where a result goes, and the printing behind them."""

import io
import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any, TypeVar

import click

from gridwalk.cli.inputs import FILE
from gridwalk.formats.files import atomic_writes, save_bytes

if TYPE_CHECKING:
    from gridwalk.pictures.scenes import Map
    from gridwalk.pictures.terminal import Screen

NO_ROUTE, BAD_INPUT, INTERRUPTED = 1, 2, 130
Command = TypeVar("Command", bound=Callable[..., Any])


def complain(message: str) -> None:
    # If nobody can be told, the exit status still says what happened.
    with suppress(OSError):
        print(f"gridwalk: {message}", file=sys.stderr)


def options(*decorators: Callable[[Any], Any]) -> Callable[[Command], Command]:
    """Several decorators as one."""

    def decorate(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def output_option(suffixes: str) -> Callable[[Command], Command]:
    text = f"Save the result as {suffixes}. May be repeated."
    return click.option(
        "-o", "--output", "outputs", type=FILE, metavar="FILE", multiple=True, help=text
    )


def result_options(suffixes: str) -> Callable[[Command], Command]:
    return options(
        output_option(suffixes),
        click.option("--draw", is_flag=True, help="Show the result in the terminal."),
        click.option("--json", "as_json", is_flag=True, help="Print one JSON object."),
    )


part_option = click.option(
    "--part", type=click.IntRange(1, 2), metavar="1|2", help="Print that answer's number alone."
)


def check_json(as_json: bool, draw: bool, part: int | None = None) -> None:
    if as_json and (draw or part):
        raise click.UsageError(f"--json cannot be combined with {'--draw' if draw else '--part'}")


def print_json(record: object) -> None:
    print(json.dumps(record))


def screen() -> "Screen":
    from gridwalk.pictures.terminal import Screen

    return Screen.of(sys.stdout)


def draw(scene: "Map") -> None:
    from gridwalk.pictures.terminal import map_text

    print(map_text(screen(), scene))


def save_picture(path: str, scene: "Map") -> None:
    from gridwalk.pictures.maps import picture

    save_bytes(path, picture(os.path.splitext(path)[1].lower(), scene))


@contextmanager
def csv_output(
    paths: Iterable[str], is_printed: bool = True
) -> Iterator[Callable[[Iterable[object]], None]]:
    """A function that writes a row to each of `paths`, or with none to standard output."""
    import csv

    if isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
        # What goes down a pipe is a file, and should not depend on the locale.
        sys.stdout.reconfigure(encoding="utf-8")
    with atomic_writes(paths) as streams:

        def write_row(row: Iterable[object]) -> None:
            # With "\r\n" as the line end, the writer quotes fields that hold either character.
            csv.writer(line := io.StringIO()).writerow(row)
            text = line.getvalue()[:-2] + "\n"
            for stream in streams:
                stream.write(text.encode())
            if is_printed and not streams:
                print(text, end="", flush=True)

        yield write_row
