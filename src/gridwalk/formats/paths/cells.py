"""A route as its cells, in CSV and in JSON."""

from typing import Any, BinaryIO

from gridwalk.formats import files
from gridwalk.formats.paths.track import Track


def write_csv(stream: BinaryIO, track: Track) -> None:
    heights: list[Any] = track.heights or [""] * len(track.costs)
    stream.write(b"x,y,height,cost\n")
    for (x, y), height, cost in zip(track.points(), heights, track.costs, strict=True):
        stream.write(f"{x},{y},{height},{cost}\n".encode())


def write_json(stream: BinaryIO, track: Track) -> None:
    files.write_json(stream, as_json(track.points(), track.totals))


def as_json(points: Any, totals: dict[str, Any]) -> dict[str, Any]:
    return {"start": points[0], "goal": points[-1], **totals, "points": points}
