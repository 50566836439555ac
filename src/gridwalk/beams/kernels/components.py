"""Components: groups of tracks that all light each other.

This is Tarjan's algorithm with its own stack, so no chain is too deep. It closes a component only
after all that the component reaches, which numbers them in an order that later passes rely on.
"""

import cython
from cython.cimports.gridwalk.beams.kernels.tracks import Tracks
from cython.cimports.gridwalk.kernels.memory import Block, allocate, allocate_zeros
from cython.cimports.gridwalk.kernels.pulse import pace
from cython.cimports.libc.limits import INT_MAX

Visit = cython.struct(track=cython.int, next_end=cython.int, lowest=cython.int)


@cython.final
@cython.cclass
class Components:
    def __init__(self, tracks: Tracks) -> None:
        slots: cython.Py_ssize_t = tracks.count + 2
        self.memory = allocate(3 * slots, cython.sizeof(cython.int))
        self.of_track = cython.cast(cython.p_int, self.memory.data)
        self.members = self.of_track + slots
        self.first_member = self.members + slots
        self.of_track[0] = self.first_member[1] = 0

        # `rank` is 0 before a track is met, then its height on `unsorted`, then INT_MAX.
        work: Block = allocate_zeros(2 * slots, cython.sizeof(cython.int))
        rank = cython.cast(cython.p_int, work.data)
        unsorted: cython.p_int = rank + slots
        rank[0] = INT_MAX
        path_memory: Block = allocate(slots, cython.sizeof(Visit))
        path = cython.cast(cython.pointer[Visit], path_memory.data)
        height: cython.int = 0
        placed: cython.Py_ssize_t = 0
        moves: cython.Py_ssize_t = 0
        due: cython.Py_ssize_t = 0
        root: cython.int
        with cython.nogil:
            for root in range(1, tracks.count + 1):
                if rank[root]:
                    continue
                visit: cython.pointer[Visit] = path + 1
                visit.track, visit.next_end = root, 0
                rank[root] = visit.lowest = height = 1
                unsorted[1] = root
                while visit != path:
                    moves += 1
                    pace(cython.address(due), moves + placed, 4 * slots)
                    track: cython.int = visit.track
                    if visit.next_end < 2:
                        lit: cython.int = tracks.tracks[track].lights[visit.next_end]
                        visit.next_end += 1
                        if rank[lit]:
                            visit.lowest = min(visit.lowest, rank[lit])
                            continue
                        height += 1
                        unsorted[height] = lit
                        visit += 1
                        visit.track, visit.next_end = lit, 0
                        rank[lit] = visit.lowest = height
                        continue
                    lowest: cython.int = visit.lowest
                    visit -= 1
                    if lowest < rank[track]:
                        visit.lowest = min(visit.lowest, lowest)
                        continue
                    self.count += 1
                    while height >= lowest:
                        track = unsorted[height]
                        height -= 1
                        rank[track] = INT_MAX
                        self.of_track[track] = self.count
                        self.members[placed] = track
                        placed += 1
                        pace(cython.address(due), moves + placed, 4 * slots)
                    self.first_member[self.count + 1] = placed
