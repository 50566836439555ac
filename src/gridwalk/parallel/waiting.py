"""Waiting in a way that Ctrl-C can interrupt."""

import math
import time
from concurrent.futures import Future, wait
from typing import TypeVar

Result = TypeVar("Result")
_SECONDS_A_WAIT = 0.1


def result_of(future: Future[Result], patience: float = math.inf) -> Result:
    """A future's result. On Windows a signal cannot end a wait, so each wait is short."""
    deadline = time.monotonic() + patience
    while not future.done():
        if time.monotonic() > deadline:
            raise TimeoutError(f"nothing came in {patience:g} seconds")
        wait([future], _SECONDS_A_WAIT)
    return future.result()
