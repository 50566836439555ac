"""The best entry. `max` and `index` would add a twentieth to a full-size puzzle."""

from array import array

import cython
from cython.cimports.gridwalk.kernels.memory import address


def first_highest(counts: array) -> int:
    values = cython.cast(cython.p_int, address(counts, 4 * len(counts)))
    best: cython.Py_ssize_t = 0
    index: cython.Py_ssize_t
    for index in range(len(counts)):
        if values[index] > values[best]:
            best = index
    return best
