"""The flags that say where many queries run, and the executor behind them."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

from gridwalk.cli.output import options
from gridwalk.errors import warn
from gridwalk.formats.files import tidy_on_termination

if TYPE_CHECKING:
    from concurrent.futures import Executor

jobs_option = click.option(
    "--jobs", type=click.IntRange(1, 1024), metavar="N", help="Threads.  [default: one a core]"
)
job_options = options(
    jobs_option,
    click.option(
        "--scheduler", metavar="ADDRESS", help="Run on this Dask cluster, not on threads."
    ),
)


@contextmanager
def open_executor(jobs: int | None, scheduler: str | None) -> "Iterator[Executor | None]":
    if scheduler is not None:
        from gridwalk.parallel.dask import open_cluster

        with open_cluster(scheduler) as executor:
            yield executor
    elif (pool := _start_threads(jobs or cores())) is None:
        yield None
    else:
        with tidy_on_termination(), pool:
            yield pool


def _start_threads(count: int) -> "Executor | None":
    """A pool whose threads all run, or None if the calling thread must do the work."""
    from concurrent.futures import ThreadPoolExecutor

    if count == 1:
        return None
    pool, all_started = ThreadPoolExecutor(count), threading.Event()
    try:
        for _ in range(count):
            pool.submit(all_started.wait)
    except RuntimeError:
        warn(f"the system cannot start {count} threads, so the work runs on one")
        pool.shutdown(wait=False)
        return None
    finally:
        all_started.set()
    return pool


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
