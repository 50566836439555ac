from libc.stdint cimport uint8_t

from gridwalk.kernels.memory cimport Block
from gridwalk.routing.kernels.ground cimport Ground
from gridwalk.routing.kernels.heap cimport Heap

cdef enum:
    # A cell's mark holds 0 (not reached), the direction of arrival plus 1, or SOURCE; and flags.
    ARRIVAL = 31
    SOURCE = 17
    TARGET = 64
    SETTLED = 128

cdef class Tree:
    cdef readonly Block cost_memory
    cdef Block mark_memory, log_memory, parent_memory
    cdef double* costs
    # With a margin on both sides, so that any neighbour's mark can be read without a check.
    cdef uint8_t* marks
    # The cells that were reached, sources first. `logged` may pass `log_limit`; the log then stops.
    cdef int* log
    cdef Py_ssize_t size, logged, log_limit
    cdef Py_ssize_t[16] offsets
    cdef Heap heap
    cdef object targets
    # The open targets, each counted once.
    cdef Py_ssize_t target_count

    cdef int _wipe(self) except -1

cdef inline void note_reached(Tree tree, Py_ssize_t cell) noexcept nogil:
    if tree.logged < tree.log_limit:
        tree.log[tree.logged] = cell
    tree.logged += 1

cdef object new_cells(Py_ssize_t count, int** data)
