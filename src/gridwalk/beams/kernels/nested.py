"""Count every entry's tiles by building on what is already lit.

A component lights all that any of its successors lights. So each picks its heaviest successor as
its base, which makes a forest, and a walk down that forest lights only what each component adds to
its base, and puts it out again on the way back. Any choice of base gives the right counts; a heavy
one makes the additions small. A giant component is thus lit once, and so is a chain of any length.

Each tile counts the lit tracks on it, so that crossings are counted once.
"""

from array import array

import cython
from cython.cimports.gridwalk.beams.kernels.components import Components
from cython.cimports.gridwalk.beams.kernels.tracks import Track, Tracks
from cython.cimports.gridwalk.kernels.memory import Block, address, allocate, allocate_zeros
from cython.cimports.gridwalk.kernels.pulse import PULSE_EVERY, pace

Node = cython.struct(
    weight=cython.uint,
    base=cython.int,
    first_child=cython.int,
    sibling=cython.int,
    linked=cython.int,
    lit_tiles=cython.int,
    lit_tracks=cython.int,
)


def count_nested(tracks: Tracks, components: Components, effort: float) -> array | None:
    """Each entry's count, or None once it has lit each tile `effort` times on average."""
    memory: Block = allocate_zeros(components.count + 1, cython.sizeof(Node))
    nodes = cython.cast(cython.pointer[Node], memory.data)
    lamp: Lamp = Lamp(tracks)
    budget: cython.double = effort * (tracks.tile_count + tracks.count)
    with cython.nogil:
        _choose_bases(tracks, components, nodes)
        _link_forest(tracks, components, nodes)
        at: cython.int = nodes[0].first_child
        while at and lamp.work <= budget:
            lamp.light(components.members[components.first_member[at]])
            nodes[at].lit_tiles, nodes[at].lit_tracks = lamp.lit_tiles, lamp.lit_tracks
            if nodes[at].first_child:
                at = nodes[at].first_child
                continue
            while at and not nodes[at].sibling:
                at = nodes[at].base
            if at:
                base: cython.pointer[Node] = nodes + nodes[at].base
                lamp.put_out(base.lit_tracks)
                lamp.lit_tiles = base.lit_tiles
                at = nodes[at].sibling
    if at:
        return None
    result = array("i", [0]) * tracks.entries
    counts = cython.cast(cython.p_int, address(result, 4 * tracks.entries))
    entry: cython.Py_ssize_t
    for entry in range(tracks.entries):
        counts[entry] = nodes[components.of_track[tracks.of_entry[entry]]].lit_tiles
    return result


@cython.cfunc
@cython.nogil
@cython.exceptval(-1, check=False)
def _choose_bases(
    tracks: Tracks, components: Components, nodes: cython.pointer[Node]
) -> cython.int:
    """A component's weight is the most tiles on any one path from it."""
    due: cython.Py_ssize_t = 0
    at: cython.Py_ssize_t
    member: cython.Py_ssize_t
    end: cython.int
    for at in range(1, components.count + 1):
        own: cython.uint = 0
        base: cython.int = 0
        for member in range(components.first_member[at], components.first_member[at + 1]):
            track: cython.pointer[Track] = tracks.tracks + components.members[member]
            own += track[1].first_tile - track.first_tile
            for end in range(2):
                other: cython.int = components.of_track[track.lights[end]]
                if other != at and nodes[other].weight > nodes[base].weight:
                    base = other
            pace(cython.address(due), member, tracks.count)
        nodes[at].base, nodes[at].weight = base, own + nodes[base].weight
    return 0


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _link_forest(
    tracks: Tracks, components: Components, nodes: cython.pointer[Node]
) -> cython.void:
    """Link what lies between the entries and the root, node 0. No other count is needed."""
    heaviest: cython.int = 0
    entry: cython.Py_ssize_t
    for entry in range(tracks.entries):
        at: cython.int = components.of_track[tracks.of_entry[entry]]
        heaviest = at if nodes[at].weight > nodes[heaviest].weight else heaviest
    # The first to be linked is the last to be lit, and is never put out.
    for entry in range(-1, tracks.entries):
        at = heaviest if entry < 0 else components.of_track[tracks.of_entry[entry]]
        while at and not nodes[at].linked:
            base: cython.int = nodes[at].base
            nodes[at].linked, nodes[at].sibling = True, nodes[base].first_child
            nodes[base].first_child = at
            at = base


@cython.final
@cython.cclass
class Lamp:
    """The lit tracks, in the order in which they came on, and the light on each tile."""

    tracks: Tracks
    memory: tuple[Block, Block, Block]
    order: cython.p_int
    is_on: cython.p_uchar
    light_on: cython.p_uchar
    lit_tracks: cython.Py_ssize_t
    lit_tiles: cython.Py_ssize_t
    work: cython.Py_ssize_t
    due: cython.Py_ssize_t

    def __init__(self, tracks: Tracks) -> None:
        order: Block = allocate(tracks.count + 1, cython.sizeof(cython.int))
        is_on: Block = allocate_zeros(tracks.count + 1, 1)
        light_on: Block = allocate_zeros(tracks.optics.size, 1)
        self.tracks, self.memory = tracks, (order, is_on, light_on)
        self.order = cython.cast(cython.p_int, order.data)
        self.is_on = cython.cast(cython.p_uchar, is_on.data)
        self.light_on = cython.cast(cython.p_uchar, light_on.data)
        self.is_on[0] = True

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def light(self, first: cython.int) -> cython.int:
        """Switch on a track that is off, and all that it reaches."""
        order: cython.p_int = self.order
        is_on: cython.p_uchar = self.is_on
        head: cython.Py_ssize_t = self.lit_tracks
        tail: cython.Py_ssize_t = head + 1
        order[head], is_on[first] = first, True
        end: cython.int
        while head < tail:
            track: cython.pointer[Track] = self.tracks.tracks + order[head]
            head += 1
            for end in range(2):
                lit: cython.int = track.lights[end]
                order[tail] = lit
                tail += not is_on[lit]
                is_on[lit] = True
            self._shine(track, 1)
        self.lit_tracks = tail
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def put_out(self, keep: cython.Py_ssize_t) -> cython.int:
        """Switch off all but the first `keep` tracks."""
        while self.lit_tracks > keep:
            self.lit_tracks -= 1
            self.is_on[self.order[self.lit_tracks]] = False
            self._shine(self.tracks.tracks + self.order[self.lit_tracks], -1)
        return 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def _shine(self, track: cython.pointer[Track], change: cython.int) -> cython.int:
        tiles: cython.p_int = self.tracks.tiles
        light_on: cython.p_uchar = self.light_on
        start: cython.Py_ssize_t = track.first_tile
        end: cython.Py_ssize_t = track[1].first_tile
        index: cython.Py_ssize_t
        self.work += end - start + 1
        while start < end:
            stop: cython.Py_ssize_t = min(end, start + PULSE_EVERY)
            were_dark: cython.Py_ssize_t = 0
            for index in range(start, stop):
                tile: cython.int = tiles[index]
                were_dark += light_on[tile] == 0
                light_on[tile] += change
            self.lit_tiles += were_dark
            start = stop
            pace(cython.address(self.due), self.work - (end - stop), 0)
        return 0
