"""A cave or a hill in the viewer."""

import os
from contextlib import suppress
from functools import lru_cache, partial
from itertools import islice
from string import ascii_lowercase
from typing import Any

import numpy as np

from gridwalk.errors import InputError, NoRouteError, argument
from gridwalk.geo.window import Window
from gridwalk.geometry import TILES, Beam, Point
from gridwalk.io.files import save_bytes, suffix_of
from gridwalk.io.raster.formats import SUFFIXES
from gridwalk.io.text import read_lines
from gridwalk.pictures import colours
from gridwalk.puzzles.beams.cave import Cave
from gridwalk.puzzles.beams.trace import Trace
from gridwalk.puzzles.hill import Hill
from gridwalk.routing.route import Route
from gridwalk.viewer.commands import Command, Save, attach
from gridwalk.viewer.figures import Figure, count_of
from gridwalk.viewer.messages import (
    Question,
    Reply,
    Request,
    SettingError,
    digest,
    extent_of,
    sampled,
)
from gridwalk.viewer.relief import Relief
from gridwalk.viewer.routes import explain, route_reply
from gridwalk.viewer.scenarios import as_number, as_text

_SAMPLED_LINES = 100
_CAVE_TEXT = "cave.txt"


def puzzle_in(path: str) -> type[Cave] | type[Hill] | None:
    """Which puzzle a file looks like. One with a few faults counts, so that it gets that error."""
    if (suffix_of(path) not in ("", ".txt") and suffix_of(path) in SUFFIXES) or not os.path.isfile(
        path
    ):
        return None
    with suppress(InputError), open(path, "rb") as stream:
        head = "".join("".join(islice(read_lines(stream), _SAMPLED_LINES)).split())
        for puzzle, alphabet in (Cave, TILES), (Hill, ascii_lowercase + "SE"):
            if "#" not in head and sum(map(head.count, alphabet)) > 0.9 * len(head):
                return puzzle
    return None


def _describe(kind: str, path: str, tiles: Any, state: dict[str, Any]) -> Reply:
    return {
        "kind": kind,
        "identity": digest((os.path.abspath(path), tiles.tobytes(), state)),
        "title": os.path.basename(path),
        "size": list(tiles.shape[::-1]),
        "state": state,
    }


class CaveSubject:
    def __init__(self, path: str, cave: Cave, start: Point) -> None:
        self._path = path
        self._cave = cave
        self._start = cave.trace(start).start.point
        self.whole = Window(0, 0, cave.width, cave.height)
        self._edited = lru_cache(4)(self._edit)

    def describe(self) -> Reply:
        return _describe("cave", self._path, self._cave.tiles, {"waypoints": [self._start]})

    def picture(self, request: Request) -> Reply:
        """Besides the tiles, this has what each entry lights."""
        cave = self._edited(request.question.tiles)
        best = cave.best()
        return {
            "extent": extent_of(request.view),
            "letters": sampled(cave.tiles.view(np.uint32), request.view),
            "counts": np.array(list(cave.survey().values()), np.int32),
            "best": [best.start.point, best.start.heading, best.count],
            "ramp": colours.COUNT,
        }

    def answer(self, request: Request) -> Reply:
        question = request.question
        cave = self._edited(question.tiles)
        trace, best = cave.trace(*self._beam(question)), cave.best()
        headings = trace._light().headings[request.view.window.slices]
        for axis, length in enumerate(headings.shape):
            headings = np.bitwise_or.reduceat(headings, range(0, length, request.view.step), axis)
        figures = {
            "This beam": count_of(trace.count, "tile"),
            "The best beam": count_of(best.count, "tile"),
            "This entry": Figure(_entry(trace.start)),
            "The best entry": Figure(_entry(best.start)),
        }
        reply = {
            "extent": extent_of(request.view),
            "headings": headings,
            "tables": {"figures": figures},
            "edited": [at for at, tile in question.tiles if tile != self._cave.tiles[at.yx]],
        }
        return self._command(question).as_reply() | reply

    def probe(self, request: Request) -> Reply:
        point = request.pointer
        return {"facts": [] if point is None else [f"x {point.x}, y {point.y}"]}

    def download(self, request: Request) -> tuple[str, Save]:
        cave = self._edited(request.question.tiles)
        trace = cave.trace(*self._beam(request.question))
        command = self._command(request.question)
        save = partial(_save_cave, cave) if request.wanted == _CAVE_TEXT else trace.save
        return command.download(request.wanted, "beam", save)

    def _beam(self, question: Question) -> Beam:
        return Beam(next(iter(question.waypoints), self._start), question.heading)

    def _edit(self, changes: tuple[tuple[Point, str], ...]) -> Cave:
        tiles = self._cave.tiles.copy()
        for point, tile in changes:
            tiles[point.yx] = tile
        return self._cave if np.array_equal(tiles, self._cave.tiles) else Cave.parse(_text(tiles))

    def _command(self, question: Question) -> Command:
        cave = self._edited(question.tiles)
        point, heading = self._beam(question)
        flags = {"path": (self._path,), "from": tuple(point), "heading": heading}
        formats = *Trace._SUFFIXES, _CAVE_TEXT
        if cave is self._cave:
            return Command("beam", flags, (), formats)
        file = attach("cave", ".txt", _text(cave.tiles), partial(_save_cave, cave))
        return Command("beam", flags | {"path": (file.name,)}, [file], formats)


def _text(tiles: Any) -> str:
    return "\n".join(tiles.view(f"U{tiles.shape[1]}").ravel().tolist()) + "\n"


def _save_cave(cave: Cave, path: str) -> None:
    save_bytes(path, _text(cave.tiles).encode())


def _entry(beam: Beam) -> str:
    return f"{tuple(beam.point)} {beam.heading}"


class HillSubject:
    def __init__(self, path: str, hill: Hill, start: Any, goal: Any, flags: dict[str, Any]) -> None:
        """`start` and `goal` are points, letters or None. `flags` has the bounds on a step."""
        self._path = path
        self._hill = hill
        self._goal = goal
        self._grid = hill.terrain._grid.in_memory("the viewer")
        self.whole = self._grid.placement.whole
        self._relief = Relief(self._grid)
        # With no bound there is always a route, whose ends are cells in place of letters.
        ends = hill.climb(start, goal, max_climb=None)
        bounds = {"max_climb": 1 if flags["max_climb"] is None else flags["max_climb"]}
        bounds["max_drop"] = flags["max_drop"]
        with suppress(NoRouteError):
            ends = hill.climb(start, goal, **bounds)
        settings = {name: as_text(bound) for name, bound in bounds.items()}
        self._state = {"waypoints": [ends.start], "settings": settings}

    def describe(self) -> Reply:
        described = _describe("hill", self._path, self._grid.letters, self._state)
        return described | {"hasHeights": True}

    def picture(self, request: Request) -> Reply:
        return self._relief.picture(request.view)

    def answer(self, request: Request) -> Reply:
        question = request.question
        reply = self._command(question).as_reply()
        figures = {}
        try:
            route = self._climb(question)
            figures["This climb"] = count_of(route.steps, "step")
            figures["Start"] = Figure(str(tuple(route.start)))
            reply |= route_reply(route)
        except NoRouteError:
            reply |= explain("No route from here", question, self._climb) | {"formats": []}
            route = self._hill.climb(self._start(question), self._goal, max_climb=None)
        with suppress(NoRouteError):
            best = self._climb(question, self._hill.heights == 0)
            figures["From the best start"] = count_of(best.steps, "step")
            figures["The best start"] = Figure(str(tuple(best.start)))
            reply["best"] = best.start
        # A goal that is a letter may be any of its cells.
        return reply | {"tables": {"figures": figures}, "end": route.goal}

    def probe(self, request: Request) -> Reply:
        if request.pointer is None:
            return {"facts": []}
        x, y = request.pointer
        height = self._hill.heights[y, x]
        return {"facts": [f"x {x}, y {y}", f"height {height} ({ascii_lowercase[height]})"]}

    def download(self, request: Request) -> tuple[str, Save]:
        question = request.question
        return self._command(question).download(
            request.wanted, "climb", lambda path: self._climb(question).save(path)
        )

    def _start(self, question: Question) -> Point:
        return next(iter(question.waypoints), self._hill.start)

    def _bounds(self, question: Question) -> dict[str, float | None]:
        names = "max_climb", "max_drop"
        return {name: as_number(getattr(question.settings, name), argument(name)) for name in names}

    def _climb(self, question: Question, starts: Any = None) -> Route:
        starts = self._start(question) if starts is None else starts
        try:
            return self._hill.climb(starts, self._goal, **self._bounds(question))
        except InputError as error:
            raise SettingError(str(error)) from None

    def _command(self, question: Question) -> Command:
        bounds = self._bounds(question)
        if bounds["max_climb"] is None:
            # Without the flag the bound is 1. No step rises by more than 25.
            bounds["max_climb"] = 25
        flags = {"path": (self._path,), "from": tuple(self._start(question)), "to": self._goal}
        return Command("climb", flags | bounds, (), Hill._SUFFIXES)
