cdef extern from "gridwalk/native/lanes.h" nogil:
    enum: LANES

    ctypedef struct Lanes:
        pass

    Lanes load(const double* source) noexcept
    void store(double* target, Lanes lanes) noexcept
    Lanes spread "all"(double value) noexcept
    Lanes plus(Lanes a, Lanes b) noexcept
    Lanes lesser(Lanes a, Lanes b) noexcept
    Lanes greater(Lanes a, Lanes b) noexcept
    int lowest_bit(unsigned int bits) noexcept
