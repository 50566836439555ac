"""Reading a terrain's layers onto one grid: all at once, or a window at a time."""

import dataclasses
import os
from collections.abc import Iterable, Mapping
from itertools import compress
from typing import TYPE_CHECKING, Any

import numpy as np

from gridwalk.arrays import Array, Mask
from gridwalk.errors import InputError, LimitError, argument, prefix_errors, quoted, warn, warn_once
from gridwalk.geo.distances import as_cell_size, measure_runs
from gridwalk.geo.placement import Bounds, Placement, unwrapped
from gridwalk.geo.warp import is_finer
from gridwalk.geo.window import Window
from gridwalk.io import inputs
from gridwalk.io.classify import Expected, classify
from gridwalk.io.raster.nodata import LOWEST_POSITIVE_MARKER, may_hold_markers
from gridwalk.io.raster.sources import AlignedRaster, Mosaic, RasterSource, copies_over, open_raster
from gridwalk.io.raster.units import check_not_degrees
from gridwalk.io.records import ReadOptions
from gridwalk.io.table.speeds import as_class, read_speeds
from gridwalk.limits import check_size
from gridwalk.lines.layers import Closures, Lines
from gridwalk.places.reading import open_features
from gridwalk.terrain.grid import Grid, MemoryGrid
from gridwalk.terrain.layers import Layers, build_layers, check_not_negative, copy_walls
from gridwalk.terrain.obstacles import Obstacles
from gridwalk.terrain.speeds import TravelModel

if TYPE_CHECKING:
    from gridwalk.io.vector.features import Features
    from gridwalk.terrain.barriers import FineWater, Walls
    from gridwalk.terrain.roads import RoadReader

# What each argument may be. The first raster in this order gives the terrain its grid.
EXPECTED: dict[str, Expected] = {
    "heights": "raster",
    "friction": "raster",
    "toll": "raster",
    "cover": "raster",
    "blocked": "layer",
    "closed": "layer",
    "roads": "layer",
    "speeds": "table",
}
ROLES = tuple(EXPECTED)
_WALL_ROLES = ("blocked", "closed")


def classify_layers(layers: Iterable[tuple[str, object]]) -> dict[str, inputs.Input]:
    """Classify the layers that are not None, each given with its role."""
    return {
        role: classify(layer, role, EXPECTED[role]) for role, layer in layers if layer is not None
    }


def options_of(grid: Grid) -> ReadOptions:
    """How to read a further raster onto a terrain that exists."""
    return ReadOptions(file_nodata=grid.nodata, budget=grid.budget)


def read_features(
    given: inputs.Input, role: str, whole: Placement, crop: Window | None = None
) -> "Features":
    features = open_features(given, role, whole, crop)
    features.warn_of_unplaced()
    return features


def copy_plain_arrays(layers: Iterable[tuple[str, Any]]) -> Layers | None:
    """Layers from arrays by role, or None if any of them needs a `LayerReader`."""
    arrays = {}
    for role, layer in layers:
        if layer is not None:
            if not inputs.is_plain_array(layer):
                return None
            arrays[role] = array = inputs.as_2d_array(layer, role)
            check_size(array.shape[1], len(array))
            if role in ("heights", "blocked") and may_hold_markers(array):
                return None
    # Copying finds the range of friction and toll, so those need no pass of their own.
    try:
        copies = build_layers(arrays, {})
    except InputError:
        return None
    return copies if max(copies.max_friction, copies.max_toll) < LOWEST_POSITIVE_MARKER else None


def read_grid(
    given: Mapping[str, inputs.Input], options: ReadOptions, cell_size: Any
) -> MemoryGrid:
    try:
        reader = LayerReader(given, options, cell_size, preload=options.bounds is None)
        part = reader.read(reader.placement.whole)[0]
    except LimitError as error:
        if all(isinstance(layer, inputs.Plain) for layer in given.values()):
            raise
        memory = argument("memory", python="Terrain.open(memory=...)")
        raise type(error)(
            f"{error}; {memory} searches it in chunks, and {argument('bounds')} reads a part"
        ) from None
    return dataclasses.replace(part, **reader.grid_fields()).with_given_obstacles()


class LayerReader:
    """The layers of one terrain, opened and checked against each other.

    `known` is the terrain's grid, if it has one already. Without `preload`, only headers are read
    until a window is asked for.
    """

    def __init__(
        self,
        given: Mapping[str, inputs.Input],
        options: ReadOptions,
        cell_size: Any = None,
        *,
        known: Placement | None = None,
        preload: bool = False,
    ) -> None:
        _check_roles(given, options)
        self.cell_size = None if cell_size is None else as_cell_size(cell_size)
        self.issued_warnings: set[str] = set()
        self.files: list[str] = []
        self._letters: Array | None = None
        self._options = options
        self._rasters: dict[str, AlignedRaster] = {}
        # These two have each layer's role too.
        self._wall_rasters: list[tuple[str, AlignedRaster]] = []
        self._wall_features: list[tuple[str, Walls]] = []
        self._water: FineWater | None = None
        self._model: TravelModel | None = None
        self._roads: RoadReader | None = None
        walls = [item for role in _WALL_ROLES for item in inputs.items_of(given.get(role))]
        rasters = inputs.Several([item for item in walls if not isinstance(item, inputs.FEATURES)])
        self.layer_names = {
            "roads": inputs.layer_names(given.get("roads")),
            "walls": inputs.layer_names(rasters),
        }
        with warn_once(self.issued_warnings):
            self._open(given, known, preload)

    def _open(
        self, given: Mapping[str, inputs.Input], known: Placement | None, preload: bool
    ) -> None:
        options = self._options
        sources = _open_rasters(given, options, known is not None, preload)
        if options.bounds:
            sources = [(role, _across_180(source, options.bounds)) for role, source in sources]
        self.name, whole = _common_grid([source for _, source in sources], options, known)
        with prefix_errors(self.name):
            crop = whole.window_within(options.bounds) if options.bounds else whole.whole
        self.placement = whole.cropped(crop)
        maps = inputs.items_of(given.get("heights"))
        # An array's 0 is often an arbitrary base, and a cover says itself where the water is.
        self._may_hold_sea = whole.crs is not None and "cover" not in given
        self._may_hold_sea &= any(not isinstance(item, inputs.Plain) for item in maps)
        self._is_cropped = crop != whole.whole
        self._first_source = None if known else sources[0][1]

        for role, source in sources:
            is_wall = role in _WALL_ROLES or source.holds_walls
            resampling = "nearest" if options.align or role == "cover" else None
            if resampling and is_wall and whole.transform and source.placement.transform:
                # A thin wall may miss the centre of a larger cell, so any wall in a cell blocks it.
                resampling = "max" if is_finer(source.placement, whole) else resampling
            raster = AlignedRaster(
                source,
                whole,
                owner=self.name,
                crop=crop,
                resampling=resampling,
                is_partial=role in _WALL_ROLES and len(inputs.items_of(given[role])) > 1,
                budget=options.budget,
                convert=copy_walls if resampling == "max" else np.asanyarray,
            )
            if is_wall:
                self._wall_rasters.append(("closed" if role == "closed" else "blocked", raster))
            else:
                self._rasters[role] = raster
            if role == "heights" and source.cell_size and whole.transform is None:
                self.cell_size = self.cell_size or as_cell_size(source.cell_size)
            if self._letters is None and source.letters is not None and source.placement == whole:
                self._letters = source.letters[crop.slices]
            self.files += source.files
        if options.z_scale is not None and "heights" not in self._rasters:
            raise InputError(f"{argument('z_scale')} is given, but there are no heights to scale")
        if self.cell_size is None and options.transform is None and known is None:
            check_not_degrees(self.name, self.placement, next(iter(self.files), None))
        if "speeds" in given or "roads" in given:
            speeds = read_speeds(given["speeds"]) if "speeds" in given else None
            self._model = TravelModel(speeds)
            self.files += speeds.files if speeds else ()
            rows = speeds.rows if speeds else ()
            self.layer_names["impassable"] = tuple(
                row.label for row in rows if row.label and as_class(row.name) in self._model.water
            )
            if not (self._model.ground or "cover" in given or "roads" in given):
                raise InputError(
                    f"{argument('speeds')} needs {argument('cover')} or {argument('roads')}, "
                    "or a row named ground"
                )
        self._open_lines(given, whole, crop)

    def _open_lines(
        self, given: Mapping[str, inputs.Input], whole: Placement, crop: Window
    ) -> None:
        """The modules for lines need the geo extra, so they are imported only where needed."""
        layers = {
            role: [
                read_features(item, role, whole, crop)
                for item in inputs.items_of(given.get(role))
                if isinstance(item, inputs.FEATURES)
            ]
            for role in (*_WALL_ROLES, "roads")
        }
        self.files += [file for some in layers.values() for each in some for file in each.files]
        for role in _WALL_ROLES:
            for features in layers[role]:
                from gridwalk.terrain.barriers import Walls

                walls = Walls(features, self.placement.whole)
                self._wall_features.append((role, walls))
                self.layer_names["walls"] += features.layer_names if walls.blocks_cells else ()
        if self._model and layers["roads"]:
            from gridwalk.terrain.roads import RoadReader

            runs = measure_runs(self.cell_size, self.placement)
            self._roads = RoadReader(layers["roads"], self._model, runs, self.placement.whole)
        if self._model and self._model.water and "cover" in self._rasters:
            cover = self._rasters["cover"].source
            if whole.transform and cover.placement.transform and is_finer(cover.placement, whole):
                from gridwalk.terrain.barriers import FineWater

                self._water = FineWater(cover, self._model.water, whole, crop, self._options.budget)

    @property
    def roles(self) -> list[str]:
        """The role of each layer that is read for a window."""
        roles = [*self._rasters, *(role for role, _ in (*self._wall_rasters, *self._wall_features))]
        return roles if self._roads is None else [*roles, "roads"]

    @property
    def has_barriers(self) -> bool:
        return bool(self._wall_features or self._water)

    @property
    def _has_speeds(self) -> bool:
        return self._model is not None and self._model.has_table

    def grid_fields(self) -> dict[str, Any]:
        """The arguments that both kinds of `Grid` take."""
        sea_level = self._options.sea_level
        return {
            "placement": self.placement,
            "cell_size": self.cell_size,
            "files": tuple(map(os.path.abspath, self.files)),
            "nodata": self._options.nodata,
            "letters": self._letters,
            "layer_names": self.layer_names,
            "has_speeds": self._has_speeds,
            "obstacles": Obstacles(
                self._options.max_ground_slope, None if isinstance(sea_level, str) else sea_level
            ),
            "may_have_sea": sea_level == "auto" and self._may_hold_sea,
        }

    def read(self, window: Window, around: Window | None = None) -> tuple[MemoryGrid, Array | None]:
        """A window as a grid with no obstacles, and any heights in the window `around` it."""
        around = around or window
        with warn_once(self.issued_warnings):
            heights = self.read_heights(around) if "heights" in self._rasters else None
            inner = None if heights is None else heights[window.within(around).slices]
            layers, lines, unclassed = self._read(window, inner)
        fields: dict[str, Any] = {"layers": layers, "lines": lines, "unclassed": unclassed}
        placement = self.placement.cropped(window)
        return MemoryGrid(placement, self.cell_size, has_speeds=self._has_speeds, **fields), heights

    def read_heights(self, window: Window) -> Array:
        with warn_once(self.issued_warnings):
            return self._rasters["heights"].read(window)

    def _read(
        self, window: Window, heights: Array | None
    ) -> tuple[Layers, Lines | None, Mask | None]:
        arrays, lines = self.read_arrays(window, heights)
        if self._model is None:
            has_lines = self._wall_features or lines.closures
            return build_layers(arrays, {}), lines if has_lines else None, None
        ranks = np.full(window.shape, self._model.ground, self._model.dtype)
        is_wet = None
        if "cover" in arrays:
            cover, name = arrays.pop("cover"), self._rasters["cover"].source.name
            if self._water is not None:
                cover, is_wet, shores = self._water.read(window, cover)
                lines.shores = (shores,)
            ranks = self._model.rank_cover(cover, name)
            if self._roads is not None:
                self._roads.check_no_shared_classes(ranks, name)
            if self._model.ground:
                ranks[ranks == 0] = self._model.ground
        friction, toll = self._model.layers(ranks)
        if is_wet is not None:
            friction[is_wet] = np.nan
        if "friction" in arrays:
            lines.friction = _as_floats(arrays.pop("friction"))
            with np.errstate(invalid="ignore"):
                friction = friction * lines.friction
                toll = None if toll is None else toll * lines.friction
        if "toll" in arrays:
            lines.toll = _as_floats(arrays.pop("toll"))
            toll = lines.toll + (0 if toll is None else toll)
        lines.roads = self._roads.roads if self._roads else None
        layers = build_layers(arrays, {"friction": friction, "toll": toll})
        return layers, lines.if_any(), None if ranks.all() else ranks == 0

    def read_arrays(
        self, window: Window, heights: Array | None = None
    ) -> tuple[dict[str, Array], Lines]:
        """The rasters in a window by role, with all walls joined; and its barriers.

        `heights` are those of the window, if they have been read already.
        """
        arrays = {
            role: heights if role == "heights" and heights is not None else raster.read(window)
            for role, raster in self._rasters.items()
        }
        for role in "friction", "toll":
            if role in arrays:
                self._check_weights(arrays[role], role, window)
        rasters = [raster.read(window) for _, raster in self._wall_rasters]
        walls = [*map(copy_walls, rasters), *(each.mask(window) for _, each in self._wall_features)]
        if window == self.placement.whole and not self._is_cropped:
            self._warn_of_empty_walls(walls)
        has_ground = self._model and self._model.ground
        covering = [
            (raster, arrays[role], "blocked")
            for role, raster in self._rasters.items()
            if not (has_ground and role == "cover")
        ]
        # Several rasters of walls are each meant to cover a part.
        if len(rasters) == 1 and not self._wall_features:
            covering.append((self._wall_rasters[0][1], rasters[0], "left open"))
        self._warn_of_uncovered_cells(covering, walls, window)
        if walls:
            arrays["blocked"] = _join(walls)
        return arrays, self._lines(window, walls)

    def _lines(self, window: Window, walls: list[Mask]) -> Lines:
        """`walls` has a mask for each raster of walls, and then for each layer of features."""
        roles = [role for role, _ in (*self._wall_rasters, *self._wall_features)]
        masks = {
            role: list(compress(walls, (each == role for each in roles))) for role in _WALL_ROLES
        }
        blocked, closed = (
            [each for own, each in self._wall_features if own == role] for role in _WALL_ROLES
        )
        lines = Lines(
            window, self.placement.whole, walls=tuple(each.barrier(window) for each in blocked)
        )
        lines.own_walls = _join(masks["blocked"]) if masks["blocked"] else None
        if ground := masks["closed"]:
            cells = ground[: len(ground) - len(closed)] + [
                each.mask(window, [0]) for each in closed
            ]
            barriers = tuple(each.barrier(window) for each in closed)
            areas = [area for each in closed for area in each.areas]
            lines.closures = Closures(barriers, areas, _join(cells), _join(ground))
        return lines

    def _warn_of_empty_walls(self, walls: list[Mask]) -> None:
        for (_, layer), mask in zip(
            [*self._wall_rasters, *self._wall_features], walls, strict=True
        ):
            source: Any = layer
            advice = "it touches no cell (check its position)"
            if isinstance(layer, AlignedRaster):
                source = layer.source
                advice = "it has only zero and nodata here (give walls any other value)"
            elif len(source.barrier(self.placement.whole).rows):
                continue
            # A map may be all open, and a program may pass an array with no walls.
            if source.files and source is not self._first_source and not mask.any():
                warn(f"{source.name} blocks nothing: {advice}")

    def _warn_of_uncovered_cells(
        self, layers: list[tuple[AlignedRaster, Array, str]], walls: list[Mask], window: Window
    ) -> None:
        """Warn of a layer that ends before the map does. Its own nodata is taken to be meant.

        Each layer comes with its values, and with what becomes of the cells that it misses.
        """
        for raster, values, fate in layers:
            if raster.source is self._first_source or not np.ma.is_masked(values):
                continue
            lost = np.ma.getmaskarray(values)
            for mask in walls:
                lost = lost & ~mask
            if raster is not layers[0][0]:
                lost = lost & np.ma.filled(np.isfinite(layers[0][1]), False)
            lost = raster.find_uncovered(lost, window)
            if lost.any():
                warn(
                    f"{raster.source.name} covers only a part of the map: it misses "
                    f"{self.placement.describe_cells(lost, window)}, which are {fate} "
                    f"(add its other tiles, or crop the map with {argument('bounds')})"
                )

    def _check_weights(self, values: Array, role: str, window: Window) -> None:
        source = self._rasters[role].source
        if source.name == role:
            check_not_negative(values, role, window.left, window.top)
            return
        with prefix_errors(source.name):
            check_not_negative(values, role, window.left, window.top)
            is_whole_file = source.files and window == self.placement.whole
            if (
                is_whole_file
                and "toll" not in self._rasters
                and not np.ma.filled(values > 0, 0).any()
            ):
                raise InputError(
                    "it is zero everywhere, and friction multiplies a move's cost, so every move "
                    f"would be free (expected 1 for ordinary ground, or no {argument('friction')})"
                )


def _join(masks: list[Mask]) -> Mask:
    return masks[0] if len(masks) == 1 else np.logical_or.reduce(masks)


def _as_floats(layer: Array) -> Array:
    return np.ascontiguousarray(np.ma.filled(layer.astype(np.float64), np.nan))


def _check_roles(given: Mapping[str, inputs.Input], options: ReadOptions) -> None:
    maps = inputs.items_of(given.get("heights"))
    has_map_file = any(not isinstance(item, inputs.Plain) for item in maps)
    for name, value in ("band", options.band), ("threshold", options.threshold):
        if value is not None and not has_map_file:
            raise InputError(f"{argument(name)} is given, but there is no map file to apply it to")
    if "cover" in given and "speeds" not in given:
        raise InputError(
            f"{argument('cover')} needs {argument('speeds')}, a table of class and speed"
        )
    for roads in inputs.items_of(given.get("roads")):
        if not isinstance(roads, inputs.FEATURES):
            raise InputError(
                f"{argument('roads')} is {quoted(roads.value)} "
                "(expected a vector file or a GeoDataFrame)"
            )


def _open_rasters(
    given: Mapping[str, inputs.Input], options: ReadOptions, has_grid: bool, preload: bool
) -> list[tuple[str, RasterSource]]:
    """Each raster with its role."""
    rasters = [(role, layer) for role, layer in given.items() if EXPECTED[role] == "raster"]
    walls = inputs.items_of(given.get("blocked"))
    wall_rasters = [layer for layer in walls if not isinstance(layer, inputs.FEATURES)]
    if not rasters and not has_grid:
        if not wall_rasters:
            lack = "at least one of heights, friction, toll and blocked"
            raise InputError(f"a terrain needs {'a raster to give it a grid' if given else lack}")
        if not isinstance(wall_rasters[0], inputs.Plain):
            # No other layer gives the terrain a grid, so the files of walls are joined into one.
            wall_rasters = [inputs.Several(wall_rasters)]
    rasters += [("blocked", layer) for layer in wall_rasters]
    closed = inputs.items_of(given.get("closed"))
    rasters += [("closed", layer) for layer in closed if not isinstance(layer, inputs.FEATURES)]
    sources = []
    for index, (role, layer) in enumerate(rasters):
        may_be_resampled = index > 0 and (options.align or role == "cover")
        sources.append((role, open_raster(layer, role, options, preload and not may_be_resampled)))
    return sources


def _across_180(source: RasterSource, bounds: Bounds) -> RasterSource:
    """A raster of the world, continued past its edge if the box lies on both sides of that."""
    copies = copies_over(source, unwrapped(bounds))
    if len(copies) > 1 and np.ptp(source.placement.samples(None)[0]) > 180:
        return Mosaic(copies, name=source.name)
    return source


def _common_grid(
    sources: list[RasterSource], options: ReadOptions, known: Placement | None
) -> tuple[str, Placement]:
    """The first layer's name and grid. A later layer with the same cells may georeference it."""
    name, grid = ("the terrain", known) if known else (sources[0].name, sources[0].placement)
    if options.transform is not None:
        given = grid._replace(transform=options.transform, crs=options.crs or grid.crs)
        if not given.lines_up_with(grid):
            raise InputError(
                f"transform and crs give {given.describe()}, but {name} has {grid.describe()}"
            )
        grid = given
    for source in sources:
        other = source.placement
        says_more = (other.crs and not grid.crs) or (other.transform and not grid.transform)
        if says_more and other.lines_up_with(grid):
            name, grid = source.name, other
    return name, grid
