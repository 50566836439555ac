"""Count every entry's tiles by bit-parallel reachability, 64 entries at a time.

This serves caves in which entries share large regions only in part, where `nested` would light the
same tiles again and again. Each component holds a word with a bit for each of the 64 entries that
reaches it; one pass from high numbers to low hands the words on.

A tile lies on at most two tracks. So an entry's count is the size of the components that it
reaches, less the tiles shared by each pair of them.
"""

from array import array

from cython import (
    address,
    cast,
    cfunc,
    declare,
    exceptval,
    inline,
    nogil,
    pointer,
    sizeof,
    struct,
    void,
)
from cython.cimports.gridwalk.native.interrupts import check_every
from cython.cimports.gridwalk.native.memory import Block, allocate, allocate_zeros, data_of
from cython.cimports.gridwalk.native.types import Index
from cython.cimports.gridwalk.puzzles.beams.kernels.components import Components
from cython.cimports.gridwalk.puzzles.beams.kernels.masks import (
    BYTE_BITS,
    BYTE_VALUES,
    TALLY_SIZE,
    WORD_BITS,
    WORD_BYTES,
)
from cython.cimports.gridwalk.puzzles.beams.kernels.tracks import Track, Tracks
from cython.cimports.libc.stdint import int32_t, int64_t, uint64_t
from cython.cimports.libc.string import memset

# What a component shares with a lower one: some tiles, or with `tiles` 0, an edge to it.
Link = struct(other=int32_t, tiles=int32_t)
Summary = struct(size=int64_t, links_end=Index, slot=Index)


def count_by_masks(tracks: Tracks, components: Components) -> array:
    summary_memory: Block = allocate_zeros(components.count + 1, sizeof(Summary))
    link_memory: Block = allocate(tracks.tile_count // 2 + 2 * tracks.count + 1, sizeof(Link))
    word_memory: Block = allocate_zeros(components.count + 1, sizeof(uint64_t))
    summaries = cast(pointer[Summary], summary_memory.data)
    links = cast(pointer[Link], link_memory.data)
    words = cast(pointer[uint64_t], word_memory.data)
    _summarise(tracks, components, summaries, links)

    result = array("i", [0]) * tracks.entries
    counts = cast(pointer[int32_t], data_of(result, tracks.entries * sizeof(int32_t)))
    # This is the method of four Russians: a size is tallied once for each byte of the word, and
    # not once for each bit.
    tally = declare(int64_t[TALLY_SIZE])
    work: Index = 0
    checked: Index = 0
    word: Index
    entry: Index
    component: Index
    index: Index
    with nogil:
        for word in range((tracks.entries + WORD_BITS - 1) // WORD_BITS):
            first: Index = word * WORD_BITS
            batch: Index = min(cast(Index, WORD_BITS), tracks.entries - first)
            memset(words, 0, word_memory.size)
            memset(tally, 0, sizeof(tally))
            for entry in range(batch):
                component = components.of_track[tracks.of_entry[first + entry]]
                words[component] |= cast(uint64_t, 1) << entry
            for component in range(components.count, 0, -1):
                if words[component]:
                    for index in range(
                        summaries[component - 1].links_end, summaries[component].links_end
                    ):
                        if not links[index].tiles:
                            words[links[index].other] |= words[component]
                work += 1
                check_every(address(checked), work, 0)
            for component in range(1, components.count + 1):
                if not words[component]:
                    continue
                size: int64_t = summaries[component].size
                for index in range(
                    summaries[component - 1].links_end, summaries[component].links_end
                ):
                    both: uint64_t = words[component] & words[links[index].other]
                    if both == words[component]:
                        size -= links[index].tiles
                    elif both:
                        _add(tally, both, -links[index].tiles)
                _add(tally, words[component], size)
                work += 1 + summaries[component].links_end - summaries[component - 1].links_end
                check_every(address(checked), work, 0)
            for entry in range(batch):
                size = 0
                for index in range(BYTE_VALUES):
                    if index >> entry % BYTE_BITS & 1:
                        size += tally[entry // BYTE_BITS * BYTE_VALUES + index]
                counts[first + entry] = size
            work += WORD_BITS * BYTE_VALUES
    return result


@cfunc
@inline
@nogil
@exceptval(check=False)
def _add(tally: pointer[int64_t], word: uint64_t, size: int64_t) -> void:
    byte: int32_t
    for byte in range(WORD_BYTES):
        tally[byte * BYTE_VALUES + (word >> BYTE_BITS * byte & 0xFF)] += size


@cfunc
def _summarise(
    tracks: Tracks, components: Components, summaries: pointer[Summary], links: pointer[Link]
) -> void:
    """Find each component's size and its links to lower ones."""
    owner_memory: Block = allocate_zeros(tracks.optics.size, sizeof(int32_t))
    owner = cast(pointer[int32_t], owner_memory.data)
    used: Index = 0
    work: Index = 0
    checked: Index = 0
    component: int32_t
    member: Index
    index: Index
    with nogil:
        for component in range(1, components.count + 1):
            for member in range(
                components.first_member[component], components.first_member[component + 1]
            ):
                track: pointer[Track] = tracks.tracks + components.members[member]
                for index in range(2):
                    other: int32_t = components.of_track[track.lights[index]]
                    if other and other != component:
                        links[used].other, links[used].tiles = other, 0
                        used += 1
                for index in range(track.first_tile, track[1].first_tile):
                    other = owner[tracks.tiles[index]]
                    owner[tracks.tiles[index]] = component
                    summaries[component].size += other != component
                    if other and other != component:
                        # `slot` is one past the link that last counted tiles shared with it.
                        if summaries[other].slot <= summaries[component - 1].links_end:
                            links[used].other, links[used].tiles = other, 0
                            used += 1
                            summaries[other].slot = used
                        links[summaries[other].slot - 1].tiles += 1
                    work += 1
                    check_every(address(checked), work, tracks.tile_count)
            summaries[component].links_end = used
