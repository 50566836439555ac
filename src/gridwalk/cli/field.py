"""`gridwalk field`."""

from typing import Any

import click

from gridwalk import words
from gridwalk.cli import output
from gridwalk.cli.ground import Setting, check_outputs, ground_options
from gridwalk.cli.inputs import POINT
from gridwalk.progress import working


@click.command(
    "field", epilog="Example: gridwalk field alps.tif --from 10,20 --limit 7200 -o two-hours.tif"
)
@click.option(
    "--from", "sources", type=POINT, multiple=True, required=True, help="May be repeated."
)
@click.option("--reverse", is_flag=True, help="The cost of getting to the sources instead.")
@click.option("--limit", type=float, metavar="COST", help="Go no further (seconds, for times).")
@ground_options
@output.result_options(".tif, .asc, .npy, .png or .gif")
def command(
    sources: tuple[tuple[float, float], ...],
    reverse: bool,
    limit: float | None,
    outputs: tuple[str, ...],
    draw: bool,
    as_json: bool,
    **flags: Any,
) -> None:
    """Map the cost from the nearest source to every cell.

    MAP is any file that `gridwalk route` reads.
    """
    from gridwalk.routing.exports import FIELD_SUFFIXES, check_export, field_record

    output.check_json(as_json, draw)
    check_outputs(outputs, FIELD_SUFFIXES, flags)
    with working("Searching"):
        setting = Setting(**flags)
        for path in outputs:
            check_export(path, FIELD_SUFFIXES, setting.terrain)
        field = setting.router.field(setting.cells("--from", sources), reverse=reverse, limit=limit)
        for path in outputs:
            field.save(path)
        record = field_record(field)
    if draw:
        from gridwalk.routing.views import field_text

        output.print_drawing(field_text, field)
    if as_json:
        output.print_json(record)
    else:
        x, y, cost = record["farthest"].values()
        print(f"Reached {record['reached']:,} of {words.counted(field.costs.size, 'cell')}")
        print(f"Farthest is ({x}, {y}): {words.cost(cost, field.unit)}")
