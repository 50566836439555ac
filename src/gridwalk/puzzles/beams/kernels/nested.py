"""Count every entry's tiles by building on what is already lit.

A component lights all that any of its successors lights. So each picks its heaviest successor as
its base, which makes a forest, and a walk down that forest lights only what each component adds to
its base, and puts it out again on the way back. Any choice of base gives the right counts; a heavy
one makes the additions small. A giant component is thus lit once, and so is a chain of any length.

Tiles are listed as they turn from dark to lit, so crossings are counted once.
"""

from array import array

from cython import (
    address,
    cast,
    cclass,
    cfunc,
    double,
    exceptval,
    final,
    inline,
    nogil,
    pointer,
    sizeof,
    struct,
    void,
)
from cython.cimports.gridwalk.native.interrupts import CHECK_INTERVAL, check_every
from cython.cimports.gridwalk.native.memory import Block, allocate, allocate_zeros, data_of
from cython.cimports.gridwalk.native.types import Index
from cython.cimports.gridwalk.puzzles.beams.kernels.components import Components
from cython.cimports.gridwalk.puzzles.beams.kernels.tracks import Track, Tracks
from cython.cimports.libc.stdint import int32_t, uint8_t, uint32_t

Node = struct(
    weight=uint32_t,
    base=int32_t,
    first_child=int32_t,
    sibling=int32_t,
    linked=int32_t,
    lit_tiles=int32_t,
    lit_tracks=int32_t,
)


def count_nested(tracks: Tracks, components: Components, effort: float) -> array | None:
    """Each entry's count, or None once it has lit each tile `effort` times on average."""
    memory: Block = allocate_zeros(components.count + 1, sizeof(Node))
    nodes = cast(pointer[Node], memory.data)
    lit_set: LitSet = LitSet(tracks)
    budget: double = effort * (tracks.tile_count + tracks.count)
    with nogil:
        _choose_bases(tracks, components, nodes)
        _link_forest(tracks, components, nodes)
        component: int32_t = nodes[0].first_child
        while component and lit_set.work <= budget:
            lit_set.light(components.members[components.first_member[component]])
            nodes[component].lit_tiles, nodes[component].lit_tracks = (
                lit_set.lit_tiles,
                lit_set.lit_tracks,
            )
            if nodes[component].first_child:
                component = nodes[component].first_child
                continue
            while component and not nodes[component].sibling:
                component = nodes[component].base
            if component:
                base: pointer[Node] = nodes + nodes[component].base
                lit_set.put_out(base.lit_tracks, base.lit_tiles)
                component = nodes[component].sibling
    if component:
        return None
    result = array("i", [0]) * tracks.entries
    counts = cast(pointer[int32_t], data_of(result, tracks.entries * sizeof(int32_t)))
    entry: Index
    for entry in range(tracks.entries):
        counts[entry] = nodes[components.of_track[tracks.of_entry[entry]]].lit_tiles
    return result


def first_highest(counts: array) -> Index:
    """As `counts.index(max(counts))`, which would take a tenth of a full-size cave's time."""
    values = cast(pointer[int32_t], data_of(counts, len(counts) * sizeof(int32_t)))
    best: Index = 0
    index: Index
    for index in range(len(counts)):
        if values[index] > values[best]:
            best = index
    return best


@cfunc
@nogil
@exceptval(-1, check=False)
def _choose_bases(tracks: Tracks, components: Components, nodes: pointer[Node]) -> int32_t:
    """A component's weight is the most tiles on any one path from it."""
    checked: Index = 0
    component: Index
    member: Index
    end: int32_t
    for component in range(1, components.count + 1):
        own: uint32_t = 0
        base: int32_t = 0
        heaviest: uint32_t = 0
        for member in range(
            components.first_member[component], components.first_member[component + 1]
        ):
            track: pointer[Track] = tracks.tracks + components.members[member]
            own += track[1].first_tile - track.first_tile
            for end in range(2):
                other: int32_t = components.of_track[track.lights[end]]
                # The component's own weight is still 0, so it never picks itself.
                weight: uint32_t = nodes[other].weight
                base += (other - base) * (weight > heaviest)
                heaviest = max(heaviest, weight)
            check_every(address(checked), member, tracks.count)
        nodes[component].base, nodes[component].weight = base, own + heaviest
    return 0


@cfunc
@nogil
@exceptval(check=False)
def _link_forest(tracks: Tracks, components: Components, nodes: pointer[Node]) -> void:
    """Link what lies between the entries and the root, node 0. No other count is needed."""
    heaviest: int32_t = 0
    entry: Index
    for entry in range(tracks.entries):
        component: int32_t = components.of_track[tracks.of_entry[entry]]
        heaviest = component if nodes[component].weight > nodes[heaviest].weight else heaviest
    # The first to be linked is the last to be lit, and is never put out.
    for entry in range(-1, tracks.entries):
        component = heaviest if entry < 0 else components.of_track[tracks.of_entry[entry]]
        while component and not nodes[component].linked:
            base: int32_t = nodes[component].base
            nodes[component].linked, nodes[component].sibling = True, nodes[base].first_child
            nodes[base].first_child = component
            component = base


@final
@cclass
class LitSet:
    """The lit tracks and the lit tiles, each in the order in which they came on."""

    tracks: Tracks
    memory: tuple
    order: pointer[int32_t]
    is_on: pointer[uint8_t]
    tile_order: pointer[int32_t]
    is_lit: pointer[uint8_t]
    lit_tracks: Index
    lit_tiles: Index
    work: Index
    checked: Index

    def __init__(self, tracks: Tracks) -> None:
        order: Block = allocate(tracks.count + 1, sizeof(int32_t))
        is_on: Block = allocate_zeros(tracks.count + 1, 1)
        tile_order: Block = allocate(
            min(tracks.tile_count, tracks.optics.size) + 1, sizeof(int32_t)
        )
        is_lit: Block = allocate_zeros(tracks.optics.size, 1)
        self.tracks, self.memory = tracks, (order, is_on, tile_order, is_lit)
        self.order = cast(pointer[int32_t], order.data)
        self.is_on = cast(pointer[uint8_t], is_on.data)
        self.tile_order = cast(pointer[int32_t], tile_order.data)
        self.is_lit = cast(pointer[uint8_t], is_lit.data)
        self.is_on[0] = True

    @cfunc
    @nogil
    @exceptval(-1, check=False)
    def light(self, first: int32_t) -> int32_t:
        """Switch on a track that is off, and all that it reaches."""
        order: pointer[int32_t] = self.order
        is_on: pointer[uint8_t] = self.is_on
        head: Index = self.lit_tracks
        tail: Index = head + 1
        order[head], is_on[first] = first, True
        end: int32_t
        while head < tail:
            track: pointer[Track] = self.tracks.tracks + order[head]
            head += 1
            for end in range(2):
                lit: int32_t = track.lights[end]
                order[tail] = lit
                tail += not is_on[lit]
                is_on[lit] = True
            self._shine(track)
        self.lit_tracks = tail
        return 0

    @cfunc
    @nogil
    @exceptval(-1, check=False)
    def put_out(self, keep_tracks: Index, keep_tiles: Index) -> int32_t:
        """Switch off all but the first tracks and tiles."""
        tile_order: pointer[int32_t] = self.tile_order
        is_lit: pointer[uint8_t] = self.is_lit
        index: Index
        for index in range(keep_tracks, self.lit_tracks):
            self.is_on[self.order[index]] = False
        for index in range(keep_tiles, self.lit_tiles):
            is_lit[tile_order[index]] = False
        self.lit_tracks, self.lit_tiles = keep_tracks, keep_tiles
        return 0

    @cfunc
    @inline
    @nogil
    @exceptval(-1, check=False)
    def _shine(self, track: pointer[Track]) -> int32_t:
        tiles: pointer[int32_t] = self.tracks.tiles
        tile_order: pointer[int32_t] = self.tile_order
        is_lit: pointer[uint8_t] = self.is_lit
        start: Index = track.first_tile
        end: Index = track[1].first_tile
        index: Index
        self.work += end - start + 1
        while start < end:
            stop: Index = min(end, start + CHECK_INTERVAL)
            lit: Index = self.lit_tiles
            for index in range(start, stop):
                tile: int32_t = tiles[index]
                tile_order[lit] = tile
                lit += 1 - is_lit[tile]
                is_lit[tile] = True
            self.lit_tiles = lit
            start = stop
            check_every(address(self.checked), self.work - (end - stop), 0)
        return 0
