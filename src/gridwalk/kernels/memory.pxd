cdef class Block:
    cdef void* data
    cdef Py_ssize_t size

cdef Block allocate(Py_ssize_t count, Py_ssize_t item_size)
cdef Block allocate_zeros(Py_ssize_t count, Py_ssize_t item_size)
cdef int resize(void* pointer, Py_ssize_t size) except -1 nogil
cdef void* address(object buffer, Py_ssize_t size) except *

cdef extern from *:
    """
    #if defined(__linux__)
    #include <sys/mman.h>
    #endif
    static CYTHON_INLINE void gw_prefer_huge_pages(void *data, size_t size) {
    #if defined(MADV_HUGEPAGE)
        size_t skip = 4096 - (size_t)data % 4096;
        if (size >= (4u << 20)) madvise((char *)data + skip, size - skip, MADV_HUGEPAGE);
    #endif
    }
    """
    void prefer_huge_pages "gw_prefer_huge_pages"(void* data, size_t size) noexcept nogil
