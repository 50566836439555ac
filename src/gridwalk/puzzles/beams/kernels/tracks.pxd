from libc.stdint cimport int32_t, uint32_t

from gridwalk.puzzles.beams.kernels.optics cimport Optics
from gridwalk.native.memory cimport Block
from gridwalk.native.types cimport Index

cdef struct Track:
    # Its tiles start here in `Tracks.tiles`, and stop where the next track's start.
    uint32_t first_tile
    # The tracks that it lights. Tracks count from 1; 0 is none.
    int32_t lights[2]

cdef class Tracks:
    cdef Optics optics
    cdef Block track_memory, tile_memory, entry_memory
    cdef Track* tracks
    cdef int32_t* tiles
    cdef int32_t* of_entry
    cdef int32_t* of_splitter
    cdef Index count, tile_count, entries, checked
    cdef int32_t last_heading

    cdef int32_t _walk_entries(self) except -1 nogil
    cdef int32_t _walk_inner_tracks(self) except -1 nogil
    cdef Track* _begin(self) noexcept nogil
    cdef Index _walk(self, Index cell, int32_t heading, Index origin) except -1 nogil
