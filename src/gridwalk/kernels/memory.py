"""Memory for kernels: freed with its owner, and a clean error when there is none."""

import cython
from cython.cimports.cpython.buffer import (
    PyBUF_SIMPLE,
    PyBuffer_FillInfo,
    PyBuffer_Release,
    PyObject_GetBuffer,
)
from cython.cimports.gridwalk.kernels.memory import malloc_for_grids
from cython.cimports.gridwalk.kernels.pulse import pulse
from cython.cimports.libc.stdlib import free, realloc
from cython.cimports.libc.string import memcpy, memset

from gridwalk.errors import OutOfMemoryError


@cython.final
@cython.cclass
class Block:
    """Raw bytes. Python sees them as a read-only buffer."""

    def __getbuffer__(self, view: cython.pointer[cython.Py_buffer], flags: cython.int) -> None:
        PyBuffer_FillInfo(view, self, self.data, self.size, 1, flags)

    def __dealloc__(self) -> None:
        free(self.data)


def _refusal(size: int) -> OutOfMemoryError:
    return OutOfMemoryError(f"out of memory: {size:,} more bytes would pass the system's limit")


@cython.cfunc
def allocate(count: cython.Py_ssize_t, item_size: cython.Py_ssize_t) -> Block:
    block: Block = Block.__new__(Block)
    block.size = count * item_size
    block.data = malloc_for_grids(block.size)
    if block.data == cython.NULL:
        raise _refusal(block.size)
    return block


@cython.cfunc
def allocate_zeros(count: cython.Py_ssize_t, item_size: cython.Py_ssize_t) -> Block:
    block: Block = allocate(count, item_size)
    start: cython.Py_ssize_t = 0
    while start < block.size:
        length: cython.Py_ssize_t = min(block.size - start, 1 << 24)
        if start:
            pulse(0, 0)
        memset(cython.cast(cython.p_char, block.data) + start, 0, length)
        start += length
    return block


@cython.cfunc
@cython.nogil
@cython.exceptval(-1, check=False)
def resize(pointer: cython.p_void, size: cython.Py_ssize_t) -> cython.int:
    """Reallocate the pointer at this address. After an error it is still the caller's to free."""
    data = cython.declare(cython.p_void)
    memcpy(cython.address(data), pointer, cython.sizeof(data))
    data = realloc(data, size)
    if data == cython.NULL:
        with cython.gil:
            raise _refusal(size)
    memcpy(pointer, cython.address(data), cython.sizeof(data))
    return 0


@cython.cfunc
@cython.exceptval(check=True)
def address(buffer: object, size: cython.Py_ssize_t) -> cython.p_void:
    """Where a contiguous buffer of exactly `size` bytes starts. The caller keeps it alive."""
    view = cython.declare(cython.Py_buffer)
    PyObject_GetBuffer(buffer, cython.address(view), PyBUF_SIMPLE)
    data: cython.p_void = view.buf
    actual: cython.Py_ssize_t = view.len
    PyBuffer_Release(cython.address(view))
    if actual != size:
        raise BufferError(f"a kernel expected {size} bytes and was given {actual}")
    return data
