"""Saving a route as GPX, GeoJSON, a table or JSON. None of these needs the geo extra."""

import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from html import escape
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from gridwalk.arrays import Array
from gridwalk.errors import InputError
from gridwalk.geo.crs import WGS84
from gridwalk.geo.placement import Placement
from gridwalk.humanize import int_if_whole
from gridwalk.io.files import FilePath, save_bytes, save_json
from gridwalk.io.table.delimited import format_row
from gridwalk.io.table.reports import Sheet, columns_for, save_workbook

TRACK_SUFFIXES = (".gpx", ".geojson", ".csv", ".xlsx", ".json")
# XML has no way to hold these characters.
_NOT_XML = "[\x00-\x1f\ud800-\udfff\ufffe\uffff]"
# Longitude, in [-180, 180), and latitude.
Position = tuple[float, float]


class Track(NamedTuple):
    """A route, as the writers take it."""

    placement: Placement
    # The vertices of its line, which along a road lie between the centres of cells.
    xs: Array
    ys: Array
    heights: list[float] | None
    # The running cost at each vertex.
    costs: list[float]
    cells: Sequence[tuple[int, int]]
    # The figures of the whole route, by name.
    totals: dict[str, Any]
    # The step and the label of the start, of each stop and of the goal, if they have labels.
    stops: tuple[tuple[int, str], ...] = ()
    # If this is set, the costs are seconds after it.
    start_time: datetime | None = None

    def positions(self) -> list[Position]:
        longitudes, latitudes = self.placement.positions(self.xs, self.ys, WGS84)
        return list(zip(longitudes.tolist(), latitudes.tolist(), strict=True))

    def as_json(self) -> dict[str, Any]:
        cells = list(map(tuple, self.cells))
        positions = self.placement.lonlat(*np.transpose(cells))
        record = {"start": cells[0], "goal": cells[-1], **self.totals, "points": cells}
        return record | {name: values.tolist() for name, values in positions.items()}

    def as_columns(self) -> dict[str, list[Any]]:
        """A row for each vertex."""
        xs, ys = (
            [*map(int_if_whole, (part.round(4) + 0.0).tolist())] for part in (self.xs, self.ys)
        )
        count, positions = len(self.costs), self.placement.lonlat(self.xs, self.ys)
        columns: dict[str, list[Any]] = {
            "x": xs,
            "y": ys,
            "height": self.heights or [None] * count,
            "cost": self.costs,
        }
        columns |= {name: values.tolist() for name, values in positions.items()}
        return columns | {"unit": [self.totals["unit"]] * count}


def save_track(path: FilePath, suffix: str, track: Track) -> None:
    if suffix == ".json":
        save_json(path, track.as_json())
    elif suffix == ".geojson":
        geometry = geojson_geometry(track)
        save_json(path, {"type": "Feature", "geometry": geometry, "properties": track.totals})
    elif suffix == ".gpx":
        save_bytes(path, "".join(_gpx_lines(track)).encode())
    else:
        columns, unit = track.as_columns(), track.totals["unit"]
        rows = zip(*columns.values(), strict=True)
        if suffix == ".csv":
            save_bytes(path, "".join(map(format_row, [columns, *rows])).encode())
        else:
            totals = Sheet("Route", columns_for(track.totals, unit), [track.totals.values()])
            save_workbook(path, [totals, Sheet("Points", columns_for(columns, unit), rows)])


def geojson_geometry(track: Track) -> dict[str, Any]:
    """A LineString, or a MultiLineString that is cut at the antimeridian, as RFC 7946 asks."""
    positions = track.positions()
    if len(positions) == 1:
        # A line needs two positions.
        positions *= 2
    parts = [[list(positions[0])]]
    for (x0, y0), (x1, y1) in pairwise(positions):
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


def _gpx_lines(track: Track) -> Iterator[str]:
    """GPX 1.1: one track, and a waypoint at each stop."""
    positions = track.positions()
    yield '<?xml version="1.0" encoding="UTF-8"?>\n'
    yield '<gpx version="1.1" creator="gridwalk" xmlns="http://www.topografix.com/GPX/1/1">\n'
    for step, label in track.stops:
        yield _gpx_point("wpt", track, step, positions[step], _gpx_name(label))
    title = f"{track.stops[0][1]} to {track.stops[-1][1]}" if track.stops else "Route"
    yield f"<trk>{_gpx_name(title)}<trkseg>\n"
    for step, position in enumerate(positions):
        yield _gpx_point("trkpt", track, step, position)
    yield "</trkseg></trk>\n</gpx>\n"


def _gpx_name(text: str) -> str:
    return f"<name>{escape(re.sub(_NOT_XML, ' ', text))}</name>"


def _gpx_point(tag: str, track: Track, step: int, position: Position, name: str = "") -> str:
    longitude, latitude = position
    # GPX allows neither 180, which rounding could reach, nor exponents.
    longitude = min(longitude, 179.999999999)
    content = "" if track.heights is None else f"<ele>{track.heights[step]:.6f}</ele>"
    if track.start_time is not None:
        try:
            time = track.start_time.astimezone(UTC) + timedelta(seconds=round(track.costs[step], 3))
        except OverflowError:
            raise InputError(
                "the route ends too late for a date (expected a year up to 9999)"
            ) from None
        content += f"<time>{time.isoformat(timespec='milliseconds').replace('+00:00', 'Z')}</time>"
    return f'<{tag} lat="{latitude:.9f}" lon="{longitude:.9f}">{content}{name}</{tag}>\n'
