"""A field: the cost between the nearest source and every cell."""

import math
import os
from threading import Lock
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridwalk import humanize
from gridwalk.arrays import Cells, Floats
from gridwalk.errors import NoRouteError, prefix_errors
from gridwalk.formats.files import FilePath, check_target, save_bytes
from gridwalk.formats.rasters import registry
from gridwalk.formats.rasters.raster import Raster
from gridwalk.geometry import Point, PointLike, as_cell
from gridwalk.pictures.scenes import PICTURE_SUFFIXES, Costs
from gridwalk.routing.route import Route
from gridwalk.search.engine import Engine
from gridwalk.search.kernels.tree import Tree
from gridwalk.search.rules import Rules
from gridwalk.terrain.grid import Grid
from gridwalk.terrain.places import point_of

FIELD_SUFFIXES = (*registry.WRITABLE_SUFFIXES, *PICTURE_SUFFIXES)
_CELLS_AT_ONCE = 1 << 22
_COMPLETING = Lock()


class Field:
    """The result of `Router.field`."""

    __slots__ = ("_grid", "_initial", "_nearest", "_reverse", "_rules", "_sources", "_tree")

    def __init__(
        self,
        grid: Grid,
        rules: Rules,
        tree: Tree,
        sources: Cells,
        reverse: bool,
        initial: Floats | None,
    ) -> None:
        self._grid, self._rules, self._tree = grid, rules, tree
        self._sources, self._reverse, self._initial = sources, reverse, initial
        self._nearest: Any = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Field, (
            self._grid,
            self._rules,
            self._tree,
            self._sources,
            self._reverse,
            self._initial,
        )

    @property
    def costs(self) -> Floats:
        """Each cell's cost, indexed [y, x]; inf where out of reach or above the limit."""
        return self._as_array(self._tree.cost_memory, np.float64)

    @property
    def nearest(self) -> NDArray[np.int32]:
        """Each cell's source, counted as given; -1 for none."""
        if self._nearest is None:
            self._nearest = self._complete_tree().nearest(self._sources, self._initial)
        return self._as_array(self._nearest, np.int32)

    @property
    def unit(self) -> str:
        return self._rules.unit

    def __getitem__(self, point: PointLike) -> float:
        placement = self._grid.placement
        cost: float = self._tree.cost_at(as_cell(point, placement.width, placement.height))
        return cost

    def route(self, point: PointLike) -> Route:
        """The route from the source to `point`; in a reverse field, from `point` to the source.

        >>> from gridwalk import Router, Terrain
        >>> Router(Terrain.parse("...")).field((0, 0), reverse=True).route((2, 0))
        <Route (2, 0) to (0, 0): 2 steps, cost 2 m>
        """
        placement = self._grid.placement
        cell = as_cell(point, placement.width, placement.height)
        if self._tree.cost_at(cell) == math.inf:
            where = tuple(point_of(cell, placement.width))
            raise NoRouteError(
                f"no route {'from' if self._reverse else 'to'} {where} in this field"
            )
        return Route(self._grid, self._rules, self._complete_tree().path(cell, self._reverse))

    def save(self, path: FilePath) -> None:
        """Save as GeoTIFF (.tif), .asc, .npy, a picture (.png) or an animation (.gif)."""
        suffix = check_field_target(path, self._grid)
        if suffix in PICTURE_SUFFIXES:
            save_bytes(path, self._picture(animated=suffix == ".gif"))
        else:
            placement = self._grid.saved_placement()
            raster = Raster(
                self.costs, placement.transform, placement.crs, unit=self._rules.shown_unit
            )
            registry.save_raster(os.fsdecode(path), raster, self._grid.files)

    def __repr__(self) -> str:
        extent, placement = measure_extent(self.costs), self._grid.placement
        most = humanize.figure(extent.cost if extent.reached else 0, self._rules.shown_unit)
        size = f"{placement.width} x {placement.height}"
        return f"<Field {size}: {extent.reached:,} cells reached, up to {most}>"

    def _repr_png_(self) -> bytes:
        return self._picture(animated=False)

    def _picture(self, *, animated: bool) -> bytes:
        from gridwalk.pictures import maps

        ys, xs = np.divmod(self._sources, self._grid.placement.width)
        is_open = ~self._grid.layers.blocked[ys, xs]
        xs, ys = xs[is_open], ys[is_open]
        unit = self._rules.shown_unit
        figure = {"s": "Time", "m": "Distance", "steps": "Steps"}.get(unit, "Cost")
        sources = f"({xs[0]}, {ys[0]})" if len(xs) == 1 else f"the nearest of {len(xs):,} cells"
        title = f"{figure} {'to' if self._reverse else 'from'} {sources}"
        draw = maps.field_gif if animated else maps.field_png
        return draw(self._grid.landscape(), Costs(self.costs, unit, xs, ys), title)

    def _complete_tree(self) -> Tree:
        """Most fields are wanted for their costs, so the directions wait until they are needed."""
        if not self._tree.has_arrivals:
            with _COMPLETING:
                Engine(self._grid, self._rules).complete(self._tree, self._reverse)
        return self._tree

    def _as_array(self, memory: Any, dtype: Any) -> NDArray[Any]:
        return np.ndarray(self._grid.layers.blocked.shape, dtype, memory)


class Extent(NamedTuple):
    reached: int
    # The dearest of the cells that are reached.
    farthest: Point
    cost: float


def measure_extent(costs: Floats) -> Extent:
    reached, farthest, most = 0, 0, -math.inf
    for start in range(0, costs.size, _CELLS_AT_ONCE):
        part = costs.ravel()[start : start + _CELLS_AT_ONCE]
        part = np.where(part < math.inf, part, -math.inf)
        reached += int(np.count_nonzero(part > -math.inf))
        if part.max() > most:
            farthest, most = start + int(part.argmax()), float(part.max())
    return Extent(reached, point_of(farthest, costs.shape[1]), most)


def check_field_target(path: FilePath, grid: Grid) -> str:
    """Refuse now all that would fail once the field is there. Returns the suffix."""
    suffix = check_target(path, FIELD_SUFFIXES, grid.files)
    if suffix not in PICTURE_SUFFIXES:
        with prefix_errors(os.fspath(path)):
            registry.check_writable(os.fsdecode(path), grid.saved_placement(), grid.files)
    return suffix
