"""The ground: heights, friction and walls, and where they lie."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from gridwalk.budget import as_budget
from gridwalk.errors import InputError
from gridwalk.formats.files import FilePath
from gridwalk.formats.rasters.drawn import are_among, parse_characters
from gridwalk.geo.crs import WGS84
from gridwalk.geo.placement import Placement, Transform, as_place
from gridwalk.geo.runs import as_cell_size
from gridwalk.geometry import Point, PointLike, as_point
from gridwalk.terrain.density import count_routes
from gridwalk.terrain.grid import Grid
from gridwalk.terrain.kinds import Layer, SpeedTable
from gridwalk.terrain.layers import as_grid, build_layers, friction_by_character
from gridwalk.terrain.loading import ROLES, open_grid, read_grid
from gridwalk.terrain.open_grid import OpenGrid
from gridwalk.terrain.overlays import layer_on
from gridwalk.terrain.reading import LayerReader, Options, check_options, is_plain
from gridwalk.terrain.saving import save_array
from gridwalk.terrain.sources import Meaning

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class _Unchanged:
    def __repr__(self) -> str:
        return "..."


_UNCHANGED: Any = _Unchanged()


class Terrain:
    """Ground to cross, from at least one layer: an array indexed [y, x], or one that `read` takes.

    `heights` are metres, `friction` multiplies the cost of a move, and `toll` adds a cost for each
    metre; in all three, cells with no finite value are blocked. In `blocked`, so is every non-zero
    cell. `cell_size` is metres: one number, or (dx, dy). `transform` (six numbers, as in rasterio)
    and `crs` place plain arrays on the Earth.

    Raises InputError for a layer that cannot be used, and LimitError for one that is too large.

    >>> Terrain([[0, 5, 9], [1, float("nan"), 7]], cell_size=30)
    <Terrain 3 x 2: heights 0 to 9 m, 1 blocked>
    """

    __slots__ = ("_grid",)

    def __init__(
        self,
        heights: Layer | Grid | None = None,
        *,
        friction: Layer | None = None,
        blocked: Layer | None = None,
        cell_size: float | tuple[float, float] | None = None,
        toll: Layer | None = None,
        transform: Iterable[float] | None = None,
        crs: Any = None,
    ) -> None:
        if isinstance(heights, Grid):
            self._grid = heights
            return
        given = {"heights": heights, "friction": friction, "toll": toll, "blocked": blocked}
        if transform is None and crs is None and all(map(is_plain, given.values())):
            layers = build_layers(given, {})
            height, width = layers.blocked.shape
            size = None if cell_size is None else as_cell_size(cell_size)
            self._grid = Grid(layers, Placement(width, height), size)
        else:
            transform, crs = as_place(transform, crs)
            self._grid = read_grid(given, Options(transform=transform, crs=crs), cell_size)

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
        toll: Layer | None = None,
        bounds: tuple[float, float, float, float] | None = None,
        align: bool = False,
        cover: Layer | None = None,
        roads: Layer | None = None,
        speeds: SpeedTable | None = None,
    ) -> Self:
        """Terrain whose layers are files, lists of tiles, DataArrays, open datasets or arrays.

        `friction`, `toll`, `blocked` and `cell_size` are as for `Terrain`.

        `path` holds heights, or walls if it is a Moving AI map or a maze. `z_scale` converts its
        values to metres, in place of any unit that it declares. `band` picks its band (from 1) or
        NetCDF variable. With `threshold` it is a picture, whose darker pixels are walls. `nodata`
        is a missing value in every file, besides what each declares. `blocked` may also be
        features, or a list of layers.

        `bounds` (west, south, east and north, in longitude and latitude) reads only that window.
        `align` resamples the other layers to the first one's grid. `speeds` gives km/h and a mode
        for each class in the raster `cover` and the features `roads`.

        Raises InputError for a file that cannot be used, and LimitError for one that is too large.
        """
        given = dict(zip(ROLES, (path, friction, toll, cover, blocked, roads, speeds), strict=True))
        options = check_options(z_scale, nodata, band, threshold, bounds, align)
        return cls(read_grid(given, options, cell_size))

    @classmethod
    def open(
        cls,
        path: Layer | None = None,
        *,
        memory: int | float | str = "1GB",
        friction: Layer | None = None,
        blocked: Layer | None = None,
        cell_size: float | tuple[float, float] | None = None,
        z_scale: float | None = None,
        nodata: float | None = None,
        band: int | str | None = None,
        threshold: float | None = None,
        toll: Layer | None = None,
        bounds: tuple[float, float, float, float] | None = None,
        align: bool = False,
        cover: Layer | None = None,
        roads: Layer | None = None,
        speeds: SpeedTable | None = None,
    ) -> Self:
        """Terrain that stays on the disk. A search loads only the chunks that it reaches.

        What it holds stays within `memory`: bytes, or text like "500MB". The other arguments are
        those of `read`, and a `Router` gives the same costs. Whatever needs a whole layer at once,
        such as `heights`, is an InputError.

        Raises InputError for a file that cannot be used, and LimitError for one above 100 billion
        cells or for too little memory. A fault in a file's cells is raised when a search meets it.
        """
        given = dict(zip(ROLES, (path, friction, toll, cover, blocked, roads, speeds), strict=True))
        options = check_options(z_scale, nodata, band, threshold, bounds, align)
        return cls(open_grid(given, options, cell_size, as_budget(memory)))

    @classmethod
    def parse(
        cls, text: str, *, walls: str = "#", friction: Mapping[str, float] | None = None
    ) -> Self:
        """The maze that `text` draws. All but `walls` are open, with their `friction` or else 1.

        Raises InputError for rows of different lengths, or friction that is not zero or more.

        >>> Terrain.parse("..#").blocked.tolist()
        [[False, False, True]]
        >>> Terrain.parse(".~#", friction={"~": 4}).friction.tolist()
        [[1.0, 4.0, 1.0]]
        """
        codes = parse_characters(text, walls)
        made: dict[str, Any] = {"blocked": are_among(codes, walls)}
        if friction is not None:
            made["friction"] = friction_by_character(codes, friction)
        return cls(Grid(build_layers({}, made), Placement(codes.shape[1], len(codes))))

    def replace(
        self,
        *,
        heights: Layer | None = _UNCHANGED,
        friction: Layer | None = _UNCHANGED,
        blocked: Layer | None = _UNCHANGED,
        toll: Layer | None = _UNCHANGED,
    ) -> Self:
        """A terrain in the same place with other `heights`, `friction`, `blocked` or `toll`.

        None takes a layer away. Raises InputError for a layer that does not fit the grid.

        >>> hill = Terrain([[0, 800, 2000]], cell_size=100)
        >>> hill.replace(friction=np.where(hill.heights > 1500, 2.0, 1.0)).friction.tolist()
        [[1.0, 1.0, 2.0]]
        """
        given = {"heights": heights, "friction": friction, "toll": toll, "blocked": blocked}
        old = self._grid
        old.check_whole("replace")
        kept = {
            name: layer
            for name, layer in old.layers.as_given().items()
            if given[name] is _UNCHANGED
        }
        new = {name: layer for name, layer in given.items() if name not in kept}
        reader = LayerReader(new, Options(nodata=old.nodata), old.placement)
        layers = build_layers(reader.read(old.placement.whole).grids, kept)
        files = (*old.files, *map(os.path.abspath, reader.files))
        has_speeds = old.has_speeds and layers.friction is not None
        return type(self)(
            replace(
                old, layers=layers, placement=reader.placement, files=files, has_speeds=has_speeds
            )
        )

    def layer(
        self, source: Layer, *, column: str | None = None, resampling: str = "nearest"
    ) -> np.ma.MaskedArray[Any, Any]:
        """The raster or features `source` as an array on this grid, masked where it has no value.

        `resampling` takes rasterio's names, of which "sum" keeps the total. Features give their
        values in `column`, or 1. Raises InputError if the source cannot be read or lies elsewhere.
        """
        self._grid.check_whole("layer")
        values = layer_on(
            self._grid.placement,
            source,
            Meaning("the layer", self._grid.nodata),
            column,
            resampling,
        )
        values.flags.writeable = False
        return np.ma.asarray(values)

    def save_layer(self, values: Layer, path: FilePath) -> None:
        """Save `values` of the grid's shape to `path` (.tif, .asc or .npy), in the same place.

        Cells that are masked or not finite get no value. Raises InputError or OSError.
        """
        self._grid.check_whole("save_layer")
        array = as_grid(values, "values") if is_plain(values) else self.layer(values)
        if array.shape != (expected := (self.height, self.width)):
            raise InputError(f"values has the shape {array.shape} (expected {expected})")
        save_array(path, array, self._grid)

    def density(self, routes: Iterable[Any]) -> NDArray[np.int32]:
        """How many of `routes` touch each cell, with those that knight's moves cross.

        None counts as no route. Raises InputError for a route from another grid.
        """
        self._grid.check_whole("density")
        return count_routes(routes, self._grid.placement)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the ground in map coordinates, on the matplotlib axes `ax` or on new ones.

        Returns the axes. Raises InputError if `ax` is something else.
        """
        from gridwalk.pictures.maps import plot

        return plot(ax, self._grid.scene())

    @property
    def width(self) -> int:
        """The number of columns."""
        return self._grid.placement.width

    @property
    def height(self) -> int:
        """The number of rows."""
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
        """What each cell multiplies a move's cost by."""
        return None if self._grid.layers.friction is None else self._grid.layers.friction.view()

    @property
    def toll(self) -> NDArray[np.float64] | None:
        """The cost of a metre, besides the move's own."""
        return None if self._grid.layers.toll is None else self._grid.layers.toll.view()

    @property
    def crs(self) -> str | None:
        """The coordinate system, as "EPSG:..." or WKT."""
        return self._grid.placement.crs

    @property
    def transform(self) -> Transform | None:
        """The six numbers a to f of the affine transform, in rasterio's order."""
        return self._grid.placement.transform

    def locate(self, x: float, y: float, crs: Any = WGS84) -> Point:
        """The cell that holds a position: by default the longitude `x` and the latitude `y`.

        `crs` names another coordinate system, and None the terrain's own. Raises InputError for a
        position outside the terrain, or if the terrain has no such coordinates.
        """
        return self._grid.placement.locate(x, y, crs)

    def position(self, point: PointLike, crs: Any = WGS84) -> tuple[float, float]:
        """The centre of the cell `point`, by default as longitude and latitude.

        `crs` is as for `locate`. Raises InputError for a point outside the grid, or if the terrain
        has no such coordinates.
        """
        x, y = as_point(point, self.width, self.height)
        xs, ys = self._grid.placement.positions([x], [y], crs)
        return float(xs[0]), float(ys[0])

    def __repr__(self) -> str:
        grid = self._grid
        facts = (
            [f"open within {grid.budget}"] if isinstance(grid, OpenGrid) else grid.layers.facts()
        )
        if self.crs is not None:
            facts.append(self.crs if self.crs.startswith("EPSG:") else "georeferenced")
        return f"<Terrain {self.width} x {self.height}: {', '.join(facts)}>"

    def _repr_png_(self) -> bytes | None:
        from gridwalk.pictures.maps import still

        # A notebook asks for this unbidden, and must not set off a pass over a whole country.
        if isinstance(self._grid, OpenGrid):
            return None
        return still(self._grid.scene(f"{self.width} x {self.height} cells"))


def grid_of(terrain: Terrain) -> Grid:
    """How the rest of the package reads a terrain, without adding to what Terrain promises."""
    return terrain.__grid__()
