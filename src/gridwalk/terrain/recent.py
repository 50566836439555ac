"""A cache of the least recently used kind, bounded in bytes and safe for threads."""

from collections import OrderedDict
from collections.abc import Hashable
from threading import Lock
from typing import Any

# Keys and Python's objects take room too.
_BYTES_AN_ENTRY = 2000


class Recent:
    def __init__(self, most_bytes: int) -> None:
        self._most_bytes, self._bytes, self._lock = most_bytes, 0, Lock()
        self._entries: OrderedDict[Hashable, tuple[Any, int]] = OrderedDict()

    def __reduce__(self) -> tuple[type, tuple[int]]:
        """Another process starts with an empty one."""
        return Recent, (self._most_bytes,)

    def get(self, key: Hashable) -> Any:
        with self._lock:
            if key not in self._entries:
                return None
            self._entries.move_to_end(key)
            return self._entries[key][0]

    def put(self, key: Hashable, value: Any, size: int) -> None:
        with self._lock:
            if key not in self._entries and (size := size + _BYTES_AN_ENTRY) <= self._most_bytes:
                self._entries[key] = value, size
                self._bytes += size
            while self._bytes > self._most_bytes:
                self._bytes -= self._entries.popitem(last=False)[1][1]
