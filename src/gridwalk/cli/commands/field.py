"""`gridwalk field`."""

from typing import Any

import click

import gridwalk as gw
from gridwalk import humanize
from gridwalk.cli import output
from gridwalk.cli.inputs import POINT
from gridwalk.cli.jobs import cores, jobs_option
from gridwalk.cli.setting import Setting, check_outputs, ground_options
from gridwalk.progress import working


def _draw(setting: Setting, field: "gw.Field", sources: list[gw.Point]) -> None:
    import numpy as np

    from gridwalk.pictures.scenes import Costs
    from gridwalk.pictures.terminal import landscape_text

    xs, ys = np.transpose(sources)
    costs = Costs(field.costs, setting.shown_unit(field.unit), xs, ys)
    print(landscape_text(output.screen(), setting.grid.landscape(), costs=costs))


@click.command(
    "field", epilog="Example: gridwalk field alps.tif --from 10,20 --limit 7200 -o two-hours.tif"
)
@click.option(
    "--from", "sources", type=POINT, multiple=True, required=True, help="May be repeated."
)
@click.option("--reverse", is_flag=True, help="The cost of getting to the sources instead.")
@click.option("--limit", type=float, metavar="COST", help="Go no further (seconds, for times).")
@ground_options
@jobs_option
@output.result_options(".tif, .asc, .npy, .png or .gif")
def command(
    sources: tuple[tuple[float, float], ...],
    reverse: bool,
    limit: float | None,
    outputs: tuple[str, ...],
    draw: bool,
    as_json: bool,
    jobs: int | None,
    **flags: Any,
) -> None:
    """Map the cost from the nearest source to every cell.

    MAP is any file that `gridwalk route` reads.
    """
    from gridwalk.routing.field import FIELD_SUFFIXES, check_field_target, measure_extent

    output.check_json(as_json, draw)
    check_outputs(outputs, FIELD_SUFFIXES, flags)
    with working("Searching"):
        setting = Setting(**flags, threads=jobs or cores())
        for path in outputs:
            check_field_target(path, setting.grid)
        cells = setting.cells("--from", sources)
        field = setting.router.field(cells, reverse=reverse, limit=limit)
        for path in outputs:
            field.save(path)
        reached, (x, y), cost = measure_extent(field.costs)
    if draw:
        _draw(setting, field, cells)
    if as_json:
        farthest = {"x": x, "y": y, "cost": cost}
        output.print_json({"unit": field.unit, "reached": reached, "farthest": farthest})
    else:
        print(f"Reached {reached:,} of {humanize.counted(field.costs.size, 'cell')}")
        print(f"Farthest is ({x}, {y}): {humanize.cost(cost, setting.shown_unit(field.unit))}")
