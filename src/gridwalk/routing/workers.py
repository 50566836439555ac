"""Running tasks on any executor, without sending the terrain along with each.

Workers keep a planner under its key. The first few tasks of a job carry it; the rest bring
only the key, and one that finds nothing is sent again with the planner. Dask can do better: it is
given the planner once, and copies it between its workers.
"""

import os
import pickle
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import CancelledError, Executor, Future, ProcessPoolExecutor
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

from gridwalk.errors import InputError, quoted
from gridwalk.progress import listening
from gridwalk.routing.planner import Planner

# `work(planner, *arguments)` gives a list.
_Work = Callable[..., list[Any]]
_TASKS_A_WORKER = 4
# A process pool is not told when a job ends, so its workers keep only the latest few.
_MOST_KEPT = 3
_kept: dict[str, Planner] = {}
_stopped: "deque[_Token]" = deque(maxlen=256)


class _Token(NamedTuple):
    job: str
    planner: str


def _perform(
    token: _Token, planner: Planner | None, work: _Work, arguments: Any
) -> list[Any] | None:
    """Run one task in a worker. None asks for the planner."""

    def check(done: int = 0, total: int = 0) -> None:
        if token in _stopped:
            raise CancelledError

    check()
    if planner is not None:
        planner = _kept.setdefault(token.planner, planner)
        for old in list(_kept)[:-_MOST_KEPT]:
            _kept.pop(old, None)
    elif (planner := _kept.get(token.planner)) is None:
        return None
    try:
        with listening(check):
            return work(planner, *arguments)
    except KeyboardInterrupt:
        # A process pool cannot take back the tasks that it has already queued.
        _stop(token)
        raise


def _stop(token: _Token) -> None:
    _stopped.append(token)
    _kept.pop(token.planner, None)


class Crew:
    """The workers of one job: an executor's, or just the calling thread."""

    def __init__(self, planner: Planner, executor: Executor | None) -> None:
        if executor is not None and not isinstance(executor, Executor):
            raise InputError(
                f"executor is {quoted(executor)} (expected a concurrent.futures.Executor; "
                "for Dask, client.get_executor())"
            )
        if isinstance(executor, ProcessPoolExecutor):
            _check_picklable(planner.rules.cost)
        self._planner, self._executor = planner, executor
        planner.key = planner.key or os.urandom(16).hex()
        self._token = _Token(os.urandom(16).hex(), planner.key)
        # Executors have no public way to tell these. Without them the general way still works.
        is_dask = type(executor).__module__.startswith("distributed.")
        self._client: Any = getattr(executor, "_client", None) if is_dask else None
        self.size: int = getattr(executor, "_max_workers", None) or os.cpu_count() or 1
        if self._client is not None:
            self.size = max(self.size, sum(self._client.nthreads().values()))
        elif executor is None:
            self.size = 1

    def run(self, work: _Work, tasks: Iterator[Any]) -> Generator[list[Any], None, None]:
        """Each task's result, in order. Closing this stops all that the executor lets it stop."""
        if (executor := self._executor) is None:
            yield from (work(self._planner, *arguments) for arguments in tasks)
            return
        cargo = self._planner if self._client is None else self._ship()
        out: deque[tuple[Future[list[Any] | None], Any]] = deque()
        sent = 0
        try:
            while True:
                for arguments in islice(tasks, _TASKS_A_WORKER * self.size - len(out)):
                    carried = cargo if sent < self.size or self._client is not None else None
                    future = executor.submit(_perform, self._token, carried, work, arguments)
                    out.append((future, arguments))
                    sent += 1
                if not out:
                    return
                future, arguments = out[0]
                if (result := future.result()) is None:
                    again = executor.submit(_perform, self._token, cargo, work, arguments)
                    out[0] = again, arguments
                else:
                    out.popleft()
                    yield result
        finally:
            for future, _ in out:
                future.cancel()
            _stop(self._token)
            if self._client is not None:
                # The cluster may be the very thing that failed.
                with suppress(Exception):
                    self._client.run(_stop, self._token, on_error="ignore", callback_timeout=2)

    def _ship(self) -> Any:
        """A task's result and not scattered data, so that Dask can make it again if it is lost."""
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self._client.submit(_unchanged, self._planner, key=f"terrain-{self._token.job}")


def _unchanged(planner: Planner) -> Planner:
    return planner


def _check_picklable(cost: object) -> None:
    try:
        pickle.dumps(cost)
    except (pickle.PicklingError, AttributeError, TypeError):
        raise InputError(
            "the cost function cannot be sent to another process "
            "(expected one defined at the top level of a module)"
        ) from None
