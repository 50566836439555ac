"""`gridwalk route`."""

from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any

import click

import gridwalk as gw
from gridwalk import humanize
from gridwalk.cli import output
from gridwalk.cli.inputs import FILE, PLACE, Place
from gridwalk.cli.jobs import cores, jobs_option
from gridwalk.cli.setting import Setting, check_outputs, ground_options
from gridwalk.progress import working


def print_route(route: "gw.Route", unit: str) -> None:
    labels = route.__labels__()
    via = "".join(f" via {label}" for label in labels[1:-1])
    print(f"Route from {labels[0]}{via} to {labels[-1]}, {humanize.counted(route.steps, 'step')}")
    facts = {"Length": humanize.distance(route.length)}
    if unit == "s":
        facts = {"Time": humanize.duration(route.cost), **facts}
    elif (cost := humanize.cost(route.cost, unit)) != facts["Length"]:
        facts = {"Cost": cost, **facts}
    if route.__grid__().has_heights:
        facts |= {
            "Ascent": humanize.metres(route.ascent),
            "Descent": humanize.metres(route.descent),
        }
    for name, value in facts.items():
        print(f"  {name:<8} {value}")


def route_record(route: "gw.Route") -> dict[str, Any]:
    from gridwalk.formats.paths.cells import as_json
    from gridwalk.routing.route import route_totals

    return as_json(route.points, route_totals(route))


@click.command(
    "route",
    epilog="Example: gridwalk route alps.tif --from 10,20 --to 300,150 --max-slope 30 -o walk.gpx",
)
@click.option(
    "--from",
    "starts",
    type=PLACE,
    metavar="X,Y|FILE",
    multiple=True,
    required=True,
    help="The start. A second is an alternative start.",
)
@click.option(
    "--to",
    "goals",
    type=PLACE,
    metavar="X,Y|FILE",
    multiple=True,
    required=True,
    help="The goal. A second is an alternative goal, not a stop: the cheaper one is taken.",
)
@click.option(
    "--via",
    type=PLACE,
    metavar="X,Y|FILE",
    multiple=True,
    help="A stop on the way. May be repeated, in order.",
)
@click.option(
    "--start-time", metavar="ISO", help="Give a .gpx times, as from 2027-07-01T07:00+02:00."
)
@click.option(
    "--corridor",
    type=FILE,
    metavar="RASTER",
    help="Save the cost of the best route through each cell.",
)
@ground_options
@jobs_option
@output.result_options(".gpx, .geojson, .gpkg, .csv, .json, .png or .gif")
def command(
    starts: tuple[Place, ...],
    goals: tuple[Place, ...],
    via: tuple[Place, ...],
    start_time: str | None,
    corridor: str | None,
    outputs: tuple[str, ...],
    draw: bool,
    as_json: bool,
    jobs: int | None,
    **flags: Any,
) -> None:
    """Find the cheapest route over a raster or a game map.

    MAP is a raster (GeoTIFF, .asc, .hgt, NetCDF and others), a picture, .npy, .csv, a Moving AI
    .map, or a maze, hill or digits as .txt. Several are tiles, which are joined.

    A FILE of places is a vector file, or CSV with x and y or lon and lat.
    """
    from gridwalk.routing.route import ROUTE_SUFFIXES, as_start_time, check_route_target
    from gridwalk.terrain.saving import RASTER_SUFFIXES, check_output, save_array

    output.check_json(as_json, draw)
    if corridor and via:
        raise click.UsageError("--corridor cannot be combined with --via")
    departure = None if start_time is None else _parse_time(start_time)
    check_outputs(
        [*((path, ROUTE_SUFFIXES) for path in outputs), (corridor, RASTER_SUFFIXES)],
        flags,
        *starts,
        *goals,
        *via,
    )
    with working("Reading"):
        setting = Setting(**flags, threads=jobs or cores())
        suffixes = [check_route_target(path, setting.grid) for path in outputs]
        if corridor:
            setting.grid.check_whole("--corridor")
            check_output(corridor, RASTER_SUFFIXES, setting.grid)
        departure = departure and as_start_time(departure, setting.rules.unit)
        ends: Any = [
            setting.coordinates.places(*pair) for pair in (("--from", starts), ("--to", goals))
        ]
        stops = setting.coordinates.places("--via", via) if via else None
    with working("Routing"):
        route = setting.route(ends[0], ends[1], stops)
        through = setting.router.corridor(*ends) if corridor else None
    with working("Saving"):
        if corridor and through is not None:
            save_array(corridor, through, setting.grid, setting.rules.shown_unit)
        for path, suffix in zip(outputs, suffixes, strict=True):
            if suffix == ".png":
                output.save_picture(path, route.__scene__()._replace(corridor=through))
            else:
                route.save(path, start_time=departure if suffix == ".gpx" else None)
    if draw:
        output.draw(route.__scene__())
    if as_json:
        output.print_json(route_record(route))
        return
    print_route(route, setting.rules.shown_unit)
    if departure is not None:
        with suppress(OverflowError):
            arrival = departure + timedelta(seconds=route.cost + 30)
            print(f"  {'Arrival':<8} {arrival.isoformat(' ', 'minutes')}")


def _parse_time(text: str) -> datetime:
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        raise gw.InputError(
            f"--start-time is {text!r} (expected one like 2027-07-01T07:00+02:00)"
        ) from None
