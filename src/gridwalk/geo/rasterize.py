"""Rasterizing geometries, and tracing the outlines of cells. This needs the geo extra to import.

On a grid in degrees, 190 and -170 are the same longitude. A geometry is only ever shifted by 360
degrees as a whole, since shifting single vertices would stretch some edges around the globe.
"""

import json
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import shapely
from rasterio import Affine, Env, features

from gridwalk.arrays import Array, Floats, Mask, distinct_pairs
from gridwalk.errors import WARNING_FILTERS_LOCK, InputError
from gridwalk.geo.crs import convert_pairs, is_in_degrees, longitude_shifts
from gridwalk.geo.placement import Bounds, Placement
from gridwalk.geo.window import Window
from gridwalk.native.interrupts import report

# Where a line runs through a cell's corner, GDAL's choice of cells depends on the window. So it is
# given fixed blocks, which makes the values the same in every window.
_BLOCK = 1024
_PARTS_AT_ONCE = 20_000
_CELLS_AT_ONCE = 1 << 24
# These are shapely's type ids. The multi-part types and collections follow the single ones.
_POINT = 0
_FIRST_MULTI_PART = 4
# A straight edge bends when it is reprojected. Pieces of this length stay within a few centimetres.
_LONGEST_EDGE_DEGREES = 0.01
_LONGEST_EDGE_METRES = 1000
_MOST_PIECES = 40_000
# A raster of the whole world often overhangs 180 degrees by half a cell.
_EDGE = 180.5
# An edge that spans more degrees than this is meant to go the short way round.
_WRAPPED = 350


class Shapes:
    """Geometries on a grid, split into single parts and converted to pixel coordinates.

    A part's owner is the number of the feature that it came from.
    """

    def __init__(self, geometries: Array, crs: str | None, placement: Placement) -> None:
        self.count = len(geometries)
        self._geometries = geometries
        self._crs = crs
        self._placement = placement
        self._whole = placement.whole
        parts, owners = _explode(geometries, np.arange(self.count))
        if is_in_degrees(crs):
            _unwrap_edges(parts, owners)
        if crs and crs != placement.crs:
            parts, owners = _reproject(parts, owners, crs, placement)
        parts, owners = _with_shifted_copies(parts, owners, placement, placement.crs)
        is_point = shapely.get_type_id(parts) == _POINT
        positions = _in_cells(shapely.get_coordinates(parts[is_point]), placement)
        parts[is_point] = shapely.transform(
            parts[is_point], lambda xy: _cell_centres(xy, placement)
        )
        parts[~is_point] = shapely.transform(parts[~is_point], lambda xy: _in_cells(xy, placement))
        bounds = np.floor(shapely.bounds(parts))
        kept = _touching(bounds, self._whole) & np.isfinite(bounds).all(axis=1)
        # These are the points on the grid, before they are moved to the centres of their cells.
        self.point_positions = positions[kept[is_point]]
        self.point_owners = owners[kept & is_point]
        self.parts = parts[kept]
        self.owners = owners[kept]
        self._bounds = bounds[kept]
        self._is_point = is_point[kept]

    @property
    def is_empty(self) -> bool:
        return not len(self.parts)

    def rasterize(self, window: Window, values: Array, by_centre: bool = False) -> Array:
        """Each cell's value: the highest of the features that touch it or hold its centre, or 0."""
        near = np.flatnonzero(_touching(self._bounds, window))
        lowest_first = near[np.argsort(values[self.owners[near]], kind="stable")]
        return self._rasterize_parts(lowest_first, window, values, by_centre)

    def mask_by_centre(self, parts: Array, window: Window) -> Mask:
        """The cells whose centres some parts hold."""
        parts = parts[_touching(self._bounds[parts], window)]
        return self._rasterize_parts(parts, window, np.ones(self.count, np.uint8), True).view(bool)

    def borders(self) -> "Shapes":
        return Shapes(shapely.boundary(self._geometries), self._crs, self._placement)

    def first_holding(self, positions: Array) -> Array:
        """For each position in pixel coordinates, the first feature that holds it, or -1."""
        shapely.prepare(self.parts)
        parts, points = shapely.STRtree(shapely.points(positions)).query(self.parts, "intersects")
        firsts = np.full(len(positions), self.count)
        np.minimum.at(firsts, points, self.owners[parts])
        return np.where(firsts < self.count, firsts, -1)

    def are_on_grid(self) -> Array:
        """For each feature, whether the bounding box of any of its parts reaches the grid."""
        return np.bincount(self.owners, minlength=self.count) > 0

    def shares_on_grid(self) -> Array:
        """For each feature, the share of its area that lies on the grid; 1 if it has no area."""
        geometries = self._geometries
        footprint = _footprint(self._placement, self._crs)
        shares = np.ones(self.count)
        is_cut = (shapely.area(geometries) > 0) & ~shapely.covers(footprint, geometries)
        cut = shapely.make_valid(geometries[is_cut])
        shares[is_cut] = shapely.area(shapely.intersection(cut, footprint)) / shapely.area(cut)
        return shares

    def have_area(self) -> Array:
        return np.asarray(shapely.get_dimensions(self._geometries) == 2)

    def outlines(self) -> list[Array]:
        """The vertices of each line, and of each ring of a polygon, in pixel coordinates."""
        is_area = shapely.get_dimensions(self.parts) == 2
        lines = np.append(
            self.parts[~is_area & ~self._is_point], shapely.get_rings(self.parts[is_area])
        )
        points = self.parts[self._is_point & self.are_points()[self.owners]]
        return list(map(shapely.get_coordinates, [*lines, *points]))

    def are_points(self) -> Array:
        """For each feature, whether it has nothing but points on the grid."""
        return ~(np.bincount(self.owners[~self._is_point], minlength=self.count) > 0)

    def cells(self, wanted: Array | None = None) -> tuple[Array, Array]:
        """All cells of all or some features, and the feature of each, in the features' order."""
        chosen = np.ones(len(self.parts), bool) if wanted is None else wanted[self.owners]
        width = self._whole.width
        points = chosen & self._is_point
        xs, ys = self._bounds[points, :2].astype(np.int64).T
        cells = [ys * width + xs]
        owners = [self.owners[points]]
        others = np.flatnonzero(chosen & ~self._is_point)
        with Env():
            for done, part in enumerate(others.tolist()):
                report(done, len(others))
                for found in self._cells_of(part):
                    cells.append(found)
                    owners.append(np.full(len(found), self.owners[part]))
        return distinct_pairs(np.concatenate(cells), np.concatenate(owners))

    def first_cells(self) -> tuple[Array, Array]:
        """Like `cells`, but a shared cell goes only to its first feature, so one pass will do."""
        ranks = np.arange(self.count, 0, -1, dtype=np.int32)
        cells, owners = [np.zeros(0, np.int64)], [np.zeros(0, np.int64)]
        for block in self._whole.squares(_BLOCK):
            if _touching(self._bounds, block).any():
                raster = self.rasterize(block, ranks)
                ys, xs = np.nonzero(raster)
                cells.append((ys + block.top) * self._whole.width + xs + block.left)
                owners.append(self.count - raster[ys, xs])
        return distinct_pairs(np.concatenate(cells), np.concatenate(owners))

    def _cells_of(self, part: int) -> Iterator[Array]:
        left, top, right, bottom = map(int, self._bounds[part].clip(-1, 2**40))
        window = Window(left, top, right - left + 1, bottom - top + 1).grown(1).overlap(self._whole)
        if window is None:
            return
        ones = np.broadcast_to(np.uint8(1), self.count)
        for strip in window.strips(_CELLS_AT_ONCE, _BLOCK):
            ys, xs = np.nonzero(self._rasterize_parts(np.array([part]), strip, ones))
            yield (ys + strip.top) * self._whole.width + xs + strip.left

    def _rasterize_parts(
        self, parts: Array, window: Window, values: Array, by_centre: bool = False
    ) -> Array:
        """Rasterize some parts in order, so that later ones lie on top."""
        raster = np.zeros(window.shape, values.dtype)
        blocks = window.aligned(_BLOCK, _BLOCK)
        for block in (blocks.overlap(self._whole) or blocks).squares(_BLOCK):
            wanted = block.overlap(window) or block
            canvas = np.zeros(block.shape, values.dtype)
            chosen = parts[_touching(self._bounds[parts], wanted)]
            for start in range(0, len(chosen), _PARTS_AT_ONCE):
                report(wanted.top - window.top, window.height)
                some = chosen[start : start + _PARTS_AT_ONCE]
                _draw(self.parts[some], values[self.owners[some]], block, canvas, by_centre)
            raster[wanted.within(window).slices] = canvas[wanted.within(block).slices]
        return raster


def _valid(parts: Array) -> Array:
    """GEOS refuses to intersect a polygon that crosses itself, so those are repaired."""
    parts = parts.copy()
    is_invalid = ~shapely.is_valid(parts)
    parts[is_invalid] = shapely.make_valid(parts[is_invalid])
    return parts


def _touching(bounds: Array, window: Window) -> Array:
    """Which bounding boxes reach a window, or lie on its border."""
    lowest = window.left - 1, window.top - 1
    highest = window.right, window.bottom
    return np.asarray(((bounds[:, 2:] >= lowest) & (bounds[:, :2] <= highest)).all(axis=1))


def _explode(geometries: Array, owners: Array) -> tuple[Array, Array]:
    """Split into single parts. Overlapping parts would cancel out if rasterized together."""
    while True:
        geometries, sources = shapely.get_parts(geometries, return_index=True)
        owners = owners[sources]
        if (shapely.get_type_id(geometries) < _FIRST_MULTI_PART).all():
            filled = ~shapely.is_empty(geometries)
            return geometries[filled], owners[filled]


def _reproject(parts: Array, owners: Array, crs: str, placement: Placement) -> tuple[Array, Array]:
    bounds = placement.bounds(crs)
    if bounds is None:
        return parts[:0], owners[:0]
    if placement.crs and is_in_degrees(placement.crs):
        return _into_degrees(*_densify(parts, owners, crs), crs, placement.crs)
    parts, owners = _with_shifted_copies(parts, owners, placement, crs)
    # Far away, a projection has no coordinates or false ones, so what lies there is cut off.
    west, south, east, north = bounds
    margin = max(east - west, north - south, 1 if is_in_degrees(crs) else 0)
    near = np.add(bounds, (-margin, -margin, margin, margin))
    extents = shapely.bounds(parts)
    is_far = (extents[:, :2] < near[:2]).any(axis=1) | (extents[:, 2:] > near[2:]).any(axis=1)
    is_out = (extents[:, 2:] < near[:2]).any(axis=1) | (extents[:, :2] > near[2:]).any(axis=1)
    parts[is_out] = None
    cut = shapely.make_valid(parts[is_far & ~is_out])
    parts[is_far & ~is_out] = shapely.intersection(cut, shapely.box(*near))
    parts, owners = _densify(*_explode(parts, owners), crs)
    return shapely.transform(parts, lambda xy: convert_pairs(xy, crs, placement.crs)), owners


def _densify(parts: Array, owners: Array, crs: str) -> tuple[Array, Array]:
    """Add vertices to long edges, since reprojecting moves only vertices."""
    longest = _LONGEST_EDGE_DEGREES if is_in_degrees(crs) else _LONGEST_EDGE_METRES
    bounds = shapely.bounds(parts)
    spans = (bounds[:, 2:] - bounds[:, :2]).max(axis=1)
    is_long = (spans > longest) & np.isfinite(spans)
    pieces = np.maximum(longest, spans[is_long] / _MOST_PIECES)
    parts[is_long] = shapely.segmentize(_valid(parts[is_long]), pieces)
    return _explode(parts, owners)


def _cell_centres(positions: Array, placement: Placement) -> Array:
    """A point belongs to the cell that `Terrain.locate` gives, or else to none."""
    with np.errstate(invalid="ignore"):
        cells = np.floor(np.stack(placement.to_grid(*positions.T), axis=1))
    is_inside = ((cells >= 0) & (cells < placement[:2])).all(axis=1, keepdims=True)
    return np.where(is_inside, cells + 0.5, np.inf)


def _in_cells(positions: Array, placement: Placement) -> Array:
    xs, ys = positions[:, 0], positions[:, 1]
    a, b, c, d, e, f = placement.require(None, "a geometry")
    with np.errstate(invalid="ignore"):
        if b or d:
            cells = placement.to_grid(xs, ys)
        else:
            # This rounds as GDAL does, which decides the cells of a line along their borders.
            cells = -c / a + xs * (1 / a), -f / e + ys * (1 / e)
    return np.asarray(np.nan_to_num(np.stack(cells, axis=1), nan=np.inf, posinf=np.inf))


def _draw(parts: Array, values: Array, window: Window, out: Any, by_centre: bool) -> None:
    # rasterio warns of a unit transform, so the parts are doubled in size, which rounds nothing.
    doubled = shapely.transform(parts, lambda xy: 2 * xy)
    shapes = json.loads(f"[{','.join(shapely.to_geojson(doubled))}]")
    transform = Affine(2, 0, 2 * window.left, 0, 2, 2 * window.top)
    with WARNING_FILTERS_LOCK():
        features.rasterize(
            zip(shapes, values.tolist(), strict=True),
            out=out,
            transform=transform,
            all_touched=not by_centre,
        )


def outlines(labels: Array, mask: Mask, placement: Placement, window: Window) -> dict[int, Any]:
    """A MultiPolygon for each label within the mask, in rising order. Edges follow cell borders.

    The two arrays cover `window` of the grid. Any other label gives an empty MultiPolygon.
    """

    def to_map(doubled: Array) -> Array:
        if placement.transform is None:
            return doubled / 2
        return np.stack(placement.to_map(*doubled.T / 2), axis=1)

    found: dict[int, Any] = defaultdict(shapely.MultiPolygon)
    if not mask.any():
        return found
    # rasterio warns of a unit transform, so the outlines are traced at twice their size.
    transform = Affine(2, 0, 2 * window.left, 0, 2, 2 * window.top)
    polygons = defaultdict(list)
    for polygon, label in features.shapes(labels, mask, transform=transform):
        report(0, 0)
        polygons[int(label)].append(shapely.geometry.shape(polygon))
    for label in sorted(polygons):
        found[label] = shapely.transform(shapely.multipolygons(polygons[label]), to_map)
    return found


def crosses_antimeridian(bounds: Bounds | None, crs: str | None) -> bool:
    """Whether a bounding box reaches past 180 degrees east or west."""
    if bounds is None:
        return False
    edge = _EDGE if bounds[2] - bounds[0] >= 360 else 180
    return max(bounds[2], -bounds[0]) > edge and is_in_degrees(crs)


def _unwrap(longitudes: Floats, middle: Floats | float) -> Floats:
    """The same longitudes, shifted to within about 180 degrees of `middle`."""
    with np.errstate(invalid="ignore"):
        gaps = np.nan_to_num(middle - longitudes, posinf=0, neginf=0)
    return np.where(np.abs(gaps) > _EDGE, longitudes + 360 * np.round(gaps / 360), longitudes)


def _into_degrees(parts: Array, owners: Array, source: str, target: str) -> tuple[Array, Array]:
    """Reprojected parts, each in one piece even if PROJ wraps some of its vertices."""
    extents = shapely.bounds(parts)
    middles = convert_pairs((extents[:, :2] + extents[:, 2:]) / 2, source, target)[:, 0]
    positions, indices = shapely.get_coordinates(parts, return_index=True)
    moved = convert_pairs(positions, source, target)
    moved[:, 0] = _unwrap(moved[:, 0], middles[indices])
    return shapely.transform(parts, lambda _: moved), owners


def _with_shifted_copies(
    parts: Array, owners: Array, placement: Placement, crs: str | None
) -> tuple[Array, Array]:
    """The parts in `crs`, and their copies 360 degrees east or west where those reach the grid."""
    bounds = placement.bounds(crs) if is_in_degrees(crs) else None
    if bounds is None:
        return parts, owners
    wests, _, easts, _ = shapely.bounds(parts).T
    may_shift = crosses_antimeridian(bounds, crs) | (np.maximum(easts, -wests) > _EDGE)
    # A point lies in one cell only.
    may_shift &= (shapely.get_dimensions(parts) > 0) | (wests < bounds[0]) | (wests >= bounds[2])
    all_parts, all_owners = [parts], [owners]
    for shift in 360, -360:
        some = may_shift & (easts + shift >= bounds[0]) & (wests + shift < bounds[2])
        all_parts.append(shapely.transform(parts[some], partial(np.add, (shift, 0))))
        all_owners.append(owners[some])
    return np.concatenate(all_parts), np.concatenate(all_owners)


def _footprint(placement: Placement, crs: str | None) -> object:
    """A polygon around the grid in `crs`. In degrees, it is repeated 360 east and west."""
    xs, ys = placement.samples(crs)
    if is_in_degrees(crs) and len(xs):
        xs = _unwrap(xs, xs[len(xs) // 2])
    corners = [np.stack((xs + shift, ys), axis=1) for shift in longitude_shifts(crs)]
    return shapely.union_all(shapely.convex_hull([shapely.multipoints(some) for some in corners]))


def _unwrap_edges(parts: Array, owners: Array) -> None:
    """Let an edge from 179 to -179 degrees cross 180, by changing its part in place."""
    wests, _, easts, _ = shapely.bounds(parts).T
    for part in np.flatnonzero(easts - wests > _WRAPPED).tolist():
        positions = shapely.get_coordinates(parts[part])
        xs = positions[:, 0]
        # A rectangle around the world has edges from -180 to 180 on purpose.
        is_on_edge = np.abs(xs) > 179.999
        if ((np.abs(np.diff(xs)) > _WRAPPED) & ~(is_on_edge[1:] & is_on_edge[:-1])).any():
            xs %= 360
            if np.abs(np.diff(xs)).max() > 180:
                raise InputError(
                    f"feature {owners[part]} crosses both 0 and 180 degrees of longitude "
                    "(expected it to be split at 180)"
                )
            parts[part] = shapely.set_coordinates(parts[part], positions)
