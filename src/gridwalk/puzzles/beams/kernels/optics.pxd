
from libc.stdint cimport uint8_t

from gridwalk.native.memory cimport Block
from gridwalk.native.types cimport Index

cdef enum:
    # Tiles, in the order of geometry.TILES.
    EMPTY, SLASH, BACKSLASH, UPRIGHT, LEVEL, BORDER

cdef enum:
    # Headings, in the order of a cave's entries: `heading ^ 1` is the way back, and
    # `heading ^ 2` and `heading ^ 3` are the two ways across. Then what else a tile can do.
    RIGHT, LEFT, DOWN, UP, SPLIT, GONE

cdef enum:
    TILE_KINDS = 6
    # A beam in one number is `cell * HEADINGS + heading`.
    HEADINGS = 4
    SIDE_BOUNDS = HEADINGS + 1

cdef class Optics:
    cdef Block memory
    cdef uint8_t* tiles
    cdef readonly Index width, height
    cdef Index stride, size, splitters
    cdef Index[HEADINGS] steps
    cdef uint8_t[TILE_KINDS][HEADINGS] turns

    cdef Index cell_at(self, Index x, Index y) noexcept nogil
    cdef Block unpadded(self, uint8_t* cells)
