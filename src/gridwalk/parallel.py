"""Running tasks in order on any executor, without sending their shared payload along with each.

Workers cache a payload under its key. The first few tasks of a job carry the payload, and the rest
only the key. A task that misses the cache is sent again with the payload. Dask is given the payload
once, and copies it between its workers.
"""

import math
import os
import pickle
import time
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent import futures
from concurrent.futures import Executor, Future
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple, TypeVar
from weakref import WeakKeyDictionary

from gridwalk import errors
from gridwalk.errors import InputError, import_extra, quoted, set_context, warn
from gridwalk.progress import with_listener

_RESTRICTIONS = ("workers", "allow_other_workers", "resources")
Result = TypeVar("Result")
# A task is called as `work(payload, *arguments)`.
Work = Callable[..., Any]
# A task's result, and its warnings.
_Reply = tuple[Any, list[str]]
_TASKS_PER_WORKER = 4
_SECONDS_TO_STOP = 2
_SECONDS_PER_WAIT = 0.1
# A process pool is not told when a job ends, so its workers keep only the latest few.
_MOST_KEPT = 3
# The process that starts jobs keeps each payload's key, so that workers can reuse it between jobs.
_keys: WeakKeyDictionary[Any, str] = WeakKeyDictionary()
# A worker keeps the payloads by key, and the jobs that have ended.
_kept: dict[str, Any] = {}
_stopped: "deque[_Token]" = deque(maxlen=256)


class Cluster(NamedTuple):
    """The Dask cluster behind an executor."""

    client: Any
    # Where the user's executor lets tasks run.
    restrictions: dict[str, Any]

    def threads(self) -> int:
        return sum(self.client.nthreads(self.restrictions.get("workers")).values())

    def share(self, payload: object, job: str) -> Any:
        """Send the payload as a task's result. Unlike scattered data, that survives a worker."""
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self.client.submit(
                _unchanged, payload, key=f"payload-{job}", **self.restrictions
            )

    def run_on_all_workers(self, function: Callable[..., None], *arguments: object) -> None:
        # The cluster may be the very thing that failed.
        with suppress(Exception):
            self.client.run(function, *arguments, on_error="ignore", callback_timeout=2)


def _dask_dumps(value: object) -> bytes:
    """Pickle as Dask would, which takes lambdas too."""
    return bytes(import_extra("distributed.protocol.pickle", "dask", "a cluster").dumps(value))


def _unchanged(payload: object) -> object:
    return payload


def cluster_behind(executor: Executor | None) -> Cluster | None:
    # Dask's executor does not expose its client or options. Without them, it is like any other.
    is_dask = type(executor).__module__.startswith("distributed.")
    client = getattr(executor, "_client", None)
    if not is_dask or client is None:
        return None
    options = getattr(executor, "_kwargs", {})
    return Cluster(client, {name: options[name] for name in _RESTRICTIONS if name in options})


class _Token(NamedTuple):
    job: str
    payload: str
    uses_flag_names: bool = False


def _perform(token: _Token, payload: Any, work: Work, arguments: Any) -> _Reply | None:
    """Run one task in a worker. The reply is None if the worker lacks the payload."""

    def check(done: int = 0, total: int = 0) -> None:
        if token in _stopped:
            raise futures.CancelledError

    check()
    if payload is not None:
        payload = _kept.setdefault(token.payload, payload)
        for old in list(_kept)[:-_MOST_KEPT]:
            _kept.pop(old, None)
    else:
        payload = _kept.get(token.payload)
        if payload is None:
            return None
    messages: list[str] = []
    try:
        with (
            with_listener(check),
            set_context(errors.COLLECTED_WARNINGS, messages),
            set_context(errors.USES_FLAG_NAMES, token.uses_flag_names),
        ):
            return work(payload, *arguments), messages
    except KeyboardInterrupt:
        # A process pool cannot take back the tasks that it has already queued.
        _stop(token)
        raise


def _stop(token: _Token) -> None:
    _stopped.append(token)
    _kept.pop(token.payload, None)


def result_of(future: Future[Result], timeout: float = math.inf) -> Result:
    """A future's result. On Windows, Ctrl-C cannot end a wait, so each wait is short."""
    deadline = time.monotonic() + timeout
    while not future.done():
        if time.monotonic() > deadline:
            raise TimeoutError(f"nothing came in {timeout:g} seconds")
        futures.wait([future], _SECONDS_PER_WAIT)
    return future.result()


def _why_not_loadable(pickled: bytes) -> str | None:
    try:
        pickle.loads(pickled)
    except Exception as error:
        return str(error)
    return None


class TaskRunner:
    """The workers of one job: an executor's, or just the calling thread."""

    def __init__(self, payload: object, executor: Executor | None) -> None:
        if executor is not None and not isinstance(executor, Executor):
            raise InputError(
                f"executor is {quoted(executor)} (expected a concurrent.futures.Executor; "
                "for Dask, client.get_executor())"
            )
        self._payload = payload
        self._executor = executor
        self._token = _Token(
            os.urandom(16).hex(),
            _keys.setdefault(payload, os.urandom(16).hex()),
            errors.USES_FLAG_NAMES.get(),
        )
        self._cluster = cluster_behind(executor)
        # Executors have no public way to tell their size.
        self.size: int = getattr(executor, "_max_workers", None) or os.cpu_count() or 1
        if self._cluster is not None:
            self.size = max(self.size, self._cluster.threads())
        elif executor is None:
            self.size = 1

    def check_sendable(self, value: object, what: str, expected: str) -> None:
        """Refuse a value that would break the workers: one that they cannot be sent, or find."""
        if self._cluster is None and not isinstance(self._executor, futures.ProcessPoolExecutor):
            return
        assert self._executor is not None
        try:
            pickled = (pickle.dumps if self._cluster is None else _dask_dumps)(value)
        except (pickle.PicklingError, AttributeError, TypeError) as error:
            cause: str | None = str(error)
        else:
            cause = result_of(self._executor.submit(_why_not_loadable, pickled))
        if cause is not None:
            raise InputError(
                f"{what} cannot be sent to another process: {cause} (expected {expected})"
            )

    def run(
        self, work: Work, tasks: Iterator[Any], ahead: int | None = None
    ) -> Generator[Any, None, None]:
        """Each task's result, in order. Closing the generator cancels the tasks, where possible.

        At most `ahead` tasks are pending at a time. `tasks` is asked again after each result, even
        if it was exhausted, so a result may give rise to more tasks.
        """
        executor = self._executor
        if executor is None:
            yield from (work(self._payload, *arguments) for arguments in tasks)
            return
        cluster, token = self._cluster, self._token
        payload = self._payload if cluster is None else cluster.share(self._payload, token.job)
        pending: deque[tuple[Future[_Reply | None], Any]] = deque()
        sent = 0
        ahead = ahead or _TASKS_PER_WORKER * self.size
        warned: set[str] = set()
        try:
            while True:
                for arguments in islice(tasks, ahead - len(pending)):
                    carried = payload if sent < self.size or cluster is not None else None
                    pending.append(
                        (executor.submit(_perform, token, carried, work, arguments), arguments)
                    )
                    sent += 1
                if not pending:
                    return
                future, arguments = pending[0]
                reply = result_of(future)
                if reply is None:
                    pending[0] = (
                        executor.submit(_perform, token, payload, work, arguments),
                        arguments,
                    )
                else:
                    pending.popleft()
                    for message in reply[1]:
                        if message not in warned:
                            warned.add(message)
                            warn(message)
                    yield reply[0]
        finally:
            running = [future for future, _ in pending if not future.cancel()]
            _stop(token)
            if isinstance(executor, futures.ThreadPoolExecutor):
                # They stop at their next check, and may have temporary files to remove.
                futures.wait(running, _SECONDS_TO_STOP)
            if cluster is not None:
                cluster.run_on_all_workers(_stop, token)
