"""`gridwalk batch` and `gridwalk matrix`, which answer many queries at once."""

import sys
from collections import deque
from contextlib import closing
from itertools import tee
from typing import Any

import click

from gridwalk.cli import options, output, planning
from gridwalk.cli.help import command
from gridwalk.cli.options import Place
from gridwalk.io.files import WHOLE_TABLE, open_input, suffix_of
from gridwalk.progress import Progress, show_progress

_BATCH_SUFFIXES = (".csv", ".xlsx", ".gpkg", ".geojson")


@command("batch", "den.map --queries den.map.scen -o costs.csv")
@options.file_option(
    "--queries",
    "A Moving AI .scen, or CSV with from_x, from_y, to_x and to_y; - for standard input.",
    options.FILE_OR_STDIN,
    required=True,
)
@options.ground_options
@options.job_options
@options.output_option(".csv or .xlsx, or the routes as .gpkg or .geojson")
def batch_command(queries: str, outputs: tuple[str, ...], **flags: Any) -> int:
    """Answer a file of route queries.

    Writes each row again as CSV, with its status, cost, steps and unit. A bad row is reported and
    marked invalid, and the others are still answered.
    """
    from gridwalk.cli.setting import Setting
    from gridwalk.io.classify import classify_file
    from gridwalk.io.table.reports import Column, Sheet, columns_for
    from gridwalk.io.write import VECTOR_SUFFIXES, save_tables
    from gridwalk.routing.tables import Queries, routes_table

    given = classify_file(queries, "table")
    with_lines = [path for path in outputs if suffix_of(path) in VECTOR_SUFFIXES]
    with open_input(given.value, WHOLE_TABLE) as stream:
        with show_progress("Reading"):
            targets = [(path, _BATCH_SUFFIXES) for path in outputs]
            setting = Setting(flags, targets, ["routes"], shares_one_search=False)
            setting.protect([given.value])
        table = Queries(stream, given, setting.coordinates, setting.terrain)
        total = table.estimate_count() if sys.stderr.isatty() else None
        asked, answered = tee(table)
        pairs = (pair for _, pair in asked)
        status, rows, found = 0, [], []
        header = [*table.columns, *table.answer_columns]
        columns = [*map(Column, table.columns), *columns_for(table.answer_columns, setting.unit)]
        with (
            setting.open_executor() as executor,
            output.table_output(outputs, header, Sheet("Routes", columns, ())) as write_row,
            Progress("Routing", total, unit="queries") as progress,
            closing(setting.router.routes(pairs, executor=executor)) as routes,
        ):
            for route, (row, _) in zip(routes, answered, strict=False):
                if row.fault:
                    output.complain(f"{given.value}, line {row.line}: {row.fault}")
                    status = output.BAD_INPUT
                write_row(table.answer(row, route, setting.unit))
                if route and with_lines:
                    rows.append([*row.fields, route.cost, route.steps])
                    found.append(route)
                progress.done += 1
            for path in with_lines:
                lines = routes_table(setting.router, [*table.columns, "cost", "steps"], rows, found)
                save_tables(path, {"routes": lines}, setting.terrain._grid)
    return status


@command("matrix", "alps.tif --points huts.csv -o times.csv")
@options.file_option(
    "--points",
    "A vector file, a raster, or CSV with x and y (or lon and lat); - for standard input.",
    options.FILE_OR_STDIN,
)
@options.places_option("--from", "origins", "The origins, in place of --points.", required=False)
@options.places_option("--to", "destinations", "The destinations, with --from.", required=False)
@click.option("--nearest", is_flag=True, help="Give only each origin's cheapest destination.")
@options.limit_option
@options.raster_option("--density", "Save how many of the routes touch each cell.")
@options.ground_options
@options.job_options
@options.picture_options
@options.output_option(".csv or .xlsx (costs), .gpkg or .geojson (routes), .png, .pdf or .svg")
def matrix_command(
    points: str | None,
    origins: tuple[Place, ...],
    destinations: tuple[Place, ...],
    nearest: bool,
    limit: str | None,
    density: str | None,
    outputs: tuple[str, ...],
    **flags: Any,
) -> None:
    """Tabulate the cost between every pair of places.

    Writes CSV with a row for each origin and a column for each destination; inf means no route.
    """
    from gridwalk.io.table.reports import Column, Sheet, cost_column
    from gridwalk.io.write import TABLE_SUFFIXES, VECTOR_SUFFIXES
    from gridwalk.planning.matrices import RouteMatrix

    if (bool(origins), bool(destinations)) != (not points, not points):
        raise click.UsageError("give --points, or else both --from and --to")
    if nearest and (points or density):
        raise click.UsageError("--nearest needs --from and --to, and takes no --density")
    with_routes = [path for path in outputs if suffix_of(path) not in TABLE_SUFFIXES]
    with show_progress("Reading"):
        layer = "referrals" if nearest else "routes"
        setting = planning.open_setting(flags, outputs, layer, density, shares_one_search=nearest)
        if density:
            setting.check_in_memory("--density")
        if points:
            starts = goals = setting.places("--points", [points])
        else:
            starts, goals = setting.places("--from", origins), setting.places("--to", destinations)
    if nearest:
        planning.run_referrals(setting, starts, goals, limit, outputs)
        return
    with setting.open_executor() as executor:
        if density or with_routes:
            found = RouteMatrix(setting.router, starts, goals)
            # A map of the density needs no route.
            keeps_routes = any(suffix_of(p) in VECTOR_SUFFIXES or not density for p in with_routes)
            routes = found.find(limit, executor, keeps_routes)
            if density:
                found.density = setting.terrain.density(routes)
                setting.terrain.save_layer(found.density, density)
            else:
                deque(routes, maxlen=0)
            planning.save(setting, with_routes, found)
            costs = found.costs
        else:
            costs = setting.router.matrix(
                starts, goals, executor=executor, progress=True, limit=limit
            )
    cost = cost_column(setting.unit)
    columns = [Column(f"{cost.heading} from"), *(cost._replace(heading=n) for n in goals.names)]
    with output.table_output(
        outputs, ["name", *goals.names], Sheet("Matrix", columns, ())
    ) as write_row:
        for name, row in zip(starts.names, costs, strict=True):
            write_row([name, *row.tolist()])
