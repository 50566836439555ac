# A count, or a position in an array.
ctypedef Py_ssize_t Index
# C's `float`. In a kernel written as Python, that name means a double.
ctypedef float single
