cdef class Block:
    cdef void* data
    cdef Py_ssize_t size

cdef Block allocate(Py_ssize_t count, Py_ssize_t item_size)
cdef Block allocate_zeros(Py_ssize_t count, Py_ssize_t item_size)
cdef int resize(void* pointer, Py_ssize_t size) except -1 nogil
cdef void* address(object buffer, Py_ssize_t size) except *

cdef extern from *:
    """
    #include <stdlib.h>
    #if defined(__linux__)
    #include <sys/mman.h>
    #endif
    /* Huge pages save most of the page faults and address translations in a large grid. */
    static CYTHON_INLINE void *gw_malloc(size_t size) {
    #if defined(MADV_HUGEPAGE)
        const size_t page = 2u << 20;
        void *data;
        if (size >= page) {
            size = (size + page - 1) / page * page;
            if (posix_memalign(&data, page, size)) return NULL;
            madvise(data, size, MADV_HUGEPAGE);
            return data;
        }
    #endif
        return malloc(size ? size : 1);
    }
    #if defined(__GNUC__)
    #define gw_prefetch(data) __builtin_prefetch(data)
    #else
    #define gw_prefetch(data) ((void)(data))
    #endif
    """
    void* malloc_for_grids "gw_malloc"(size_t size) noexcept nogil
    void prefetch "gw_prefetch"(const void* data) noexcept nogil
