from libc.stdint cimport uint8_t, uint64_t

cdef enum:
    MOST_ROWS = 64
    MOST_COLUMNS = 256
    # Every front has two empty words on each side, so that its neighbours need no checks.
    MARGIN = 2
    FRONT_WORDS = 1 << 16
    MOST_FRONTS = FRONT_WORDS // (2 * MARGIN + 1)

cdef enum:
    # A column's masks: the cells that allow each step, those at height a, and those not yet reached.
    RIGHT, LEFT, DOWN, UP, LOWEST, UNSEEN, MASKS

cdef struct Columns:
    uint64_t masks[MASKS][MOST_COLUMNS]

# The same masks for eight rows.
cdef struct Band:
    uint8_t masks[UNSEEN][MOST_COLUMNS]
