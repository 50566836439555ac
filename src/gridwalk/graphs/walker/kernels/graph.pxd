from libc.stdint cimport int32_t, uint32_t

from gridwalk.native.memory cimport Block
from gridwalk.native.types cimport Index

cdef enum:
    NONE = -1

cdef struct Graph:
    Index size, states, moves, kinds
    # A node is a cell's number with the state's number in this many bits below it.
    int32_t state_bits
    Index* offsets
    # Each cell's moves, by their kind: the tile here, the move, and the tile there.
    int32_t* kind_at
    # By state and kind: twice the next state, plus 1 to stay; or NONE. And the move's cost.
    int32_t* outcomes
    double* prices
    # For each cell the one that it is linked to, or NONE.
    int32_t* links
    # For each state, the ways that are ever allowed in it, and then NONE. A way is a move's number,
    # or the next number for a link.
    int32_t* ways

cdef struct Move:
    uint32_t node
    double cost

# What a search knows of a node that it has reached. Its parent is an index in the list of visits.
cdef struct Visit:
    double cost
    uint32_t node
    int32_t parent

# Another way to a visit than from its parent, which was as cheap as the best when it was found.
cdef struct Tie:
    double cost
    int32_t visit, origin

cdef class StateGraph:
    cdef Graph graph
    # These keep alive the memory that `graph` points into.
    cdef object board, table
    cdef Block way_memory

cdef inline int32_t* ways_in(const Graph* graph, Index state) noexcept nogil:
    return graph.ways + state * (graph.moves + 2)

cdef inline bint follow(const Graph* graph, Index cell, Index state, Index way, Move* move) noexcept nogil:
    """Whether a way out of a node is allowed."""
    if way == graph.moves:
        move.node, move.cost = <Index>graph.links[cell] * (1 << graph.state_bits) + state, 1
        return graph.links[cell] != NONE
    cdef Index entry = state * graph.kinds + graph.kind_at[cell * graph.moves + way]
    cdef int32_t outcome = graph.outcomes[entry]
    # The move is written either way, so that a caller can list moves without a branch.
    cell += graph.offsets[way] & (outcome & 1) - 1
    move.node, move.cost = cell << graph.state_bits | outcome >> 1, graph.prices[entry]
    return outcome != NONE
