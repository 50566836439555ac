"""`gridwalk route`."""

from typing import Any

import click

import gridwalk as gw
from gridwalk import humanize
from gridwalk.cli import output
from gridwalk.cli.inputs import POINT
from gridwalk.cli.jobs import cores, jobs_option
from gridwalk.cli.setting import Setting, check_outputs, ground_options
from gridwalk.progress import working


def print_route(route: "gw.Route", unit: str, has_heights: bool) -> None:
    steps = humanize.counted(route.steps, "step")
    print(f"Route from {tuple(route.start)} to {tuple(route.goal)}, {steps}")
    facts = {"Length": humanize.distance(route.length)}
    if unit == "s":
        facts = {"Time": humanize.duration(route.cost), **facts}
    elif (cost := humanize.cost(route.cost, unit)) != facts["Length"]:
        facts = {"Cost": cost, **facts}
    if has_heights:
        facts |= {
            "Ascent": humanize.metres(route.ascent),
            "Descent": humanize.metres(route.descent),
        }
    for name, value in facts.items():
        print(f"  {name:<8} {value}")


def draw_route(terrain: "gw.Terrain", route: "gw.Route") -> None:
    from gridwalk.pictures.scenes import Line
    from gridwalk.pictures.terminal import landscape_text
    from gridwalk.terrain.terrain import grid_of

    landscape = grid_of(terrain).landscape()
    print(landscape_text(output.screen(), landscape, line=Line(route.xs, route.ys)))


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
    type=POINT,
    multiple=True,
    required=True,
    help="The start. A second is an alternative start.",
)
@click.option(
    "--to",
    "goals",
    type=POINT,
    multiple=True,
    required=True,
    help="The goal. A second is an alternative goal, not a stop: the cheaper one is taken.",
)
@ground_options
@jobs_option
@output.result_options(".gpx, .geojson, .csv, .json, .png or .gif")
def command(
    starts: tuple[tuple[float, float], ...],
    goals: tuple[tuple[float, float], ...],
    outputs: tuple[str, ...],
    draw: bool,
    as_json: bool,
    jobs: int | None,
    **flags: Any,
) -> None:
    """Find the cheapest route over a raster or a game map.

    MAP is a raster (GeoTIFF, .asc, .hgt, NetCDF and others), a picture, .npy, .csv, a Moving AI
    .map, or a maze, hill or digits as .txt.
    """
    from gridwalk.routing.route import ROUTE_SUFFIXES, check_route_target

    output.check_json(as_json, draw)
    check_outputs(outputs, ROUTE_SUFFIXES, flags)
    with working("Routing"):
        setting = Setting(**flags, threads=jobs or cores())
        for path in outputs:
            check_route_target(path, setting.grid)
        route = setting.route(setting.cells("--from", starts), setting.cells("--to", goals))
        for path in outputs:
            route.save(path)
    if draw:
        draw_route(setting.terrain, route)
    if as_json:
        output.print_json(route_record(route))
    else:
        print_route(route, setting.shown_unit(route.unit), setting.terrain.heights is not None)
