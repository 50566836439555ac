"""Count every entry's tiles, 64 entries at a time.

This serves caves in which entries share large regions only in part, where `nested` would light the
same tiles again and again. Each component holds a word with a bit for each of the 64 entries that
reaches it; one pass from high numbers to low hands the words on.

A tile lies on at most two tracks. So an entry's count is the size of the components that it
reaches, less the tiles shared by each pair of them.
"""

from array import array

import cython
from cython.cimports.gridwalk.beams.kernels.components import Components
from cython.cimports.gridwalk.beams.kernels.tracks import Track, Tracks
from cython.cimports.gridwalk.kernels.memory import Block, address, allocate, allocate_zeros
from cython.cimports.gridwalk.kernels.pulse import pace
from cython.cimports.libc.string import memset

# What a component shares with a lower one: some tiles, or with `tiles` 0, an edge to it.
Link = cython.struct(other=cython.int, tiles=cython.int)
Summary = cython.struct(size=cython.longlong, links_end=cython.Py_ssize_t, slot=cython.Py_ssize_t)


def count_by_masks(tracks: Tracks, components: Components) -> array:
    summary_memory: Block = allocate_zeros(components.count + 1, cython.sizeof(Summary))
    link_memory: Block = allocate(
        tracks.tile_count // 2 + 2 * tracks.count + 1, cython.sizeof(Link)
    )
    word_memory: Block = allocate_zeros(components.count + 1, 8)
    summaries = cython.cast(cython.pointer[Summary], summary_memory.data)
    links = cython.cast(cython.pointer[Link], link_memory.data)
    words = cython.cast(cython.p_ulonglong, word_memory.data)
    _summarise(tracks, components, summaries, links)

    result = array("i", [0]) * tracks.entries
    counts = cython.cast(cython.p_int, address(result, 4 * tracks.entries))
    # Adding a size to 64 counts takes eight additions: one for each byte of the word.
    tally = cython.declare(cython.longlong[2048])
    work: cython.Py_ssize_t = 0
    due: cython.Py_ssize_t = 0
    first: cython.Py_ssize_t
    entry: cython.Py_ssize_t
    at: cython.Py_ssize_t
    index: cython.Py_ssize_t
    with cython.nogil:
        for first in range(0, tracks.entries, 64):
            batch: cython.Py_ssize_t = min(64, tracks.entries - first)
            memset(words, 0, word_memory.size)
            memset(tally, 0, cython.sizeof(tally))
            for entry in range(batch):
                at = components.of_track[tracks.of_entry[first + entry]]
                words[at] |= cython.cast(cython.ulonglong, 1) << entry
            for at in range(components.count, 0, -1):
                if words[at]:
                    for index in range(summaries[at - 1].links_end, summaries[at].links_end):
                        if not links[index].tiles:
                            words[links[index].other] |= words[at]
                work += 1
                pace(cython.address(due), work, 0)
            for at in range(1, components.count + 1):
                if not words[at]:
                    continue
                size: cython.longlong = summaries[at].size
                for index in range(summaries[at - 1].links_end, summaries[at].links_end):
                    both: cython.ulonglong = words[at] & words[links[index].other]
                    if both == words[at]:
                        size -= links[index].tiles
                    elif both:
                        _add(tally, both, -links[index].tiles)
                _add(tally, words[at], size)
                work += 1 + summaries[at].links_end - summaries[at - 1].links_end
                pace(cython.address(due), work, 0)
            for entry in range(batch):
                size = 0
                for index in range(256):
                    size += tally[entry // 8 * 256 + index] * (index >> (entry % 8) & 1)
                counts[first + entry] = size
            work += 64 * 256
    return result


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _add(tally: cython.p_longlong, word: cython.ulonglong, size: cython.longlong) -> cython.void:
    byte: cython.int
    for byte in range(8):
        tally[byte * 256 + (word >> (8 * byte) & 255)] += size


@cython.cfunc
def _summarise(
    tracks: Tracks,
    components: Components,
    summaries: cython.pointer[Summary],
    links: cython.pointer[Link],
) -> cython.void:
    """Find each component's size and its links to lower ones."""
    owner_memory: Block = allocate_zeros(tracks.optics.size, cython.sizeof(cython.int))
    owner = cython.cast(cython.p_int, owner_memory.data)
    used: cython.Py_ssize_t = 0
    work: cython.Py_ssize_t = 0
    due: cython.Py_ssize_t = 0
    at: cython.int
    member: cython.Py_ssize_t
    index: cython.Py_ssize_t
    with cython.nogil:
        for at in range(1, components.count + 1):
            for member in range(components.first_member[at], components.first_member[at + 1]):
                track: cython.pointer[Track] = tracks.tracks + components.members[member]
                for index in range(2):
                    other: cython.int = components.of_track[track.lights[index]]
                    if other and other != at:
                        links[used].other, links[used].tiles = other, 0
                        used += 1
                for index in range(track.first_tile, track[1].first_tile):
                    other = owner[tracks.tiles[index]]
                    owner[tracks.tiles[index]] = at
                    summaries[at].size += other != at
                    if other and other != at:
                        # `slot` is one past the link that last counted tiles shared with it.
                        if summaries[other].slot <= summaries[at - 1].links_end:
                            links[used].other, links[used].tiles = other, 0
                            used += 1
                            summaries[other].slot = used
                        links[summaries[other].slot - 1].tiles += 1
                    work += 1
                    pace(cython.address(due), work, tracks.tile_count)
            summaries[at].links_end = used
