"""`gridwalk climb`."""

from collections.abc import Callable

import click

import gridwalk as gw
from gridwalk import humanize
from gridwalk.cli import output
from gridwalk.cli.commands.route import route_record
from gridwalk.cli.inputs import FILE, display_name, is_typed, read_puzzle
from gridwalk.formats.files import check_target
from gridwalk.progress import working

_STARTS = {1: "S", 2: "the best start"}
_SUFFIXES = (".csv", ".json", ".png", ".gif")


def print_answers(routes: "dict[int, gw.Route | None]") -> None:
    for part, route in routes.items():
        if route is None:
            print(f"From {_STARTS[part]}: no route")
        else:
            steps = humanize.counted(route.steps, "step")
            print(f"From {_STARTS[part]} at {tuple(route.start)}: {steps} to E")


def draw_climb(hill: "gw.Hill", route: "gw.Route") -> None:
    from gridwalk.pictures.scenes import Line
    from gridwalk.pictures.terminal import hill_text
    from gridwalk.terrain.terrain import grid_of

    print(hill_text(output.screen(), grid_of(hill.terrain).landscape(), Line(route.xs, route.ys)))


@click.command("climb", epilog="Example: gridwalk climb hill.txt --max-drop 3 --draw")
@click.argument("file", type=FILE)
@click.option(
    "--max-climb", type=float, default=1, metavar="N", help="Most up in a step.  [default: 1]"
)
@click.option("--max-drop", type=float, metavar="N", help="Most down in a step.  [default: any]")
@output.part_option
@output.result_options(".png, .gif, .csv or .json")
def command(
    file: str,
    max_climb: float,
    max_drop: float | None,
    part: int | None,
    outputs: tuple[str, ...],
    draw: bool,
    as_json: bool,
) -> int:
    """Find the shortest climb over a hill of letters.

    Gives the fewest steps to E from S, and from the best cell at height a. FILE may be - for
    standard input.
    """
    output.check_json(as_json, draw, part)
    for path in outputs:
        check_target(path, _SUFFIXES, [file])
    routes: dict[int, gw.Route | None] = {}
    failures = []
    with working("Climbing", enabled=not is_typed(file)):
        hill = read_puzzle(file, gw.Hill.parse)
        searches: dict[int, Callable[..., gw.Route]] = {1: hill.climb, 2: hill.best_climb}
        for number in [part] if part else searches:
            try:
                routes[number] = searches[number](max_climb=max_climb, max_drop=max_drop)
            except gw.NoRouteError as error:
                routes[number] = None
                failures.append(str(error))
        if (shown := routes[part or 1]) is not None:
            for path in outputs:
                shown.save(path)
    if draw and shown:
        draw_climb(hill, shown)
    if as_json:
        first, best = (route and route_record(route) for route in routes.values())
        output.print_json({"route": first, "best": best})
    elif not part:
        print_answers(routes)
    elif shown:
        print(shown.steps)
    if failures:
        unsaved = ", so nothing is saved" if outputs and not shown else ""
        output.complain(f"{display_name(file)}: {failures[-1]}{unsaved}")
    return output.NO_ROUTE if failures else 0
