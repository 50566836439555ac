"""The router: a way of moving over a terrain."""

import math
from collections.abc import Generator, Iterable
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from gridwalk.arrays import Cells, Floats
from gridwalk.errors import InputError, NoRouteError, argument, quoted, warn
from gridwalk.routing.field import Field
from gridwalk.routing.route import Route
from gridwalk.search.costs import CostFunction
from gridwalk.search.engine import Engine
from gridwalk.search.rules import as_limit, check_rules
from gridwalk.terrain.places import Places, any_open, as_cells, as_starting_costs, point_of
from gridwalk.terrain.terrain import Terrain, grid_of

if TYPE_CHECKING:
    from concurrent.futures import Executor


class Router:
    """A way of moving over `terrain`.

    `neighbors` is 4, 8 or 16. `cost` is "steps", "distance", "tobler", "naismith" or a function of
    the arrays `run` and `rise`; by default Tobler's time with heights, and distance without.
    `max_climb` and `max_drop` (metres) and `max_slope` (degrees) bound each move. A diagonal needs
    both cells beside it open, unless `cut_corners` is set. `unit` names the cost's unit in results,
    and converts nothing. One search may use `threads` threads; results do not depend on that.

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
    ) -> None:
        if not isinstance(terrain, Terrain):
            raise InputError(f"terrain is {quoted(terrain)} (expected a Terrain)")
        grid = grid_of(terrain)
        has_heights = grid.layers.heights is not None
        if cost is None:
            cost = "tobler" if has_heights else "distance"
        bounds = max_climb, max_drop, max_slope
        rules = check_rules(
            neighbors, cost, *bounds, cut_corners, unit, grid.layers.is_weighted, threads
        )
        needs_slope = rules.cost.needs_slope or max_slope is not None
        if has_heights and needs_slope and not (grid.cell_size or grid.placement.transform):
            warn(f"slopes need a cell size ({argument('cell_size')}); 1 m is assumed")
        self._engine = Engine(grid, rules)

    def route(self, start: Places, goal: Places) -> Route:
        """The cheapest route from any start to any goal. Raises NoRouteError if there is none.

        >>> Router(Terrain.parse(".....")).route((1, 0), [(0, 0), (4, 0)]).goal
        Point(x=0, y=0)
        """
        engine = self._engine
        starts, goals = self._open_cells(start, "start"), self._open_cells(goal, "goal")
        if (path := engine.route(starts, goals)) is None:
            raise NoRouteError(
                f"no route from {self._describe(starts, 'starts')} "
                f"to {self._describe(goals, 'goals')}"
            )
        return Route(engine.grid, engine.rules, path)

    def field(
        self,
        sources: Places,
        *,
        reverse: bool = False,
        limit: float | None = None,
        initial: ArrayLike | None = None,
    ) -> Field:
        """The cost from the nearest source to every cell; with `reverse`, from every cell to it.

        Cells above `limit` are left out of reach. `initial` gives the sources starting costs, which
        may be negative: one for each source as given, or an array of the grid's shape.

        >>> Router(Terrain.parse("....")).field((0, 0), limit=2).costs.tolist()
        [[0.0, 1.0, 2.0, inf]]
        """
        engine, cells, reverse = self._engine, self._open_cells(sources, "sources"), bool(reverse)
        most, costs = math.inf if limit is None else as_limit(limit, initial is not None), None
        if initial is not None:
            costs = as_starting_costs(initial, cells, engine.grid.layers.blocked)
            costs[costs > most] = np.inf
        tree = engine.field(cells, reverse, most, costs)
        return Field(engine.grid, engine.rules, tree, cells, reverse, costs)

    def routes(
        self,
        pairs: Iterable[tuple[Places, Places]],
        *,
        executor: "Executor | None" = None,
        progress: bool = False,
    ) -> Generator[Route | None, None, None]:
        """The route for each start and goal, in order; None where there is none.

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
    ) -> Floats:
        """The cost from each origin (a row) to each destination; inf where there is no route.

        >>> Router(Terrain.parse("..#.")).matrix([(0, 0)], [(1, 0), (3, 0)]).tolist()
        [[1.0, inf]]
        """
        from gridwalk.routing.batch import find_matrix

        width, height = self._engine.grid.placement[:2]
        rows = as_cells(origins, width, height, "origins")
        columns = as_cells(destinations, width, height, "destinations")
        return find_matrix(self._engine, rows, columns, executor, progress)

    def __repr__(self) -> str:
        rules, terrain = self._engine.rules, Terrain(self._engine.grid)
        return f"<Router by {rules.cost.name}, {rules.neighbors} neighbours, on {terrain!r}>"

    def _open_cells(self, places: Places, name: str) -> Cells:
        grid = self._engine.grid
        cells = as_cells(places, grid.placement.width, grid.placement.height, name)
        if not any_open(cells, grid.layers.blocked):
            what = f"all {len(cells):,} places are blocked" if cells else "there is none"
            if len(cells) == 1:
                what = f"{self._describe(cells, name)} is blocked"
            raise InputError(f"{name}: {what} (expected at least one open cell)")
        return cells

    def _describe(self, cells: Cells, plural: str) -> str:
        if len(cells) == 1:
            return str(tuple(point_of(cells[0], self._engine.grid.placement.width)))
        return f"any of the {len(cells):,} {plural}"
