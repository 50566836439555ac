from libc.stdint cimport uint8_t

from gridwalk.kernels.memory cimport Block

cdef enum:
    # Tiles, in the order of geometry.TILES.
    EMPTY, SLASH, BACKSLASH, UPRIGHT, LEVEL, BORDER

cdef enum:
    # Headings, in the order of a cave's entries: `heading ^ 1` is the way back, and
    # `heading ^ 2` and `heading ^ 3` are the two ways across. Then what else a tile can do.
    RIGHT, LEFT, DOWN, UP, SPLIT, GONE

cdef class Optics:
    cdef Block memory
    cdef uint8_t* tiles
    cdef readonly Py_ssize_t width, height
    cdef Py_ssize_t stride, size, splitters
    cdef Py_ssize_t[4] steps
    cdef uint8_t[6][4] turns

    cdef Py_ssize_t cell_at(self, Py_ssize_t x, Py_ssize_t y) noexcept nogil
    cdef Block unpadded(self, uint8_t* cells)
