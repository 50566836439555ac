cdef enum:
    # The bits of a cell. No move leads into the ENCLOSED cells from any other. Whatever leads to
    # an OPEN cell is too large to be worth listing.
    ENCLOSED = 1
    OPEN = 2
    FIRST_FLOOD = 2
    # Each further bit is a flood: a set of cells that no move leads out of.
    FLOODS = 8 - FIRST_FLOOD
