from libc.stdint cimport int32_t, uint8_t, uint32_t

from gridwalk.puzzles.beams.kernels.optics cimport HEADINGS, Optics
from gridwalk.native.memory cimport Block
from gridwalk.native.types cimport Index

cdef enum:
    # A look ahead covers this many tiles. Its result is a byte: the number of empty tiles, times
    # ONE_TILE, plus the tile that follows them. CLEAR is the result if all of them are empty.
    SIGHT = 16
    ONE_TILE = 8
    CLEAR = SIGHT * ONE_TILE - 1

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
    # For each heading: the look ahead from each cell, or NULL, and the offsets of the cells that it covers.
    cdef uint8_t* ahead[HEADINGS]
    cdef int32_t offsets[HEADINGS][SIGHT]
    # By the last three bits of a look ahead, and the heading.
    cdef uint8_t turns[ONE_TILE][HEADINGS]

    cdef void _look_ahead(self, uint8_t* memory) noexcept nogil
    cdef int32_t _walk_entries(self) except -1 nogil
    cdef int32_t _walk_inner_tracks(self) except -1 nogil
    cdef Track* _begin(self) noexcept nogil
    cdef Index _walk(self, Index cell, int32_t heading, Index origin) except -1 nogil
