"""`gridwalk route`."""

from typing import Any

import click

import gridwalk as gw
from gridwalk import words
from gridwalk.cli import output
from gridwalk.cli.ground import Setting, check_outputs, ground_options
from gridwalk.cli.inputs import POINT
from gridwalk.progress import working


def print_route(route: "gw.Route", has_heights: bool) -> None:
    steps = words.counted(route.steps, "step")
    print(f"Route from {tuple(route.start)} to {tuple(route.goal)}, {steps}")
    facts = {"Length": words.distance(route.length)}
    if route.unit == "s":
        facts = {"Time": words.duration(route.cost), **facts}
    elif (cost := words.cost(route.cost, route.unit)) != facts["Length"]:
        facts = {"Cost": cost, **facts}
    if has_heights:
        facts |= {"Ascent": words.metres(route.ascent), "Descent": words.metres(route.descent)}
    for name, value in facts.items():
        print(f"  {name:<8} {value}")


def draw_route(route: "gw.Route") -> None:
    from gridwalk.routing.views import route_text

    output.print_drawing(route_text, route)


@click.command(
    "route",
    epilog="Example: gridwalk route alps.tif --from 10,20 --to 300,150 --max-slope 30 -o walk.gpx",
)
@click.option("--from", "starts", type=POINT, multiple=True, required=True, help="May be repeated.")
@click.option("--to", "goals", type=POINT, multiple=True, required=True, help="May be repeated.")
@ground_options
@output.result_options(".gpx, .geojson, .csv, .json, .png or .gif")
def command(
    starts: tuple[tuple[float, float], ...],
    goals: tuple[tuple[float, float], ...],
    outputs: tuple[str, ...],
    draw: bool,
    as_json: bool,
    **flags: Any,
) -> None:
    """Find the cheapest route over a raster or a game map.

    MAP is a GeoTIFF, .asc, .hgt, .png, .npy, .csv, Moving AI .map, or a hill or maze as .txt.
    """
    from gridwalk.routing.exports import ROUTE_SUFFIXES, check_export, route_record

    output.check_json(as_json, draw)
    check_outputs(outputs, ROUTE_SUFFIXES, flags)
    with working("Routing"):
        setting = Setting(**flags)
        for path in outputs:
            check_export(path, ROUTE_SUFFIXES, setting.terrain)
        route = setting.router.route(setting.cells("--from", starts), setting.cells("--to", goals))
        for path in outputs:
            route.save(path)
    if draw:
        draw_route(route)
    if as_json:
        output.print_json(route_record(route))
    else:
        print_route(route, setting.terrain.heights is not None)
