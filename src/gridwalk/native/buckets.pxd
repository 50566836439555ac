# Dial's bucket queue for real costs. Nodes within one bucket come out in no order.
#
# The buckets cover a window of costs. What lies beyond waits in a heap, and when the window is
# empty it moves up to the heap's minimum. With a width of zero this is a plain heap.

from libc.math cimport INFINITY
from libc.stdint cimport int32_t, uint32_t
from libc.stdlib cimport free
from libc.string cimport memset

from gridwalk.native.heap cimport Heap, heap_pop, heap_push
from gridwalk.native.interrupts cimport check_every
from gridwalk.native.memory cimport resize
from gridwalk.native.types cimport Index

cdef enum:
    BUCKET_COUNT = 1024
    # A bucket is a stack of chunks. A chunk's first slot points to the end of the one below.
    CHUNK_SLOTS = 128
    FIRST_CHUNKS = 16
    WORK_A_POP = 8

cdef struct Buckets:
    Heap* overflow
    # The window starts at the cost `base`, and a cost of 1 spans `per_cost` buckets.
    double base, per_cost
    Index current, chunks_in_use
    # For each bucket, where in `pool` its next node goes; 0 if it is empty.
    uint32_t tops[BUCKET_COUNT]
    uint32_t* pool
    Index pool_used, pool_size
    # The end of the first free chunk, or 0.
    Index spare
    # Holds a node that comes straight from the heap.
    uint32_t lone

cdef inline void buckets_open(
    Buckets* queue, Heap* overflow, double base, double width
) noexcept nogil:
    memset(queue, 0, sizeof(Buckets))
    queue.overflow, queue.base = overflow, base
    queue.per_cost = 1 / width if width > 0 else INFINITY

cdef inline void buckets_close(Buckets* queue) noexcept nogil:
    free(queue.pool)

cdef inline bint buckets_any(Buckets* queue) noexcept nogil:
    return queue.chunks_in_use > 0 or queue.overflow.count > 0

cdef inline bint buckets_any_current(Buckets* queue) noexcept nogil:
    """Whether the bucket that was last taken from holds more."""
    return queue.tops[queue.current] != 0

cdef inline Index _new_chunk(Buckets* queue, Index below) except -1 nogil:
    cdef Index size, start = queue.spare - CHUNK_SLOTS
    if queue.spare:
        queue.spare = queue.pool[start]
    else:
        if queue.pool_used == queue.pool_size:
            size = 2 * queue.pool_size + FIRST_CHUNKS * CHUNK_SLOTS
            resize(&queue.pool, size * sizeof(uint32_t))
            queue.pool_size = size
        start = queue.pool_used
        queue.pool_used += CHUNK_SLOTS
    queue.pool[start] = below
    queue.chunks_in_use += 1
    return start + 1

cdef inline int32_t buckets_add(Buckets* queue, Index node, double cost) except -1 nogil:
    # If the buckets have no width this is inf or NaN, so the node goes to the heap.
    cdef double place = (cost - queue.base) * queue.per_cost
    if not place < BUCKET_COUNT:
        return heap_push(queue.overflow, cost, node)
    cdef Index bucket = max(<Index>place, queue.current)
    cdef Index top = queue.tops[bucket]
    if not top & (CHUNK_SLOTS - 1):
        top = _new_chunk(queue, top)
    queue.pool[top] = node
    queue.tops[bucket] = top + 1
    return 0

cdef inline Index buckets_take(Buckets* queue, uint32_t** nodes) except -1 nogil:
    """Take fewer than CHUNK_SLOTS of the cheapest nodes. `nodes` is good until the next add."""
    cdef Heap* overflow = queue.overflow
    cdef double cost
    cdef Index work = 0, checked = 0
    if not queue.chunks_in_use:
        queue.base, queue.current = overflow.entries[0].key, 0
        queue.lone = heap_pop(overflow)
        while overflow.count:
            cost = overflow.entries[0].key
            if not (cost - queue.base) * queue.per_cost < BUCKET_COUNT:
                break
            buckets_add(queue, heap_pop(overflow), cost)
            work += WORK_A_POP
            check_every(&checked, work, 0)
        nodes[0] = &queue.lone
        return 1
    while not queue.tops[queue.current]:
        queue.current += 1
    cdef Index top = queue.tops[queue.current]
    cdef Index start = (top - 1) & -CHUNK_SLOTS
    queue.tops[queue.current] = queue.pool[start]
    queue.pool[start], queue.spare = queue.spare, start + CHUNK_SLOTS
    queue.chunks_in_use -= 1
    nodes[0] = queue.pool + start + 1
    return top - start - 1
