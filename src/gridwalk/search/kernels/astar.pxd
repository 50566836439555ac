from gridwalk.native.types cimport Index

cdef enum:
    # The heuristic has a linear function for each two adjacent directions of a quadrant.
    FACETS = 8
    # Expanding a cell takes about this many units of work.
    WORK_A_CELL = 8

cdef struct Heuristic:
    double per_x[FACETS]
    double per_y[FACETS]
    # Only 32 directions use the second half of the facets.
    bint has_all_facets
    # The goals' bounding box.
    Index left, right, top, bottom
