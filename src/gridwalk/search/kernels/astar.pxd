from gridwalk.native.types cimport Index

cdef enum:
    # One for each two neighbouring directions of a quadrant, with 16 neighbours.
    FACETS = 4
    # Expanding a cell takes about this many units of work.
    WORK_A_CELL = 8

cdef struct Heuristic:
    double per_x[FACETS]
    double per_y[FACETS]
    # The box around the goals.
    Index left, right, top, bottom
