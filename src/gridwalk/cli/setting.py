"""The flags that `route`, `field`, `batch` and `matrix` share: terrain, rules and coordinates."""

import os
import warnings
from collections.abc import Collection, Iterable
from typing import Any

import click

import gridwalk as gw
from gridwalk.budget import LAYER_BYTES, SEARCH_BYTES, as_budget
from gridwalk.cli.inputs import FILE, Numbers
from gridwalk.cli.output import options
from gridwalk.cli.units import parse_cost
from gridwalk.errors import prefix_errors
from gridwalk.formats.files import check_target
from gridwalk.search.costs import COST_MODELS


def _file(name: str, text: str, **more: Any) -> Any:
    return click.option(name, type=FILE, metavar="FILE", help=text, **more)


def _number(name: str, metavar: str, text: str) -> Any:
    return click.option(name, type=float, metavar=metavar, help=text)


map_options = options(
    click.argument("path", type=FILE, metavar="[MAP]...", nargs=-1),
    click.option(
        "--bounds", type=Numbers("W,S,E,N", 4), help="Read only this box of longitude and latitude."
    ),
    click.option(
        "--cell-size",
        type=Numbers("N or DX,DY", 1, 2),
        metavar="N|DX,DY",
        help="Metres; overrides the file's.",
    ),
    _number("--z-scale", "N", "Metres in one unit of height."),
    _number("--nodata", "V", "A missing value, in every file."),
    click.option("--band", metavar="B", help="MAP's band (from 1) or NetCDF variable."),
    _number("--threshold", "N", "MAP is a picture; pixels darker than N are walls."),
)
ground_options = options(
    map_options,
    click.option(
        "--memory",
        metavar="SIZE",
        help="Leave the files on the disk, and hold at most this, like 2GB.",
    ),
    _file("--friction", "A raster that multiplies each move's cost."),
    _file("--toll", "A raster that adds a cost for each metre."),
    _file("--blocked", "A raster, map or vector file of walls. May be repeated.", multiple=True),
    _file("--cover", "A raster of land-cover classes, for --speeds."),
    _file("--roads", "A vector file with a column named class, for --speeds."),
    _file("--speeds", "CSV or .xlsx with class, speed (km/h) and perhaps mode."),
    click.option(
        "--align", is_flag=True, help="Resample the other layers to the first one's grid."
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
        metavar="NAME",
        help=f"{', '.join(COST_MODELS)}.  [default: tobler with heights or speeds, else distance]",
    ),
    _number("--max-climb", "M", "Most metres up in one move."),
    _number("--max-drop", "M", "Most metres down in one move."),
    _number("--max-slope", "DEGREES", "Steepest grade of a move; the ground may be steeper."),
    click.option(
        "--charge",
        type=click.Choice(["mean", "entered"], case_sensitive=False),
        default="mean",
        help="Whose friction a move pays: both cells', or the one that it enters.  [default: mean]",
    ),
    click.option("--cut-corners", is_flag=True, help="Let diagonals pass the corners of walls."),
    click.option(
        "--snap", metavar="M", help="Move a blocked point to an open cell within M metres."
    ),
    click.option("--unit", metavar="NAME", help="What to call the cost's unit; converts nothing."),
    click.option(
        "--coords",
        type=click.Choice(["cell", "map", "lonlat", "latlon"], case_sensitive=False),
        default="cell",
        help="What X,Y means.  [default: cell]",
    ),
)

_FILE_FLAGS = ("path", "friction", "toll", "cover", "blocked", "roads", "speeds")
_READING_FLAGS = (
    *_FILE_FLAGS,
    "cell_size",
    "z_scale",
    "nodata",
    "band",
    "threshold",
    "bounds",
    "align",
)


def reading_arguments(flags: dict[str, Any]) -> dict[str, Any]:
    """The arguments of `Terrain.read`, taken out of `flags`."""
    reading = {name: flags.pop(name) for name in _READING_FLAGS if name in flags}
    for name in reading.keys() & {"path", "blocked", "cell_size"}:
        given: Any = reading[name] or ()
        reading[name] = given[0] if len(given) == 1 else list(given) or None
    if (band := reading["band"]) and band.isdecimal():
        reading["band"] = int(band)
    return reading


class Setting:
    """A terrain and a router, as the flags describe them."""

    def __init__(self, coords: str, memory: str | None, **flags: Any) -> None:
        from gridwalk.cli.places import Coordinates
        from gridwalk.terrain.terrain import grid_of

        if memory is not None:
            # A slip such as `--memory 2 GB` or `--memory dem.tif` would be blamed on the MAP.
            as_budget(memory).side(SEARCH_BYTES + LAYER_BYTES)
        if not (files := _input_files(flags)):
            raise click.UsageError("give a MAP, or --friction, --toll, --cover or --blocked")
        if flags["snap"] is not None:
            flags["snap"] = parse_cost(flags["snap"], "m", "--snap")
        self.name = files[0]
        reading = reading_arguments(flags)
        self.terrain = (
            gw.Terrain.read(**reading)
            if memory is None
            else gw.Terrain.open(**reading, memory=memory)
        )
        self.grid = grid_of(self.terrain)
        with prefix_errors(self.name):
            # A raster whose cells have no usable size is refused here, under the file's name.
            _ = self.grid.runs
        self.coordinates = Coordinates(self.grid, self.name, coords, f"--coords {coords}")
        self._flags = flags
        self.router = gw.Router(self.terrain, **flags)
        self.rules = self.router.__engine__().rules

    def cost(self, text: str | None, flag: str) -> float | None:
        return None if text is None else parse_cost(text, self.rules.shown_unit, flag)

    def route(self, starts: Any, goals: Any, via: Any) -> "gw.Route":
        try:
            return self.router.route(starts, goals, via=via)
        except gw.NoRouteError as error:
            if self.rules.cut_corners or self.rules.neighbors == 4:
                raise
            flags: dict[str, Any] = {**self._flags, "cut_corners": True}
            try:
                with warnings.catch_warnings(action="ignore"):
                    gw.Router(self.terrain, **flags).route(starts, goals, via=via)
            except gw.NoRouteError:
                raise error from None
            raise gw.NoRouteError(f"{error}, but --cut-corners would find one") from None


def _input_files(flags: dict[str, Any]) -> list[str]:
    given = (flags[name] or () for name in _FILE_FLAGS)
    return [file for files in given for file in ([files] if isinstance(files, str) else files)]


def check_outputs(
    wanted: Iterable[tuple[str | None, Collection[str]]], flags: dict[str, Any], *others: Any
) -> None:
    """Refuse a wrong suffix, a missing folder, an input or a clash, before any file is read.

    `wanted` has each output, if it was given, with the suffixes that it may have.
    """
    inputs = [*_input_files(flags), *(other for other in others if isinstance(other, str))]
    taken: dict[str, Collection[str]] = {}
    for path, suffixes in wanted:
        if path is not None:
            check_target(path, suffixes, inputs)
            if taken.setdefault(os.path.realpath(path), suffixes) is not suffixes:
                raise gw.InputError(f"{path} is named for two results (expected a name for each)")
