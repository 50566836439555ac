"""The router: a way of moving over a terrain."""

from __future__ import annotations

import math
from collections.abc import Generator, Iterable
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from gridwalk.arrays import EMPTY_CELLS, Cells, Floats
from gridwalk.errors import (
    COLLECTED_WARNINGS,
    InputError,
    NoRouteError,
    argument,
    quoted,
    set_context,
)
from gridwalk.io.inputs import Cost, Extra, PlacesLike
from gridwalk.places.cells import PlaceSet
from gridwalk.routing import queries
from gridwalk.routing.field import Field
from gridwalk.routing.route import Route
from gridwalk.search.costs import CostFunction, CostName
from gridwalk.search.engine import Engine, FieldQuery
from gridwalk.search.roads.engine import RoadEngine, memory_engine
from gridwalk.search.rules import (
    Changes,
    Ground,
    RuleOptions,
    Rules,
    as_levels,
    as_limit,
    check_rules,
    max_cost_within,
)
from gridwalk.terrain.disk import DiskGrid
from gridwalk.terrain.grid import Grid, MemoryGrid
from gridwalk.terrain.kernels.points import open_cell
from gridwalk.terrain.obstacles import lifted_obstacles
from gridwalk.terrain.snapping import check_open, places_on
from gridwalk.terrain.terrain import Terrain

if TYPE_CHECKING:
    from concurrent.futures import Executor


class Router:
    """A way of moving over a terrain.

    Keep a router for as long as its terrain stands, since it builds its tables only once.

    Parameters
    ----------
    terrain : Terrain
        The ground.
    neighbors : {4, 8, 16, 32}, optional
        The number of moves from a cell. The default is 32 where the size of a cell is known, which
        is the most accurate. It is 8 elsewhere, under "steps", and with `charge="entered"`.
    cost : str or callable, optional
        "steps", "distance", "tobler", "tobler-offpath", "naismith", "irmischer-clarke", "herzog",
        "llobera-sluckin", "wheeled", or a function of the arrays `run` and `rise`. The default is
        Tobler's time on a terrain with heights, speeds or roads, and else distance.
    max_climb, max_drop : float, optional
        The most metres that one move may rise, or fall.
    max_slope : float, optional
        The steepest grade of one move, in degrees. The ground itself may be steeper.
    cut_corners : bool, default False
        Let a diagonal move pass a blocked cell beside it.
    unit : str, optional
        What results call the cost's unit. It converts nothing.
    threads : int, default 1
        How many threads one search may use. Results do not depend on it.
    snap : float, optional
        Move a point on a blocked cell to the nearest open one within this many metres. Without it,
        a feature moves to an open neighbour, and a cell given as (x, y) stays. 0 moves nothing.
    charge : {"mean", "entered"}, default "mean"
        Whether a move pays the mean friction and toll of its cells, or those of the one it enters.

    Raises
    ------
    InputError
        If an argument cannot be used.

    Examples
    --------
    >>> maze = Terrain.parse('''
    ...     ..#.
    ...     ..#.
    ...     ....
    ... ''')
    >>> Router(maze, neighbors=4).route((0, 0), (3, 0)).steps
    7
    """

    __slots__ = ("_engine", "_has_failed", "_options", "_rules_with_changes", "_terrain")

    def __init__(
        self,
        terrain: Terrain,
        *,
        neighbors: Literal[4, 8, 16, 32] | None = None,
        cost: CostName | CostFunction | None = None,
        max_climb: float | None = None,
        max_drop: float | None = None,
        max_slope: float | None = None,
        cut_corners: bool = False,
        unit: str | None = None,
        threads: int = 1,
        snap: float | str | None = None,
        charge: Literal["mean", "entered"] = "mean",
    ) -> None:
        if not isinstance(terrain, Terrain):
            raise InputError(f"terrain is {quoted(terrain)} (expected a Terrain)")
        self._terrain = terrain
        self._options = RuleOptions(
            neighbors,
            cost,
            max_climb,
            max_drop,
            max_slope,
            cut_corners,
            unit,
            threads,
            snap,
            charge,
        )
        grid = terrain._grid
        rules = check_rules(self._options, _ground_of(grid))
        if grid.has_speeds and rules.cost.name != "tobler":
            raise InputError(
                f"{argument('cost')} is {rules.cost.name}, but {argument('speeds')} scales "
                "Tobler's function (expected tobler, or no cost)"
            )
        if grid.has_heights and not grid.has_metres:
            _check_heights_without_cell_size(grid, rules)
        self._engine = _make_engine(grid.under(rules.cost.keeps_off_cliffs), rules)
        self._has_failed = False
        self._rules_with_changes: dict[bool, Rules] = {}

    @property
    def terrain(self) -> Terrain:
        """The ground that it moves over."""
        return self._terrain

    @property
    def unit(self) -> str:
        """The cost's unit, as for `Route.unit`."""
        return self._engine.rules.unit

    def replace(self, **rules: Any) -> Self:
        """Make a router with some of the arguments changed.

        Parameters
        ----------
        rules : optional
            Any arguments of `Router`. A default that was not given is worked out again.

        Returns
        -------
        Router

        Raises
        ------
        InputError
            If an argument cannot be used.

        Examples
        --------
        >>> Router(Terrain.parse("..\\n..")).replace(neighbors=4).route((0, 0), (1, 1)).steps
        2
        """
        return type(self)(**{"terrain": self._terrain, **self._options._asdict(), **rules})

    def route(
        self,
        start: PlacesLike,
        goal: PlacesLike,
        *,
        via: PlacesLike | None = None,
        extra: Extra | None = None,
        avoid: PlacesLike | None = None,
        closest: bool = False,
    ) -> Route:
        """Find the cheapest route from any start to any goal.

        Parameters
        ----------
        start, goal : places
            A point, several points, a boolean mask, features, or a character of the map.
        via : places, optional
            Points to pass through, in order.
        extra : mapping or array, optional
            What entering a cell costs more, for this query only. inf closes the cell.
        avoid : places, optional
            Cells not to enter, unless they are the query's own starts, stops or goals.
        closest : bool, default False
            If no goal can be reached, end as near to one as possible.

        Returns
        -------
        Route

        Raises
        ------
        NoRouteError
            If no goal can be reached.
        InputError
            If no start or no goal is open, or an argument cannot be used.

        Examples
        --------
        >>> Router(Terrain.parse(".....")).route((1, 0), [(0, 0), (4, 0)]).goal
        Point(x=0, y=0)
        """
        engine = self._engine
        grid = engine.grid
        has_changes = extra is not None or avoid is not None
        changes = None
        files: tuple[str, ...] = ()
        # Games ask for routes between two plain points many times a turn, so those take a shortcut.
        starts = self._open_cell(start)
        goals = self._open_cell(goal)
        if starts and goals and via is None and not closest:
            if has_changes:
                changes, files = queries.read_changes(extra, avoid, starts + goals, grid)
            path = engine.route(starts, goals, changes)
            if path is None:
                ends = PlaceSet("start", starts, 1), PlaceSet("goal", goals, 1)
                raise self._no_route_error(*ends, changes)
            rules = self._rules_under(changes) if has_changes else engine.rules
            return Route(self._terrain, rules, path, (), files)
        snap = engine.rules.snap
        stops = [] if via is None else queries.as_stops(places_on(grid, via, "via", snap), grid)
        places = [self._open_places(start, "start"), *stops]
        places.append(places_on(grid, goal, "goal", snap, for_one_search=True))
        if not (closest and places[-1].cells):
            check_open(places[-1], grid)
        if has_changes:
            own_cells = sum((some.cells for some in places[1:]), places[0].cells)
            changes, files = queries.read_changes(extra, avoid, own_cells, grid)
        path, labelled_stops = queries.find_journey(
            engine, places, changes, bool(closest), self._no_route_error
        )
        files += tuple(file for some in places for file in some.files)
        return Route(self._terrain, self._rules_under(changes), path, labelled_stops, files)

    def corridor(self, start: PlacesLike, goal: PlacesLike) -> Floats:
        """Find the cost of the cheapest route through each cell.

        Parameters
        ----------
        start, goal : places
            As for `Router.route`.

        Returns
        -------
        ndarray
            The costs, indexed [y, x], with inf where no route passes.

        Raises
        ------
        NoRouteError
            If no goal can be reached.
        InputError
            If no start or no goal is open, or the terrain is from `Terrain.open`.

        Examples
        --------
        >>> Router(Terrain.parse("...")).corridor((0, 0), (1, 0)).tolist()
        [[1.0, 1.0, 3.0]]
        """
        self._engine.grid.in_memory("corridor")
        starts = self._open_places(start, "start")
        goals = self._open_places(goal, "goal")
        there = self._engine.field(FieldQuery(starts.cells)).costs()
        back = self._engine.field(FieldQuery(goals.cells, reverse=True)).costs()
        costs: Floats = np.add(there, back)
        if costs.min() == math.inf:
            raise self._no_route_error(starts, goals, None)
        costs.flags.writeable = False
        return costs

    def field(
        self,
        sources: PlacesLike,
        *,
        reverse: bool = False,
        limit: Cost | None = None,
        initial: ArrayLike | None = None,
        extra: Extra | None = None,
        avoid: PlacesLike | None = None,
        executor: Executor | None = None,
    ) -> Field:
        """Find the cost from the nearest source to every cell.

        Parameters
        ----------
        sources : places
            A point, several points, a boolean mask, features, or a character of the map.
        reverse : bool, default False
            Find the cost from every cell to its nearest source instead.
        limit : float or str, optional
            Leave cells above this cost, such as 3600 or "1 h", out of reach.
        initial : array_like, optional
            Starting costs, which may be negative: one for each source, or an array of the grid's
            shape.
        extra, avoid : optional
            As for `Router.route`.
        executor : concurrent.futures.Executor, optional
            On a terrain from `Terrain.open`, its workers search the chunks. They must be able to
            open the same files.

        Returns
        -------
        Field

        Raises
        ------
        InputError
            If no source is open, or an argument cannot be used.

        Examples
        --------
        >>> Router(Terrain.parse("....")).field((0, 0), limit=2).costs.tolist()
        [[0.0, 1.0, 2.0, inf]]
        """
        grid = self._engine.grid
        has_initial = initial is not None
        places = self._open_places(sources, "sources", for_one_search=not has_initial)
        max_cost = math.inf if limit is None else self._max_cost(limit, has_initial)
        costs = None
        if has_initial:
            costs = queries.as_starting_costs(initial, places, grid)
            costs[costs > max_cost] = np.inf
        changes, files = self._read_changes(extra, avoid, places.cells)
        files += places.files
        query = FieldQuery(places.cells, places.owners, bool(reverse), max_cost, costs)
        tree = self._engine.field(query, changes, executor)
        return Field(self._terrain, self._rules_under(changes), places, query, tree, files)

    def routes(
        self,
        pairs: Iterable[tuple[PlacesLike, PlacesLike]],
        *,
        executor: Executor | None = None,
        progress: bool = False,
        extra: Extra | None = None,
        avoid: PlacesLike | None = None,
    ) -> Generator[Route | None, None, None]:
        """Find the routes for many queries, in order.

        Parameters
        ----------
        pairs : iterable of (start, goal)
            The queries. They are read as the results are consumed.
        executor : concurrent.futures.Executor, optional
            Runs the searches: on threads, processes or Dask.
        progress : bool, default False
            Show a progress bar on a terminal.
        extra, avoid : optional
            As for `Router.route`, in each query.

        Yields
        ------
        Route or None
            None if the query has no route.

        Raises
        ------
        InputError
            For a bad pair, when its turn comes.

        Examples
        --------
        >>> router = Router(Terrain.parse("..#."))
        >>> [route and route.steps for route in router.routes([((0, 0), (1, 0)), ((0, 0), (3, 0))])]
        [1, None]
        """
        from gridwalk.routing.batch import Workers, find_routes

        changes, files = self._read_changes(extra, avoid)
        result = partial(Route, self._terrain, self._rules_under(changes))
        return find_routes(self._engine, pairs, changes, files, result, Workers(executor, progress))

    def matrix(
        self,
        origins: PlacesLike,
        destinations: PlacesLike,
        *,
        executor: Executor | None = None,
        progress: bool = False,
        limit: Cost | None = None,
        extra: Extra | None = None,
        avoid: PlacesLike | None = None,
    ) -> Floats:
        """Find the cost from every origin to every destination.

        Parameters
        ----------
        origins, destinations : places
            The cost between two areas is that between their closest cells.
        executor, progress : optional
            As for `Router.routes`.
        limit : float or str, optional
            Stop each search at this cost.
        extra, avoid : optional
            As for `Router.route`, between each origin and each destination.

        Returns
        -------
        ndarray
            A row for each origin, with inf where there is no route within the limit.

        Raises
        ------
        InputError
            If a place cannot be used.
        LimitError
            If there are more pairs than the limit on cells.

        Examples
        --------
        >>> Router(Terrain.parse("..#.")).matrix([(0, 0)], [(1, 0), (3, 0)]).tolist()
        [[1.0, inf]]
        """
        from gridwalk.routing.batch import Workers, find_matrix

        ends = self._matrix_ends(origins, destinations)
        changes, _ = self._read_changes(extra, avoid)
        workers = Workers(executor, progress)
        return find_matrix(self._engine, *ends, self._max_cost(limit), changes, workers)

    def __repr__(self) -> str:
        rules = self._engine.rules
        return f"<Router by {rules.cost.name}, {rules.neighbors} neighbours, on {self._terrain!r}>"

    def _default_rules(self, **omitted: Any) -> Rules:
        """The rules that this router would have if some of its arguments were None."""
        return check_rules(self._options._replace(**omitted), _ground_of(self._terrain._grid))

    def _as_limit(self, limit: object) -> float:
        return as_limit(limit, self.unit)

    def _as_levels(self, levels: object, limit: object = None) -> list[float]:
        return as_levels(levels, self.unit, self._max_cost(limit))

    def _max_cost(self, limit: object, may_be_negative: bool = False) -> float:
        return max_cost_within(as_limit(limit, self.unit, may_be_negative))

    def _matrix_ends(self, origins: object, destinations: object) -> tuple[PlaceSet, PlaceSet]:
        """The rows and the columns of a matrix, any of which may be blocked."""
        grid, snap = self._engine.grid, self._engine.rules.snap
        rows = columns = places_on(grid, origins, "origins", snap)
        check_open(rows, grid, needs_one=False)
        if destinations is not origins:
            columns = places_on(grid, destinations, "destinations", snap)
            check_open(columns, grid, needs_one=False)
        return rows, columns

    def _read_changes(
        self, extra: object, avoid: object, own_cells: Cells = EMPTY_CELLS
    ) -> tuple[Changes | None, tuple[str, ...]]:
        if extra is None and avoid is None:
            return None, ()
        return queries.read_changes(extra, avoid, own_cells, self._engine.grid)

    def _no_route_error(
        self, starts: PlaceSet, goals: PlaceSet, changes: Changes | None
    ) -> NoRouteError:
        """Only the first failure is explained. That takes searches, and a game's must be quick."""
        engine = self._engine
        placement = engine.grid.placement
        ends = starts.describe(placement, "starts"), goals.describe(placement, "goals")
        message = "no route from {} to {}".format(*ends)
        if self._has_failed:
            return NoRouteError(message)
        self._has_failed = True
        if isinstance(engine.grid, MemoryGrid):
            message += f": {queries.explain_failure(engine, starts.cells, goals.cells, changes)}"
        for obstacles, cause in lifted_obstacles(engine.grid.obstacles):
            with set_context(COLLECTED_WARNINGS, []):
                freer = _make_engine(engine.grid.with_obstacles(obstacles), engine.rules)
                if freer.route(starts.cells, goals.cells, changes):
                    return NoRouteError(f"{message}; {cause}")
        return NoRouteError(message)

    def _open_cell(self, place: object) -> Cells | None:
        """The cell of a plain point that is open, on a grid in memory. Otherwise None."""
        grid = self._engine.grid
        return open_cell(place, grid.layers.blocked) if type(grid) is MemoryGrid else None

    def _open_places(self, places: PlacesLike, name: str, for_one_search: bool = True) -> PlaceSet:
        """Read places, of which at least one must be open."""
        if cell := self._open_cell(places):
            return PlaceSet(name, cell, 1)
        grid = self._engine.grid
        found = places_on(
            grid, places, name, self._engine.rules.snap, for_one_search=for_one_search
        )
        check_open(found, grid)
        return found

    def _rules_under(self, changes: Changes | None) -> Rules:
        if changes is None:
            return self._engine.rules
        has_extra = changes.has_extra
        if has_extra not in self._rules_with_changes:
            self._rules_with_changes[has_extra] = self._engine.rules.with_changes(has_extra)
        return self._rules_with_changes[has_extra]


def _ground_of(grid: Grid) -> Ground:
    is_walked = grid.has_heights or grid.has_speeds or grid.has_roads
    return Ground(is_walked, grid.is_weighted, grid.is_real_ground)


def _make_engine(grid: Grid, rules: Rules) -> Engine:
    if rules.cost.keeps_off_cliffs:
        rules = rules._replace(ground_gradient=grid.obstacles.max_gradient)
    if isinstance(grid, MemoryGrid):
        return memory_engine(grid, rules)
    from gridwalk.routing.chunks.engine import DiskEngine

    assert isinstance(grid, DiskGrid)
    engine = DiskEngine(grid, rules)
    return RoadEngine(engine) if grid.has_links else engine


def _check_heights_without_cell_size(grid: Grid, rules: Rules) -> None:
    """Refuse a maze of 0 and 1 that would be crossed as if it had no walls, and any slope."""
    if min(rules.climb, rules.drop) == math.inf and isinstance(grid, MemoryGrid):
        heights = np.asarray(grid.layers.heights)
        # The first row nearly always settles it.
        is_binary = all(((part == 0) | (part == 1)).all() for part in (heights[0], heights))
        if is_binary and heights.any() and not heights.all() and grid.layers.walls is None:
            raise InputError(
                "the heights are only 0 and 1, and block nothing (if these are walls, give them as "
                f"{argument('blocked', 'blocked=')}; if not, give {argument('cell_size')})"
            )
    if rules.cost.needs_slope:
        grid.check_has_metres(
            rules.cost.name if rules.cost.function else f"the cost {rules.cost.name}"
        )
    if rules.gradient < math.inf:
        grid.check_has_metres(argument("max_slope"))
