"""A route as a GPX 1.1 track, with a waypoint at each of its stops."""

import re
from datetime import UTC, timedelta
from html import escape
from typing import BinaryIO

from gridwalk.errors import InputError
from gridwalk.formats.paths.track import Position, Track

_NOT_XML = "[\x00-\x1f\ud800-\udfff\ufffe\uffff]"


def write(stream: BinaryIO, track: Track) -> None:
    positions = track.positions()
    stream.write(
        b'<?xml version="1.0" encoding="UTF-8"?>\n'
        b'<gpx version="1.1" creator="gridwalk" xmlns="http://www.topografix.com/GPX/1/1">\n'
    )
    for step, label in track.stops:
        stream.write(_point("wpt", track, step, positions[step], _name(label)))
    title = f"{track.stops[0][1]} to {track.stops[-1][1]}" if track.stops else "Route"
    stream.write(f"<trk>{_name(title)}<trkseg>\n".encode())
    stream.writelines(
        _point("trkpt", track, step, position) for step, position in enumerate(positions)
    )
    stream.write(b"</trkseg></trk>\n</gpx>\n")


def _name(text: str) -> str:
    """XML has no way to hold most control characters."""
    return f"<name>{escape(re.sub(_NOT_XML, ' ', text))}</name>"


def _point(tag: str, track: Track, step: int, position: Position, more: str = "") -> bytes:
    # Rounding must not reach 180, and GPX has no exponents.
    longitude, latitude = min(position[0], 179.999999999), position[1]
    facts = "" if track.heights is None else f"<ele>{track.heights[step]:.6f}</ele>"
    if track.start_time is not None:
        try:
            time = track.start_time.astimezone(UTC) + timedelta(seconds=round(track.costs[step], 3))
        except OverflowError:
            raise InputError(
                "the route ends too late for a date (expected a year up to 9999)"
            ) from None
        facts += f"<time>{time.isoformat(timespec='milliseconds').replace('+00:00', 'Z')}</time>"
    return f'<{tag} lat="{latitude:.9f}" lon="{longitude:.9f}">{facts}{more}</{tag}>\n'.encode()
