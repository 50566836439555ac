"""`gridwalk info`."""

import math
from typing import Any

import click

from gridwalk import humanize
from gridwalk.cli import output
from gridwalk.cli.setting import map_options, reading_arguments
from gridwalk.errors import prefix_errors
from gridwalk.limits import max_cells
from gridwalk.progress import working

_CELLS_AT_ONCE = 1 << 24


@click.command("info", epilog="Example: gridwalk info alps.tif")
@map_options
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def command(as_json: bool, **flags: Any) -> None:
    """Describe a map: its size, place and heights.

    MAP is any that `gridwalk route` reads, of any size.
    """
    if not flags["path"]:
        raise click.UsageError("give a MAP")
    with working("Reading"):
        facts = _describe(**reading_arguments(flags))
    if as_json:
        output.print_json(facts)
        return
    size, heights, bounds = facts["cell_size"], facts["heights"], facts["bounds"]
    lines = {
        "Size": f"{facts['width']:,} x {facts['height']:,} cells, {facts['blocked']:,} blocked",
        "Cell size": " x ".join(f"{side:.4g}" for side in size) + " m" if size else "not given",
        "Coordinate system": facts["crs_name"] or "none",
        "Bounds": bounds
        and f"{','.join(f'{side:.9g}' for side in bounds)} (west, south, east, north)",
        "Heights": heights and " to ".join(map(humanize.metres, heights)),
    }
    for name, text in lines.items():
        if text:
            print(f"{name:<18} {text}")


def _describe(path: Any, cell_size: Any, **options: Any) -> dict[str, Any]:
    """The map is read a band at a time, so that it need not fit in memory."""
    from gridwalk.geo.crs import WGS84, parse_crs
    from gridwalk.geo.runs import as_cell_size, measure_runs
    from gridwalk.native.interrupts import report
    from gridwalk.terrain import doubts
    from gridwalk.terrain.layers import build_layers
    from gridwalk.terrain.reading import LayerReader, check_options

    reader = LayerReader({"heights": path}, check_options(**options, align=False), is_lazy=True)
    placement, size = reader.placement, cell_size or reader.cell_size
    low, high, blocked = math.inf, -math.inf, 0
    for band in placement.whole.bands(min(_CELLS_AT_ONCE, max_cells())):
        report(band.top, placement.height)
        layers = build_layers(reader.read(band).grids, {})
        blocked += int(layers.blocked.sum())
        if layers.heights is not None and (known := layers.heights[~layers.blocked]).size:
            low, high = min(low, float(known.min())), max(high, float(known.max()))
    if size is None:
        doubts.doubt_degrees(reader.name, placement)
    with prefix_errors(reader.name):
        runs = measure_runs(as_cell_size(size) if size else None, placement)
    crs = placement.crs
    bounds = placement.transform and placement.bounds(crs and WGS84)
    name = "WGS 84" if crs == WGS84 else crs and parse_crs(crs).name
    return {
        "width": placement.width,
        "height": placement.height,
        "blocked": blocked,
        "cell_size": runs[len(runs) // 2, [0, 2]].tolist() if size or placement.transform else None,
        "crs": crs,
        "crs_name": f"{name} ({crs})" if crs and crs.startswith("EPSG:") else name,
        "bounds": bounds,
        "heights": [low, high] if low <= high else None,
    }
