"""Numbering the kinds of move on a board: the pairs of tiles that each move joins."""

from cython import address, cast, declare, pointer, sizeof
from cython.cimports.gridwalk.native.interrupts import check_every
from cython.cimports.gridwalk.native.memory import Block, allocate_zeros, data_of
from cython.cimports.gridwalk.native.types import Index
from cython.cimports.libc.stdint import int32_t, uint32_t, uint64_t
from cython.cimports.libc.string import memset

# Fibonacci hashing multiplies by this, and keeps the top bits.
_GOLDEN = declare(uint64_t, 0x9E3779B97F4A7C15)


def number_kinds(codes: object, steps: tuple, most: Index) -> tuple:
    """Return the number of each cell's and move's kind (0 off the grid), and the list of kinds.

    It stops early if the list grows past `most`.
    """
    height: Index = codes.shape[0]
    width: Index = codes.shape[1]
    tiles = cast(pointer[uint32_t], data_of(codes, height * width * sizeof(uint32_t)))
    moves: Index = len(steps)
    block: Block = allocate_zeros(height * width * moves, sizeof(int32_t))
    kind_at = cast(pointer[int32_t], block.data)
    # A small cache of pairs stands in front of the dictionary.
    pairs = declare(uint64_t[1024])
    numbers = declare(int32_t[1024])
    kinds: list = []
    checked: Index = 0
    move: Index
    x: Index
    y: Index
    for move in range(moves):
        dx: Index = max(-width, min(width, steps[move][0]))
        dy: Index = max(-height, min(height, steps[move][1]))
        known: dict = {}
        memset(pairs, 0xFF, sizeof(pairs))
        for y in range(max(-dy, 0), height - max(dy, 0)):
            for x in range(y * width + max(-dx, 0), (y + 1) * width - max(dx, 0)):
                pair: uint64_t = cast(uint64_t, tiles[x]) << 32 | tiles[x + dy * width + dx]
                slot: Index = pair * _GOLDEN >> 54
                if pairs[slot] != pair:
                    pairs[slot], numbers[slot] = pair, known.setdefault(pair, len(kinds) + 1)
                    if numbers[slot] > len(kinds):
                        kinds.append((tiles[x], move, tiles[x + dy * width + dx]))
                kind_at[x * moves + move] = numbers[slot]
            check_every(address(checked), (move * height + y) * width, 0)
            if len(kinds) > most:
                return block, kinds
    return block, kinds
