"""Running tasks on any executor, without sending their shared payload along with each.

Workers keep a payload under its key. The first few tasks of a job carry it; the rest bring only
the key, and one that finds nothing is sent again with the payload. Dask can do better: it is given
the payload once, and copies it between its workers.
"""

import os
import pickle
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import (
    CancelledError,
    Executor,
    Future,
    ProcessPoolExecutor,
    ThreadPoolExecutor,
    wait,
)
from itertools import islice
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from gridwalk.errors import COLLECTED, SPEAKS_OF_FLAGS, InputError, holding, quoted, warn
from gridwalk.parallel import dask
from gridwalk.parallel.waiting import result_of
from gridwalk.progress import listening

# It is called as `work(payload, *arguments)`.
Work = Callable[..., Any]
# A task's result, and its warnings.
_Reply = tuple[Any, list[str]]
_TASKS_A_WORKER = 4
_SECONDS_TO_STOP = 2
# A process pool is not told when a job ends, so its workers keep only the latest few.
_MOST_KEPT = 3
# Where jobs are started: each payload's key, which lets workers keep it from one job to the next.
_keys: WeakKeyDictionary[Any, str] = WeakKeyDictionary()
# In a worker: payloads by key, and the jobs that have ended.
_kept: dict[str, Any] = {}
_stopped: "deque[_Token]" = deque(maxlen=256)


class _Token(NamedTuple):
    job: str
    payload: str
    speaks_of_flags: bool = False


def _perform(token: _Token, payload: Any, work: Work, arguments: Any) -> _Reply | None:
    """Run one task in a worker. None asks for the payload."""

    def check(done: int = 0, total: int = 0) -> None:
        if token in _stopped:
            raise CancelledError

    check()
    if payload is not None:
        payload = _kept.setdefault(token.payload, payload)
        for old in list(_kept)[:-_MOST_KEPT]:
            _kept.pop(old, None)
    elif (payload := _kept.get(token.payload)) is None:
        return None
    warnings: list[str] = []
    try:
        with (
            listening(check),
            holding(COLLECTED, warnings),
            holding(SPEAKS_OF_FLAGS, token.speaks_of_flags),
        ):
            return work(payload, *arguments), warnings
    except KeyboardInterrupt:
        # A process pool cannot take back the tasks that it has already queued.
        _stop(token)
        raise


def _stop(token: _Token) -> None:
    _stopped.append(token)
    _kept.pop(token.payload, None)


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
        self._payload, self._executor = payload, executor
        self._token = _Token(
            os.urandom(16).hex(),
            _keys.setdefault(payload, os.urandom(16).hex()),
            SPEAKS_OF_FLAGS.get(),
        )
        self._cluster = dask.cluster_behind(executor)
        # Executors have no public way to tell their size.
        self.size: int = getattr(executor, "_max_workers", None) or os.cpu_count() or 1
        if self._cluster is not None:
            self.size = max(self.size, self._cluster.threads())
        elif executor is None:
            self.size = 1

    def check_sendable(self, value: object, what: str, expected: str) -> None:
        """Refuse a value that would break the workers: one that they cannot be sent, or find."""
        if self._cluster is None and not isinstance(self._executor, ProcessPoolExecutor):
            return
        assert self._executor is not None
        try:
            pickled = (pickle.dumps if self._cluster is None else dask.dumps)(value)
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
        """Each task's result, in order. Closing this stops all that the executor lets it stop.

        At most `ahead` tasks are out at a time. `tasks` is asked again after each result, even if
        it has run dry, so results may give rise to more tasks.
        """
        if (executor := self._executor) is None:
            yield from (work(self._payload, *arguments) for arguments in tasks)
            return
        cluster, token = self._cluster, self._token
        payload = self._payload if cluster is None else cluster.share(self._payload, token.job)
        out: deque[tuple[Future[_Reply | None], Any]] = deque()
        sent, ahead = 0, ahead or _TASKS_A_WORKER * self.size
        warned: set[str] = set()
        try:
            while True:
                for arguments in islice(tasks, ahead - len(out)):
                    carried = payload if sent < self.size or cluster is not None else None
                    out.append(
                        (executor.submit(_perform, token, carried, work, arguments), arguments)
                    )
                    sent += 1
                if not out:
                    return
                future, arguments = out[0]
                if (reply := result_of(future)) is None:
                    out[0] = executor.submit(_perform, token, payload, work, arguments), arguments
                else:
                    out.popleft()
                    for message in reply[1]:
                        if message not in warned:
                            warned.add(message)
                            warn(message)
                    yield reply[0]
        finally:
            running = [future for future, _ in out if not future.cancel()]
            _stop(token)
            if isinstance(executor, ThreadPoolExecutor):
                # They stop at their next check, and may have temporary files to remove.
                wait(running, _SECONDS_TO_STOP)
            if cluster is not None:
                cluster.tell_all(_stop, token)
