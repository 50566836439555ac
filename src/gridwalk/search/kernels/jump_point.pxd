from libc.stdint cimport int32_t, uint8_t, uint16_t

from gridwalk.native.types cimport Index
from gridwalk.search.kernels.graph cimport FIRST_DIAGONAL, Graph

cdef enum:
    # An entry of the table is a line's length times ONE_CELL, plus JUMP_POINT if it ends at one.
    JUMP_POINT = 1
    ONE_CELL = 2
    LONGEST_LINE = 0xFFFF - JUMP_POINT
    LONGEST_DIAGONAL = 32
    # Expanding a jump point takes about this many units of work.
    WORK_A_POINT = 16

cdef uint8_t _BETWEEN[FIRST_DIAGONAL][FIRST_DIAGONAL]
# `_forced_diagonals` by whether corners are cut, the diagonal, and a cell's byte of moves.
cdef uint8_t _TURNS[2][FIRST_DIAGONAL][256]

cdef struct Query:
    Graph* graph
    uint16_t* lines
    int32_t* parents
    Index goal_x, goal_y
    # The jump point that is being expanded.
    Index origin

cdef extern from *:
    # A gain smaller than this is rounding.
    const double ROUNDING_FACTOR "(1 + 1e-14)"
