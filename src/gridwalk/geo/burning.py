"""From geometries to the cells that they touch, through GDAL's rasterizer."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np

from gridwalk.arrays import Array
from gridwalk.errors import import_extra
from gridwalk.geo import antimeridian
from gridwalk.geo.crs import convert_pairs, is_in_degrees
from gridwalk.geo.locks import WARNING_FILTERS
from gridwalk.geo.placement import Placement
from gridwalk.geo.window import Window
from gridwalk.native.interrupts import report

# Where a line runs through a cell's corner, GDAL's choice of cells depends on the window. It is
# always given the same blocks, so that a cell's value does not.
_BLOCK = 1024
_PARTS_AT_ONCE = 20_000
_CELLS_AT_ONCE = 1 << 24
# In shapely's numbering, the types from this one on hold several parts.
_POINT, _FIRST_COLLECTION = 0, 4


class Shapes:
    """Features over a grid: their single, flat parts, in units of cells from its corner."""

    def __init__(self, geometries: Array, crs: str | None, placement: Placement) -> None:
        shapely = import_extra("shapely", "geo", "a geometry")
        self.count, self._whole = len(geometries), placement.whole
        self._given = geometries, crs, placement
        parts, owners = _explode(geometries, np.arange(self.count))
        if crs and crs != placement.crs:
            parts, owners = _reproject(parts, owners, crs, placement)
        parts, owners = antimeridian.with_turned(parts, owners, placement)
        is_point = shapely.get_type_id(parts) == _POINT
        parts[is_point] = shapely.transform(
            parts[is_point], lambda xy: _cell_centres(xy, placement)
        )
        parts[~is_point] = shapely.transform(parts[~is_point], lambda xy: _in_cells(xy, placement))
        boxes = np.floor(shapely.bounds(parts))
        kept = _touching(boxes, self._whole) & np.isfinite(boxes).all(axis=1)
        self._parts, self._owners, self._boxes = parts[kept], owners[kept], boxes[kept]
        self._is_point = is_point[kept]

    @property
    def is_empty(self) -> bool:
        return not len(self._parts)

    def burn(self, window: Window, values: Array) -> Array:
        """Each cell's value: the highest of the features that touch it, else 0."""
        near = np.flatnonzero(_touching(self._boxes, window))
        return self._burn(
            near[np.argsort(values[self._owners[near]], kind="stable")], window, values
        )

    def are_on_grid(self) -> Array:
        """For each feature, whether the box around any of its parts reaches the grid."""
        return np.bincount(self._owners, minlength=self.count) > 0

    def shares_on_grid(self) -> Array:
        """For each feature, the share of its area that lies on the grid; 1 if it has no area."""
        import shapely

        geometries, crs, placement = self._given
        outline = antimeridian.outline(placement, crs)
        shares = np.ones(self.count)
        is_cut = (shapely.area(geometries) > 0) & ~shapely.covers(outline, geometries)
        cut = shapely.make_valid(geometries[is_cut])
        shares[is_cut] = shapely.area(shapely.intersection(cut, outline)) / shapely.area(cut)
        return shares

    def are_points(self) -> Array:
        """For each feature, whether it has nothing but points on the grid."""
        return ~(np.bincount(self._owners[~self._is_point], minlength=self.count) > 0)

    def cells(self, features: Array | None = None) -> tuple[Array, Array]:
        """All cells of all or some features, and the feature of each, in the features' order."""
        chosen = np.ones(len(self._parts), bool) if features is None else features[self._owners]
        width = self._whole.width
        points = chosen & self._is_point
        cells, owners = (
            [self._boxes[points, :2].astype(np.int64) @ (1, width)],
            [self._owners[points]],
        )
        others = np.flatnonzero(chosen & ~self._is_point)
        with import_extra("rasterio", "geo", "a geometry").Env():
            for done, part in enumerate(others.tolist()):
                report(done, len(others))
                for found in self._cells_of(part):
                    cells.append(found)
                    owners.append(np.full(len(found), self._owners[part]))
        return distinct_pairs(np.concatenate(cells), np.concatenate(owners))

    def first_cells(self) -> tuple[Array, Array]:
        """The same, but a shared cell goes to its first feature. One pass serves all of them."""
        ranks = np.arange(self.count, 0, -1, dtype=np.int32)
        cells, owners = [np.zeros(0, np.int64)], [np.zeros(0, np.int64)]
        for block in self._whole.squares(_BLOCK):
            if _touching(self._boxes, block).any():
                ys, xs = np.nonzero(burnt := self.burn(block, ranks))
                cells.append((ys + block.top) * self._whole.width + xs + block.left)
                owners.append(self.count - burnt[ys, xs])
        return distinct_pairs(np.concatenate(cells), np.concatenate(owners))

    def _cells_of(self, part: int) -> Iterator[Array]:
        left, top, right, bottom = map(int, self._boxes[part].clip(-1, 2**40))
        box = Window(left, top, right - left + 1, bottom - top + 1).grown(1).overlap(self._whole)
        ones = np.broadcast_to(np.uint8(1), self.count)
        for band in box.bands(_CELLS_AT_ONCE, _BLOCK) if box else ():
            ys, xs = np.nonzero(self._burn(np.array([part]), band, ones))
            yield (ys + band.top) * self._whole.width + xs + band.left

    def _burn(self, parts: Array, window: Window, values: Array) -> Array:
        """Later parts lie on top."""
        burnt, blocks = np.zeros(window.shape, values.dtype), window.aligned(_BLOCK, _BLOCK)
        for block in (blocks.overlap(self._whole) or blocks).squares(_BLOCK):
            wanted, canvas = block.overlap(window) or block, np.zeros(block.shape, values.dtype)
            chosen = parts[_touching(self._boxes[parts], wanted)]
            for start in range(0, len(chosen), _PARTS_AT_ONCE):
                report(wanted.top - window.top, window.height)
                some = chosen[start : start + _PARTS_AT_ONCE]
                _rasterize(self._parts[some], values[self._owners[some]], block, canvas)
            burnt[wanted.within(window).slices] = canvas[wanted.within(block).slices]
        return burnt


def distinct_pairs(cells: Array, owners: Array) -> tuple[Array, Array]:
    """Each cell of each owner once, in the order of the owners."""
    order = np.lexsort((cells, owners))
    cells, owners = cells[order], owners[order]
    is_new = np.diff(cells, prepend=-1).astype(bool) | np.diff(owners, prepend=-1).astype(bool)
    return cells[is_new], owners[is_new]


def _touching(boxes: Array, window: Window) -> Array:
    """Which boxes reach a window, or lie on its border."""
    lowest, highest = (
        (window.left - 1, window.top - 1),
        (window.left + window.width, window.top + window.height),
    )
    return np.asarray(((boxes[:, 2:] >= lowest) & (boxes[:, :2] <= highest)).all(axis=1))


def _explode(geometries: Array, owners: Array) -> tuple[Array, Array]:
    """Parts that overlap would cancel out if they were burnt as one geometry."""
    import shapely

    while True:
        geometries, sources = shapely.get_parts(geometries, return_index=True)
        owners = owners[sources]
        if (shapely.get_type_id(geometries) < _FIRST_COLLECTION).all():
            filled = ~shapely.is_empty(geometries)
            return geometries[filled], owners[filled]


def _reproject(parts: Array, owners: Array, crs: str, placement: Placement) -> tuple[Array, Array]:
    import shapely

    if (box := placement.bounds(crs)) is None:
        return parts[:0], owners[:0]
    if placement.crs and is_in_degrees(placement.crs):
        return antimeridian.into_degrees(parts, crs, placement.crs), owners
    # Far away, a projection has no coordinates or false ones, so what lies there is cut off.
    spare = max(box[2] - box[0], box[3] - box[1], 1 if is_in_degrees(crs) else 0)
    near = np.add(box, (-spare, -spare, spare, spare))
    extents = shapely.bounds(parts)
    is_far = (extents[:, :2] < near[:2]).any(axis=1) | (extents[:, 2:] > near[2:]).any(axis=1)
    is_out = (extents[:, 2:] < near[:2]).any(axis=1) | (extents[:, :2] > near[2:]).any(axis=1)
    parts[is_out] = None
    cut = shapely.make_valid(parts[is_far & ~is_out])
    parts[is_far & ~is_out] = shapely.intersection(cut, shapely.box(*near))
    parts, owners = _explode(parts, owners)
    return shapely.transform(parts, lambda xy: convert_pairs(xy, crs, placement.crs)), owners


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
        # GDAL rounds in this order, which decides the cells of a line along their borders.
        cells = (
            placement.to_grid(xs, ys) if b or d else (-c / a + xs * (1 / a), -f / e + ys * (1 / e))
        )
    return np.nan_to_num(np.stack(cells, axis=1), nan=np.inf, posinf=np.inf)


def _rasterize(parts: Array, values: Array, window: Window, out: Any) -> None:
    import shapely
    from rasterio import Affine, features

    # rasterio warns of a unit transform, so the parts are doubled in size, which rounds nothing.
    doubled = shapely.transform(parts, lambda xy: 2 * xy)
    shapes = json.loads(f"[{','.join(shapely.to_geojson(doubled))}]")
    transform = Affine(2, 0, 2 * window.left, 0, 2, 2 * window.top)
    with WARNING_FILTERS:
        features.rasterize(
            zip(shapes, values.tolist(), strict=True),
            out=out,
            transform=transform,
            all_touched=True,
        )
