from libc.math cimport INFINITY, exp, fabs
from libc.stdint cimport int64_t, uint8_t, uint64_t

from gridwalk.kernels.memory cimport Block

cdef enum:
    # In the order of rules.NAMES, then a user's function.
    STEPS, DISTANCE, TOBLER, NAISMITH, TABLE

cdef enum:
    # How heights are stored. INT64 and UINT64 are for integers that a double cannot hold.
    # LEVELS are a hill's, in a byte from 0 to 25.
    FLAT, FLOAT32, FLOAT64, INT64, UINT64, LEVELS

cdef enum:
    EXP_SLICES = 256
    EXP_TOP = 16

# All that a search reads. Kernels copy it, so that the compiler knows that no store changes it.
cdef struct Layout:
    Py_ssize_t width, height, size
    int directions
    int dx[16]
    int dy[16]
    Py_ssize_t offsets[16]
    # From a move's first cell to the two that it passes between or crosses.
    Py_ssize_t sides[16][2]
    const uint8_t* blocked
    # Bit d of a cell's byte allows move d. Knight's moves are in a second plane.
    const uint8_t* moves
    const void* heights
    int height_kind
    const double* friction
    # Metres for each direction, for all rows or, with `runs_by_row`, for each.
    const double* runs
    bint runs_by_row
    int cost_kind
    const double* table
    const double* exps
    # The search runs against the direction of travel.
    bint reverse
    # No move in direction d costs less than least[d].
    double least[16]

cdef class Ground:
    cdef Layout layout
    cdef object buffers, table, moves

cdef inline unsigned int moves_at(const Layout* at, Py_ssize_t cell) noexcept nogil:
    if at.directions > 8:
        return at.moves[cell] | <unsigned int>at.moves[at.size + cell] << 8
    return at.moves[cell]

cdef inline double run_of(const Layout* at, Py_ssize_t cell, int direction) noexcept nogil:
    if at.runs_by_row:
        return at.runs[<Py_ssize_t>(<unsigned int>cell // <unsigned int>at.width) * 16 + direction]
    return at.runs[direction]

cdef inline double rise_of(const Layout* at, Py_ssize_t start, Py_ssize_t end) noexcept nogil:
    cdef uint64_t sign, low, high
    if at.height_kind == FLOAT32:
        return <double>(<const float*>at.heights)[end] - (<const float*>at.heights)[start]
    if at.height_kind == FLOAT64:
        return (<const double*>at.heights)[end] - (<const double*>at.heights)[start]
    if at.height_kind == FLAT:
        return 0
    if at.height_kind == LEVELS:
        return <double>(<const uint8_t*>at.heights)[end] - (<const uint8_t*>at.heights)[start]
    sign = <uint64_t>(at.height_kind == INT64) << 63
    low = (<const uint64_t*>at.heights)[start] ^ sign
    high = (<const uint64_t*>at.heights)[end] ^ sign
    return <double>(high - low) if high >= low else -<double>(low - high)

cdef inline double quick_exp(const Layout* at, double x) noexcept nogil:
    """exp(x) for x >= 0, to a relative 1e-14: a table entry times a short series."""
    if not x < EXP_TOP:
        return exp(x)
    cdef int index = <int>(x * EXP_SLICES)
    cdef double r = x - index * (1.0 / EXP_SLICES)
    cdef double r2 = r * r
    return at.exps[index] * ((1 + r) + r2 * ((0.5 + r * (1.0 / 6)) + r2 * (1.0 / 24)))

cdef inline double cost_of(const Layout* at, Py_ssize_t cell, int direction) noexcept nogil:
    """What an allowed move costs. The result is inf or NaN where its cost forbids it."""
    cdef Py_ssize_t other = cell + at.offsets[direction]
    cdef double cost, rise, mean
    if at.cost_kind == STEPS:
        cost = 1
    elif at.cost_kind == TABLE:
        if at.reverse:
            cost = at.table[other * at.directions + (direction ^ 1)]
        else:
            cost = at.table[cell * at.directions + direction]
    else:
        cost = run_of(at, cell, direction)
        if at.cost_kind != DISTANCE:
            rise = rise_of(at, other, cell) if at.reverse else rise_of(at, cell, other)
            if at.cost_kind == TOBLER:
                cost *= 0.6 * quick_exp(at, 3.5 * fabs(rise / cost + 0.05))
            else:
                cost = 0.72 * cost + rise * (
                    6.0 if rise > 0 else -1.9998 if rise / cost < -0.2125 else 1.9998
                )
    if at.friction == NULL:
        return cost
    mean = 0.5 * at.friction[cell] + 0.5 * at.friction[other]
    if direction >= 8:
        mean = 0.5 * mean + (
            0.25 * at.friction[cell + at.sides[direction][0]]
            + 0.25 * at.friction[cell + at.sides[direction][1]]
        )
    return cost * mean
