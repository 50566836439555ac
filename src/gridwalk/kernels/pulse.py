"""The pulse: how a kernel that runs without the GIL stays in touch.

Every few milliseconds a kernel takes the GIL, lets Python handle signals, and tells the current
listener how far it has come. Ctrl-C, or an exception from the listener, unwinds the kernel.
"""

from collections.abc import Callable
from contextvars import ContextVar

import cython
from cython.cimports.cpython.exc import PyErr_CheckSignals

LISTENER: ContextVar[Callable[[int, int], None] | None] = ContextVar("listener", default=None)


@cython.cfunc
@cython.nogil
@cython.exceptval(-1, check=False)
def pulse(done: cython.Py_ssize_t, total: cython.Py_ssize_t) -> cython.int:
    with cython.gil:
        PyErr_CheckSignals()
        listener = LISTENER.get()
        if listener is not None:
            listener(done, total)
    return 0
