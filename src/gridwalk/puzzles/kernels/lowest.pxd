cdef enum:
    STRETCH = 32
