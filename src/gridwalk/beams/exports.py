"""Traces as files."""

from collections.abc import Sequence

from gridwalk.beams.trace import Trace, beam_record
from gridwalk.saving import FilePath, check_target, replacing, write_json

TRACE_SUFFIXES = (".png", ".gif", ".npy", ".json")


def save_trace(trace: Trace, path: FilePath, counts: Sequence[int] | None = None) -> None:
    """With `counts`, one for each entry, pictures colour the entries by them."""
    from gridwalk.beams import views
    from gridwalk.formats import npy

    suffix = check_target(path, TRACE_SUFFIXES)
    with replacing(path) as stream:
        if suffix == ".json":
            write_json(stream, beam_record(trace.start, trace.count))
        elif suffix == ".npy":
            npy.write(stream, trace.mask)
        else:
            stream.write((views.trace_png if suffix == ".png" else views.trace_gif)(trace, counts))
