"""Keeping up with the pointer: dropping work that is no longer wanted, and caching what is."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from threading import Lock
from typing import Any, Generic, TypeVar

from gridwalk.progress import with_listener

Value = TypeVar("Value")


class SupersededError(Exception):
    """The same page has since asked something else."""


class RequestQueue:
    """One page's requests of one kind. They run one at a time, and only the newest counts."""

    def __init__(self) -> None:
        self._turn = Lock()
        self._latest: tuple[int, Hashable] = (-1, None)

    def announce(self, serial: int, topic: Hashable) -> None:
        """Note a request as it arrives. Pages number them, since they may overtake each other."""
        if serial > self._latest[0]:
            self._latest = serial, topic

    def run(self, serial: int, topic: Hashable, work: Callable[[], Value]) -> Value:
        """A newer request replaces one that waits, and interrupts one about another topic."""

        def stop_if_unwanted(done: int, total: int) -> None:
            if self._latest[0] != serial and self._latest[1] != topic:
                raise SupersededError

        with self._turn:
            if self._latest[0] != serial:
                raise SupersededError
            with with_listener(stop_if_unwanted):
                return work()


def uninterrupted(work: Callable[[], Value]) -> Value:
    """Do work that the next request would only have to start again."""
    with with_listener(lambda done, total: None):
        return work()


@dataclass
class _Entry:
    lock: Lock = field(default_factory=Lock)
    value: Any = None


class Cache(Generic[Value]):
    """An LRU cache in which threads that want one key share the work, and others need not wait."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._entries: OrderedDict[Hashable, _Entry] = OrderedDict()
        self._lock = Lock()

    def get(self, key: Hashable, make: Callable[[], Value]) -> Value:
        with self._lock:
            entry = self._entries.setdefault(key, _Entry())
            self._entries.move_to_end(key)
            if len(self._entries) > self._size:
                self._entries.popitem(last=False)
        with entry.lock:
            if entry.value is None:
                entry.value = make()
            value: Value = entry.value
            return value

    def peek(self, key: Hashable) -> Value | None:
        """The value, if it is ready."""
        entry = self._entries.get(key)
        return None if entry is None else entry.value
