"""A line on the Earth as GPX 1.1 and as GeoJSON (RFC 7946)."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, BinaryIO

# Longitude, in [-180, 180), and latitude.
Position = tuple[float, float]


def write_gpx(
    stream: BinaryIO, positions: Sequence[Position], heights: Sequence[float] | None
) -> None:
    stream.write(
        b'<?xml version="1.0" encoding="UTF-8"?>\n'
        b'<gpx version="1.1" creator="gridwalk" xmlns="http://www.topografix.com/GPX/1/1">\n'
        b"<trk><name>Route</name><trkseg>\n"
    )
    for index, (longitude, latitude) in enumerate(positions):
        # Rounding must not reach 180, and GPX has no exponents.
        longitude = min(longitude, 179.999999999)
        height = "" if heights is None else f"<ele>{heights[index]:.6f}</ele>"
        stream.write(
            f'<trkpt lat="{latitude:.9f}" lon="{longitude:.9f}">{height}</trkpt>\n'.encode()
        )
    stream.write(b"</trkseg></trk>\n</gpx>\n")


def geojson_geometry(positions: Sequence[Position]) -> dict[str, Any]:
    """A LineString, or a MultiLineString where the line crosses the antimeridian."""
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
