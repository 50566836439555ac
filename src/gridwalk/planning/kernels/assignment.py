"""Giving people to facilities in order of rising cost, until those are full.

Each facility has a queue of cells, sorted by cost. A heap merges the queues.
"""

from cython import address, cast, cclass, double, final, nogil, pointer, sizeof, struct
from cython.cimports.gridwalk.native.heap import Heap, heap_pop, heap_push
from cython.cimports.gridwalk.native.interrupts import check_every
from cython.cimports.gridwalk.native.memory import Block, allocate_zeros, data_of
from cython.cimports.gridwalk.native.types import Index
from cython.cimports.libc.stdint import int32_t
from cython.cimports.libc.stdlib import free

Queue = struct(cells=pointer[int32_t], costs=pointer[double], next=Index, count=Index)


@final
@cclass
class Assignment:
    """It updates four arrays in place, which the caller must keep alive.

    `people` has a number for each cell. `room`, `served` and `farthest` have one for each facility.
    """

    people: pointer[double]
    room: pointer[double]
    served: pointer[double]
    farthest: pointer[double]
    memory: Block
    queues: pointer[Queue]
    arrays: dict
    heap: Heap

    def __init__(self, people: object, room: object, served: object, farthest: object) -> None:
        self.people = cast(pointer[double], data_of(people, people.nbytes))
        self.room = cast(pointer[double], data_of(room, room.nbytes))
        self.served = cast(pointer[double], data_of(served, room.nbytes))
        self.farthest = cast(pointer[double], data_of(farthest, room.nbytes))
        self.memory = allocate_zeros(len(room), sizeof(Queue))
        self.queues = cast(pointer[Queue], self.memory.data)
        self.arrays = {}

    def __dealloc__(self) -> None:
        free(self.heap.entries)

    def enqueue(self, facility: Index, cells: object, costs: object) -> None:
        """Give a facility whose queue is empty its next cells."""
        queue: pointer[Queue] = self.queues + facility
        self.arrays[facility] = cells, costs
        queue.next, queue.count = 0, len(cells)
        if queue.count and self.room[facility] > 0:
            queue.cells = cast(pointer[int32_t], data_of(cells, queue.count * sizeof(int32_t)))
            queue.costs = cast(pointer[double], data_of(costs, queue.count * sizeof(double)))
            heap_push(address(self.heap), queue.costs[0], facility)

    def run(self) -> Index:
        """Go on until a facility with room has emptied its queue. Returns it, or -1 at the end."""
        emptied: Index = -1
        work: Index = 0
        checked: Index = 0
        with nogil:
            while self.heap.count:
                facility: Index = heap_pop(address(self.heap))
                queue: pointer[Queue] = self.queues + facility
                cell: Index = queue.cells[queue.next]
                taken: double = min(self.people[cell], self.room[facility])
                if taken > 0:
                    self.people[cell] -= taken
                    self.room[facility] -= taken
                    self.served[facility] += taken
                    self.farthest[facility] = queue.costs[queue.next]
                if self.room[facility] > 0:
                    while queue.next < queue.count and self.people[queue.cells[queue.next]] <= 0:
                        queue.next += 1
                    if queue.next == queue.count:
                        emptied = facility
                        break
                    heap_push(address(self.heap), queue.costs[queue.next], facility)
                work += 1
                check_every(address(checked), work, 0)
        return emptied
