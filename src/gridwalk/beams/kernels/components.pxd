from gridwalk.beams.kernels.tracks cimport Tracks
from gridwalk.kernels.memory cimport Block

cdef class Components:
    cdef Block memory
    # Components count from 1, and light only those with lower numbers.
    cdef Py_ssize_t count
    cdef int* of_track
    # Component c holds the tracks members[first_member[c]:first_member[c + 1]].
    cdef int* members
    cdef int* first_member
