"""Connected regions, for ground on which every move is reversible.

There, two cells are joined by a route only if they share a region, so "no route" needs no search.
"""

from cython import address, cast, nogil, pointer, sizeof
from cython.cimports.gridwalk.native.interrupts import check_every
from cython.cimports.gridwalk.native.memory import Block, allocate, allocate_zeros
from cython.cimports.gridwalk.native.types import Index
from cython.cimports.gridwalk.search.kernels.graph import Graph, GridGraph, moves_at
from cython.cimports.libc.stdint import int32_t, uint32_t


def label_regions(grid: GridGraph) -> memoryview:
    """Each cell's region. Blocked cells are in region 0."""
    graph: Graph = grid.graph
    label_memory: Block = allocate_zeros(graph.size, sizeof(int32_t))
    queue_memory: Block = allocate(graph.size, sizeof(int32_t))
    labels = cast(pointer[int32_t], label_memory.data)
    queue = cast(pointer[int32_t], queue_memory.data)
    work: Index = 0
    checked: Index = 0
    seed: Index
    d: int32_t
    with nogil:
        for seed in range(graph.size):
            head: Index = 0
            tail: Index = 0
            if not labels[seed] and not graph.blocked[seed]:
                labels[seed], queue[0], tail = seed + 1, seed, 1
            check_every(address(checked), seed + work, 0)
            while head < tail:
                cell: Index = queue[head]
                moves: uint32_t = moves_at(address(graph), cell)
                for d in range(graph.directions):
                    other: Index = cell + graph.offsets[d]
                    if moves >> d & 1 and not labels[other]:
                        labels[other], queue[tail] = seed + 1, other
                        tail += 1
                head, work = head + 1, work + 1
                check_every(address(checked), seed + work, 0)
    return memoryview(label_memory).cast("i")
