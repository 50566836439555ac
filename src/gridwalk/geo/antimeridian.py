"""Features on a grid in degrees, where a longitude has more than one number.

A part is only ever moved whole. Turning each vertex alone would stretch some round the globe.
"""

import numpy as np

from gridwalk.arrays import Array, Floats
from gridwalk.geo.crs import convert_pairs, is_in_degrees, turns
from gridwalk.geo.placement import Bounds, Placement

# A raster of the whole world often overhangs 180 degrees by half a cell.
_EDGE = 180.5


def runs_past(box: Bounds | None, crs: str | None) -> bool:
    return box is not None and max(box[2], -box[0]) > _EDGE and is_in_degrees(crs)


def beside(longitudes: Floats, middle: Floats | float) -> Floats:
    """The same longitudes, counted within about half a turn of `middle`."""
    with np.errstate(invalid="ignore"):
        gaps = np.nan_to_num(middle - longitudes, posinf=0, neginf=0)
    return np.where(np.abs(gaps) > _EDGE, longitudes + 360 * np.round(gaps / 360), longitudes)


def into_degrees(parts: Array, source: str, target: str) -> Array:
    """Reprojected parts, each in one piece even if PROJ wraps some of its vertices."""
    import shapely

    boxes = shapely.bounds(parts)
    middles = convert_pairs((boxes[:, :2] + boxes[:, 2:]) / 2, source, target)[:, 0]
    positions, owners = shapely.get_coordinates(parts, return_index=True)
    moved = convert_pairs(positions, source, target)
    moved[:, 0] = beside(moved[:, 0], middles[owners])
    return np.asarray(shapely.transform(parts, lambda _: moved))


def with_turned(parts: Array, owners: Array, placement: Placement) -> tuple[Array, Array]:
    """The parts, and copies a turn to the east or west where those reach the grid."""
    import shapely

    if not is_in_degrees(placement.crs) or (box := placement.bounds(None)) is None:
        return parts, owners
    wests, _, easts, _ = shapely.bounds(parts).T
    may_turn = runs_past(box, placement.crs) | (np.maximum(easts, -wests) > _EDGE)
    # A point lies in one cell only.
    may_turn &= (shapely.get_dimensions(parts) > 0) | (wests < box[0]) | (wests >= box[2])
    all_parts, all_owners = [parts], [owners]
    for turn in 360, -360:
        some = may_turn & (easts + turn >= box[0]) & (wests + turn < box[2])
        all_parts.append(shapely.transform(parts[some], np.array([turn, 0]).__add__))
        all_owners.append(owners[some])
    return np.concatenate(all_parts), np.concatenate(all_owners)


def outline(placement: Placement, crs: str | None) -> object:
    """A polygon around the grid in `crs`. In degrees, it is there under each of its numbers."""
    import shapely

    xs, ys = placement.samples(crs)
    if is_in_degrees(crs) and len(xs):
        xs = beside(xs, xs[len(xs) // 2])
    corners = [np.stack((xs + turn, ys), axis=1) for turn in turns(crs)]
    return shapely.union_all(shapely.convex_hull([shapely.multipoints(some) for some in corners]))


def wrapped_edge(geometries: Array) -> tuple[int, float, float] | None:
    """The first feature with an edge that seems to jump across 180 degrees, and its longitudes."""
    import shapely

    wests, _, easts, _ = shapely.bounds(geometries).T
    for feature in np.flatnonzero(easts - wests > 180).tolist():
        parts = shapely.get_parts(geometries[feature])
        positions, owners = shapely.get_coordinates(parts, return_index=True)
        xs, is_on_edge = positions[:, 0], np.abs(positions[:, 0]) > 179.999
        # A box around the world has edges from -180 to 180, and means them.
        jumps = (np.abs(np.diff(xs)) > 350) & (np.diff(owners) == 0)
        if (jumps := jumps & ~(is_on_edge[1:] & is_on_edge[:-1])).any():
            return feature, xs[jumps.argmax()], xs[jumps.argmax() + 1]
    return None
