"""The flags that several commands share, and the types of their values."""

import math
import re
from collections.abc import Callable
from typing import Any

import click

from gridwalk.humanize import int_if_whole
from gridwalk.io.files import STANDARD_INPUT
from gridwalk.search.kernels import costs

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]
# A flag for places gives two numbers, the name of a file, or one character.
Place = tuple[float, float] | str

_COST_NAMES = [name for name, *_ in costs.rows()]
_COORDINATES = ["cell", "map", "lonlat", "latlon"]


class Numbers(click.ParamType):  # type: ignore[type-arg, unused-ignore]
    """Finite numbers with commas between them."""

    def __init__(self, name: str, *counts: int) -> None:
        self.name = name
        self.counts = counts

    def convert(self, value: Any, param: Any, ctx: Any) -> tuple[float, ...]:
        try:
            numbers = [float(part) for part in value.strip("()[] ").split(",")]
        except ValueError:
            numbers = []
        if len(numbers) not in self.counts or not all(map(math.isfinite, numbers)):
            self.fail(f"{value!r} (expected {self.name}, in numbers)", param, ctx)
        return tuple(map(int_if_whole, numbers))


class FileName(click.ParamType):  # type: ignore[type-arg, unused-ignore]
    """Any text, which the shell completes as a file's name. Readers and writers check it."""

    name = "file"

    def shell_complete(self, ctx: Any, param: Any, incomplete: str) -> list[Any]:
        from click.shell_completion import CompletionItem

        return [CompletionItem(incomplete, type="file")]


class FileOrStandardInput(FileName):
    def convert(self, value: Any, param: Any, ctx: Any) -> Any:
        return STANDARD_INPUT if value == "-" else value


class PointOrFile(Numbers, FileName):
    """Two numbers, a position such as 46°01'N 7°45'E, a file, or one character of the map."""

    def convert(self, value: Any, param: Any, ctx: Any) -> Any:
        from gridwalk.io.classify import names_file

        is_file = names_file(value) and not re.fullmatch(r"[-+.,\deE]+", value)
        has_compass_points = re.search(r"[NS].*\d.*[EW]|[EW].*\d.*[NS]", value)
        is_text = is_file or has_compass_points or len(value) == 1
        return value if is_text else super().convert(value, param, ctx)


class PointOrCharacter(Numbers):
    def convert(self, value: Any, param: Any, ctx: Any) -> Any:
        return value if len(value) == 1 else super().convert(value, param, ctx)


POINT = Numbers("X,Y", 2)
FILE = FileName()
FILE_OR_STDIN = FileOrStandardInput()
PLACE = PointOrFile("X,Y or a file", 2)


def combine(*decorators: Decorator) -> Decorator:
    """Several decorators as one."""

    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def output_option(suffixes: str) -> Decorator:
    text = f"Save the result as {suffixes}. May be repeated."
    return click.option(
        "-o", "--output", "outputs", type=FILE, metavar="FILE", multiple=True, help=text
    )


json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")


def result_options(suffixes: str) -> Decorator:
    return combine(
        output_option(suffixes),
        click.option("--draw", is_flag=True, help="Show the result in the terminal."),
        json_option,
    )


part_option = click.option(
    "--part", type=click.IntRange(1, 2), metavar="1|2", help="Print that answer's number alone."
)


def check_json(as_json: bool, draw: bool, part: int | None = None) -> None:
    if as_json and (draw or part):
        raise click.UsageError(f"--json cannot be combined with {'--draw' if draw else '--part'}")


def files_option(name: str, text: str, **more: Any) -> Decorator:
    text += " May be repeated."
    return click.option(name, type=FILE, metavar="FILE", help=text, multiple=True, **more)


def file_option(
    name: str, text: str, kind: Any = FILE, metavar: str = "FILE", **more: Any
) -> Decorator:
    """A flag for one file. Click would take the last of several, and drop the others."""

    def only_one(context: Any, parameter: Any, files: tuple[str, ...]) -> str | None:
        if len(files) > 1:
            raise click.UsageError(f"{name} is given {len(files)} times (expected one file)")
        return files[0] if files else None

    return click.option(
        name, type=kind, metavar=metavar, help=text, multiple=True, callback=only_one, **more
    )


def _value(name: str, metavar: str | None, text: str, kind: Any = float, **more: Any) -> Decorator:
    return click.option(name, type=kind, metavar=metavar, help=text, **more)


def _choice(name: str, choices: list[str], text: str, **more: Any) -> Any:
    return click.option(name, type=click.Choice(choices, case_sensitive=False), help=text, **more)


def _switch(name: str, text: str) -> Any:
    return click.option(name, is_flag=True, help=text)


map_options = combine(
    click.argument("path", type=FILE, metavar="[MAP]...", nargs=-1),
    _value(
        "--bounds", None, "Read only this part, in longitude and latitude.", Numbers("W,S,E,N", 4)
    ),
    _value("--cell-size", "N|DX,DY", "Metres; overrides the file's.", Numbers("N or DX,DY", 1, 2)),
    _value("--z-scale", "N", "Metres in one unit of height."),
    _value("--nodata", "V", "A missing value, in every file."),
    _value("--band", "B", "MAP's band (from 1) or NetCDF variable.", str),
    _value("--threshold", "N", "MAP is a picture; pixels darker than N are walls."),
)
ground_options = combine(
    map_options,
    _switch("--demo", "Use the demo's mountains as MAP."),
    _value(
        "--memory", "SIZE", "Leave the files on the disk, and hold at most this, like 2GB.", str
    ),
    files_option("--friction", "A raster that multiplies each move's cost."),
    files_option("--toll", "A raster that adds a cost for each metre."),
    files_option("--blocked", "Walls or rivers, which roads bridge: a raster or features."),
    files_option("--closed", "Like --blocked, but it closes the roads too."),
    files_option("--cover", "A raster of land-cover classes, for --speeds."),
    files_option("--roads", "Roads or trails: lines, or an OpenStreetMap extract."),
    file_option("--speeds", "A table of speeds: class, speed (km/h), mode and wait (min)."),
    _switch("--align", "Resample the other layers to the first one's grid."),
    _value(
        "--max-ground-slope",
        "DEGREES",
        "Block steeper ground; 90 blocks none.  [default: 45 under a cost of slopes]",
    ),
    _value(
        "--sea-level",
        "M|none",
        "Block the ground up to this height.  [default: flat ground at 0]",
        str,
    ),
    _value(
        "--neighbors",
        "4|8|16|32",
        "Moves from a cell.  [default: 32 with a cell size, else 8]",
        int,
    ),
    _choice(
        "--cost",
        _COST_NAMES,
        f"{', '.join(_COST_NAMES)}.  [default: tobler with heights or roads, else distance]",
        metavar="NAME",
    ),
    _value("--max-climb", "M", "Most metres up in one move."),
    _value("--max-drop", "M", "Most metres down in one move."),
    _value("--max-slope", "DEGREES", "Steepest grade of a move; the ground may be steeper."),
    _choice(
        "--charge",
        ["mean", "entered"],
        "Whose friction a move pays: both cells', or the one that it enters.  [default: mean]",
        default="mean",
    ),
    _switch("--cut-corners", "Let diagonals pass the corners of walls."),
    _value(
        "--snap",
        "M",
        "Move a blocked point up to M metres.  [default: a position, by one cell]",
        str,
    ),
    _value("--unit", "NAME", "What to call the cost's unit; converts nothing.", str),
    _choice("--coords", _COORDINATES, "What X,Y means.  [default: the one that fits the map]"),
)
picture_options = combine(
    _value("--title", "TEXT", "The title of a picture.", str),
    file_option("--outline", "Features to draw on top of a picture, such as borders."),
)
jobs_option = _value(
    "--jobs", "N", "Threads.  [default: by the number of cores]", click.IntRange(1, 1024)
)
job_options = combine(
    jobs_option, _value("--scheduler", "ADDRESS", "Run on this Dask cluster, not on threads.", str)
)
limit_option = _value(
    "--limit", "COST", "Go no further: a number, or like 90s, 1h30min or 5km.", str
)


def places_option(flag: str, name: str, text: str, required: bool = True) -> Decorator:
    return click.option(
        flag, name, type=PLACE, metavar="X,Y|FILE", multiple=True, required=required, help=text
    )


def raster_option(flag: str, text: str) -> Decorator:
    return file_option(flag, text, metavar="RASTER")
