from gridwalk.search.kernels.tile cimport Build

cdef extern from "gridwalk/search/kernels/tile_sweep.h":
    const Build BUILD
