"""The flags that `route`, `field`, `batch` and `matrix` share: terrain, rules and coordinates."""

import warnings
from collections.abc import Iterable
from typing import Any

import click

import gridwalk as gw
from gridwalk import humanize
from gridwalk.cli.inputs import Numbers
from gridwalk.cli.output import options
from gridwalk.errors import prefix_errors, warn
from gridwalk.formats.files import check_target
from gridwalk.formats.tables import Table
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
    click.option("--nodata", type=float, metavar="V", help="A missing value, in every file."),
    click.option("--band", metavar="B", help="MAP's band (from 1) or NetCDF variable."),
    click.option(
        "--threshold",
        type=float,
        metavar="N",
        help="MAP is a picture; pixels darker than N are walls.",
    ),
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
    click.option("--unit", metavar="NAME", help="What to call the cost's unit; converts nothing."),
    click.option(
        "--coords",
        type=click.Choice(["cell", "map", "lonlat"], case_sensitive=False),
        default="cell",
        help="What X,Y means.  [default: cell]",
    ),
)


_READING_FLAGS = ("friction", "blocked", "cell_size", "z_scale", "nodata", "band", "threshold")


class Setting:
    """A terrain and a router, as the flags describe them."""

    def __init__(self, path: str | None, coords: str, **flags: Any) -> None:
        from gridwalk.terrain.terrain import grid_of

        reading = {name: flags.pop(name) for name in _READING_FLAGS}
        if path is None and reading["friction"] is None and reading["blocked"] is None:
            raise click.UsageError("give a MAP, or --friction or --blocked")
        if (size := reading["cell_size"]) and len(size) == 1:
            reading["cell_size"] = size[0]
        if (band := reading["band"]) and band.isdecimal():
            reading["band"] = int(band)
        self.name = path or reading["friction"] or reading["blocked"]
        self.terrain = gw.Terrain.read(path, **reading)
        self.grid = grid_of(self.terrain)
        with prefix_errors(self.name):
            # A raster whose cells have no usable size is refused here, under the file's name.
            _ = self.grid.runs
        self._use_coords(coords, f"--coords {coords}")
        self._rules = flags
        self.router = gw.Router(self.terrain, **flags)

    def _use_coords(self, coords: str, purpose: str) -> None:
        self._coords, self._crs = coords, "EPSG:4326" if coords == "lonlat" else None
        if coords != "cell":
            with prefix_errors(self.name):
                self.grid.placement.check_positions(self._crs, purpose)

    def follow(self, table: Table) -> None:
        """Columns named for longitude and latitude cannot hold cells."""
        if table.is_lonlat and self._coords == "cell":
            self._use_coords("lonlat", "a table of longitudes and latitudes")

    def shown_unit(self, unit: str) -> str:
        """A result's unit as people should see it."""
        return (
            unit
            if self._rules["unit"] is not None
            else humanize.shown_unit(unit, self.grid.layers.is_weighted)
        )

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
        """The open cells among a flag's points."""
        with prefix_errors(f"{self.name}: {flag}"):
            cells = [self.cell(x, y) for x, y in points]
            blocked = [cell for cell in cells if self.terrain.blocked[cell.yx]]
            where = ", ".join(str(tuple(cell)) for cell in blocked)
            if len(blocked) == len(cells):
                raise gw.InputError(
                    f"the cell at {where} is blocked: a wall, or no data (expected an open cell)"
                )
        if blocked:
            warn(f"{flag}: the cell at {where} is blocked, and was passed over")
        return [cell for cell in cells if cell not in blocked]

    def route(self, starts: list[Point], goals: list[Point]) -> "gw.Route":
        try:
            return self.router.route(starts, goals)
        except gw.NoRouteError as error:
            if self._rules["cut_corners"] or self._rules["neighbors"] == 4:
                raise
            rules: dict[str, Any] = {**self._rules, "cut_corners": True}
            with warnings.catch_warnings(action="ignore"):
                looser = gw.Router(self.terrain, **rules)
            if next(looser.routes([(starts, goals)])) is None:
                raise
            raise gw.NoRouteError(f"{error}, but --cut-corners would find one") from None


def check_outputs(
    outputs: Iterable[str], suffixes: tuple[str, ...], flags: dict[str, Any], *others: str
) -> None:
    """Refuse a wrong suffix, a missing folder or an input, before any file is read."""
    inputs = [flags[name] for name in ("path", "friction", "blocked") if flags[name]]
    for path in outputs:
        check_target(path, suffixes, [*inputs, *others])
