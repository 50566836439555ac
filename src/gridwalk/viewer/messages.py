"""What the page asks, and what it is told. Nothing here knows of HTTP."""

import json
import math
import re
import struct
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, Protocol

import numpy as np

from gridwalk.errors import InputError
from gridwalk.geo.window import Window, ceil_divide
from gridwalk.geometry import TILES, Direction, Point, as_point
from gridwalk.pictures.framing import View

# A reply holds JSON values, and at its top level also arrays.
Reply = dict[str, Any]
# One picture has at most this many values.
_MOST_PIXELS = 6_000_000
_ALIGNMENT = 8
LIMITS = ("max_slope", "max_ground_slope", "max_climb", "max_drop")


# What reading a message of the wrong shape raises. Only a faulty page sends one.
MALFORMED = (AttributeError, LookupError, OverflowError, TypeError, ValueError)


class SettingError(InputError):
    """What the user put into a box cannot be used. The page goes back to the value before."""

    def __init__(self, message: str, setting: str | None = None) -> None:
        """`setting` names the box. By default it is the first whose flag the message has."""
        super().__init__(message)
        names = (flag.replace("-", "_") for flag in re.findall(r"--([a-z-]+)", message))
        self.setting = setting or next((name for name in names if name in Settings._fields), "")


class Settings(NamedTuple):
    """The rules that the page can change. Numbers are text, as they were typed."""

    cost: str
    neighbors: int
    cut_corners: bool
    max_slope: str
    max_ground_slope: str
    max_climb: str
    max_drop: str
    speeds: tuple[str, ...]


class Stroke(NamedTuple):
    """One movement of the brush, measured in cells."""

    erases: bool
    radius: float
    points: tuple[Point, ...]


class Source(NamedTuple):
    point: Point
    # Its number among the places of the command line, or None if it was placed on the page.
    given: int | None


class Question(NamedTuple):
    """The state of one page. Each subject reads the fields that concern it."""

    # This is "route" or "reach".
    mode: str
    settings: Settings
    strokes: tuple[Stroke, ...]
    # The start, any stops, and the goal.
    waypoints: tuple[Point, ...]
    sources: tuple[Source, ...]
    reverse: bool
    shows_catchments: bool
    levels: str
    # A cave's changed tiles, and the heading of its beam, which starts at the first waypoint.
    tiles: tuple[tuple[Point, str], ...]
    heading: Direction


class Request(NamedTuple):
    question: Question
    view: View
    pointer: Point | None
    # While the pointer moves something, this is "start", "goal" or "source".
    moving: str | None
    # The bands of cost on the screen. They stay while a source is moving.
    levels: tuple[float, ...]
    # For a download, this is a suffix of `-o`, or the role of an attachment.
    wanted: str


class Subject(Protocol):
    """What the viewer shows: terrain, a cave or a hill."""

    whole: Window

    def describe(self) -> Reply:
        """What never changes, and the page's first state."""

    def picture(self, request: Request) -> Reply:
        """The ground within the view."""

    def answer(self, request: Request) -> Reply:
        """The result, and the command that repeats it."""

    def probe(self, request: Request) -> Reply:
        """A few words on the cell under the pointer."""

    def download(self, request: Request) -> tuple[str, Callable[[str], None]]:
        """A file's name, and a function that saves it to a path."""


def read_request(message: Any, whole: Window) -> Request:
    """Check a page's message. A fault raises one of `MALFORMED`."""

    def point(pair: Any) -> Point:
        return as_point(pair, whole.width, whole.height)

    state = message["state"]
    typed = state["settings"]
    question = Question(
        _one_of(state["mode"], "route", "reach"),
        Settings(
            cost=str(typed["cost"]),
            neighbors=int(typed["neighbors"]),
            cut_corners=bool(typed["cut_corners"]),
            speeds=tuple(map(str, typed["speeds"])),
            **{name: str(typed[name]) for name in LIMITS},
        ),
        tuple(
            Stroke(bool(each["erases"]), _radius(each["radius"]), tuple(map(point, each["points"])))
            for each in state["strokes"]
        ),
        tuple(map(point, state["waypoints"])),
        tuple(
            Source(point(each["point"]), None if each["given"] is None else int(each["given"]))
            for each in state["sources"]
        ),
        bool(state["reverse"]),
        bool(state["catchments"]),
        str(state["levels"]),
        tuple((point(pair), _one_of(tile, *TILES)) for pair, tile in state["tiles"]),
        Direction(state["heading"]),
    )
    return Request(
        question,
        _read_view(message.get("view") or [*whole, max(whole.shape)], whole),
        message.get("pointer") and point(message["pointer"]),
        _one_of(message.get("moving"), None, "start", "goal", "source"),
        tuple(map(float, message.get("levels") or ())),
        str(message.get("wanted")),
    )


def _one_of(value: Any, *choices: Any) -> Any:
    return choices[choices.index(value)]


def _radius(value: Any) -> float:
    if not 0 < value < math.inf:
        raise ValueError("radius")
    return float(value)


def _read_view(numbers: Any, whole: Window) -> View:
    """The view lines up with multiples of its step, so that panning samples the same cells."""
    left, top, width, height, step = map(int, numbers)
    window = Window(left, top, width, height).overlap(whole) or Window(0, 0, 1, 1)
    step = min(max(step, 1), max(whole.shape))
    while ceil_divide(window.width, step) * ceil_divide(window.height, step) > _MOST_PIXELS:
        step += 1
    return View(window.aligned(step, step).overlap(whole) or whole, step)


def sampled(layer: Any, view: View) -> Any:
    """One cell for each pixel of a view."""
    return layer[view.window.slices][:: view.step, :: view.step]


def extent_of(view: View) -> dict[str, int]:
    """Where the arrays of a reply lie on the grid."""
    left, top, width, height = view.window
    columns, rows = ceil_divide(width, view.step), ceil_divide(height, view.step)
    return {"left": left, "top": top, "step": view.step, "columns": columns, "rows": rows}


def pack(reply: Mapping[str, Any]) -> bytes:
    """The length of a header, that header in JSON, and then the bytes of each array in turn."""
    arrays = {name: value for name, value in reply.items() if isinstance(value, np.ndarray)}
    values = {name: value for name, value in reply.items() if name not in arrays}
    layout = [(name, array.dtype.name, array.size) for name, array in arrays.items()]
    header = json.dumps({"values": values, "arrays": layout}, allow_nan=False).encode()
    parts: list[Any] = [struct.pack("<II", len(header), 0)]
    for part in header, *(np.ravel(array).view(np.uint8).data for array in arrays.values()):
        parts += part, bytes(-len(part) % _ALIGNMENT)
    return b"".join(parts)
