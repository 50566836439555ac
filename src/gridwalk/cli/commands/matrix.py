"""`gridwalk matrix`."""

from collections.abc import Iterator
from contextlib import closing
from typing import TYPE_CHECKING, Any

import click

import gridwalk as gw
from gridwalk import humanize
from gridwalk.cli import output
from gridwalk.cli.inputs import FILE
from gridwalk.cli.jobs import job_options, open_executor
from gridwalk.cli.lines import Lines
from gridwalk.cli.setting import Setting, check_outputs, ground_options
from gridwalk.formats.sheets import as_text
from gridwalk.progress import working

if TYPE_CHECKING:
    from gridwalk.arrays import Floats
    from gridwalk.terrain.place_sets import PlaceSet

_SUFFIXES = (".csv", ".gpkg", ".geojson", ".png")


@click.command("matrix", epilog="Example: gridwalk matrix alps.tif --points huts.csv -o times.csv")
@click.option(
    "--points",
    type=FILE,
    metavar="FILE",
    required=True,
    help="A vector file, or CSV with x and y (or lon and lat); - for standard input.",
)
@click.option(
    "--limit", metavar="COST", help="Go no further: a number, or like 90s, 1h30min or 5km."
)
@click.option(
    "--density", type=FILE, metavar="RASTER", help="Save how many of the routes touch each cell."
)
@ground_options
@job_options
@output.output_option(".csv (costs), .gpkg or .geojson (routes), or .png")
def command(
    points: str,
    limit: str | None,
    density: str | None,
    jobs: int | None,
    scheduler: str | None,
    outputs: tuple[str, ...],
    **flags: Any,
) -> None:
    """Tabulate the cost between every pair of places.

    Writes CSV with a row for each origin and a column for each destination; inf means no route.
    """
    from gridwalk.terrain.saving import RASTER_SUFFIXES, check_output

    check_outputs(
        [*((path, _SUFFIXES) for path in outputs), (density, RASTER_SUFFIXES)], flags, points
    )
    tables, pictures = (
        [path for path in outputs if path.lower().endswith(end)] for end in (".csv", ".png")
    )
    with working("Reading"):
        setting = Setting(**flags)
        most, lines = (
            setting.cost(limit, "--limit"),
            Lines(outputs, ["from", "to", "cost"], setting.grid),
        )
        if density:
            setting.grid.check_whole("--density")
            check_output(density, RASTER_SUFFIXES, setting.grid)
        places: Any = setting.coordinates.places("--points", [points], is_matrix=True)
    with open_executor(jobs, scheduler) as executor:
        if density or pictures or lines.paths:
            matrix = _save_network(setting, places, most, executor, lines, density, pictures)
        else:
            matrix = setting.router.matrix(
                places, places, executor=executor, progress=True, limit=most
            )
    if tables or not outputs:
        names = [as_text(places.name(place)) for place in range(places.total)]
        with output.csv_output(tables) as write_row:
            write_row(["name", *names])
            for name, costs in zip(names, matrix, strict=True):
                write_row([name, *costs.tolist()])


def _save_network(
    setting: Setting,
    places: "PlaceSet",
    limit: float | None,
    executor: Any,
    lines: Lines,
    density: str | None,
    pictures: list[str],
) -> "Floats":
    """Save all that needs the routes themselves. Returns their costs."""
    from gridwalk.pictures.scenes import Line
    from gridwalk.routing.matrix import find_network, new_matrix
    from gridwalk.search.rules import as_limit
    from gridwalk.terrain.place_sets import check_open, snapped, spots_of

    grid, matrix, drawn = setting.grid, new_matrix(places.total, places.total), []
    places = snapped(places, grid, setting.rules.snap)
    check_open(places, grid, needs_one=False)

    def each_route() -> Iterator[gw.Route]:
        with closing(
            find_network(
                setting.router.__engine__(), places, as_limit(limit, False), executor, True
            )
        ) as rows:
            for origin, routes in enumerate(rows):
                matrix[origin] = [route.cost if route else float("inf") for route in routes]
                for destination, route in enumerate(routes):
                    if route and origin != destination:
                        lines.add(
                            route, [places.name(origin), places.name(destination), route.cost]
                        )
                        drawn.extend([Line(route.xs, route.ys)] if pictures else [])
                        yield route

    counts = setting.terrain.density(each_route()) if density else sum(1 for _ in each_route())
    with working("Saving"):
        lines.save()
        if density:
            setting.terrain.save_layer(counts, density)
        title = " between ".join(
            map(humanize.counted, (len(drawn), places.total), ("route", "place"))
        )
        for path in pictures:
            output.save_picture(
                path, grid.scene(title, spots=spots_of(places, grid), network=drawn)
            )
    return matrix
