"""What tests need from the operating system, where Windows has it in another form or not at all."""

import ctypes
import math
import os
import signal
from contextlib import contextmanager

import pytest


def needs_posix(what):
    return pytest.mark.skipif(os.name != "posix", reason=f"Windows has no {what}")


def symlink(link, target):
    """Make a symbolic link and give its path, or skip the test."""
    try:
        link.symlink_to(target)
    except OSError:
        if os.name != "nt":
            raise
        pytest.skip("this Windows user may not make symbolic links")
    return link


@contextmanager
def alarm(seconds, handler=signal.default_int_handler, repeats=False):
    """Deliver a signal to `handler` after a delay, even while a kernel holds the GIL."""
    number = signal.SIGINT if os.name == "nt" else signal.SIGALRM
    previous = signal.signal(number, handler)
    timer = 0
    try:
        if os.name == "nt":
            # The timer's thread calls the C function that Ctrl-C would. 0x100 lets it be stopped.
            callback, milliseconds = ctypes.pythonapi.PyErr_SetInterrupt, math.ceil(seconds * 1000)
            timer = ctypes.windll.winmm.timeSetEvent(
                milliseconds, 1, callback, None, 0x100 | repeats
            )
        else:
            signal.setitimer(signal.ITIMER_REAL, seconds, seconds * repeats)
        yield
    finally:
        if os.name == "nt":
            ctypes.windll.winmm.timeKillEvent(timer)
        else:
            signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(number, previous)
