"""The ground: heights, friction and walls, and where they lie."""

import os
from contextlib import nullcontext
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gridwalk.errors import prefix_errors
from gridwalk.formats.rasters.drawn import parse_maze
from gridwalk.geo.crs import WGS84
from gridwalk.geo.placement import Placement, Transform
from gridwalk.geo.runs import CellSize, as_cell_size
from gridwalk.geometry import Point, PointLike, as_point
from gridwalk.terrain import doubts
from gridwalk.terrain.grid import Grid
from gridwalk.terrain.layers import build_layers
from gridwalk.terrain.reading import Layer, Options, Reading, check_options, read_layers


class _Unchanged:
    def __repr__(self) -> str:
        return "..."


_UNCHANGED: Any = _Unchanged()


class Terrain:
    """Ground to cross, from at least one array indexed [y, x].

    `heights` are metres, and `friction` multiplies the cost of a move; in both, cells with no
    finite value are blocked. In `blocked`, so is every non-zero cell. `cell_size` is metres: one
    number, or (dx, dy).

    >>> Terrain([[0, 5, 9], [1, float("nan"), 7]], cell_size=30)
    <Terrain 3 x 2: heights 0 to 9 m, 1 blocked>
    """

    __slots__ = ("_grid",)

    def __init__(
        self,
        heights: ArrayLike | Grid | None = None,
        *,
        friction: ArrayLike | None = None,
        blocked: ArrayLike | None = None,
        cell_size: float | tuple[float, float] | None = None,
    ) -> None:
        if isinstance(heights, Grid):
            self._grid = heights
            return
        size = None if cell_size is None else as_cell_size(cell_size)
        given = {"heights": heights, "friction": friction, "blocked": blocked}
        layers = build_layers(given, {})
        height, width = layers.blocked.shape
        self._grid = Grid(layers, Placement(width, height), size)

    def __grid__(self) -> Grid:
        """The record behind this terrain, for `grid_of`."""
        return self._grid

    @classmethod
    def read(
        cls,
        path: Layer | None = None,
        *,
        friction: Layer | None = None,
        blocked: Layer | None = None,
        cell_size: float | tuple[float, float] | None = None,
        z_scale: float | None = None,
        nodata: float | None = None,
        band: int | str | None = None,
        threshold: float | None = None,
    ) -> Self:
        """Terrain in which each layer is a file or an array.

        `path` holds heights, or walls if it is a Moving AI map or a maze. `z_scale` converts its
        values to metres, in place of any unit that it declares. `band` picks its band (from 1) or
        NetCDF variable. With `threshold` it is a picture, whose darker pixels are walls. `nodata`
        is a missing value in every file, besides what each declares.

        Raises InputError for a file that cannot be used, and LimitError for one that is too large.
        """
        size = None if cell_size is None else as_cell_size(cell_size)
        given = {"heights": path, "friction": friction, "blocked": blocked}
        reading = read_layers(given, check_options(z_scale, nodata, band, threshold), None)
        if size is None and reading.cell_size:
            size = as_cell_size(reading.cell_size)
        grid = _assemble(reading, {}, size, ())
        if size is None and reading.files:
            doubts.doubt_degrees(next(iter(reading.files.values())), grid.placement)
        return cls(grid)

    @classmethod
    def parse(cls, text: str, *, walls: str = "#") -> Self:
        """A maze drawn in characters. All but `walls` are open.

        >>> Terrain.parse("..#").blocked.tolist()
        [[False, False, True]]
        """
        return cls(blocked=parse_maze(text, walls))

    def replace(
        self,
        *,
        heights: Layer | None = _UNCHANGED,
        friction: Layer | None = _UNCHANGED,
        blocked: Layer | None = _UNCHANGED,
    ) -> Self:
        """A terrain in the same place with these layers instead. None takes a layer away.

        >>> hill = Terrain([[0, 800, 2000]], cell_size=100)
        >>> hill.replace(friction=np.where(hill.heights > 1500, 2.0, 1.0)).friction.tolist()
        [[1.0, 1.0, 2.0]]
        """
        given = {"heights": heights, "friction": friction, "blocked": blocked}
        old = dict(zip(given, self._grid.layers[:3], strict=True))
        kept = {name: old[name] for name in given if given[name] is _UNCHANGED}
        new = {name: layer for name, layer in given.items() if name not in kept}
        reading = read_layers(new, Options(), self._grid.placement)
        return type(self)(_assemble(reading, kept, self._grid.cell_size, self._grid.files))

    @property
    def width(self) -> int:
        return self._grid.placement.width

    @property
    def height(self) -> int:
        return self._grid.placement.height

    @property
    def blocked(self) -> NDArray[np.bool_]:
        """True where no route may go: walls, and cells with no height or friction."""
        return self._grid.layers.blocked.view()

    @property
    def heights(self) -> NDArray[Any] | None:
        """Metres, NaN where a file or mask gave none."""
        return None if self._grid.layers.heights is None else self._grid.layers.heights.view()

    @property
    def friction(self) -> NDArray[np.float64] | None:
        return None if self._grid.layers.friction is None else self._grid.layers.friction.view()

    @property
    def crs(self) -> str | None:
        """The coordinate system, as "EPSG:..." or WKT."""
        return self._grid.placement.crs

    @property
    def transform(self) -> Transform | None:
        """The six numbers a to f of the affine transform, in rasterio's order."""
        return self._grid.placement.transform

    def locate(self, x: float, y: float, crs: Any = WGS84) -> Point:
        """The cell that holds a longitude and latitude; with `crs=None`, a map position."""
        return self._grid.placement.locate(x, y, crs)

    def position(self, point: PointLike, crs: Any = WGS84) -> tuple[float, float]:
        """A cell's centre as longitude and latitude; with `crs=None`, as a map position."""
        x, y = as_point(point, self.width, self.height)
        xs, ys = self._grid.placement.positions([x], [y], crs)
        return float(xs[0]), float(ys[0])

    def __repr__(self) -> str:
        layers, facts = self._grid.layers, []
        blocked = int(np.count_nonzero(layers.blocked))
        if layers.heights is not None and blocked < layers.blocked.size:
            known = layers.heights[~layers.blocked] if blocked else layers.heights
            facts.append(f"heights {known.min():g} to {known.max():g} m")
        if layers.friction is not None:
            facts.append(f"friction {layers.least_friction:g} to {layers.most_friction:g}")
        facts.append(f"{blocked:,} blocked")
        if self.crs is not None:
            facts.append(self.crs if self.crs.startswith("EPSG:") else "georeferenced")
        return f"<Terrain {self.width} x {self.height}: {', '.join(facts)}>"

    def _repr_png_(self) -> bytes:
        from gridwalk.pictures.maps import landscape_png

        return landscape_png(self._grid.landscape())


def grid_of(terrain: Terrain) -> Grid:
    """How the rest of the package reads a terrain, without adding to what Terrain promises."""
    return terrain.__grid__()


def _assemble(
    reading: Reading, kept: dict[str, Any], size: CellSize | None, files: tuple[str, ...]
) -> Grid:
    friction_file = reading.files.get("friction")
    with prefix_errors(friction_file) if friction_file else nullcontext():
        layers = build_layers(reading.grids, kept)
    if friction_file and layers.most_friction == 0:
        doubts.doubt_friction(friction_file)
    height, width = layers.blocked.shape
    files += tuple(map(os.path.abspath, [*reading.files.values(), *reading.side_files]))
    return Grid(layers, reading.placement or Placement(width, height), size, files)
