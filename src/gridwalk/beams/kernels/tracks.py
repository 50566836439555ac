"""Tracks: the pieces that a cave falls into.

Take a splitter as clear along its axis and as a wall on its flat sides. A beam's path can then be
walked backwards, so two paths never merge, and the cave falls into disjoint tracks: each is a loop,
or ends on both sides at the border or at a flat side. A tile lies on at most two tracks.

Light on a splitter's flat side lights the whole track through that splitter, so tracks form a graph
with at most two edges out of each. An entry is one end of a track, and lights exactly what that
track reaches. Only the tracks that some entry reaches are walked.
"""

import cython
from cython.cimports.gridwalk.beams.kernels.optics import (
    BORDER,
    DOWN,
    EMPTY,
    LEFT,
    LEVEL,
    RIGHT,
    SPLIT,
    UPRIGHT,
    Optics,
)
from cython.cimports.gridwalk.beams.kernels.tracks import Track
from cython.cimports.gridwalk.kernels.memory import Block, allocate, allocate_zeros
from cython.cimports.gridwalk.kernels.pulse import PULSE_EVERY, pace


@cython.final
@cython.cclass
class Tracks:
    def __init__(self, optics: Optics) -> None:
        self.optics = optics
        self.entries = 2 * (optics.width + optics.height)
        self.track_memory = allocate(self.entries + optics.splitters + 2, cython.sizeof(Track))
        self.tile_memory = allocate(2 * optics.size, cython.sizeof(cython.int))
        self.entry_memory = allocate_zeros(self.entries, cython.sizeof(cython.int))
        splitter_memory: Block = allocate_zeros(optics.size, cython.sizeof(cython.int))
        self.tracks = cython.cast(cython.pointer[Track], self.track_memory.data)
        self.tiles = cython.cast(cython.p_int, self.tile_memory.data)
        self.of_entry = cython.cast(cython.p_int, self.entry_memory.data)
        self.of_splitter = cython.cast(cython.p_int, splitter_memory.data)
        with cython.nogil:
            self._walk_entries()
            self._walk_inner_tracks()
        self.tracks[self.count + 1].first_tile = self.tile_count
        self.of_splitter = cython.NULL

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def _walk_entries(self) -> cython.int:
        width: cython.Py_ssize_t = self.optics.width
        height: cython.Py_ssize_t = self.optics.height
        side_start = cython.declare(cython.Py_ssize_t[5])
        side_start[:] = [0, height, 2 * height, 2 * height + width, self.entries]
        heading: cython.int
        entry: cython.Py_ssize_t
        cell: cython.Py_ssize_t
        for heading in range(4):
            for entry in range(side_start[heading], side_start[heading + 1]):
                if self.of_entry[entry]:
                    continue
                along: cython.Py_ssize_t = entry - side_start[heading]
                if heading < DOWN:
                    cell = self.optics.cell_at(width - 1 if heading == LEFT else 0, along)
                else:
                    cell = self.optics.cell_at(along, 0 if heading == DOWN else height - 1)
                track: cython.pointer[Track] = self._begin()
                self.of_entry[entry] = self.count
                cell = self._walk(cell, heading, -1)
                if self.optics.tiles[cell] != BORDER:
                    track.lights[0] = cell
                    continue
                # The far end is another entry, with the same track.
                back: cython.int = self.last_heading ^ 1
                cell += self.optics.steps[back]
                along = cell // (width + 1) - 1 if back < DOWN else cell % (width + 1)
                self.of_entry[side_start[back] + along] = self.count
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def _walk_inner_tracks(self) -> cython.int:
        """Turn each end from a splitter's cell into its track, walking those not yet met."""
        done: cython.Py_ssize_t = 0
        end: cython.int
        while done < self.count:
            done += 1
            for end in range(2):
                cell: cython.Py_ssize_t = self.tracks[done].lights[end]
                if cell and not self.of_splitter[cell]:
                    heading: cython.int = RIGHT if self.optics.tiles[cell] == LEVEL else DOWN
                    track: cython.pointer[Track] = self._begin()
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

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _begin(self) -> cython.pointer[Track]:
        self.count += 1
        track: cython.pointer[Track] = self.tracks + self.count
        track.first_tile = self.tile_count
        track.lights[0] = track.lights[1] = 0
        return track

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def _walk(
        self, cell: cython.Py_ssize_t, heading: cython.int, origin: cython.Py_ssize_t
    ) -> cython.Py_ssize_t:
        """Add tiles to the newest track. Returns the cell that ends it, or 0 back at `origin`."""
        grid: cython.p_uchar = self.optics.tiles
        tiles: cython.p_int = self.tiles
        count: cython.Py_ssize_t = self.tile_count
        of_splitter: cython.p_int = self.of_splitter
        steps: cython.pointer[cython.Py_ssize_t] = self.optics.steps
        turns: cython.p_uchar = self.optics.turns[0]
        track: cython.int = self.count
        next_pulse: cython.Py_ssize_t = self.due + PULSE_EVERY
        step: cython.Py_ssize_t = steps[heading]
        while True:
            tile: cython.uchar = grid[cell]
            while tile == EMPTY:
                tiles[count] = cell
                count += 1
                cell += step
                tile = grid[cell]
            turn: cython.int = turns[4 * tile + heading]
            if count >= next_pulse:
                pace(cython.address(self.due), count, 2 * self.optics.size)
                next_pulse = count + PULSE_EVERY
            if turn >= SPLIT:
                break
            if cell == origin:
                cell = 0
                break
            # Mirrors write to cell 1, in the border, which saves a branch.
            of_splitter[1 + (cell - 1) * (tile >= UPRIGHT)] = track
            tiles[count] = cell
            count += 1
            heading, step = turn, steps[turn]
            cell += step
        self.tile_count, self.last_heading = count, heading
        return cell
