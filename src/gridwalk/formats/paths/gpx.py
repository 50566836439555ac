"""A route as a GPX 1.1 track."""

from typing import BinaryIO

from gridwalk.formats.paths.track import Track


def write(stream: BinaryIO, track: Track) -> None:
    stream.write(
        b'<?xml version="1.0" encoding="UTF-8"?>\n'
        b'<gpx version="1.1" creator="gridwalk" xmlns="http://www.topografix.com/GPX/1/1">\n'
        b"<trk><name>Route</name><trkseg>\n"
    )
    for index, (longitude, latitude) in enumerate(track.positions()):
        # Rounding must not reach 180, and GPX has no exponents.
        longitude = min(longitude, 179.999999999)
        height = "" if track.heights is None else f"<ele>{track.heights[index]:.6f}</ele>"
        stream.write(
            f'<trkpt lat="{latitude:.9f}" lon="{longitude:.9f}">{height}</trkpt>\n'.encode()
        )
    stream.write(b"</trkseg></trk>\n</gpx>\n")
