cdef enum:
    # Units of work between pulses: a few milliseconds.
    PULSE_EVERY = 1 << 18

cdef int pulse(Py_ssize_t done, Py_ssize_t total) except -1 nogil

cdef inline int pace(Py_ssize_t* due, Py_ssize_t done, Py_ssize_t total) except -1 nogil:
    """Pulse if `done` has moved far enough since the last time. `due` starts at 0."""
    if done - due[0] >= PULSE_EVERY:
        due[0] = done
        pulse(done, total)
    return 0
