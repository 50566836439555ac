"""The routes behind a matrix of costs."""

from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import closing
from functools import cached_property
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from gridwalk.arrays import Array
from gridwalk.humanize import between
from gridwalk.pictures.scenes import Costs, Map
from gridwalk.planning.plans import Plan
from gridwalk.routing.batch import Workers, find_paths, new_matrix
from gridwalk.routing.route import Route
from gridwalk.routing.router import Router
from gridwalk.routing.tables import routes_table
from gridwalk.terrain.scenes import scene_of

# On a map of the density, a route reaches this part of the longer side to either hand.
_HALF_WIDTH = 1 / 300


class RouteMatrix(Plan):
    """The route from each origin to each destination. `find` fills in `costs`.

    The map shows `density` in place of the routes, if that is set.
    """

    _LAYER = "routes"

    def __init__(self, router: Router, origins: object, destinations: object) -> None:
        super().__init__(router)
        self._starts, self._goals = router._matrix_ends(origins, destinations)
        self.costs = new_matrix(self._starts.total, self._goals.total)
        self._rows: list[tuple[str, str, float]] = []
        self._routes: list[Route] = []
        self._count = 0
        self.density: Array | None = None

    def find(self, limit: object, executor: Executor | None, keeps_routes: bool) -> Iterator[Route]:
        """Each route. There may be too many to keep, but the table and the map need that."""
        router, starts, goals = self._router, self._starts, self._goals
        rows = find_paths(
            router._engine, starts, goals, router._max_cost(limit), Workers(executor, True)
        )
        with closing(rows):
            for start, paths in enumerate(rows):
                for goal, path in enumerate(paths):
                    if path is None:
                        continue
                    route = Route(router.terrain, router._engine.rules, path)
                    self.costs[start, goal] = route.cost
                    if starts is not goals or start != goal:
                        self._count += 1
                        if keeps_routes:
                            self._rows.append((starts.name(start), goals.name(goal), route.cost))
                            self._routes.append(route)
                        yield route

    @cached_property
    def table(self) -> Any:
        return routes_table(self._router, ["from", "to", "cost"], self._rows, self._routes)

    def _title(self) -> str:
        others = 0 if self._goals is self._starts else self._goals.total
        return between(self._count, "route", self._starts.total + others)

    def _scene(self) -> Map:
        is_square = self._starts is self._goals
        costs = None
        if self.density is not None:
            # A route is one cell wide, which would hardly show on a large map.
            counts = _widened(self.density, round(max(self.density.shape) * _HALF_WIDTH))
            values = np.where(counts > 0, counts, np.nan)
            costs = Costs(values, "routes", is_travel=False, rest="no route")
        return scene_of(
            self._grid,
            self._title(),
            spots=self._spots(self._starts, "place" if is_square else "origin"),
            highlights=None if is_square else self._spots(self._goals, "destination"),
            costs=costs,
            network=[] if costs else [route._line() for route in self._routes],
        )


def _widened(counts: Array, radius: int) -> Array:
    """The highest count within some cells of each, along the rows and then the columns."""
    for _ in range(2):
        windows = sliding_window_view(np.pad(counts, [(radius, radius), (0, 0)]), 2 * radius + 1, 0)
        counts = np.ascontiguousarray(windows.max(axis=-1).T)
    return counts
