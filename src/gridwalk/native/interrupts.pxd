from libc.stdint cimport int32_t

from gridwalk.native.types cimport Index

cdef enum:
    # This many units of work take a few milliseconds.
    CHECK_INTERVAL = 1 << 18

cdef int32_t check_interrupt(Index done, Index total) except -1 nogil

cdef inline int32_t check_every(Index* checked, Index done, Index total) except -1 nogil:
    """Check if `done` has moved far enough since the last time. `checked` starts at 0."""
    if done - checked[0] >= CHECK_INTERVAL:
        checked[0] = done
        check_interrupt(done, total)
    return 0
