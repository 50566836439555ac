"""The one progress display: on standard error, if that is a terminal, after a second."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from contextvars import ContextVar

from gridwalk.errors import holding
from gridwalk.native.interrupts import LISTENER

DELAY_SECONDS = 1.0
_REFRESH_SECONDS = 0.2


class Progress:
    """How far some work has come. Used as a context, it shows itself if the work lasts."""

    def __init__(
        self, label: str, total: int | None = None, *, unit: str = "", enabled: bool = True
    ) -> None:
        self.label, self.total, self.unit, self.done = label, total, unit, 0
        self.detail = ""
        self._enabled = enabled and sys.stderr is not None and sys.stderr.isatty()
        self._finished = threading.Event()
        self._thread = threading.Thread(target=self._show, daemon=True)

    def __enter__(self) -> "Progress":
        if self._enabled:
            # If the system has no thread to spare, the work goes on unseen.
            with suppress(RuntimeError):
                self._thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._finished.set()
        while self._thread.is_alive():
            self._thread.join(_REFRESH_SECONDS)

    def _show(self) -> None:
        began = time.monotonic()
        if self._finished.wait(DELAY_SECONDS):
            return
        from rich import progress
        from rich.console import Console

        counted = [progress.MofNCompleteColumn(separator=" of "), self.unit]
        timed = (
            [progress.TimeRemainingColumn(), "left"]
            if self.unit and self.total
            else [progress.TimeElapsedColumn()]
        )
        display = progress.Progress(
            self.label,
            progress.BarColumn(16),
            *(counted if self.unit else [progress.TaskProgressColumn()]),
            *timed,
            progress.TextColumn("{task.description}", markup=False),
            console=Console(file=sys.stderr),
            auto_refresh=False,
            transient=True,
            get_time=time.monotonic,
            # Results on the same terminal scroll above the line; piped ones are left alone.
            redirect_stdout=sys.stdout is not None and sys.stdout.isatty(),
        )
        task = display.add_task(self.detail, total=self.total, completed=self.done)
        display.tasks[0].start_time = began
        with suppress(OSError), display:
            while not self._finished.wait(_REFRESH_SECONDS):
                display.tasks[0].total = self.total
                display.update(task, completed=self.done, description=self.detail, refresh=True)


def listening(listener: Callable[[int, int], None]) -> AbstractContextManager[None]:
    """Have this thread's kernels call `listener(done, total)` every few milliseconds."""
    return holding(LISTENER, listener)


_CURRENT: ContextVar[Progress | None] = ContextVar("progress", default=None)


@contextmanager
def working(label: str, *, enabled: bool = True) -> Iterator[None]:
    """Show progress for whatever runs inside, as far as its kernels can tell."""
    with Progress(label, enabled=enabled) as progress:

        def note(done: int, total: int) -> None:
            if not progress.detail:
                progress.done, progress.total = done, total or None

        with listening(note), holding(_CURRENT, progress):
            yield


def tell(done: int, total: int, detail: str) -> None:
    """Speak for work in many parts. From now on, the kernels' reports of each part are ignored."""
    if (progress := _CURRENT.get()) is not None:
        progress.done, progress.total, progress.detail = done, total, detail
