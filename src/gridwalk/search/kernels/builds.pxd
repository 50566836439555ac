from gridwalk.search.kernels.tile cimport Build

cdef Build* chosen() noexcept nogil
