"""`gridwalk batch`."""

import os
import sys
from collections import deque
from collections.abc import Iterator
from contextlib import closing
from itertools import count, islice
from typing import TYPE_CHECKING, Any

import click

from gridwalk.cli import output
from gridwalk.cli.inputs import FILE, display_name, opened
from gridwalk.cli.jobs import job_options, open_executor
from gridwalk.cli.lines import Lines
from gridwalk.cli.setting import Setting, check_outputs, ground_options
from gridwalk.errors import InputError, prefix_errors
from gridwalk.formats.sheets import as_text
from gridwalk.formats.tables import QUERY_COLUMNS, Table, TableRow, read_scenario, read_table
from gridwalk.formats.text import read_lines
from gridwalk.progress import Progress, working

if TYPE_CHECKING:
    from gridwalk.cli.places import Coordinates

_ANSWER_COLUMNS = ("status", "cost", "steps")
_SUFFIXES = (".csv", ".gpkg", ".geojson")
_ROWS_AHEAD = 1024


@click.command(
    "batch", epilog="Example: gridwalk batch den.map --queries den.map.scen -o costs.csv"
)
@click.option(
    "--queries",
    type=FILE,
    metavar="FILE",
    required=True,
    help="A Moving AI .scen, or CSV with from_x, from_y, to_x and to_y; - for standard input.",
)
@ground_options
@job_options
@output.output_option(".csv, or the routes as .gpkg or .geojson")
def command(
    queries: str, jobs: int | None, scheduler: str | None, outputs: tuple[str, ...], **flags: Any
) -> int:
    """Answer a file of route queries.

    Writes each row again as CSV, with its status, cost and steps. A bad row is reported and marked
    invalid, and the others are still answered.
    """
    check_outputs([(path, _SUFFIXES) for path in outputs], flags, queries)
    tables = [path for path in outputs if path.lower().endswith(".csv")]
    name = display_name(queries)
    with opened(queries) as stream:
        with working("Reading"):
            setting = Setting(**flags)
        with prefix_errors(name):
            if queries.lower().endswith(".scen"):
                table = read_scenario(stream, (setting.terrain.width, setting.terrain.height))
            else:
                table = read_table(stream, QUERY_COLUMNS, queries)
            coordinates = setting.coordinates.of_table(table)
        columns = _distinct(table.columns)
        lines = Lines(outputs, [*columns, "cost", "steps"], setting.grid)
        # The rows whose answers are still to come, each with its fault if it has one.
        waiting: deque[tuple[TableRow, str | None]] = deque()
        pairs, status = _pairs(table, coordinates, waiting, name), 0
        with (
            open_executor(jobs, scheduler) as executor,
            output.csv_output(tables, is_printed=not outputs) as write_row,
            Progress("Routing", _count_rows(queries), unit="queries") as progress,
            closing(setting.router.routes(pairs, executor=executor)) as routes,
        ):
            write_row([*map(as_text, columns), *_ANSWER_COLUMNS])
            for route in routes:
                row, fault = waiting.popleft()
                if fault:
                    output.complain(f"{name}, line {row.line}: {fault}")
                    status = output.BAD_INPUT
                failure = ["invalid" if fault else "no route", "", ""]
                answer = ["ok", route.cost, route.steps] if route else failure
                write_row([*map(as_text, row.fields), *answer])
                if route:
                    lines.add(route, [*row.fields, route.cost, route.steps])
                progress.done += 1
            lines.save()
    return status


def _distinct(columns: list[str]) -> list[str]:
    """The input's column names, changed where they would repeat each other or one of ours."""
    taken, names = set(_ANSWER_COLUMNS), []
    for column in columns:
        name = stem = f"input_{column}" if column.lower() in _ANSWER_COLUMNS else column
        numbers = count(2)
        while name.lower() in taken or (name != column and name in columns):
            name = f"{stem}_{next(numbers)}"
        taken.add(name.lower())
        names.append(name)
    return names


def _learned_ahead(table: Table) -> Iterator[TableRow]:
    """The rows, each once those around it have shown the decimal mark."""
    while rows := list(islice(table.rows, _ROWS_AHEAD)):
        for row in rows:
            table.learn(row, *QUERY_COLUMNS)
        yield from rows


def _pairs(
    table: Table, coordinates: "Coordinates", waiting: deque[tuple[TableRow, str | None]], name: str
) -> Iterator[tuple[Any, Any]]:
    with prefix_errors(name):
        for row in _learned_ahead(table):
            try:
                x0, y0, x1, y1 = (table.number(row, column) for column in QUERY_COLUMNS)
                pair: tuple[Any, Any] = coordinates.cell(x0, y0), coordinates.cell(x1, y1)
                waiting.append((row, None))
            except InputError as error:
                # A query with no places keeps the row's turn, and costs no search.
                pair = (), ()
                waiting.append((row, str(error)))
            yield pair


def _count_rows(path: str) -> int | None:
    """About how many queries there are, if anyone is watching and the file can be read twice."""
    if path == "-" or not sys.stderr.isatty() or not os.path.isfile(path):
        return None
    with open(path, "rb") as stream, prefix_errors(path):
        return sum(bool(line.strip()) for line in read_lines(stream)) - 1
