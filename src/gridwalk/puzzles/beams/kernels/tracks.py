"""Tracks: the pieces that a cave falls into.

Take a splitter as clear along its axis and as a wall on its flat sides. A beam's path can then be
walked backwards, so two paths never merge, and the cave falls into disjoint tracks: each is a loop,
or ends on both sides at the border or at a flat side. A tile lies on at most two tracks.

Light on a splitter's flat side lights the whole track through that splitter, so tracks form a graph
with at most two edges out of each. An entry is one end of a track, and lights exactly what that
track reaches. Only the tracks that some entry reaches are walked.

A loop over empty tiles would end in a mispredicted branch at every mirror. So the distance to the
next mirror is first worked out for all cells, in vectors, and a walk jumps from one to the next.
That pays only while those tables fit the cache.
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
    inline,
    nogil,
    pointer,
    sizeof,
    void,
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
    UP,
    UPRIGHT,
    Optics,
)
from cython.cimports.gridwalk.puzzles.beams.kernels.tracks import CLEAR, ONE_TILE, SIGHT, Track
from cython.cimports.libc.stdint import int32_t, uint8_t, uint32_t
from cython.cimports.libc.string import memcpy, memset


@final
@cclass
class Tracks:
    def __init__(self, optics: Optics, most_tabulated: Index = 1 << 18) -> None:
        self.optics = optics
        self.entries = 2 * (optics.width + optics.height)
        self.track_memory = allocate(self.entries + optics.splitters + 2, sizeof(Track))
        self.tile_memory = allocate(2 * optics.size + SIGHT, sizeof(int32_t))
        self.entry_memory = allocate_zeros(self.entries, sizeof(int32_t))
        splitter_memory: Block = allocate_zeros(optics.size, sizeof(int32_t))
        self.tracks = cast(pointer[Track], self.track_memory.data)
        self.tiles = cast(pointer[int32_t], self.tile_memory.data)
        self.of_entry = cast(pointer[int32_t], self.entry_memory.data)
        self.of_splitter = cast(pointer[int32_t], splitter_memory.data)
        heading: int32_t
        index: Index
        for heading in range(HEADINGS):
            for index in range(SIGHT):
                self.offsets[heading][index] = index * optics.steps[heading]
            for index in range(BORDER + 1):
                self.turns[index][heading] = optics.turns[index][heading]
            self.turns[CLEAR % ONE_TILE][heading] = heading
        if optics.size <= most_tabulated:
            ahead_memory: Block = allocate(HEADINGS * (optics.size + SIGHT) + SIGHT, 1)
            self._look_ahead(cast(pointer[uint8_t], ahead_memory.data))
        with nogil:
            self._walk_entries()
            self._walk_inner_tracks()
        self.tracks[self.count + 1].first_tile = self.tile_count
        self.of_splitter = NULL

    @cfunc
    @nogil
    @exceptval(check=False)
    def _look_ahead(self, memory: pointer[uint8_t]) -> void:
        """Fill `ahead`: for each cell and heading, the next mirror or splitter and its distance.

        Each entry is the least of those of the cells that follow, each plus its distance.
        """
        size: Index = self.optics.size
        stride: Index = self.optics.stride
        grid: pointer[uint8_t] = self.optics.tiles
        heading: int32_t
        index: Index
        memset(memory, CLEAR, SIGHT)
        for heading in range(HEADINGS):
            self.ahead[heading] = memory + SIGHT + heading * (size + SIGHT)
            memset(self.ahead[heading] + size, CLEAR, SIGHT)
        # The two vertical tables serve as scratch space for the horizontal ones.
        own: pointer[uint8_t] = self.ahead[UP]
        scratch: pointer[uint8_t] = self.ahead[DOWN]
        for index in range(size):
            own[index] = CLEAR if grid[index] == EMPTY else grid[index]
        # These are RIGHT and LEFT.
        for heading in range(DOWN):
            _least_of_four(scratch, own, size, self.optics.steps[heading])
            _least_of_four(self.ahead[heading], scratch, size, 4 * self.optics.steps[heading])
        memset(scratch + size - stride, BORDER, stride)
        index = size - 2 * stride
        while index >= 0:
            _extend(scratch + index, own + index, scratch + index + stride, stride)
            index -= stride
        index = stride
        while index < size:
            _extend(own + index, own + index, own + index - stride, stride)
            index += stride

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
        tiles: pointer[int32_t] = self.tiles
        count: Index = self.tile_count
        of_splitter: pointer[int32_t] = self.of_splitter
        steps: pointer[Index] = self.optics.steps
        track: int32_t = self.count
        next_check: Index = self.checked + CHECK_INTERVAL
        grid: pointer[uint8_t] = self.optics.tiles
        tile: uint8_t
        covered = declare(int32_t[SIGHT])
        index: Index
        while True:
            if self.ahead[0]:
                seen: uint8_t = self.ahead[heading][cell]
                # All the cells in sight are listed, and those past a mirror are overwritten later.
                for index in range(SIGHT):
                    covered[index] = cast(uint32_t, cell) + self.offsets[heading][index]
                memcpy(tiles + count, covered, sizeof(covered))
                count += seen // ONE_TILE
                cell += self.offsets[heading][seen // ONE_TILE]
                tile = seen % ONE_TILE
            else:
                step: Index = steps[heading]
                while grid[cell] == EMPTY:
                    tiles[count] = cell
                    count += 1
                    cell += step
                tiles[count], tile = cell, grid[cell]
            turn: int32_t = self.turns[tile][heading]
            if count >= next_check:
                check_every(address(self.checked), count, 2 * self.optics.size)
                next_check = count + CHECK_INTERVAL
            if turn >= SPLIT:
                break
            if cell == origin:
                cell = 0
                break
            # A mirror writes to a dummy slot (cell 1, in the border), which saves a branch.
            of_splitter[1 + (cell - 1) * (cast(uint8_t, tile - UPRIGHT) < 2)] = track
            count += 1
            heading = turn
            cell += steps[turn]
        self.tile_count, self.last_heading = count, heading
        return cell


@cfunc
@inline
@nogil
@exceptval(check=False)
def _least_of_four(
    result: pointer[uint8_t], shorter: pointer[uint8_t], size: Index, step: Index
) -> void:
    """Extend each look ahead from `step` cells to four times as many, as the least of four."""
    distance: uint8_t = ONE_TILE * max(step, -step)
    cell: Index
    for cell in range(size):
        second: uint8_t = shorter[cell + step] + distance
        third: uint8_t = shorter[cell + 2 * step] + 2 * distance
        fourth: uint8_t = shorter[cell + 3 * step] + 3 * distance
        result[cell] = min(min(shorter[cell], second), min(third, fourth))


@cfunc
@inline
@nogil
@exceptval(check=False)
def _extend(
    row: pointer[uint8_t], own: pointer[uint8_t], next_row: pointer[uint8_t], width: Index
) -> void:
    x: Index
    for x in range(width):
        farther: uint8_t = next_row[x] + ONE_TILE
        row[x] = min(own[x], farther)
