"""The one progress display: on standard error, if that is a terminal, after a second.

A program that runs the command, such as the QGIS plugin, sets GRIDWALK_PROGRESS to get plain lines.
"""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from contextvars import ContextVar

from gridwalk.errors import set_context
from gridwalk.native.interrupts import LISTENER

DELAY_SECONDS = 1.0
_REFRESH_SECONDS = 0.2


class Progress:
    """A progress bar as a context manager. It appears only if the work takes a while."""

    def __init__(
        self, label: str, total: int | None = None, *, unit: str = "", enabled: bool = True
    ) -> None:
        self.label = label
        self.total = total
        self.unit = unit
        self.done = 0
        self.detail = ""
        is_plain = bool(os.environ.get("GRIDWALK_PROGRESS"))
        self._enabled = enabled and sys.stderr is not None and (is_plain or sys.stderr.isatty())
        self._finished = threading.Event()
        self._thread = threading.Thread(target=self._print if is_plain else self._show, daemon=True)

    def __enter__(self) -> "Progress":
        if self._enabled:
            # If the system has no thread to spare, the work goes on without a bar.
            with suppress(RuntimeError):
                self._thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._finished.set()
        while self._thread.is_alive():
            self._thread.join(_REFRESH_SECONDS)

    def _print(self) -> None:
        with suppress(OSError):
            while True:
                percent = 100 * self.done // self.total if self.total else 0
                sys.stderr.write(f"gridwalk: progress: {percent}% {self.label}\n")
                if self._finished.wait(_REFRESH_SECONDS):
                    return

    def _show(self) -> None:
        began = time.monotonic()
        if self._finished.wait(DELAY_SECONDS):
            return
        from rich import progress
        from rich.console import Console

        columns: list[progress.ProgressColumn | str] = [progress.TaskProgressColumn()]
        if self.unit:
            columns = [progress.MofNCompleteColumn(separator=" of "), self.unit]
        if self.unit and self.total:
            columns += [progress.TimeRemainingColumn(), "left"]
        else:
            columns.append(progress.TimeElapsedColumn())
        display = progress.Progress(
            self.label,
            progress.BarColumn(16),
            *columns,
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


def with_listener(listener: Callable[[int, int], None]) -> AbstractContextManager[None]:
    """Have this thread's kernels call `listener(done, total)` every few milliseconds."""
    return set_context(LISTENER, listener)


_CURRENT: ContextVar[Progress | None] = ContextVar("progress", default=None)


@contextmanager
def show_progress(label: str, *, enabled: bool = True) -> Iterator[None]:
    """Show a progress bar that follows the reports of the kernels that run inside."""
    with Progress(label, enabled=enabled) as progress:

        def update(done: int, total: int) -> None:
            if not progress.detail:
                progress.done, progress.total = done, total or None

        with with_listener(update), set_context(_CURRENT, progress):
            yield


def set_overall_progress(done: int, total: int, detail: str) -> None:
    """Report on a job of many searches. The kernels' own reports are then ignored."""
    progress = _CURRENT.get()
    if progress is not None:
        progress.done = done
        progress.total = total
        progress.detail = detail
