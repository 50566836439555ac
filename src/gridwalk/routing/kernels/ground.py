"""The ground as the searches see it: flat arrays, and what a move costs (see ground.pxd)."""

from __future__ import annotations

import cython
from cython.cimports.gridwalk.kernels.memory import Block, address, allocate
from cython.cimports.gridwalk.routing.kernels.ground import (
    DISTANCE,
    EXP_SLICES,
    EXP_TOP,
    FLAT,
    FLOAT32,
    FLOAT64,
    INT64,
    LEVELS,
    NAISMITH,
    STEPS,
    TOBLER,
    UINT64,
    Layout,
    cost_of,
    moves_at,
    rise_of,
    run_of,
)
from cython.cimports.libc.math import exp
from numpy import dtype

# Straight moves, diagonals, knight's moves. `direction ^ 1` is the way back.
MOVES = (
    *((1, 0), (-1, 0), (0, 1), (0, -1)),
    *((1, 1), (-1, -1), (1, -1), (-1, 1)),
    *((2, 1), (-2, -1), (2, -1), (-2, 1), (1, 2), (-1, -2), (1, -2), (-1, 2)),
)
_HEIGHT_KINDS = {
    dtype(name): kind
    for name, kind in {
        "f4": FLOAT32,
        "f8": FLOAT64,
        "i8": INT64,
        "u8": UINT64,
        "u1": LEVELS,
    }.items()
}

_DX = cython.declare(cython.int[16], [dx for dx, _ in MOVES])
_DY = cython.declare(cython.int[16], [dy for _, dy in MOVES])
_EXPS = cython.declare(cython.double[4096])
_EXPS = [exp(index / EXP_SLICES) for index in range(EXP_TOP * EXP_SLICES)]


@cython.final
@cython.cclass
class Ground:
    def __init__(
        self,
        blocked: object,
        heights: object,
        friction: object,
        least_friction: cython.double,
        runs: object,
        directions: cython.int,
        cost_kind: cython.int,
    ) -> None:
        at: cython.pointer[Layout] = cython.address(self.layout)
        self.buffers = (blocked, heights, friction, runs)
        at.height, at.width = blocked.shape
        at.size = at.width * at.height
        at.directions, at.cost_kind, at.exps = directions, cost_kind, _EXPS
        at.blocked = cython.cast(cython.p_uchar, address(blocked, at.size))
        at.height_kind = FLAT
        if heights is not None:
            at.height_kind = _HEIGHT_KINDS[heights.dtype]
            at.heights = address(heights, at.size * heights.itemsize)
        if friction is not None:
            at.friction = cython.cast(cython.p_double, address(friction, 8 * at.size))
        rows: cython.Py_ssize_t = len(runs)
        at.runs_by_row = rows > 1
        at.runs = cython.cast(
            cython.p_double, address(runs, 128 * (at.height if at.runs_by_row else 1))
        )
        d: cython.int
        row: cython.Py_ssize_t
        for d in range(directions):
            dx: cython.int = _DX[d]
            dy: cython.int = _DY[d]
            at.dx[d], at.dy[d], at.offsets[d] = dx, dy, dy * at.width + dx
            # C division rounds towards zero, so this is the straight step that begins the move.
            first: cython.Py_ssize_t = dx if d < 8 else dy // 2 * at.width + dx // 2
            at.sides[d][0], at.sides[d][1] = first, at.offsets[d] - first
            shortest: cython.double = at.runs[d]
            for row in range(1, rows):
                shortest = min(shortest, at.runs[16 * row + d])
            at.least[d] = least_friction * _least_cost(cost_kind, shortest)

    def reversed(self) -> Ground:
        """The same ground, for searches that run from the end of the journey."""
        twin: Ground = Ground.__new__(Ground)
        twin.layout = self.layout
        twin.buffers, twin.table, twin.moves = self.buffers, self.table, self.moves
        twin.layout.reverse = True
        return twin

    def use_table(self, table: object, least: cython.double) -> None:
        """Take a function's results, as [cell, direction], and the least that a move now costs."""
        at: cython.pointer[Layout] = cython.address(self.layout)
        at.table = cython.cast(cython.p_double, address(table, 8 * at.size * at.directions))
        self.table = table
        d: cython.int
        for d in range(at.directions):
            at.least[d] = least

    def any_open(self, cells: object) -> bool:
        count: cython.Py_ssize_t = len(cells)
        at = cython.cast(cython.p_int, address(cells, 4 * count))
        index: cython.Py_ssize_t = 0
        while index < count and self.layout.blocked[at[index]]:
            index += 1
        return index < count

    def list_moves(
        self, direction: cython.int, start: cython.Py_ssize_t, stop: cython.Py_ssize_t
    ) -> tuple[memoryview, memoryview, memoryview]:
        """The cell, run and rise of each allowed move in one direction from a range of cells."""
        at: Layout = self.layout
        cells: Block = allocate(stop - start, 4)
        runs: Block = allocate(stop - start, 8)
        rises: Block = allocate(stop - start, 8)
        count: cython.Py_ssize_t = 0
        cell: cython.Py_ssize_t
        for cell in range(start, stop):
            if moves_at(cython.address(at), cell) >> direction & 1:
                cython.cast(cython.p_int, cells.data)[count] = cell
                cython.cast(cython.p_double, runs.data)[count] = run_of(
                    cython.address(at), cell, direction
                )
                cython.cast(cython.p_double, rises.data)[count] = rise_of(
                    cython.address(at), cell, cell + at.offsets[direction]
                )
                count += 1
        return _view(cells, "i")[:count], _view(runs, "d")[:count], _view(rises, "d")[:count]

    def measure(self, route: object, what: str) -> memoryview:
        """The "run", "rise" or "cost" of each move of a route."""
        at: cython.pointer[Layout] = cython.address(self.layout)
        count: cython.Py_ssize_t = len(route)
        cells = cython.cast(cython.p_int, address(route, 4 * count))
        result: Block = allocate(count - 1, 8)
        values = cython.cast(cython.p_double, result.data)
        figure: cython.int = ("run", "rise", "cost").index(what)
        index: cython.Py_ssize_t
        for index in range(count - 1):
            cell: cython.Py_ssize_t = cells[index]
            end: cython.Py_ssize_t = cells[index + 1]
            # On a narrow grid two directions can share an offset, so x must match too.
            dx: cython.Py_ssize_t = end % at.width - cell % at.width
            d: cython.int = 0
            while d < at.directions - 1 and (at.dx[d] != dx or at.offsets[d] != end - cell):
                d += 1
            if figure == 0:
                values[index] = run_of(at, cell, d)
            else:
                values[index] = rise_of(at, cell, end) if figure == 1 else cost_of(at, cell, d)
        return _view(result, "d")


def _view(block: Block, code: str) -> memoryview:
    return memoryview(block).cast(code)


@cython.cfunc
def _least_cost(cost_kind: cython.int, run: cython.double) -> cython.double:
    """Tobler is quickest at a slope of -0.05, and Naismith at -0.2125."""
    if cost_kind == STEPS:
        return 1
    if cost_kind == DISTANCE:
        return run
    if cost_kind == TOBLER:
        return 0.6 * run
    return 0.295 * run if cost_kind == NAISMITH else 0
