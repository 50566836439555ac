"""Components: groups of tracks that all light each other.

This is Tarjan's algorithm with its own stack, so no chain is too deep. It closes a component only
after all that the component reaches, which numbers them in an order that later passes rely on.
"""

from cython import address, cast, cclass, final, nogil, pointer, sizeof, struct
from cython.cimports.gridwalk.native.interrupts import check_every
from cython.cimports.gridwalk.native.memory import Block, allocate, allocate_zeros
from cython.cimports.gridwalk.native.types import Index
from cython.cimports.gridwalk.puzzles.beams.kernels.tracks import Tracks
from cython.cimports.libc.limits import INT_MAX
from cython.cimports.libc.stdint import int32_t

Visit = struct(track=int32_t, next_end=int32_t, lowest=int32_t)


@final
@cclass
class Components:
    def __init__(self, tracks: Tracks) -> None:
        slots: Index = tracks.count + 2
        self.memory = allocate(3 * slots, sizeof(int32_t))
        self.of_track = cast(pointer[int32_t], self.memory.data)
        self.members = self.of_track + slots
        self.first_member = self.members + slots
        self.of_track[0] = self.first_member[1] = 0

        # `rank` is 0 before a track is met, then its height on `unsorted`, then INT_MAX.
        work: Block = allocate_zeros(2 * slots, sizeof(int32_t))
        rank = cast(pointer[int32_t], work.data)
        unsorted: pointer[int32_t] = rank + slots
        rank[0] = INT_MAX
        path_memory: Block = allocate(slots, sizeof(Visit))
        path = cast(pointer[Visit], path_memory.data)
        height: int32_t = 0
        placed: Index = 0
        moves: Index = 0
        checked: Index = 0
        root: int32_t
        with nogil:
            for root in range(1, tracks.count + 1):
                if rank[root]:
                    continue
                visit: pointer[Visit] = path + 1
                visit.track, visit.next_end = root, 0
                rank[root] = visit.lowest = height = 1
                unsorted[1] = root
                while visit != path:
                    moves += 1
                    check_every(address(checked), moves + placed, 4 * slots)
                    track: int32_t = visit.track
                    if visit.next_end < 2:
                        lit: int32_t = tracks.tracks[track].lights[visit.next_end]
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
                    lowest: int32_t = visit.lowest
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
                        check_every(address(checked), moves + placed, 4 * slots)
                    self.first_member[self.count + 1] = placed
