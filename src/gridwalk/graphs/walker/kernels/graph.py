"""The graph of cells and states. No edges are stored: `follow_next` in graph.pxd looks one up."""

from array import array

from cython import (
    address,
    cast,
    cclass,
    cfunc,
    declare,
    double,
    exceptval,
    final,
    inline,
    nogil,
    pointer,
    sizeof,
    void,
)
from cython.cimports.gridwalk.graphs.walker.kernels.graph import (
    NONE,
    Exits,
    Graph,
    Move,
    exits_of,
    follow_next,
    has_next,
    ways_in,
)
from cython.cimports.gridwalk.native.interrupts import check_every
from cython.cimports.gridwalk.native.memory import Block, allocate, data_of
from cython.cimports.gridwalk.native.types import Index
from cython.cimports.libc.stdint import int32_t
from numpy import bincount


@final
@cclass
class StateGraph:
    """A `Board` under a `Table`."""

    def __init__(self, board: object, table: object) -> None:
        graph: pointer[Graph] = address(self.graph)
        self.board, self.table = board, table
        graph.size, graph.moves, graph.links = (
            board.tiles.size,
            len(board.steps),
            len(board.links.ends),
        )
        graph.states, graph.kinds = len(table.states), table.kinds
        entries: Index = graph.states * graph.kinds
        graph.offsets = cast(pointer[Index], data_of(board.offsets, graph.moves * sizeof(Index)))
        graph.kind_at = cast(
            pointer[int32_t],
            data_of(board.kind_at, (graph.size * graph.moves + graph.links) * sizeof(int32_t)),
        )
        graph.outcomes = cast(pointer[int32_t], data_of(table.outcomes, entries * sizeof(int32_t)))
        graph.prices = cast(pointer[double], data_of(table.prices, entries * sizeof(double)))
        if graph.links:
            counts = bincount(board.links.starts + 1, minlength=graph.size + 1)
            self.first_link = counts.cumsum(dtype="i")
            graph.first_link = cast(
                pointer[int32_t], data_of(self.first_link, (graph.size + 1) * sizeof(int32_t))
            )
            graph.link_ends = cast(
                pointer[int32_t], data_of(board.links.ends, graph.links * sizeof(int32_t))
            )

        graph.state_bits = table.state_bits
        self.way_memory = allocate(graph.states * (graph.moves + 1), sizeof(int32_t))
        graph.ways = cast(pointer[int32_t], self.way_memory.data)
        _list_ways(graph, array("i", table.kind_moves))

    def regions(self) -> Block:
        """A label for each cell, by union-find over the moves in the starting state."""
        graph: Graph = self.graph
        block: Block = allocate(graph.size, sizeof(int32_t))
        # A cell's parent is never a later cell, so one pass in order turns parents into labels.
        parents = cast(pointer[int32_t], block.data)
        move = declare(Move)
        count: int32_t = 0
        checked: Index = 0
        cell: Index
        with nogil:
            for cell in range(graph.size):
                parents[cell] = cell
            for cell in range(graph.size):
                exits: Exits = exits_of(address(graph), cell, 0)
                while has_next(address(exits)):
                    if follow_next(address(graph), address(exits), address(move)):
                        _join(parents, cell, move.node >> graph.state_bits)
                check_every(address(checked), cell, graph.size)
            for cell in range(graph.size):
                if parents[cell] == cell:
                    parents[cell], count = count, count + 1
                else:
                    parents[cell] = parents[parents[cell]]
        return block


@cfunc
@inline
@nogil
@exceptval(check=False)
def _join(parents: pointer[int32_t], one: int32_t, other: int32_t) -> void:
    """Rem's algorithm, which shortens both paths as it climbs them."""
    while parents[one] != parents[other]:
        if parents[one] < parents[other]:
            one, other = other, one
        above: int32_t = parents[one]
        parents[one] = parents[other]
        one = above


@cfunc
def _list_ways(graph: pointer[Graph], kind_moves: object) -> None:
    moves = cast(pointer[int32_t], data_of(kind_moves, (graph.kinds - 1) * sizeof(int32_t)))
    state: Index
    kind: Index
    way: Index
    for state in range(graph.states):
        # The list first holds a flag for each way, and is then packed in place.
        ways: pointer[int32_t] = ways_in(graph, state)
        for way in range(graph.moves):
            ways[way] = False
        for kind in range(1, graph.kinds):
            # Other numbers belong to links.
            if 0 <= moves[kind - 1] < graph.moves:
                ways[moves[kind - 1]] |= graph.outcomes[state * graph.kinds + kind] != NONE
        count: Index = 0
        for way in range(graph.moves):
            if ways[way]:
                ways[count], count = way, count + 1
        ways[count] = NONE
