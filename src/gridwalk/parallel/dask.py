"""What is particular to Dask: connecting, and sending a payload once."""

import logging
import threading
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

from gridwalk.errors import GridwalkError, InputError, import_extra
from gridwalk.parallel.waiting import result_of

_PATIENCE_SECONDS = 5
_RESTRICTIONS = ("workers", "allow_other_workers", "resources")


class Cluster(NamedTuple):
    client: Any
    # Where the user's executor lets tasks run.
    restrictions: dict[str, Any]

    def threads(self) -> int:
        return sum(self.client.nthreads(self.restrictions.get("workers")).values())

    def share(self, payload: object, job: str) -> Any:
        """A task's result and not scattered data, so that Dask can make it again if it is lost."""
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self.client.submit(
                _unchanged, payload, key=f"payload-{job}", **self.restrictions
            )

    def tell_all(self, function: Callable[..., None], *arguments: object) -> None:
        # The cluster may be the very thing that failed.
        with suppress(Exception):
            self.client.run(function, *arguments, on_error="ignore", callback_timeout=2)


def dumps(value: object) -> bytes:
    """Pickle as Dask would, which takes lambdas too."""
    return bytes(import_extra("distributed.protocol.pickle", "dask", "a cluster").dumps(value))


def _unchanged(payload: object) -> object:
    return payload


def cluster_behind(executor: Executor | None) -> Cluster | None:
    # Dask's executor has no public way to its client or options.
    # Without them the general way still works.
    is_dask = type(executor).__module__.startswith("distributed.")
    if not is_dask or (client := getattr(executor, "_client", None)) is None:
        return None
    options = getattr(executor, "_kwargs", {})
    return Cluster(client, {name: options[name] for name in _RESTRICTIONS if name in options})


@contextmanager
def open_cluster(address: str) -> Iterator[Executor]:
    """An executor on the scheduler at `address`. Whatever goes wrong there becomes one line."""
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
    return result_of(outcome, _PATIENCE_SECONDS + 1)


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0] or type(error).__name__
