"""From cells to polygons whose edges follow the cells' borders, through GDAL's polygonizer."""

from typing import Any

import numpy as np

from gridwalk.arrays import Array, Mask
from gridwalk.errors import import_extra
from gridwalk.geo.placement import Placement
from gridwalk.geo.window import Window
from gridwalk.native.interrupts import report


def window_around(mask: Mask) -> Window | None:
    """The smallest window that holds every true cell."""
    rows, columns = np.flatnonzero(mask.any(axis=1)), np.flatnonzero(mask.any(axis=0))
    if not len(rows):
        return None
    return Window(int(columns[0]), int(rows[0]), int(np.ptp(columns)) + 1, int(np.ptp(rows)) + 1)


def outlines(labels: Array, mask: Mask, placement: Placement, part: Window) -> dict[int, Any]:
    """A MultiPolygon for each label that occurs within the mask, in the order of the labels.

    The arrays cover the window `part` of the grid.
    """
    shapely = import_extra("shapely", "geo", "a polygon")
    from rasterio import Affine, features

    if (window := window_around(mask)) is None:
        return {}
    # rasterio warns of a unit transform, so the outlines are traced at twice their size.
    doubled = Affine(2, 0, 2 * (part.left + window.left), 0, 2, 2 * (part.top + window.top))
    rings: list[Any] = []
    ring_counts, polygon_labels = [], []
    for shape, label in features.shapes(
        labels[window.slices], mask[window.slices], transform=doubled
    ):
        report(0, 0)
        rings += shape["coordinates"]
        ring_counts.append(len(shape["coordinates"]))
        polygon_labels.append(int(label))
    corners = np.array([corner for ring in rings for corner in ring]) / 2
    if placement.transform is not None:
        corners = np.stack(placement.to_map(*corners.T), axis=1)
    offsets = np.cumsum([0, *map(len, rings)]), np.cumsum([0, *ring_counts])
    polygons = shapely.from_ragged_array(shapely.GeometryType.POLYGON, corners, offsets)
    found, indices = np.unique(polygon_labels, return_inverse=True)
    order = np.argsort(indices, kind="stable")
    joined = shapely.multipolygons(polygons[order], indices=indices[order])
    return dict(zip(found.tolist(), joined, strict=True))


def outline(mask: Mask, placement: Placement, part: Window) -> Any:
    """The true cells as one MultiPolygon, which may be empty."""
    empty = import_extra("shapely", "geo", "a polygon").MultiPolygon()
    return outlines(mask.view(np.uint8), mask, placement, part).get(1, empty)
