from libc.stdint cimport int32_t

from gridwalk.native.types cimport Index

cdef class Block:
    cdef void* data
    cdef Index size

cdef Block allocate(Index count, Index item_size)
cdef Block allocate_in_small_pages(Index count, Index item_size)
cdef Block allocate_zeros(Index count, Index item_size)
cdef Block allocate_lazy_zeros(Index size)
cdef int32_t resize(void* owner, Index size) except -1 nogil
cdef void* data_of(object buffer, Index size) except *

cdef extern from *:
    """
    #include <stdlib.h>
    #if defined(__linux__)
    #include <sys/mman.h>
    #endif
    /* Huge pages save most of the page faults and address translations in a large grid. The size
       is not rounded up to one, since the system would then supply all of the last page. */
    static CYTHON_INLINE void *gw_malloc(size_t size) {
    #if defined(MADV_HUGEPAGE)
        const size_t page = 2u << 20;
        void *data;
        if (size >= page) {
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
