cdef extern from "gridwalk/search/kernels/costs.h" nogil:
    enum: COST_MODEL_COUNT

    ctypedef struct CostRow:
        const char* name
        const char* unit
        double min_per_move, min_per_metre
        bint needs_slope

    const CostRow* COST_ROWS
    double named_cost(int code, double run, double rise) noexcept
    void named_costs(int code, Py_ssize_t count, const double* runs, double* rises) noexcept
