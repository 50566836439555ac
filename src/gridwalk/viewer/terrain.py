"""Terrain or a game map in the viewer: routes and reach, under whatever the page has changed."""

import math
import os
from array import array
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from gridwalk import humanize
from gridwalk.errors import GridwalkError, InputError, NoRouteError, is_installed
from gridwalk.geo.coordinates import Coordinates
from gridwalk.geo.crs import WGS84
from gridwalk.geometry import Point
from gridwalk.io.files import suffix_of, temporary_folder
from gridwalk.io.write import RASTER_SUFFIXES, TABLE_SUFFIXES, check_output
from gridwalk.pictures import MAP_SUFFIXES
from gridwalk.places.cells import PlaceSet
from gridwalk.places.places import Places
from gridwalk.routing.field import Field
from gridwalk.routing.route import Route
from gridwalk.routing.router import Router
from gridwalk.search.costs import COST_MODELS
from gridwalk.search.engine import FieldQuery, PathTree
from gridwalk.terrain.population import Population
from gridwalk.terrain.scenes import picture_unit
from gridwalk.terrain.snapping import places_on
from gridwalk.viewer import reach
from gridwalk.viewer.commands import Command, Save
from gridwalk.viewer.messages import Question, Reply, Request, digest
from gridwalk.viewer.painting import Ground
from gridwalk.viewer.routes import explain, route_reply
from gridwalk.viewer.scenarios import Original, Scenario, Scenarios, cache_size, class_name
from gridwalk.viewer.scheduling import Cache, uninterrupted
from gridwalk.viewer.sources import Sources, first_open

# Up to this size, a route that follows the pointer is read from one field. On a larger grid, that
# field would take longer than the route's own search.
_MOST_CELLS_FOR_PREVIEW = 4_000_000
_FIELD_SUFFIXES = (".tif", ".asc", ".npy", ".gpkg", ".geojson", *TABLE_SUFFIXES, *MAP_SUFFIXES)
_INFO_FLAGS = ("path", "bounds", "cell_size", "z_scale", "nodata", "band", "threshold")
_LAYER_FLAGS = ("path", "friction", "toll", "cover", "blocked")


class TerrainSubject:
    def __init__(
        self,
        router: Router,
        reading: Mapping[str, Any],
        flags: Mapping[str, Any],
        coordinates: Coordinates,
        given: dict[str, tuple[Any, Places]],
        population: tuple[Sequence[str], Population] | None,
    ) -> None:
        """`given` holds the words and the places of `--from` and `--to`, where there are any."""
        self._flags = flags
        self._coordinates = coordinates
        self._scenarios = Scenarios(Original(router, reading, flags))
        self._grid = grid = self._scenarios.grid
        self.whole = grid.placement.whole
        self._ends: dict[str, Any] = {
            name: router._matrix_ends(places, places)[0] for name, (_, places) in given.items()
        }
        words = next((words for words, _ in given.values()), ())
        self._sources = Sources(next(iter(self._ends.values()), None), words, grid, coordinates)
        self._population_words = population[0] if population else ()
        self._population = population[1] if population else None
        self._people: Cache[reach.People] = Cache(cache_size(self.whole))
        # A fault in the people is reported before the server starts.
        self._people_on(self._scenarios.ground(self._scenarios.initial, None))
        self._fields: Cache[tuple[Field, PlaceSet]] = Cache(cache_size(self.whole))
        self._trees: Cache[PathTree] = Cache(4)
        self._route_formats = self._usable(Route._SUFFIXES)
        self._field_formats = self._usable(_FIELD_SUFFIXES)
        self._description = self._describe()

    def describe(self) -> Reply:
        return self._description

    def picture(self, request: Request) -> Reply:
        question = request.question
        ground = self._scenarios.ground(question.settings, question.paint)
        return uninterrupted(lambda: ground.relief).picture(request.view)

    def answer(self, request: Request) -> Reply:
        question = request.question
        scenario = self._scenarios.get(question.settings, question.paint)
        if question.mode == "reach" and question.sources:
            return self._answer_reach(request, scenario)
        command = self._route_command(question, scenario)
        if question.mode == "reach":
            return command.as_reply()
        if all(self._is_open(point, question) for point in question.waypoints):
            if len(question.waypoints) < 2:
                return command.as_reply()
            with suppress(NoRouteError):
                preview = self._preview(request, scenario)
                route = preview or self._route(question, scenario)
                return command.as_reply() | route_reply(route) | {"isPreview": bool(preview)}
        return command._replace(formats=()).as_reply() | self._no_route(request)

    def probe(self, request: Request) -> Reply:
        point, question = request.pointer, request.question
        scenario = self._scenarios.peek(question.settings, question.paint)
        if point is None:
            return {"facts": []}
        grid = scenario.ground.grid if scenario else self._grid
        facts = [f"x {point.x}, y {point.y}"]
        if grid.placement.transform is not None:
            crs = WGS84 if grid.placement.crs else None
            with suppress(InputError):
                [x], [y] = grid.placement.positions([point.x], [point.y], crs)
                facts.append(_as_degrees(x, y) if crs else f"{x:,.10g}, {y:,.10g}")
        heights = grid.layers.heights
        if heights is not None and math.isfinite(
            height := np.ma.filled(heights[point.y, point.x : point.x + 1].astype(float), np.nan)[0]
        ):
            facts.append(
                f"height {height:g}" if grid.is_tile_map else f"height {humanize.metres(height)}"
            )
        if grid.blocked[point.yx]:
            facts.append("blocked")
        elif (
            scenario is not None and (cost := self._cost_at(point, question, scenario)) is not None
        ):
            unit = picture_unit(scenario.engine.rules.unit, grid)
            label = "from the start"
            if question.mode == "reach":
                label = f"{'to' if question.reverse else 'from'} the nearest source"
            is_reached = cost < math.inf
            facts.append(f"{label}: {humanize.cost(cost, unit)}" if is_reached else "out of reach")
        return {"facts": facts}

    def download(self, request: Request) -> tuple[str, Save]:
        question = request.question
        scenario = self._scenarios.get(question.settings, question.paint)
        if question.mode == "route" or not question.sources:
            command = self._route_command(question, scenario)
            return command.download(
                request.wanted, "route", lambda path: self._route(question, scenario).save(path)
            )
        field = None
        levels: list[float] = []
        with suppress(NoRouteError):
            field, _ = self._field(question, scenario)
            levels, _ = reach.levels_for(request, field)

        def save(path: str) -> None:
            assert field is not None
            if request.wanted.startswith("catchments"):
                field.save_nearest(path)
            elif suffix_of(path) in RASTER_SUFFIXES:
                field.save(path)
            else:
                people: Any = self._population
                field.save(path, levels=levels, population=people)

        return self._reach_command(question, scenario, levels).download(
            request.wanted, "reach", save
        )

    def _people_on(self, ground: Ground) -> reach.People | None:
        """People move off blocked cells, so each ground has its own."""
        if (population := self._population) is None:
            return None
        count = partial(reach.People.read, population, ground.grid)
        return uninterrupted(lambda: self._people.get(ground, count))

    def _coords_flag(self, points: Sequence[Point]) -> dict[str, str]:
        """`--coords`, if a command could not tell by itself what these points' numbers mean."""
        coordinates = self._coordinates
        with suppress(InputError):
            pairs = list(map(coordinates.pair_of, points))
            if coordinates.fitted_to(pairs).kind == coordinates.kind:
                return {}
        return {"coords": coordinates.kind}

    def _describe(self) -> Reply:
        grid, scenarios = self._grid, self._scenarios
        scenario = scenarios.get(scenarios.initial, None)
        files = [name for flag in _LAYER_FLAGS for name in self._flags[flag]]
        waypoints = []
        if len(self._ends) == 2:
            waypoints = [first_open(places, grid) for places in self._ends.values()]
            with suppress(GridwalkError):
                best = scenario.router.route(*self._ends.values())
                waypoints = [best.start, best.goal]
        has_metres = grid.is_real_ground
        return {
            "kind": "terrain",
            "identity": digest(
                (
                    os.getcwd(),
                    dict(self._flags),
                    grid.placement,
                    self._sources.initial,
                    waypoints,
                    scenarios.initial,
                )
            ),
            "title": os.path.basename(files[0]) if files else "The demo's mountains",
            "size": [self.whole.width, self.whole.height],
            "cellShape": scenario.ground.relief.cell_shape,
            "cellMetres": grid.runs.size_in(self.whole)[0] if has_metres else None,
            "inCells": grid.is_tile_map,
            "hasHeights": grid.has_heights,
            "costs": ["tobler"] if grid.has_speeds else list(COST_MODELS),
            "classes": [(class_name(row), row.mode) for row in scenarios.speeds],
            "given": self._sources.describe(),
            "state": {
                "mode": "reach"
                if len(self._ends) == 1 or (self._population and not waypoints)
                else "route",
                "settings": scenarios.initial._asdict(),
                "waypoints": waypoints,
                "sources": [source._asdict() for source in self._sources.initial],
                "reverse": list(self._ends) == ["to"],
            },
        }

    def _usable(self, suffixes: Sequence[str]) -> list[str]:
        """The formats that can hold a result on this grid, with the libraries at hand."""
        usable = []
        with temporary_folder() as folder:
            for suffix in suffixes:
                with suppress(InputError):
                    usable.append(
                        check_output(os.path.join(folder, "a" + suffix), suffixes, self._grid)
                    )
        return usable

    def _route_command(self, question: Question, scenario: Scenario) -> Command:
        points = question.waypoints if question.mode == "route" else ()
        pairs = tuple(map(self._coordinates.pair_of, points))
        flags = scenario.flags | self._coords_flag(points)
        if len(pairs) > 1:
            ends = {"from": pairs[:1], "via": pairs[1:-1], "to": pairs[-1:]}
            return Command("route", flags | ends, scenario.attachments, self._route_formats)
        if pairs:
            return Command("field", flags | {"from": pairs}, scenario.attachments)
        if self._flags["demo"]:
            return Command("demo", {})
        # There is no result yet, so the command describes the map.
        flags = {name: self._flags[name] for name in _INFO_FLAGS}
        flags["path"] = flags["path"] or next(
            self._flags[name][:1] for name in _LAYER_FLAGS if self._flags[name]
        )
        return Command("info", flags)

    def _no_route(self, request: Request) -> Reply:
        """Name the point or the leg that fails, and what makes it fail."""
        question = request.question
        points = question.waypoints
        names = ["the start", *(f"stop {n}" for n in range(1, len(points) - 1)), "the goal"]
        for name, point in zip(names, points, strict=False):
            if not self._is_open(point, question):
                failure = f"{name.capitalize()} is on a blocked cell"
                return self._explain(failure, request, partial(self._is_open, point))
        legs = [partial(self._is_joined, *ends) for ends in pairwise(points)]
        leg = next((n for n, is_joined in enumerate(legs[:-1]) if not is_joined(question)), -1)
        start, goal = list(pairwise(names))[leg]
        return self._explain(f"No route from {start} to {goal}", request, legs[leg])

    def _explain(self, failure: str, request: Request, works: Callable[[Question], bool]) -> Reply:
        """Finding the cause takes several searches, so it waits until the pointer rests."""
        if request.moving:
            return {"problem": f"{failure}.", "isPreview": True}
        question = request.question
        grid = self._scenarios.ground(question.settings, question.paint).grid
        return explain(failure, question, works, self._scenarios.initial, grid.obstacles.max_slope)

    def _is_open(self, point: Point, question: Question) -> bool:
        """Whether a waypoint is on open ground, perhaps after snapping."""
        scenario = self._scenarios.get(question.settings, question.paint)
        grid, snap = scenario.ground.grid, scenario.engine.rules.snap
        return grid.has_open(places_on(grid, self._place(point, scenario), "point", snap).cells)

    def _is_joined(self, start: Point, goal: Point, question: Question) -> bool:
        scenario = self._scenarios.get(question.settings, question.paint)
        [route] = scenario.router.routes(
            [(self._place(start, scenario), self._place(goal, scenario))]
        )
        return route is not None

    def _place(self, point: Point, scenario: Scenario) -> Any:
        """A waypoint as the command reads it: as a cell, or as a position."""
        if self._coordinates.kind == "cell":
            return point
        return scenario.router.terrain._places(
            [self._coordinates.pair_of(point)], "point", self._coordinates
        )

    def _route(self, question: Question, scenario: Scenario) -> Route:
        start, *stops, goal = (self._place(point, scenario) for point in question.waypoints)
        return scenario.router.route(start, goal, via=stops or None)

    def _preview(self, request: Request, scenario: Scenario) -> Route | None:
        """A cheapest route from the field of the end that stands still.

        Of equally cheap routes it may not be the command's, so the page asks again once at rest.
        """
        points = request.question.waypoints
        if request.moving not in ("start", "goal") or len(points) != 2:
            return None
        is_reverse = request.moving == "start"
        still, moving = points[::-1] if is_reverse else points
        tree = self._tree(request.question, scenario, still, is_reverse)
        cell = moving.y * self.whole.width + moving.x
        if tree is None or tree.cost_at(cell) == math.inf:
            return None
        path = tree.path(cell)
        scenario.engine.straighten(path)
        return Route(scenario.router.terrain, scenario.engine.rules, path)

    def _tree(
        self, question: Question, scenario: Scenario, end: Point, is_reverse: bool
    ) -> PathTree | None:
        if self.whole.size > _MOST_CELLS_FOR_PREVIEW or scenario.ground.grid.blocked[end.yx]:
            return None
        query = FieldQuery(array("i", [end.y * self.whole.width + end.x]), reverse=is_reverse)

        def search() -> PathTree:
            tree = scenario.engine.field(query)
            # The first path finds all predecessors.
            tree.path(query.sources[0])
            return tree

        key = question.settings, question.paint, end, is_reverse
        return uninterrupted(lambda: self._trees.get(key, search))

    def _cost_at(self, point: Point, question: Question, scenario: Scenario) -> float | None:
        if question.mode == "reach":
            known = self._fields.peek(_field_key(question))
            return known and known[0][point]
        tree = question.waypoints and self._tree(question, scenario, question.waypoints[0], False)
        return tree.cost_at(point.y * self.whole.width + point.x) if tree else None

    def _field(self, question: Question, scenario: Scenario) -> tuple[Field, PlaceSet]:
        def search() -> tuple[Field, PlaceSet]:
            places: Any = self._source_places(question)
            if not scenario.ground.grid.has_open(places.cells):
                which = "The source is" if len(question.sources) == 1 else "Every source is"
                raise NoRouteError(f"{which} on a blocked cell")
            return scenario.router.field(places, reverse=question.reverse), places

        return self._fields.get(_field_key(question), search)

    def _source_places(self, question: Question) -> PlaceSet:
        scenario = self._scenarios.get(question.settings, question.paint)
        given = self._sources.places(question.sources)
        return places_on(scenario.ground.grid, given, "sources", scenario.engine.rules.snap)

    def _has_open_source(self, question: Question) -> bool:
        grid = self._scenarios.ground(question.settings, question.paint).grid
        return grid.has_open(self._source_places(question).cells)

    def _reach_command(
        self, question: Question, scenario: Scenario, levels: list[float]
    ) -> Command:
        words, files = self._sources.as_flag(question.sources, bool(scenario.flags["path"]))
        flags: dict[str, Any] = scenario.flags | {"from": words, "reverse": question.reverse}
        if question.sources != self._sources.initial:
            flags |= self._coords_flag([source.point for source in question.sources])
        formats = []
        if levels:
            flags["isochrones"] = reach.level_words(levels, scenario.engine.rules.unit)
            flags["population"] = tuple(self._population_words)
            has_table = self._population is not None and is_installed("pandas")
            formats = [
                each for each in self._field_formats if has_table or each not in TABLE_SUFFIXES
            ]
        if levels and question.shows_catchments:
            flags["nearest"] = "catchments" + (".tif" if ".tif" in formats else ".npy")
            formats.insert(0, flags["nearest"])
        return Command("field", flags, [*scenario.attachments, *files], formats)

    def _answer_reach(self, request: Request, scenario: Scenario) -> Reply:
        question, ground = request.question, scenario.ground
        try:
            field, places = self._field(question, scenario)
            reply = reach.reach_reply(request, ground, field, places, self._people_on(ground))
        except NoRouteError as error:
            reply = self._explain(str(error), request, self._has_open_source)
        return self._reach_command(question, scenario, reply.get("levels", [])).as_reply() | reply


def _field_key(question: Question) -> object:
    return question.settings, question.paint, question.sources, question.reverse


def _as_degrees(longitude: float, latitude: float) -> str:
    north, east = "SN"[bool(latitude >= 0)], "WE"[bool(longitude >= 0)]
    return f"{abs(latitude):.5f}° {north}, {abs(longitude):.5f}° {east}"
