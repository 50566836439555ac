"""Laying rasters and features over a terrain's grid."""

from typing import Any

import numpy as np

from gridwalk.arrays import Array, all_masked
from gridwalk.errors import InputError, argument, prefix_errors, warn
from gridwalk.formats.rasters.labelled import is_labelled
from gridwalk.formats.vectors.reading import Features, is_vector, read_features
from gridwalk.geo import antimeridian
from gridwalk.geo.burning import Shapes
from gridwalk.geo.crs import is_in_degrees, turns
from gridwalk.geo.placement import Bounds, Placement, check_both_have_a_system, listed
from gridwalk.geo.resampling import as_resampling, resample, window_under
from gridwalk.geo.window import Window
from gridwalk.humanize import some_of
from gridwalk.terrain.sources import AnySource, Meaning, open_source


class RasterOverlay:
    """A source's values on a grid: as they are if the cells are the same, and else resampled.

    The grid is the window `crop` of `whole`, which `owner` names. `is_partial` lets a source with
    the same cells cover only some of the grid.
    """

    def __init__(
        self,
        source: AnySource,
        owner: str,
        whole: Placement,
        crop: Window,
        resampling: Any = None,
        is_partial: bool = False,
    ) -> None:
        self.source, self._grid, self._resampling = source, whole.cropped(crop), resampling
        own = source.placement
        for self._flips in (False, False), (False, True), (True, False), (True, True):
            if any(self._flips) and own.transform is None:
                break
            turned = own.flipped(*self._flips) if any(self._flips) else own
            # Where the source lies among the grid's cells.
            self._place: Window | None = None
            if whole.lines_up_with(turned):
                self._place = whole.whole.within(crop)
            elif self._grid.lines_up_with(turned):
                self._place = self._grid.whole
            elif (
                (is_partial or resampling)
                and whole.transform
                and own.transform
                and bool(whole.crs) == bool(own.crs)
            ):
                self._place = self._grid.window_of(turned)
            if self._place is not None:
                if not is_partial and self._place.overlap(self._grid.whole) is None:
                    raise _no_overlap(source.name, own.bounds(None), whole, own.crs)
                return
        self._place = None
        if resampling is None or own.transform is None or whole.transform is None:
            can_align = own.transform and whole.transform
            advice = f"; {argument('align', '=True')} resamples it" if can_align else ""
            raise InputError(
                f"the layers do not line up: {owner} has {whole.describe()}, "
                f"but {source.name} has {own.describe()} (expected one grid{advice})"
            )
        check_both_have_a_system(source.name, own.crs, whole)
        if window_under(own, self._grid) is None:
            raise _no_overlap(source.name, own.bounds(None), self._grid, own.crs)

    def read(self, window: Window) -> Array:
        if (place := self._place) is None:
            return resample(
                self.source.read, self.source.placement, self._grid, window, self._resampling
            )
        if (part := place.overlap(window)) is None:
            return all_masked(window.shape)
        (left, top, width, height), (across, down) = part.within(place), self._flips
        left, top = (
            place.width - left - width if across else left,
            place.height - top - height if down else top,
        )
        values = self.source.read(Window(left, top, width, height))[
            :: -1 if down else 1, :: -1 if across else 1
        ]
        if part == window:
            return values
        padded = np.ma.MaskedArray(np.zeros(window.shape, values.dtype), True)
        padded[part.within(window).slices] = values
        return padded


def _no_overlap(name: str, extent: Bounds | None, grid: Placement, crs: str | None) -> InputError:
    sides = [listed(box) if box else "nothing there" for box in (extent, grid.bounds(crs))]
    return InputError(
        f"{name} does not overlap the terrain: it spans {sides[0]}, and the terrain {sides[1]}"
    )


def lay_features(features: Features, grid: Placement) -> Shapes:
    check_both_have_a_system(features.name, features.crs, grid)
    is_planar = is_in_degrees(features.crs) and is_in_degrees(grid.crs)
    if is_planar and (edge := antimeridian.wrapped_edge(features.geometries)):
        warn(
            f"{features.name}: feature {edge[0]} has an edge from {edge[1]:g} to {edge[2]:g} "
            "degrees, which is taken the long way round (split a feature that crosses 180)"
        )
    with prefix_errors(features.name):
        return Shapes(features.geometries, features.crs, grid)


def refuse_apart(features: Features, grid: Placement) -> InputError:
    return _no_overlap(features.name, features.extent, grid, features.crs)


def open_vector(source: Any, role: str, whole: Placement, crop: Window) -> tuple[Features, Shapes]:
    """A layer's features, over the window `crop` of a grid. It need only overlap the `whole`."""
    grid = whole.cropped(crop)

    def near(crs: str | None) -> Bounds | None:
        is_comparable = grid.transform is not None and bool(crs) == bool(grid.crs)
        box = whole.cropped(crop.grown(2)).bounds(crs) if is_comparable else None
        return None if antimeridian.runs_past(box, crs) else box

    features = read_features(source, role, grid.crs, None if crop == whole.whole else near)
    shapes = lay_features(features, grid)
    if shapes.is_empty:
        box, extent = whole.bounds(features.crs), features.extent
        if crop == whole.whole or not (box and extent and _boxes_meet(box, extent, features.crs)):
            raise refuse_apart(features, whole)
    if len(lacking := np.flatnonzero(features.lack_geometry())):
        warn(f"{features.name}: there is no geometry in feature {some_of(lacking.tolist())}")
    return features, shapes


def _boxes_meet(one: Bounds, other: Bounds, crs: str | None) -> bool:
    return (one[1] <= other[3] and other[1] <= one[3]) and any(
        one[0] <= other[2] + turn and other[0] + turn <= one[2] for turn in turns(crs)
    )


def layer_on(grid: Placement, source: Any, meaning: Meaning, column: Any, resampling: Any) -> Array:
    """Any raster or vector as a masked array on a grid."""
    if not (isinstance(resampling, str) and resampling == "nearest"):
        resampling = as_resampling(resampling).name
    if is_vector(source):
        return _burn_column(
            *open_vector(source, meaning.role, grid, grid.whole), grid, column, resampling
        )
    if column is not None:
        raise InputError("column is given, but the source is a raster (expected a vector)")
    values = RasterOverlay(
        open_source(source, meaning), "the terrain", grid, grid.whole, resampling
    ).read(grid.whole)
    data = np.array(np.ma.getdata(values))
    return np.ma.MaskedArray(data, np.ma.getmaskarray(values) | np.isnan(data))


def _burn_column(
    features: Features, shapes: Shapes, grid: Placement, column: Any, resampling: str
) -> Array:
    """The last feature that touches a cell gives its value, unless they are summed."""
    if resampling == "sum":
        cells, shares = share_out(features, shapes, column)
        sums, counts = (
            np.bincount(cells, part, grid.width * grid.height).reshape(grid.whole.shape)
            for part in (shares, None)
        )
        return np.ma.MaskedArray(sums, counts == 0)
    values, is_known = _values(features, column)
    last = shapes.burn(grid.whole, np.arange(1, len(values) + 1, dtype=np.int32) * is_known)
    return np.ma.MaskedArray(values[np.maximum(last - 1, 0)], last == 0)


def share_out(features: Features, shapes: Shapes, column: Any) -> tuple[Array, Array]:
    """The cells of each feature, and an equal share of its value for each of them."""
    values, is_known = _values(features, column)
    if values.dtype.kind not in "biuf":
        raise InputError(
            f"{features.name}: the column {column} holds text (expected numbers to sum)"
        )
    cells, owners = shapes.cells(is_known)
    return cells, values[owners] / np.bincount(owners)[owners] * shapes.shares_on_grid()[owners]


def _values(features: Features, column: Any) -> tuple[Array, Array]:
    """Each feature's value, and whether it has one. Those without repeat another's."""
    if column is None:
        return np.ones(len(features.geometries), np.uint8), np.ones(len(features.geometries), bool)
    series = features.require(column)
    is_known = series.notna().to_numpy()
    known = np.array(series.dropna().tolist() or [0])
    return known[np.maximum(np.cumsum(is_known) - 1, 0)], is_known


def in_cell_order(values: Any, grid: Placement, name: str) -> Any:
    """A DataArray's values in the order of the grid's cells, which may be its own upside down."""
    if not is_labelled(values) or values.ndim < 2:
        return values
    overlay = RasterOverlay(
        open_source(values, Meaning(name), True), "the terrain", grid, grid.whole
    )
    return overlay.read(grid.whole)
