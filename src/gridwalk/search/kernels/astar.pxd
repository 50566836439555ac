from gridwalk.native.types cimport Index

cdef enum:
    # The heuristic has a linear function for each two adjacent directions of a quadrant.
    FACETS = 4
    # Expanding a cell takes about this many units of work.
    WORK_A_CELL = 8

cdef struct Heuristic:
    double per_x[FACETS]
    double per_y[FACETS]
    # The goals' bounding box.
    Index left, right, top, bottom
