"""The flags that `route`, `field`, `batch` and `matrix` share: terrain, rules and coordinates."""

from collections.abc import Iterable
from typing import Any

import click

import gridwalk as gw
from gridwalk.cli.inputs import Numbers
from gridwalk.cli.output import options
from gridwalk.errors import prefix_errors
from gridwalk.formats.files import check_target
from gridwalk.geometry import Point, as_point, fits
from gridwalk.search.costs import COST_MODELS

ground_options = options(
    click.argument("path", metavar="[MAP]", required=False),
    click.option("--friction", metavar="FILE", help="A raster that multiplies each move's cost."),
    click.option("--blocked", metavar="FILE", help="A raster or map; non-zero cells are walls."),
    click.option(
        "--cell-size",
        type=Numbers("N or DX,DY", 1, 2),
        metavar="N|DX,DY",
        help="Metres; overrides the file's.",
    ),
    click.option("--z-scale", type=float, metavar="N", help="Metres in one unit of height."),
    click.option(
        "--neighbors",
        type=int,
        default=8,
        metavar="4|8|16",
        help="Moves from a cell.  [default: 8]",
    ),
    click.option(
        "--cost",
        type=click.Choice(list(COST_MODELS), case_sensitive=False),
        help="[default: tobler with heights, else distance]",
    ),
    click.option("--max-climb", type=float, metavar="M", help="Most metres up in one move."),
    click.option("--max-drop", type=float, metavar="M", help="Most metres down in one move."),
    click.option("--max-slope", type=float, metavar="DEGREES", help="Steepest move, up or down."),
    click.option("--cut-corners", is_flag=True, help="Let diagonals pass the corners of walls."),
    click.option(
        "--coords",
        type=click.Choice(["cell", "map", "lonlat"], case_sensitive=False),
        default="cell",
        help="What X,Y means.  [default: cell]",
    ),
)


class Setting:
    """A terrain and a router, as the flags describe them."""

    def __init__(self, path: str | None, coords: str, **flags: Any) -> None:
        from gridwalk.terrain.terrain import grid_of

        layers = {name: flags.pop(name) for name in ("friction", "blocked", "z_scale")}
        if path is None and layers["friction"] is None and layers["blocked"] is None:
            raise click.UsageError("give a MAP, or --friction or --blocked")
        size = flags.pop("cell_size")
        size = size[0] if size and len(size) == 1 else size
        self.name = path or layers["friction"] or layers["blocked"]
        self.terrain = gw.Terrain.read(path, cell_size=size, **layers)
        self.grid = grid_of(self.terrain)
        self._crs = "EPSG:4326" if coords == "lonlat" else None
        with prefix_errors(self.name):
            # A raster whose cells have no usable size is refused here, under the file's name.
            _ = self.grid.runs
            if coords != "cell":
                self.grid.placement.check_positions(self._crs, f"--coords {coords}")
        self.router = gw.Router(self.terrain, **flags)
        self._coords = coords

    def cell(self, x: float, y: float) -> Point:
        if self._coords != "cell":
            return self.terrain.locate(x, y, self._crs)
        size = self.terrain.width, self.terrain.height
        try:
            return as_point((x, y), *size)
        except gw.InputError as error:
            if self.terrain.transform is None or fits(y, x, *size):
                raise
            raise gw.InputError(f"{error}; for positions, use --coords lonlat or map") from None

    def cells(self, flag: str, points: Iterable[tuple[float, float]]) -> list[Point]:
        with prefix_errors(f"{self.name}: {flag}"):
            cells = [self.cell(x, y) for x, y in points]
            if all(self.terrain.blocked[cell.yx] for cell in cells):
                where = ", ".join(str(tuple(cell)) for cell in cells)
                raise gw.InputError(
                    f"the cell at {where} is blocked: a wall, or no data (expected an open cell)"
                )
        return cells


def check_outputs(
    outputs: Iterable[str], suffixes: tuple[str, ...], flags: dict[str, Any], *others: str
) -> None:
    """Refuse a wrong suffix, a missing folder or an input, before any file is read."""
    inputs = [flags[name] for name in ("path", "friction", "blocked") if flags[name]]
    for path in outputs:
        check_target(path, suffixes, [*inputs, *others])
