"""The flags that say where many queries run, and the executor behind them."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

import click

from gridwalk.cli.output import options
from gridwalk.errors import GridwalkError, InputError, import_extra

if TYPE_CHECKING:
    from concurrent.futures import Executor

_PATIENCE_SECONDS = 5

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
        with _cluster(scheduler) as executor:
            yield executor
    elif (threads := jobs or _cores()) == 1:
        yield None
    else:
        with ThreadPoolExecutor(threads) as executor:
            yield executor


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def _cluster(address: str) -> "Iterator[Executor]":
    import logging

    distributed = import_extra("distributed", "dask", "--scheduler")
    # Its log repeats, with tracebacks, what is reported here in one line.
    logging.disable()
    try:
        client = _connect(distributed.Client, address)
    except Exception as error:
        raise InputError(
            f"the scheduler at {address} does not answer: {_first_line(error)} "
            "(expected the address that `dask scheduler` prints)"
        ) from None
    try:
        try:
            client.wait_for_workers(1, timeout=_PATIENCE_SECONDS)
        except TimeoutError:
            raise InputError(
                f"the scheduler at {address} has no workers (start one: dask worker {address})"
            ) from None
        yield client.get_executor()
    except Exception as error:
        is_local = isinstance(error, OSError) and error.errno is not None
        if is_local or isinstance(error, GridwalkError | MemoryError):
            raise
        raise GridwalkError(f"the cluster at {address} failed: {_first_line(error)}") from None
    finally:
        with suppress(Exception):
            client.close(timeout=2)


def _connect(client_type: Any, address: str) -> Any:
    """Dask's own timeout misses a server that accepts the connection and then says nothing."""
    from concurrent.futures import Future

    outcome: Future[Any] = Future()

    def attempt() -> None:
        try:
            outcome.set_result(
                client_type(address, timeout=_PATIENCE_SECONDS, set_as_default=False)
            )
        except Exception as error:
            outcome.set_exception(error)

    if not address.strip():
        raise ValueError("the address is empty")
    threading.Thread(target=attempt, daemon=True).start()
    try:
        return outcome.result(_PATIENCE_SECONDS + 1)
    except TimeoutError:
        raise TimeoutError(f"nothing came in {_PATIENCE_SECONDS} seconds") from None


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0] or type(error).__name__
