"""The one progress display: on standard error, if that is a terminal, after a second."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from gridwalk.kernels.pulse import LISTENER

if TYPE_CHECKING:
    from rich.live import Live

DELAY_SECONDS = 1.0


class Progress:
    """How far some work has come. Used as a context, it shows itself if the work lasts."""

    def __init__(
        self, label: str, total: int | None = None, *, unit: str = "", enabled: bool = True
    ) -> None:
        self.label, self.total, self.unit, self.done = label, total, unit, 0
        self._enabled = enabled and sys.stderr is not None and sys.stderr.isatty()
        self._timer = threading.Timer(DELAY_SECONDS, self._show)
        self._live: Live | None = None

    def __enter__(self) -> "Progress":
        if self._enabled:
            self._timer.daemon = True
            self._timer.start()
        return self

    def __exit__(self, *exception: object) -> None:
        if self._enabled:
            self._timer.cancel()
            self._timer.join()
        if self._live is not None:
            self._live.stop()

    def _show(self) -> None:
        from gridwalk.pictures.meter import start_meter

        self._live = start_meter(
            self.label, self.unit, DELAY_SECONDS, lambda: (self.done, self.total)
        )


@contextmanager
def listening(listener: Callable[[int, int], None]) -> Iterator[None]:
    """Have this thread's kernels call `listener(done, total)` every few milliseconds."""
    token = LISTENER.set(listener)
    try:
        yield
    finally:
        LISTENER.reset(token)


def check_in() -> None:
    """Give the listener its turn between searches that are each too short for a pulse."""
    if (listener := LISTENER.get()) is not None:
        listener(0, 0)


@contextmanager
def working(label: str, *, enabled: bool = True) -> Iterator[None]:
    """Show progress for whatever runs inside, as far as its kernels can tell."""
    with Progress(label, enabled=enabled) as progress:

        def note(done: int, total: int) -> None:
            progress.done, progress.total = done, total or None

        with listening(note):
            yield
