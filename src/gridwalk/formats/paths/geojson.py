"""A route as a GeoJSON feature (RFC 7946)."""

from itertools import pairwise
from typing import Any, BinaryIO

from gridwalk.formats.files import write_json
from gridwalk.formats.paths.track import Track


def write(stream: BinaryIO, track: Track) -> None:
    write_json(stream, {"type": "Feature", "geometry": geometry(track), "properties": track.totals})


def geometry(track: Track) -> dict[str, Any]:
    """A LineString, or a MultiLineString where the line crosses the antimeridian."""
    positions = track.positions()
    parts = [[list(positions[0])]]
    # A line needs two positions, so one alone is given twice.
    for (x0, y0), (x1, y1) in pairwise(positions if len(positions) > 1 else [*positions] * 2):
        if abs(x1 - x0) > 180:
            edge = 180.0 if x0 > 0 else -180.0
            span = x1 + 2 * edge - x0
            crossing = y0 + (y1 - y0) * (edge - x0) / span if span else y0
            parts[-1].append([edge, crossing])
            parts.append([[-edge, crossing]])
        parts[-1].append([x1, y1])
    if len(parts) == 1:
        return {"type": "LineString", "coordinates": parts[0]}
    return {"type": "MultiLineString", "coordinates": parts}
