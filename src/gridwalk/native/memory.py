"""Memory for kernels: freed with its owner, and a clean error when there is none."""

import cython
from cython import (
    NULL,
    address,
    cast,
    cclass,
    cfunc,
    declare,
    exceptval,
    final,
    gil,
    nogil,
    p_char,
    p_void,
    pointer,
    sizeof,
)
from cython.cimports.cpython.buffer import (
    PyBUF_SIMPLE,
    PyBuffer_FillInfo,
    PyBuffer_Release,
    PyObject_GetBuffer,
)
from cython.cimports.gridwalk.native.interrupts import check_interrupt
from cython.cimports.gridwalk.native.memory import malloc_for_grids
from cython.cimports.gridwalk.native.types import Index
from cython.cimports.libc.stdint import int32_t
from cython.cimports.libc.stdlib import calloc, free, malloc, realloc
from cython.cimports.libc.string import memcpy, memset

from gridwalk.errors import OutOfMemoryError

_BYTES_BETWEEN_CHECKS = declare(Index, 1 << 24)


@final
@cclass
class Block:
    """Raw bytes. Python sees them as a read-only buffer."""

    def __getbuffer__(self, view: pointer[cython.Py_buffer], flags: int32_t) -> None:
        PyBuffer_FillInfo(view, self, self.data, self.size, 1, flags)

    def __dealloc__(self) -> None:
        free(self.data)


def _refusal(size: int) -> OutOfMemoryError:
    return OutOfMemoryError(f"out of memory: {size:,} more bytes would pass the system's limit")


@cfunc
def allocate(count: Index, item_size: Index) -> Block:
    block: Block = Block.__new__(Block)
    block.size = count * item_size
    block.data = malloc_for_grids(block.size)
    if block.data == NULL:
        raise _refusal(block.size)
    return block


@cfunc
def allocate_in_small_pages(count: Index, item_size: Index) -> Block:
    """Allocate a list that often stays short, where a huge page would be mostly waste."""
    block: Block = Block.__new__(Block)
    block.size, block.data = count * item_size, malloc(count * item_size)
    if block.data == NULL:
        raise _refusal(block.size)
    return block


@cfunc
def allocate_zeros(count: Index, item_size: Index) -> Block:
    block: Block = allocate(count, item_size)
    start: Index = 0
    while start < block.size:
        length: Index = min(block.size - start, _BYTES_BETWEEN_CHECKS)
        if start:
            check_interrupt(0, 0)
        memset(cast(p_char, block.data) + start, 0, length)
        start += length
    return block


@cfunc
def allocate_lazy_zeros(size: Index) -> Block:
    """Allocate zeros of which few will be used. A page is supplied only when it is touched."""
    block: Block = Block.__new__(Block)
    block.size, block.data = size, calloc(size, 1)
    if block.data == NULL:
        raise _refusal(size)
    return block


@cfunc
@nogil
@exceptval(-1, check=False)
def resize(owner: p_void, size: Index) -> int32_t:
    """Reallocate the pointer that `owner` points to. After an error the caller still frees it."""
    data = declare(p_void)
    memcpy(address(data), owner, sizeof(data))
    data = realloc(data, size)
    if data == NULL:
        with gil:
            raise _refusal(size)
    memcpy(owner, address(data), sizeof(data))
    return 0


@cfunc
@exceptval(check=True)
def data_of(buffer: object, size: Index) -> p_void:
    """Where a contiguous buffer of exactly `size` bytes starts. The caller keeps it alive."""
    view = declare(cython.Py_buffer)
    PyObject_GetBuffer(buffer, address(view), PyBUF_SIMPLE)
    data: p_void = view.buf
    actual: Index = view.len
    PyBuffer_Release(address(view))
    if actual != size:
        raise BufferError(f"a kernel expected {size} bytes and was given {actual}")
    return data
