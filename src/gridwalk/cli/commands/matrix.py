"""`gridwalk matrix`."""

from typing import Any

import click

from gridwalk.cli import output
from gridwalk.cli.inputs import display_name, opened
from gridwalk.cli.jobs import job_options, open_executor
from gridwalk.cli.setting import Setting, check_outputs, ground_options
from gridwalk.errors import InputError, at_line, prefix_errors, warn
from gridwalk.formats.sheets import as_text
from gridwalk.formats.tables import POINT_COLUMNS, Table, read_table
from gridwalk.geometry import Point
from gridwalk.limits import max_cells, over_limit
from gridwalk.progress import working


@click.command("matrix", epilog="Example: gridwalk matrix alps.tif --points huts.csv -o times.csv")
@click.option(
    "--points",
    metavar="FILE",
    required=True,
    help="CSV with x and y, or lon and lat, and perhaps name or id; - for standard input.",
)
@ground_options
@job_options
@output.output_option(".csv")
def command(
    points: str, jobs: int | None, scheduler: str | None, outputs: tuple[str, ...], **flags: Any
) -> None:
    """Tabulate the cost between every pair of points.

    Writes CSV with a row for each origin and a column for each destination; inf means no route.
    """
    check_outputs(outputs, (".csv",), flags, points)
    with opened(points) as stream, working("Reading"):
        setting = Setting(**flags)
        with prefix_errors(display_name(points)):
            names, cells = _read_points(read_table(stream, POINT_COLUMNS), setting)
    for name, cell in zip(names, cells, strict=True):
        if setting.terrain.blocked[cell.yx]:
            warn(f"{name!r} is on the blocked cell {tuple(cell)}, so it has no routes")
    with open_executor(jobs, scheduler) as executor:
        matrix = setting.router.matrix(cells, cells, executor=executor, progress=True)
    with output.csv_output(outputs) as write_row:
        write_row(["name", *map(as_text, names)])
        for name, costs in zip(names, matrix, strict=True):
            write_row([as_text(name), *costs.tolist()])


def _read_points(table: Table, setting: Setting) -> tuple[list[str], list[Point]]:
    setting.follow(table)
    rows = []
    for row in table.rows:
        rows.append(row)
        if len(rows) ** 2 > max_cells():
            raise over_limit(f"a matrix of {len(rows):,} points", row.line)
        table.learn(row, "x", "y")
    if not rows:
        raise InputError("there are no points (expected rows of x and y)", line=2)
    cells = []
    for row in rows:
        with at_line(row.line):
            cells.append(setting.cell(table.number(row, "x"), table.number(row, "y")))
    return [
        str(n) if (name := table.name(row)) is None else name for n, row in enumerate(rows)
    ], cells
