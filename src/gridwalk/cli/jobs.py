"""The flags that say where many queries run, and the executor behind them."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

from gridwalk.cli.output import options

if TYPE_CHECKING:
    from concurrent.futures import Executor

job_options = options(
    click.option(
        "--jobs", type=click.IntRange(1, 1024), metavar="N", help="Threads.  [default: one a core]"
    ),
    click.option(
        "--scheduler", metavar="ADDRESS", help="Run on this Dask cluster, not on threads."
    ),
)


@contextmanager
def open_executor(jobs: int | None, scheduler: str | None) -> "Iterator[Executor | None]":
    from concurrent.futures import ThreadPoolExecutor

    if scheduler is not None:
        from gridwalk.parallel.dask import open_cluster

        with open_cluster(scheduler) as executor:
            yield executor
    elif (threads := jobs or _cores()) == 1:
        yield None
    else:
        with ThreadPoolExecutor(threads) as executor:
            yield executor


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
