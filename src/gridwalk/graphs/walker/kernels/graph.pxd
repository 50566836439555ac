from libc.stdint cimport int32_t, uint32_t

from gridwalk.native.memory cimport Block
from gridwalk.native.types cimport Index

cdef enum:
    NONE = -1

cdef struct Graph:
    Index size, states, moves, kinds, links
    # A node is a cell's number with the state's number in this many bits below it.
    int32_t state_bits
    Index* offsets
    # The kind of each cell's moves, and then of each link.
    int32_t* kind_at
    # By state and kind: twice the next state, plus 1 to stay; or NONE. And the move's cost.
    int32_t* outcomes
    double* prices
    # A cell's links are those from first_link[cell] up to first_link[cell + 1].
    int32_t* first_link
    int32_t* link_ends
    # For each state, the moves that are ever allowed in it, and then NONE.
    int32_t* ways

# The moves and links out of a node that are still to be tried.
cdef struct Exits:
    Index cell, state
    int32_t* way
    int32_t link, link_stop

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
    cdef object board, table, first_link
    cdef Block way_memory

cdef inline int32_t* ways_in(const Graph* graph, Index state) noexcept nogil:
    return graph.ways + state * (graph.moves + 1)

cdef inline Exits exits_of(const Graph* graph, Index cell, Index state) noexcept nogil:
    cdef Exits exits
    exits.cell, exits.state, exits.way = cell, state, ways_in(graph, state)
    exits.link = graph.first_link[cell] if graph.links else 0
    exits.link_stop = graph.first_link[cell + 1] if graph.links else 0
    return exits

cdef inline bint has_next(const Exits* exits) noexcept nogil:
    return exits.way[0] != NONE or exits.link < exits.link_stop

cdef inline bint follow_next(const Graph* graph, Exits* exits, Move* move) noexcept nogil:
    """Take the next move or link, and say whether it is allowed."""
    cdef Index index, offset
    if exits.way[0] != NONE:
        index, offset = exits.cell * graph.moves + exits.way[0], graph.offsets[exits.way[0]]
        exits.way += 1
    else:
        index, offset = graph.size * graph.moves + exits.link, graph.link_ends[exits.link] - exits.cell
        exits.link += 1
    cdef Index entry = exits.state * graph.kinds + graph.kind_at[index]
    cdef int32_t outcome = graph.outcomes[entry]
    # The move is written either way, so that a caller can list moves without a branch.
    cdef Index cell = exits.cell + (offset & (outcome & 1) - 1)
    move.node, move.cost = cell << graph.state_bits | outcome >> 1, graph.prices[entry]
    return outcome != NONE
