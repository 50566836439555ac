"""Caves and traces as the plain arrays that the pictures take."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from gridwalk import words
from gridwalk.beams.kernels import flood
from gridwalk.beams.kernels.optics import Optics
from gridwalk.beams.kernels.spread import Spread
from gridwalk.beams.trace import Trace, kernel_beam
from gridwalk.formats.letters import LetterGrid
from gridwalk.geometry import Beam
from gridwalk.pictures import terminal
from gridwalk.pictures.scenes import SPREAD_FRAMES, Bytes, Light


def _as_grid(memory: Any, grid: LetterGrid) -> Bytes:
    return np.frombuffer(memory, np.uint8).reshape(grid.height, grid.width)


def arrivals(grid: LetterGrid, start: Beam) -> Bytes:
    return _as_grid(flood.arrivals(Optics(*grid), *kernel_beam(start)), grid)


def _light(trace: Trace, counts: Sequence[int] | None = None) -> Light:
    grid = trace._grid
    return Light(_as_grid(grid.codes, grid), arrivals(grid, trace.start), trace.start, counts)


def _title(trace: Trace) -> str:
    (x, y), heading = trace.start
    return f"From ({x}, {y}) heading {heading}: {words.counted(trace.count, 'tile')} lit"


def _stages(trace: Trace) -> Iterator[Bytes]:
    """The light after equal numbers of steps."""
    beam = Optics(*trace._grid), *kernel_beam(trace.start)
    steps = Spread(*beam).advance(2**62)
    spread, taken = Spread(*beam), 0
    for frame in range(1, SPREAD_FRAMES + 1):
        taken += spread.advance(-(-steps * frame // SPREAD_FRAMES) - taken)
        yield _as_grid(spread.arrivals(), trace._grid)


def cave_png(grid: LetterGrid) -> bytes:
    from gridwalk.pictures import caves

    tiles = _as_grid(grid.codes, grid)
    return caves.still(Light(tiles, np.zeros_like(tiles)), f"{grid.width} x {grid.height} tiles")


def trace_png(trace: Trace, counts: Sequence[int] | None = None) -> bytes:
    from gridwalk.pictures import caves

    return caves.still(_light(trace, counts), _title(trace))


def trace_gif(trace: Trace, counts: Sequence[int] | None = None) -> bytes:
    from gridwalk.pictures import caves

    return caves.animation(_light(trace, counts), _stages(trace), _title(trace))


def trace_text(trace: Trace, screen: terminal.Screen) -> str:
    return terminal.cave_text(screen, _light(trace))
