"""What the page asks, and what it is told. Nothing here knows of HTTP."""

import hashlib
import json
import math
import re
import struct
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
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
_MOST_ADDED_SOURCES = 10_000
MOST_BANDS = 12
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


@dataclass(frozen=True, eq=False)
class Stroke:
    """One movement of the brush, measured in cells. With those before it, it is the whole paint."""

    before: "Stroke | None" = field(repr=False)
    erases: bool
    radius: float
    # These may lie beside the map.
    points: tuple[Point, ...]
    # The digest of the stroke before, so that the `repr` tells this paint from any other.
    previous_digest: str = ""


class Source(NamedTuple):
    point: Point
    # Its number in the results. A source that is removed leaves a gap, so the others keep theirs.
    number: int
    # Its number among the places of the command line, or None if it was placed on the page.
    given: int | None
    # It is compared with the baseline's source that has the same id.
    id: str


class Bands(NamedTuple):
    """What the page has kept from earlier answers, so that a change is seen on the same scale."""

    unit: str | None
    # The automatic levels, and the level that the figures are for.
    fitted: tuple[float, ...]
    chosen: float | None


class Question(NamedTuple):
    """The state of one page. Each subject reads the fields that concern it."""

    # This is "route" or "reach".
    mode: str
    settings: Settings
    paint: Stroke | None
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
    bands: Bands
    # The state that the figures are compared with.
    baseline: Question | None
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


class RequestReader:
    """Checks a page's messages. A fault raises one of `MALFORMED`."""

    def __init__(self, subject: Subject) -> None:
        self._whole = subject.whole
        description = subject.describe()
        self._classes = len(description.get("classes", ()))
        self._given = len(description.get("given", ()))
        # A page sends each stroke once, and afterwards only the id of the latest.
        self._strokes: dict[str | None, Stroke | None] = {None: None}

    def read(self, message: Any) -> Request:
        whole = self._whole
        for stroke in message.get("strokes", ()):
            if stroke["id"] not in self._strokes:
                self._strokes[stroke["id"]] = self._stroke(stroke)
        bands = message.get("bands") or dict.fromkeys(Bands._fields)
        baseline, pointer = message.get("baseline"), message.get("pointer")
        return Request(
            self._question(message["state"]),
            _read_view(message.get("view") or [*whole, max(whole.shape)], whole),
            None if pointer is None else self._point(pointer),
            _one_of(message.get("moving"), (None, "start", "goal", "source")),
            Bands(
                str(bands["unit"]),
                tuple(sorted(map(_positive, set(bands["fitted"] or ())))[:MOST_BANDS]),
                None if bands["chosen"] is None else _positive(bands["chosen"]),
            ),
            None if baseline is None else self._question(baseline),
            str(message.get("wanted")),
        )

    def _question(self, state: Any) -> Question:
        typed = state["settings"]
        speeds = tuple(map(str, typed["speeds"]))
        sources = tuple(map(self._source, state["sources"]))
        numbers = [source.number for source in sources]
        if len(speeds) != self._classes or numbers != sorted(set(numbers)):
            raise ValueError("speeds or sources")
        return Question(
            _one_of(state["mode"], ("route", "reach")),
            Settings(
                cost=str(typed["cost"]),
                neighbors=int(typed["neighbors"]),
                cut_corners=bool(typed["cut_corners"]),
                speeds=speeds,
                **{name: str(typed[name]) for name in LIMITS},
            ),
            self._strokes[state["paint"]],
            tuple(map(self._point, state["waypoints"])),
            sources,
            bool(state["reverse"]),
            bool(state["catchments"]),
            str(state["levels"]),
            tuple(
                (self._point(pair), _one_of(tile, tuple(TILES))) for pair, tile in state["tiles"]
            ),
            Direction(state["heading"]),
        )

    def _point(self, pair: Any) -> Point:
        return as_point(pair, self._whole.width, self._whole.height)

    def _source(self, source: Any) -> Source:
        number = _one_of(int(source["number"]), range(self._given + _MOST_ADDED_SOURCES))
        given = source["given"]
        given = given if given is None else _one_of(int(given), range(self._given))
        return Source(self._point(source["point"]), number, given, str(source["id"]))

    def _stroke(self, stroke: Any) -> Stroke:
        before, side = self._strokes[stroke["before"]], max(self._whole.shape)
        near = range(-side, 2 * side + 1)
        points = [Point(*(_one_of(int(n), near) for n in pair)) for pair in stroke["points"]]
        radius = _positive(stroke["radius"])
        return Stroke(before, bool(stroke["erases"]), radius, tuple(points), digest(before))


def digest(content: object) -> str:
    return hashlib.sha256(ascii(content).encode()).hexdigest()[:8]


def _one_of(value: Any, choices: Sequence[Any]) -> Any:
    return choices[choices.index(value)]


def _positive(value: Any) -> float:
    if not 0 < value < math.inf:
        raise ValueError("not positive")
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
