from libc.stdint cimport int32_t, uint8_t

from gridwalk.native.buckets cimport CHUNK_SLOTS
from gridwalk.native.types cimport Index
from gridwalk.search.kernels.graph cimport MOST_DIRECTIONS

cdef enum:
    BATCH_CELLS = CHUNK_SLOTS
    BATCH_MOVES = BATCH_CELLS * MOST_DIRECTIONS
    # A byte has a bit for each of eight directions.
    BYTE_BITS = 8
    BYTE_VALUES = 1 << BYTE_BITS
    EVERY_BIT = BYTE_VALUES - 1
    # Settling a cell takes about this many units of work.
    WORK_A_CELL = 4

cdef struct Batch:
    Index count
    int32_t cells[BATCH_CELLS]
    # The moves to try, each as its cell's place in `cells` and a direction.
    Index move_count
    uint8_t places[BATCH_MOVES]
    uint8_t directions[BATCH_MOVES]
    double runs[BATCH_MOVES]
    double totals[BATCH_MOVES]
    uint8_t improves[BATCH_MOVES]

cdef uint8_t _SET_BITS[BYTE_VALUES][BYTE_BITS]
