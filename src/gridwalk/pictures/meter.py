"""The line that shows progress in a terminal."""

import sys
import time
from collections.abc import Callable
from datetime import timedelta

from rich.console import Console, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text


def describe(done: int, total: int | None, unit: str, seconds: float) -> str:
    """Count, rate and time left; without a unit, the share done and the time so far."""
    elapsed = str(timedelta(seconds=round(seconds)))
    if not unit:
        return f"{min(done / total, 1):.0%}, {elapsed}" if total else elapsed
    count = f"{done:,} of {total:,}" if total else f"{done:,}"
    left = max(total - done, 0) * seconds / done if total and done else None
    ending = f"{elapsed} so far" if left is None else f"{timedelta(seconds=round(left))} left"
    return f"{count} {unit}, {done / seconds:,.1f} a second, {ending}"


def start_meter(
    label: str, unit: str, head_start: float, state: Callable[[], tuple[int, int | None]]
) -> Live:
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
