from gridwalk.beams.kernels.optics cimport Optics
from gridwalk.kernels.memory cimport Block

cdef struct Track:
    # Its tiles start here in `Tracks.tiles`, and stop where the next track's start.
    unsigned int first_tile
    # The tracks that it lights. Tracks count from 1; 0 is none.
    int lights[2]

cdef class Tracks:
    cdef Optics optics
    cdef Block track_memory, tile_memory, entry_memory
    cdef Track* tracks
    cdef int* tiles
    cdef int* of_entry
    cdef int* of_splitter
    cdef Py_ssize_t count, tile_count, entries, due
    cdef int last_heading

    cdef int _walk_entries(self) except -1 nogil
    cdef int _walk_inner_tracks(self) except -1 nogil
    cdef Track* _begin(self) noexcept nogil
    cdef Py_ssize_t _walk(self, Py_ssize_t cell, int heading, Py_ssize_t origin) except -1 nogil
