"""The ground: heights, friction and walls, and where they lie."""

import os
from contextlib import nullcontext
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gridwalk.errors import naming
from gridwalk.formats.drawn import parse_maze
from gridwalk.formats.raster import Transform
from gridwalk.geometry import Point, PointLike, as_point
from gridwalk.routing.earth import WGS84, Floats, Placement
from gridwalk.routing.layers import Layers, as_grid, build_layers, combine
from gridwalk.routing.reading import Layer, Reading, read_layers
from gridwalk.routing.runs import CellSize, as_cell_size, measure_runs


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

    __slots__ = ("_cell_size", "_files", "_layers", "_placement", "_runs")

    def __init__(
        self,
        heights: ArrayLike | None = None,
        *,
        friction: ArrayLike | None = None,
        blocked: ArrayLike | None = None,
        cell_size: float | tuple[float, float] | None = None,
    ) -> None:
        size = None if cell_size is None else as_cell_size(cell_size)
        layers = build_layers(
            {
                name: as_grid(layer, name)
                for name, layer in (
                    ("heights", heights),
                    ("friction", friction),
                    ("blocked", blocked),
                )
                if layer is not None
            },
            {},
        )
        self._fill(layers, size)

    def _fill(
        self,
        layers: Layers,
        cell_size: CellSize | None,
        placement: Placement | None = None,
        files: tuple[str, ...] = (),
    ) -> Self:
        self._layers, self._cell_size, self._files = layers, cell_size, files
        self._placement = placement or Placement(*layers.blocked.shape[::-1])
        self._runs: Floats | None = None
        return self

    def __getstate__(self) -> tuple[Any, ...]:
        return self._layers[:3], self._cell_size, self._placement, self._files, self._runs

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        layers, *rest, runs = state
        # Arrays that come straight from a network buffer may not be aligned.
        aligned = [
            None if layer is None else np.require(layer, None, ["C", "A"]) for layer in layers
        ]
        self._fill(combine(*aligned), *rest)._runs = runs

    @classmethod
    def read(
        cls,
        path: Layer | None = None,
        *,
        friction: Layer | None = None,
        blocked: Layer | None = None,
        cell_size: float | tuple[float, float] | None = None,
        z_scale: float | None = None,
    ) -> Self:
        """Terrain in which each layer is a file or an array.

        `path` holds heights, or walls if it is a Moving AI map or a maze. `z_scale` converts its
        values to metres.
        """
        size = None if cell_size is None else as_cell_size(cell_size)
        given = {"heights": path, "friction": friction, "blocked": blocked}
        reading = read_layers(given, z_scale, None)
        if size is None and reading.cell_size:
            size = as_cell_size(reading.cell_size)
        return cls._assemble(reading, {}, size, ())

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
        old = dict(zip(given, self._layers[:3], strict=True))
        kept = {name: old[name] for name in given if given[name] is _UNCHANGED}
        new = {name: layer for name, layer in given.items() if name not in kept}
        reading = read_layers(new, None, self._placement)
        return self._assemble(reading, kept, self._cell_size, self._files)

    @classmethod
    def _assemble(
        cls, reading: Reading, kept: dict[str, Any], size: CellSize | None, files: tuple[str, ...]
    ) -> Self:
        with naming(reading.files["friction"]) if "friction" in reading.files else nullcontext():
            layers = build_layers(reading.grids, kept)
        files += tuple(map(os.path.abspath, reading.files.values()))
        return cls.__new__(cls)._fill(layers, size, reading.placement, files)

    @property
    def width(self) -> int:
        return self._placement.width

    @property
    def height(self) -> int:
        return self._placement.height

    @property
    def blocked(self) -> NDArray[np.bool_]:
        """True where no route may go: walls, and cells with no height or friction."""
        return self._layers.blocked.view()

    @property
    def heights(self) -> NDArray[Any] | None:
        """Metres, NaN where a file or mask gave none."""
        return None if self._layers.heights is None else self._layers.heights.view()

    @property
    def friction(self) -> NDArray[np.float64] | None:
        return None if self._layers.friction is None else self._layers.friction.view()

    @property
    def crs(self) -> str | None:
        """The coordinate system, as "EPSG:..." or WKT."""
        return self._placement.crs

    @property
    def transform(self) -> Transform | None:
        """The six numbers a to f of the affine transform, in rasterio's order."""
        return self._placement.transform

    def locate(self, x: float, y: float, crs: Any = WGS84) -> Point:
        """The cell that holds a longitude and latitude; with `crs=None`, a map position."""
        return self._placement.locate(x, y, crs)

    def position(self, point: PointLike, crs: Any = WGS84) -> tuple[float, float]:
        """A cell's centre as longitude and latitude; with `crs=None`, as a map position."""
        x, y = as_point(point, self.width, self.height)
        xs, ys = self._placement.positions([x], [y], crs)
        return float(xs[0]), float(ys[0])

    def _measure_runs(self) -> Floats:
        if self._runs is None:
            self._runs = measure_runs(self._cell_size, self._placement)
        return self._runs

    def __repr__(self) -> str:
        layers, facts = self._layers, []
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
        from gridwalk.routing.views import terrain_png

        return terrain_png(self)
