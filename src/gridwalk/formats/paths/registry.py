"""Which function writes a route for each suffix."""

from gridwalk.formats.files import atomic_write
from gridwalk.formats.paths import cells, geojson, gpx
from gridwalk.formats.paths.track import Track
from gridwalk.geo.crs import WGS84
from gridwalk.geo.placement import Placement

_WRITERS = {
    ".gpx": gpx.write,
    ".geojson": geojson.write,
    ".csv": cells.write_csv,
    ".json": cells.write_json,
}
_ON_EARTH = (".gpx", ".geojson")
WRITABLE_SUFFIXES = tuple(_WRITERS)


def check_writable(suffix: str, placement: Placement) -> None:
    """Refuse a format that needs positions on the Earth, if the grid has none."""
    if suffix in _ON_EARTH:
        placement.check_positions(WGS84, suffix)


def save_track(path: str, suffix: str, track: Track) -> None:
    with atomic_write(path) as stream:
        _WRITERS[suffix](stream, track)
