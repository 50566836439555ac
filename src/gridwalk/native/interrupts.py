"""How a kernel that runs without the GIL notices Ctrl-C and reports progress.

Every few milliseconds a kernel takes the GIL, lets Python handle signals, and tells the current
listener how far it has come. Ctrl-C, or an exception from the listener, unwinds the kernel.
"""

from collections.abc import Callable
from contextvars import ContextVar

from cython import cfunc, exceptval, gil, nogil
from cython.cimports.cpython.exc import PyErr_CheckSignals
from cython.cimports.gridwalk.native.types import Index
from cython.cimports.libc.stdint import int32_t

LISTENER: ContextVar[Callable[[int, int], None] | None] = ContextVar("listener", default=None)


@cfunc
@nogil
@exceptval(-1, check=False)
def check_interrupt(done: Index, total: Index) -> int32_t:
    with gil:
        PyErr_CheckSignals()
        listener = LISTENER.get()
        if listener is not None:
            listener(done, total)
    return 0


def report(done: int, total: int) -> None:
    """Check for Ctrl-C and report progress, from Python code that works in steps."""
    check_interrupt(done, total)
