"""Connected regions, for ground on which every move can be taken back.

There, two cells are joined by a route only if one flood covers both, so "no route" needs no search.
"""

import cython
from cython.cimports.gridwalk.kernels.memory import Block, allocate, allocate_zeros
from cython.cimports.gridwalk.kernels.pulse import pace
from cython.cimports.gridwalk.routing.kernels.ground import Ground, Layout, moves_at


def label_regions(ground: Ground) -> memoryview:
    """Each cell's region. Blocked cells are in region 0."""
    at: Layout = ground.layout
    label_memory: Block = allocate_zeros(at.size, 4)
    queue_memory: Block = allocate(at.size, 4)
    labels = cython.cast(cython.p_int, label_memory.data)
    queue = cython.cast(cython.p_int, queue_memory.data)
    work: cython.Py_ssize_t = 0
    due: cython.Py_ssize_t = 0
    seed: cython.Py_ssize_t
    d: cython.int
    with cython.nogil:
        for seed in range(at.size):
            head: cython.Py_ssize_t = 0
            tail: cython.Py_ssize_t = 0
            if not labels[seed] and not at.blocked[seed]:
                labels[seed], queue[0], tail = seed + 1, seed, 1
            pace(cython.address(due), seed + work, 0)
            while head < tail:
                cell: cython.Py_ssize_t = queue[head]
                moves: cython.uint = moves_at(cython.address(at), cell)
                for d in range(at.directions):
                    other: cython.Py_ssize_t = cell + at.offsets[d]
                    if moves >> d & 1 and not labels[other]:
                        labels[other], queue[tail] = seed + 1, other
                        tail += 1
                head, work = head + 1, work + 1
                pace(cython.address(due), seed + work, 0)
    return memoryview(label_memory).cast("i")
