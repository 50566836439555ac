"""The router: a way of moving over a terrain."""

import math
from collections.abc import Generator, Iterable
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from gridwalk.arrays import Floats
from gridwalk.errors import InputError, argument, quoted, warn
from gridwalk.routing.field import Field, Query
from gridwalk.routing.journey import as_stops, find_journey, no_route
from gridwalk.routing.route import Route
from gridwalk.search.changes import Changes, read_changes
from gridwalk.search.costs import CostFunction
from gridwalk.search.engine import Engine
from gridwalk.search.rules import as_limit, check_rules
from gridwalk.search.searches import Searches
from gridwalk.terrain.kinds import Extra, Places
from gridwalk.terrain.open_grid import OpenGrid
from gridwalk.terrain.place_sets import (
    PlaceSet,
    as_starting_costs,
    check_open,
    read_places,
    snapped,
)
from gridwalk.terrain.places import open_cell
from gridwalk.terrain.terrain import Terrain, grid_of

if TYPE_CHECKING:
    from concurrent.futures import Executor


class Router:
    """A way of moving over `terrain`.

    `neighbors` is 4, 8 or 16. `cost` is "steps", "distance", "tobler", "tobler-offpath",
    "naismith", "irmischer-clarke", "herzog", "llobera-sluckin", "wheeled", or a function of the
    arrays `run` and `rise`; by default Tobler's time with heights or speeds, and distance without.
    `max_climb` and `max_drop` (metres) and `max_slope` (degrees) bound each move. A diagonal needs
    both cells beside it open, unless `cut_corners` is set. `unit` names the cost's unit in results,
    and converts nothing. One search may use `threads` threads; results do not depend on that.
    `snap` moves a point on a blocked cell to the nearest open one within so many metres. A move
    pays the "mean" friction and toll of its cells, or with `charge="entered"` those of the last.

    Raises InputError for an argument that cannot be used.

    >>> maze = Terrain.parse('''
    ...     ..#.
    ...     ..#.
    ...     ....
    ... ''')
    >>> Router(maze, neighbors=4).route((0, 0), (3, 0)).steps
    7
    """

    __slots__ = ("_engine",)

    def __init__(
        self,
        terrain: Terrain,
        *,
        neighbors: int = 8,
        cost: str | CostFunction | None = None,
        max_climb: float | None = None,
        max_drop: float | None = None,
        max_slope: float | None = None,
        cut_corners: bool = False,
        unit: str | None = None,
        threads: int = 1,
        snap: float | None = None,
        charge: str = "mean",
    ) -> None:
        if not isinstance(terrain, Terrain):
            raise InputError(f"terrain is {quoted(terrain)} (expected a Terrain)")
        grid = grid_of(terrain)
        has_heights = grid.has_heights
        if cost is None:
            cost = "tobler" if has_heights or grid.has_speeds else "distance"
        bounds = max_climb, max_drop, max_slope
        rules = check_rules(
            neighbors, cost, *bounds, cut_corners, unit, grid.is_weighted, threads, snap, charge
        )
        if grid.has_speeds and rules.cost.name != "tobler":
            raise InputError(
                f"{argument('cost')} is {rules.cost.name}, but {argument('speeds')} scales "
                "Tobler's function (expected tobler, or no cost)"
            )
        needs_slope = rules.cost.needs_slope or max_slope is not None
        if has_heights and needs_slope and not grid.has_metres:
            warn(f"slopes need a cell size ({argument('cell_size')}); 1 m is assumed")
        if isinstance(grid, OpenGrid):
            from gridwalk.routing.chunks.engine import ChunkedEngine

            self._engine: Engine | ChunkedEngine = ChunkedEngine(grid, rules)
        else:
            self._engine = Engine(grid, rules)

    def __engine__(self) -> Searches:
        """The searches behind this router, for the rest of the package."""
        return self._engine

    def route(
        self,
        start: Places,
        goal: Places,
        *,
        via: Places | None = None,
        extra: Extra | None = None,
        avoid: Places | None = None,
        closest: bool = False,
    ) -> Route:
        """The cheapest route from any `start` to any `goal`, through the points `via` in order.

        For this query, entering a cell costs `extra` more (a mapping from point to cost, or an
        array), and the places `avoid` are not entered unless they are its own. With `closest`, a
        route that can reach no goal ends as near to one as it can.

        Raises NoRouteError if there is none, and InputError if no start or no goal is open.

        >>> Router(Terrain.parse(".....")).route((1, 0), [(0, 0), (4, 0)]).goal
        Point(x=0, y=0)
        """
        engine, grid = self._engine, self._engine.grid
        is_changed = extra is not None or avoid is not None
        # Games ask this of two plain points many times a turn, so those take a short way.
        starts, goals = open_cell(start, engine.blocked), open_cell(goal, engine.blocked)
        if starts and goals and via is None and not closest:
            changes = read_changes(extra, avoid, starts + goals, grid) if is_changed else None
            if (path := engine.route(starts, goals, changes)) is None:
                raise no_route(
                    self._places(start, "start"), self._places(goal, "goal"), grid.placement.width
                )
            return Route(grid, engine.rules_under(changes) if is_changed else engine.rules, path)
        stops = [] if via is None else as_stops(self._snapped(via, "via"), grid)
        places = [self._places(start, "start"), *stops, self._snapped(goal, "goal", False)]
        if not (closest and places[-1].cells):
            check_open(places[-1], grid)
        own_cells = sum((some.cells for some in places[1:]), places[0].cells)
        changes = read_changes(extra, avoid, own_cells, grid) if is_changed else None
        return find_journey(engine, places, changes, bool(closest))

    def corridor(self, start: Places, goal: Places) -> Floats:
        """For each cell, the cost of the cheapest route from `start` to `goal` through it, or inf.

        Raises what `route` does, and InputError on a terrain from `Terrain.open`.

        >>> Router(Terrain.parse("...")).corridor((0, 0), (1, 0)).tolist()
        [[1.0, 1.0, 3.0]]
        """
        self._engine.grid.check_whole("corridor")
        starts, goals = self._places(start, "start"), self._places(goal, "goal")
        costs = self._field(starts, False).costs + self._field(goals, True).costs
        if costs.min() == math.inf:
            raise no_route(starts, goals, costs.shape[1])
        costs.flags.writeable = False
        return costs

    def field(
        self,
        sources: Places,
        *,
        reverse: bool = False,
        limit: float | None = None,
        initial: ArrayLike | None = None,
        extra: Extra | None = None,
        avoid: Places | None = None,
        executor: "Executor | None" = None,
    ) -> Field:
        """The cost from the nearest of `sources` to every cell; with `reverse`, the way back.

        Cells above `limit` are left out of reach. `initial` gives the sources starting costs, which
        may be negative: one for each source as given, or an array of the grid's shape. `extra` and
        `avoid` are as for `route`. On a terrain from `Terrain.open`, the chunks are searched by the
        workers of `executor`, which open the same files.

        Raises InputError if no source is open.

        >>> Router(Terrain.parse("....")).field((0, 0), limit=2).costs.tolist()
        [[0.0, 1.0, 2.0, inf]]
        """
        places = self._places(sources, "sources", may_share=initial is not None)
        most, costs = math.inf if limit is None else as_limit(limit, initial is not None), None
        if initial is not None:
            costs = as_starting_costs(initial, places, self._engine.grid)
            costs[costs > most] = np.inf
        changes = None
        if extra is not None or avoid is not None:
            changes = read_changes(extra, avoid, places.cells, self._engine.grid)
        return self._field(places, bool(reverse), most, costs, changes, executor)

    def routes(
        self,
        pairs: Iterable[tuple[Places, Places]],
        *,
        executor: "Executor | None" = None,
        progress: bool = False,
    ) -> Generator[Route | None, None, None]:
        """The route for each of the `pairs` of start and goal, in order; None where there is none.

        The searches run on `executor`, if there is one; `progress` shows them on a terminal. A bad
        pair raises InputError when its turn comes.

        >>> router = Router(Terrain.parse("..#."))
        >>> [route and route.steps for route in router.routes([((0, 0), (1, 0)), ((0, 0), (3, 0))])]
        [1, None]
        """
        from gridwalk.routing.batch import find_routes

        return find_routes(self._engine, pairs, executor, progress)

    def matrix(
        self,
        origins: Places,
        destinations: Places,
        *,
        executor: "Executor | None" = None,
        progress: bool = False,
        limit: float | None = None,
    ) -> Floats:
        """The cost from each of `origins` (a row) to each of `destinations`; inf for no route.

        Between areas it is the cost between their closest cells. Costs above `limit` are inf too,
        and searches stop there. `executor` and `progress` are as for `routes`. Raises InputError
        for a bad place, and LimitError for more pairs than the limit on cells.

        >>> Router(Terrain.parse("..#.")).matrix([(0, 0)], [(1, 0), (3, 0)]).tolist()
        [[1.0, inf]]
        """
        from gridwalk.routing.matrix import find_matrix

        most = math.inf if limit is None else as_limit(limit, False)
        rows = columns = self._snapped(origins, "origins")
        check_open(rows, self._engine.grid, needs_one=False)
        if destinations is not origins:
            columns = self._snapped(destinations, "destinations")
            check_open(columns, self._engine.grid, needs_one=False)
        return find_matrix(self._engine, rows, columns, most, executor, progress)

    def __repr__(self) -> str:
        rules, terrain = self._engine.rules, Terrain(self._engine.grid)
        return f"<Router by {rules.cost.name}, {rules.neighbors} neighbours, on {terrain!r}>"

    def _snapped(self, places: Places | PlaceSet, name: str, may_share: bool = True) -> PlaceSet:
        grid = self._engine.grid
        return snapped(read_places(places, grid, name, may_share), grid, self._engine.rules.snap)

    def _places(self, places: Places, name: str, may_share: bool = False) -> PlaceSet:
        """Places of which at least one is open."""
        engine, grid = self._engine, self._engine.grid
        if cell := open_cell(places, engine.blocked):
            return PlaceSet(name, cell, 1)
        found = self._snapped(places, name, may_share)
        check_open(found, grid)
        return found

    def _field(
        self,
        sources: PlaceSet,
        reverse: bool,
        limit: float = math.inf,
        initial: Floats | None = None,
        changes: Changes | None = None,
        executor: "Executor | None" = None,
    ) -> Field:
        engine, query = self._engine, Query(sources, reverse, limit, initial)
        if not isinstance(engine, Engine):
            return engine.field(query, changes, executor)
        if executor is not None:
            warn(
                "executor is not used, since this terrain is in memory (threads= shares its search)"
            )
        tree = engine.field(sources.cells, reverse, limit, initial, changes)
        return Field(engine.grid, engine.rules_under(changes), tree, query)
