# Dial's queue for small integer costs: a ring of buckets, one for each cost, as linked lists.
#
# No cost may be added that is RING_SIZE or more above the last one taken. Its owner frees `links`.

from libc.stdint cimport int32_t, int64_t, uint32_t
from libc.string cimport memset

from gridwalk.native.memory cimport resize
from gridwalk.native.types cimport Index

cdef enum:
    # Buckets are counted in groups, so that a long empty stretch is passed quickly.
    GROUP_SIZE = 64
    GROUP_COUNT = 64
    RING_SIZE = GROUP_SIZE * GROUP_COUNT

cdef struct Link:
    int32_t node
    # Links count from 1, and 0 ends a list.
    uint32_t next

cdef struct Ring:
    Link* links
    Index count, used, capacity
    uint32_t spare
    # The cost that was last taken.
    int64_t cost
    uint32_t firsts[RING_SIZE]
    uint32_t group_counts[GROUP_COUNT]

cdef inline void ring_clear(Ring* ring) noexcept nogil:
    if ring.count:
        memset(ring.firsts, 0, sizeof(ring.firsts))
        memset(ring.group_counts, 0, sizeof(ring.group_counts))
    ring.count = ring.used = ring.spare = ring.cost = 0

cdef inline int32_t ring_add(Ring* ring, int32_t node, int64_t cost) except -1 nogil:
    cdef uint32_t link = ring.spare, bucket = cost & (RING_SIZE - 1)
    if link:
        ring.spare = ring.links[link].next
    else:
        if ring.used + 1 >= ring.capacity:
            resize(&ring.links, (2 * ring.used + RING_SIZE) * sizeof(Link))
            ring.capacity = 2 * ring.used + RING_SIZE
        link = ring.used = ring.used + 1
    ring.links[link].node, ring.links[link].next = node, ring.firsts[bucket]
    ring.firsts[bucket] = link
    ring.group_counts[bucket // GROUP_SIZE] += 1
    ring.count += 1
    return 0

cdef inline bint ring_has_equal(Ring* ring) noexcept nogil:
    """Whether there is another node at the cost that was last taken."""
    return ring.firsts[ring.cost & (RING_SIZE - 1)] != 0

cdef inline int32_t ring_take(Ring* ring) noexcept nogil:
    cdef uint32_t link, bucket = ring.cost & (RING_SIZE - 1)
    while not ring.firsts[bucket]:
        ring.cost += 1 if ring.group_counts[bucket // GROUP_SIZE] else GROUP_SIZE - bucket % GROUP_SIZE
        bucket = ring.cost & (RING_SIZE - 1)
    link = ring.firsts[bucket]
    ring.firsts[bucket], ring.links[link].next, ring.spare = ring.links[link].next, ring.spare, link
    ring.group_counts[bucket // GROUP_SIZE] -= 1
    ring.count -= 1
    return ring.links[link].node
