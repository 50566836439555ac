"""Tracks: the pieces that a cave falls into.

Take a splitter as clear along its axis and as a wall on its flat sides. A beam's path can then be
walked backwards, so two paths never merge, and the cave falls into disjoint tracks: each is a loop,
or ends on both sides at the border or at a flat side. A tile lies on at most two tracks.

Light on a splitter's flat side lights the whole track through that splitter, so tracks form a graph
with at most two edges out of each. An entry is one end of a track, and lights exactly what that
track reaches. Only the tracks that some entry reaches are walked.
"""

from cython import (
    NULL,
    address,
    cast,
    cclass,
    cfunc,
    declare,
    exceptval,
    final,
    nogil,
    pointer,
    sizeof,
)
from cython.cimports.gridwalk.native.interrupts import CHECK_INTERVAL, check_every
from cython.cimports.gridwalk.native.memory import Block, allocate, allocate_zeros
from cython.cimports.gridwalk.native.types import Index
from cython.cimports.gridwalk.puzzles.beams.kernels.optics import (
    BORDER,
    DOWN,
    EMPTY,
    HEADINGS,
    LEFT,
    LEVEL,
    RIGHT,
    SIDE_BOUNDS,
    SPLIT,
    UPRIGHT,
    Optics,
)
from cython.cimports.gridwalk.puzzles.beams.kernels.tracks import Track
from cython.cimports.libc.stdint import int32_t, uint8_t


@final
@cclass
class Tracks:
    def __init__(self, optics: Optics) -> None:
        self.optics = optics
        self.entries = 2 * (optics.width + optics.height)
        self.track_memory = allocate(self.entries + optics.splitters + 2, sizeof(Track))
        self.tile_memory = allocate(2 * optics.size, sizeof(int32_t))
        self.entry_memory = allocate_zeros(self.entries, sizeof(int32_t))
        splitter_memory: Block = allocate_zeros(optics.size, sizeof(int32_t))
        self.tracks = cast(pointer[Track], self.track_memory.data)
        self.tiles = cast(pointer[int32_t], self.tile_memory.data)
        self.of_entry = cast(pointer[int32_t], self.entry_memory.data)
        self.of_splitter = cast(pointer[int32_t], splitter_memory.data)
        with nogil:
            self._walk_entries()
            self._walk_inner_tracks()
        self.tracks[self.count + 1].first_tile = self.tile_count
        self.of_splitter = NULL

    @cfunc
    @nogil
    @exceptval(-1, check=False)
    def _walk_entries(self) -> int32_t:
        width: Index = self.optics.width
        height: Index = self.optics.height
        side_start = declare(Index[SIDE_BOUNDS])
        side_start[:] = [0, height, 2 * height, 2 * height + width, self.entries]
        heading: int32_t
        entry: Index
        cell: Index
        for heading in range(HEADINGS):
            for entry in range(side_start[heading], side_start[heading + 1]):
                if self.of_entry[entry]:
                    continue
                along: Index = entry - side_start[heading]
                if heading < DOWN:
                    cell = self.optics.cell_at(width - 1 if heading == LEFT else 0, along)
                else:
                    cell = self.optics.cell_at(along, 0 if heading == DOWN else height - 1)
                track: pointer[Track] = self._begin()
                self.of_entry[entry] = self.count
                cell = self._walk(cell, heading, -1)
                if self.optics.tiles[cell] != BORDER:
                    track.lights[0] = cell
                    continue
                # The far end is another entry, with the same track.
                back: int32_t = self.last_heading ^ 1
                cell += self.optics.steps[back]
                along = cell // (width + 1) - 1 if back < DOWN else cell % (width + 1)
                self.of_entry[side_start[back] + along] = self.count
        return 0

    @cfunc
    @nogil
    @exceptval(-1, check=False)
    def _walk_inner_tracks(self) -> int32_t:
        """Turn each end from a splitter's cell into its track, walking those not yet met."""
        done: Index = 0
        end: int32_t
        while done < self.count:
            done += 1
            for end in range(2):
                cell: Index = self.tracks[done].lights[end]
                if cell and not self.of_splitter[cell]:
                    heading: int32_t = RIGHT if self.optics.tiles[cell] == LEVEL else DOWN
                    track: pointer[Track] = self._begin()
                    self.of_splitter[cell] = self.count
                    self.tiles[self.tile_count] = cell
                    self.tile_count += 1
                    # The entries have taken every track that meets the border.
                    track.lights[0] = self._walk(cell + self.optics.steps[heading], heading, cell)
                    if track.lights[0]:
                        heading ^= 1
                        track.lights[1] = self._walk(cell + self.optics.steps[heading], heading, -1)
                self.tracks[done].lights[end] = self.of_splitter[cell]
        return 0

    @cfunc
    @nogil
    @exceptval(check=False)
    def _begin(self) -> pointer[Track]:
        self.count += 1
        track: pointer[Track] = self.tracks + self.count
        track.first_tile = self.tile_count
        track.lights[0] = track.lights[1] = 0
        return track

    @cfunc
    @nogil
    @exceptval(-1, check=False)
    def _walk(self, cell: Index, heading: int32_t, origin: Index) -> Index:
        """Add tiles to the newest track. Returns the cell that ends it, or 0 back at `origin`."""
        grid: pointer[uint8_t] = self.optics.tiles
        tiles: pointer[int32_t] = self.tiles
        count: Index = self.tile_count
        of_splitter: pointer[int32_t] = self.of_splitter
        steps: pointer[Index] = self.optics.steps
        turns: pointer[uint8_t] = self.optics.turns[0]
        track: int32_t = self.count
        next_check: Index = self.checked + CHECK_INTERVAL
        step: Index = steps[heading]
        while True:
            tile: uint8_t = grid[cell]
            while tile == EMPTY:
                tiles[count] = cell
                count += 1
                cell += step
                tile = grid[cell]
            turn: int32_t = turns[HEADINGS * tile + heading]
            if count >= next_check:
                check_every(address(self.checked), count, 2 * self.optics.size)
                next_check = count + CHECK_INTERVAL
            if turn >= SPLIT:
                break
            if cell == origin:
                cell = 0
                break
            # A mirror writes to a dummy slot (cell 1, in the border), which saves a branch.
            of_splitter[1 + (cell - 1) * (tile >= UPRIGHT)] = track
            tiles[count] = cell
            count += 1
            heading, step = turn, steps[turn]
            cell += step
        self.tile_count, self.last_heading = count, heading
        return cell
