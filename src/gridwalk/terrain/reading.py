"""A terrain's layers from whatever the user has, laid over one grid."""

import math
import operator
from typing import Any, NamedTuple

import numpy as np

from gridwalk.arrays import Array, Mask
from gridwalk.errors import InputError, argument, prefix_errors, quoted
from gridwalk.formats.speeds import read_speeds
from gridwalk.formats.vectors.reading import is_geometry, is_vector
from gridwalk.geo.burning import Shapes
from gridwalk.geo.placement import Bounds, Placement, Transform, as_bounds
from gridwalk.geo.window import Window
from gridwalk.terrain import doubts
from gridwalk.terrain.layers import copy_walls, refuse_negative
from gridwalk.terrain.overlays import RasterOverlay, open_vector
from gridwalk.terrain.sources import AnySource, Meaning, is_described, is_tiles, open_source
from gridwalk.terrain.travel import TravelModel


class Options(NamedTuple):
    """The arguments of `Terrain.read` that say how to read its layers."""

    z_scale: float | None = None
    nodata: float | None = None
    band: int | str | None = None
    threshold: float | None = None
    bounds: Bounds | None = None
    align: bool = False
    # Where the user has placed plain arrays.
    transform: Transform | None = None
    crs: str | None = None


def check_options(
    z_scale: Any, nodata: Any, band: Any, threshold: Any, bounds: Any, align: Any
) -> Options:
    def number(value: Any, name: str, expected: str, is_valid: Any) -> float | None:
        try:
            if value is None or is_valid(value + 0):
                return None if value is None else value if isinstance(value, int) else float(value)
        except (TypeError, ValueError, OverflowError):
            pass
        raise InputError(f"{argument(name)} is {quoted(value)} (expected {expected})")

    if not isinstance(band, str):
        number(band, "band", "a number from 1, or a name", lambda n: operator.index(n) >= 1)
    return Options(
        number(
            z_scale, "z_scale", "a finite number other than 0", lambda n: n and math.isfinite(n)
        ),
        number(nodata, "nodata", "a number", lambda n: float(n) is not None),
        band if band is None or isinstance(band, str) else int(band),
        number(threshold, "threshold", "a number from 0 to 255", lambda n: 0 <= n <= 255),
        None if bounds is None else as_bounds(bounds),
        bool(align),
    )


def is_plain(layer: Any) -> bool:
    """Whether a layer is at most a bare array, which needs no reader."""
    if layer is None or type(layer) is np.ndarray:
        return True
    if isinstance(layer, str) and "." not in layer[1:-1]:
        return True
    return not (is_described(layer) or is_vector(layer) or _is_several(layer))


def _is_several(layer: Any) -> bool:
    """Whether a list holds layers, and not rows."""
    if not isinstance(layer, list | tuple) or not layer or is_geometry(layer):
        return False
    return is_tiles(layer) or is_vector(layer[0]) or getattr(layer[0], "ndim", 0) == 2


class Reading(NamedTuple):
    # By the names of a terrain's arguments. Those that were `made` for this reading need no copy.
    grids: dict[str, Any]
    made: dict[str, Any]
    roads: Mask | None = None


class LayerReader:
    """The layers of one terrain, checked against each other. It reads any window of them.

    `layers` maps heights, friction, toll, cover, blocked, roads and speeds to what the user gave.
    `known` is the grid, if there is one already. With `is_lazy`, only headers are read for now.
    """

    def __init__(
        self,
        layers: dict[str, Any],
        options: Options,
        known: Placement | None = None,
        is_lazy: bool = False,
    ) -> None:
        layers = {role: layer for role, layer in layers.items() if layer is not None}
        _check_roles(layers, options)
        walls = layers.pop("blocked", None)
        walls = list(walls) if _is_several(walls) else [] if walls is None else [walls]
        roads, speeds = layers.pop("roads", None), layers.pop("speeds", None)
        rasters = [
            *layers.items(),
            *(("blocked", layer) for layer in walls if not is_vector(layer)),
        ]
        if not rasters and known is None:
            lack = (
                "a raster to give it a grid"
                if walls or roads is not None
                else "at least one of heights, friction, toll and blocked"
            )
            raise InputError(f"a terrain needs {lack}")
        if (
            known is None
            and rasters[0][0] == "blocked"
            and is_tiles(tiles := [layer for _, layer in rasters])
        ):
            rasters = [("blocked", tiles)]
        sources = _open(rasters, options, is_lazy)
        self.name, whole = _common_grid(sources, options, known)
        with prefix_errors(self.name):
            crop = whole.window_within(options.bounds) if options.bounds else whole.whole
        self.placement = whole.cropped(crop)
        self.files = [file for _, source in sources for file in source.files]
        self.is_described = any(source.is_described for _, source in sources)
        self.cell_size = (
            None
            if whole.transform
            else next((s.cell_size for r, s in sources if r == "heights"), None)
        )

        self._rasters: dict[str, RasterOverlay] = {}
        self._wall_rasters: list[RasterOverlay] = []
        for role, source in sources:
            resampling = "nearest" if options.align or role == "cover" else None
            overlay = RasterOverlay(
                source, self.name, whole, crop, resampling, role == "blocked" and len(walls) > 1
            )
            if role == "blocked" or source.is_walls:
                self._wall_rasters.append(overlay)
            else:
                self._rasters[role] = overlay
        if options.z_scale is not None and "heights" not in self._rasters:
            raise InputError(f"{argument('z_scale')} is given, but there are no heights to scale")
        self._wall_shapes = []
        for layer in filter(is_vector, walls):
            features, shapes = open_vector(layer, "blocked", whole, crop)
            self._wall_shapes.append(shapes)
            self.files += features.files
        self._model: TravelModel | None = None
        self._roads: tuple[Shapes, Array] | None = None
        if speeds is not None:
            self._model = TravelModel(table := read_speeds(speeds))
            self.files += [table.name] if is_described(speeds) else []
            if roads is not None:
                features, shapes = open_vector(roads, "roads", whole, crop)
                self._roads = shapes, self._model.rank_roads(features, shapes.are_on_grid())
                self.files += features.files

    @property
    def has_speeds(self) -> bool:
        return self._model is not None

    @property
    def roles(self) -> list[str]:
        """One for each layer that a reading takes in."""
        walls = ["blocked"] * (len(self._wall_rasters) + len(self._wall_shapes))
        return [*self._rasters, *walls, *["roads"] * (self._roads is not None)]

    def read(self, window: Window) -> Reading:
        grids: dict[str, Any] = {
            role: overlay.read(window) for role, overlay in self._rasters.items()
        }
        for role in grids.keys() & {"friction", "toll"}:
            if (source := self._rasters[role].source).name != role:
                with prefix_errors(source.name):
                    refuse_negative(grids[role], role, window.left, window.top)
            elif window.left or window.top:
                refuse_negative(grids[role], role, window.left, window.top)
        if "friction" in grids and not grids.keys() & {"toll"} and window == self.placement.whole:
            if (source := self._rasters["friction"].source).files and not np.ma.filled(
                grids["friction"] > 0, False
            ).any():
                doubts.doubt_friction(source.name)
        walls = [copy_walls(overlay.read(window)) for overlay in self._wall_rasters]
        walls += [
            shapes.burn(window, np.ones(shapes.count, np.uint8)).view(bool)
            for shapes in self._wall_shapes
        ]
        if walls:
            grids["blocked"] = walls[0] if len(walls) == 1 else np.logical_or.reduce(walls)
        return (
            Reading(grids, {})
            if self._model is None
            else self._apply_speeds(self._model, grids, window)
        )

    def _apply_speeds(self, model: TravelModel, grids: dict[str, Any], window: Window) -> Reading:
        ranks = roads = None
        if "cover" in grids:
            ranks = model.rank_cover(grids.pop("cover"), self._rasters["cover"].source.name)
        if self._roads is not None:
            road_ranks = self._roads[0].burn(window, self._roads[1])
            roads = road_ranks > 0
            ranks = road_ranks if ranks is None else np.where(roads, road_ranks, ranks)
            if "blocked" in grids:
                grids["blocked"] &= ~roads
        assert ranks is not None
        friction, toll = model.layers(ranks)
        if "friction" in grids:
            factor = _as_factor(grids.pop("friction"), "friction")
            with np.errstate(invalid="ignore"):
                friction, toll = friction * factor, None if toll is None else toll * factor
        if "toll" in grids:
            toll = _as_factor(grids.pop("toll"), "toll") + (0 if toll is None else toll)
        return Reading(grids, {"friction": friction, "toll": toll}, roads)


def _as_factor(layer: Array, role: str) -> Array:
    refuse_negative(layer, role)
    return np.ascontiguousarray(np.ma.filled(layer.astype(np.float64), np.nan))


def _check_roles(layers: dict[str, Any], options: Options) -> None:
    heights = layers.get("heights")
    for name in "band", "threshold":
        if getattr(options, name) is not None and not (is_described(heights) or is_tiles(heights)):
            raise InputError(f"{argument(name)} is given, but there is no map file to apply it to")
    classes = [argument(role) for role in ("cover", "roads") if role in layers]
    if classes and "speeds" not in layers:
        raise InputError(f"{classes[0]} needs {argument('speeds')}, a table of class and speed")
    if "speeds" in layers and not classes:
        raise InputError(f"{argument('speeds')} needs {argument('cover')} or {argument('roads')}")
    for role in "heights", "friction", "toll", "cover":
        # A GeoPackage may hold a raster beside its features.
        if is_vector(layer := layers.get(role)) and not str(layer).lower().endswith(
            (".gpkg", ".zip")
        ):
            name = str(layer) if is_described(layer) else role
            raise InputError(
                f"{name} holds features, but {role} must be a raster (terrain.layer makes one)"
            )
    if "roads" in layers and not is_vector(layers["roads"]):
        raise InputError(
            f"{argument('roads')} is {quoted(layers['roads'])} "
            "(expected a vector file or a GeoDataFrame)"
        )


def _open(
    rasters: list[tuple[str, Any]], options: Options, is_lazy: bool
) -> list[tuple[str, AnySource]]:
    sources: list[tuple[str, AnySource]] = []
    for role, layer in rasters:
        meaning = Meaning(role, options.nodata)
        if role == "heights":
            meaning = Meaning(
                role, options.nodata, options.z_scale, options.band, options.threshold
            )
        is_resampled = bool(sources) and (options.align or role == "cover")
        sources.append(
            (role, open_source(layer, meaning, not (is_lazy or options.bounds or is_resampled)))
        )
    return sources


def _common_grid(
    sources: list[tuple[str, AnySource]], options: Options, known: Placement | None
) -> tuple[str, Placement]:
    """The first layer's name and grid. Layers with the same cells may tell more of its place."""
    name, grid = ("the terrain", known) if known else (sources[0][1].name, sources[0][1].placement)
    if options.transform is not None:
        given = grid._replace(transform=options.transform, crs=options.crs or grid.crs)
        if not given.lines_up_with(grid):
            raise InputError(
                f"transform and crs give {given.describe()}, but {name} has {grid.describe()}"
            )
        grid = given
    for _, source in sources:
        other = source.placement
        if (bool(other.crs), bool(other.transform)) > (bool(grid.crs), bool(grid.transform)):
            if other.lines_up_with(grid):
                name, grid = source.name, other
    return name, grid
