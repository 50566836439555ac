# A binary min-heap of cells. Its owner frees `entries`.

from gridwalk.kernels.memory cimport resize

cdef struct Entry:
    double key
    Py_ssize_t cell

cdef struct Heap:
    Entry* entries
    Py_ssize_t count, capacity

cdef inline void _lift(Entry* entries, Py_ssize_t hole, Entry entry) noexcept nogil:
    while hole and entries[(hole - 1) >> 1].key > entry.key:
        entries[hole] = entries[(hole - 1) >> 1]
        hole = (hole - 1) >> 1
    entries[hole] = entry

cdef inline int heap_push(Heap* heap, double key, Py_ssize_t cell) except -1 nogil:
    cdef Entry entry
    if heap.count == heap.capacity:
        resize(&heap.entries, (2 * heap.count + 256) * sizeof(Entry))
        heap.capacity = 2 * heap.count + 256
    entry.key, entry.cell = key, cell
    _lift(heap.entries, heap.count, entry)
    heap.count += 1
    return 0

cdef inline Py_ssize_t heap_pop(Heap* heap) noexcept nogil:
    cdef Entry* entries = heap.entries
    cdef Py_ssize_t cell = entries[0].cell, hole = 0, child = 1, last = heap.count - 1
    # The hole sinks to the bottom without a branch on the keys; the last entry rarely rises far.
    while child < last:
        child += entries[child + 1].key < entries[child].key
        entries[hole] = entries[child]
        hole, child = child, 2 * child + 1
    _lift(entries, hole, entries[last])
    heap.count = last
    return cell

cdef extern from *:
    # Estimates are scaled by this. Of equally good cells the one nearer the goal then comes first,
    # whatever the rounding, and a route costs at most a relative 1e-11 more than the best.
    const double EAGERNESS "(1 + 1e-11)"
