cdef enum:
    FIRST_CAPACITY = 4096
    BATCH = 256
    # What is known of a state at the goal.
    UNASKED = 0
    ACCEPTED = 1
    REJECTED = 2

cdef enum:
    # The queues.
    FIFO
    RING
    HEAP

cdef enum:
    # Up to this many nodes, memory for all of them is taken at once, which gets it huge pages.
    MOST_RESERVED = 1 << 22
