"""The one progress display: on standard error, if that is a terminal, after a second."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from gridwalk.native.interrupts import LISTENER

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
    """Give the listener its turn between searches that are too short for a check of their own."""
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


def describe(done: int, total: int | None, unit: str, seconds: float) -> str:
    """Count, rate and time left; without a unit, the share done and the time so far."""
    from datetime import timedelta

    elapsed = str(timedelta(seconds=round(seconds)))
    if not unit:
        return f"{min(done / total, 1):.0%}, {elapsed}" if total else elapsed
    count = f"{done:,} of {total:,}" if total else f"{done:,}"
    left = max(total - done, 0) * seconds / done if total and done else None
    ending = f"{elapsed} so far" if left is None else f"{timedelta(seconds=round(left))} left"
    return f"{count} {unit}, {done / seconds:,.1f} a second, {ending}"


def start_meter(
    label: str, unit: str, head_start: float, state: Callable[[], tuple[int, int | None]]
) -> "Live":
    from rich.console import Console, RenderableType
    from rich.live import Live
    from rich.progress_bar import ProgressBar
    from rich.table import Table
    from rich.text import Text

    began = time.monotonic() - head_start

    def render() -> RenderableType:
        done, total = state()
        line = Table.grid(padding=(0, 1))
        line.add_row(
            Text(label),
            ProgressBar(total=total, completed=done, width=16),
            Text(describe(done, total, unit, time.monotonic() - began), no_wrap=True),
        )
        return line

    live = Live(
        console=Console(file=sys.stderr),
        get_renderable=render,
        transient=True,
        # Results on the same terminal scroll above the line; piped ones are left alone.
        redirect_stdout=sys.stdout is not None and sys.stdout.isatty(),
    )
    live.start(refresh=True)
    return live
