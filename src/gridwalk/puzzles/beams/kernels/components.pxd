from libc.stdint cimport int32_t

from gridwalk.puzzles.beams.kernels.tracks cimport Tracks
from gridwalk.native.memory cimport Block
from gridwalk.native.types cimport Index

cdef class Components:
    cdef Block memory
    # Components count from 1, and light only those with lower numbers.
    cdef Index count
    cdef int32_t* of_track
    # Component c holds the tracks members[first_member[c]:first_member[c + 1]].
    cdef int32_t* members
    cdef int32_t* first_member
