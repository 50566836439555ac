"""A field: the cost between the nearest source and every cell."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gridwalk.errors import NoRouteError
from gridwalk.geometry import Point, PointLike, as_point
from gridwalk.routing.earth import Floats
from gridwalk.routing.kernels.tree import Tree
from gridwalk.routing.places import Cells, point_of
from gridwalk.routing.planner import Planner
from gridwalk.routing.route import Route
from gridwalk.saving import FilePath

_CELLS_AT_ONCE = 1 << 22


class Field:
    """The result of `Router.field`."""

    __slots__ = ("_nearest", "_planner", "_reverse", "_sources", "_tree")

    def __init__(self, planner: Planner, tree: Tree, sources: Cells, reverse: bool) -> None:
        self._planner, self._tree, self._sources, self._reverse = planner, tree, sources, reverse
        self._nearest: Any = None

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (self._planner, self._tree.arrays(), self._sources, self._reverse)

    @property
    def costs(self) -> Floats:
        """Each cell's cost, indexed [y, x]; inf where out of reach or above the limit."""
        return self._as_grid(self._tree.cost_memory, np.float64)

    @property
    def nearest(self) -> NDArray[np.int32]:
        """Each cell's source, counted as given; -1 for none."""
        if self._nearest is None:
            self._nearest = self._tree.nearest(self._sources)
        return self._as_grid(self._nearest, np.int32)

    @property
    def unit(self) -> str:
        return self._planner.rules.unit

    def __getitem__(self, point: PointLike) -> float:
        cost: float = self._tree.cost_at(self._cell(point))
        return cost

    def route(self, point: PointLike) -> Route:
        """The route from the source to `point`; in a reverse field, from `point` to the source.

        >>> from gridwalk import Router, Terrain
        >>> Router(Terrain.parse("...")).field((0, 0), reverse=True).route((2, 0))
        <Route (2, 0) to (0, 0): 2 steps, cost 2 m>
        """
        cell = self._cell(point)
        if (cost := self._tree.cost_at(cell)) == math.inf:
            where = tuple(point_of(cell, self._planner.width))
            raise NoRouteError(
                f"no route {'from' if self._reverse else 'to'} {where} in this field"
            )
        return Route(self._planner, self._tree.path(cell, self._reverse), cost)

    def save(self, path: FilePath) -> None:
        """Save as GeoTIFF (.tif), .asc, .npy, a picture (.png) or an animation (.gif)."""
        from gridwalk.routing.exports import save_field

        save_field(self, path)

    def __repr__(self) -> str:
        reached, _, cost = self._extent()
        size = f"{self._planner.width} x {self._planner.height}"
        return (
            f"<Field {size}: {reached:,} cells reached, up to {cost:,.6g} {self.unit}".strip() + ">"
        )

    def _repr_png_(self) -> bytes:
        from gridwalk.routing.views import field_png

        return field_png(self)

    def _extent(self) -> tuple[int, Point, float]:
        """How many cells are reached, and the dearest of them with its cost."""
        costs = self.costs.ravel()
        reached, farthest, most = 0, 0, -1.0
        for start in range(0, costs.size, _CELLS_AT_ONCE):
            part = costs[start : start + _CELLS_AT_ONCE]
            part = np.where(part < math.inf, part, -1.0)
            reached += int(np.count_nonzero(part >= 0))
            if part.max() > most:
                farthest, most = start + int(part.argmax()), float(part.max())
        return reached, point_of(farthest, self._planner.width), most

    def _cell(self, point: PointLike) -> int:
        x, y = as_point(point, self._planner.width, self._planner.height)
        return int(y * self._planner.width + x)

    def _as_grid(self, memory: Any, dtype: Any) -> NDArray[Any]:
        return np.frombuffer(memory, dtype).reshape(self._planner.height, self._planner.width)


def _restore(planner: Planner, arrays: tuple[bytes, bytes], sources: Cells, reverse: bool) -> Field:
    tree = Tree(planner.surface, False)
    tree.restore(*arrays)
    return Field(planner, tree, sources, reverse)
