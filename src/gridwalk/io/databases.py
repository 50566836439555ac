"""SQLite databases, such as GeoPackages, which another program may have open."""

import os
import re
import sqlite3
import time
from contextlib import closing
from pathlib import Path

from gridwalk.errors import InputError
from gridwalk.native.interrupts import report

SQLITE_MAGIC = b"SQLite format 3\0"
# These virtual tables are indexes of the database's own rows.
_INDEX_TABLE = re.compile(
    r"""CREATE\s+VIRTUAL\s+TABLE\s+(\w+|"[^"]+"|'[^']+')\s+USING\s+
    (rtree|fts[345]|MbrCache|Virtual(SpatialIndex|Elementary|KNN2?|Network|Routing))\b.*""",
    re.I | re.S | re.VERBOSE,
)
_PAGES_PER_STEP = 4096
_LOCK_TIMEOUT_SECONDS = 5


def is_in_use(path: str) -> bool:
    """Whether some of a database's rows may be in a write-ahead log or a journal beside it."""
    return any(os.path.exists(os.path.realpath(path) + ending) for ending in ("-wal", "-journal"))


def open_read_only(path: str) -> closing[sqlite3.Connection]:
    """Open a database without creating any file beside it.

    One that is not in use is opened as immutable, since SQLite would otherwise create a log for it
    and leave that behind.
    """
    mode = "mode=ro" if is_in_use(path) else "immutable=1"
    return closing(sqlite3.connect(f"{Path(path).resolve().as_uri()}?{mode}", uri=True, timeout=0))


def table_names(path: str) -> set[str]:
    """The names of the tables and views, in lower case."""
    query = "SELECT lower(name) FROM sqlite_master WHERE type IN ('table', 'view')"
    with open_read_only(path) as database:
        return {name for (name,) in database.execute(query)}


def check_self_contained(path: str) -> None:
    """Refuse a virtual table that could read another file or a URL."""
    # Only a virtual table has no page of its own.
    query = "SELECT name, sql FROM sqlite_master WHERE type = 'table' AND NOT ifnull(rootpage, 0)"
    with open_read_only(path) as database:
        for name, sql in database.execute(query):
            if not _INDEX_TABLE.fullmatch(str(sql)):
                raise InputError(f"its table {name!r} is virtual (expected tables that it holds)")


def copy_database(source: str, target: str) -> None:
    """Replace the content of `target` in one transaction, respecting other programs' locks."""
    deadline = time.monotonic() + _LOCK_TIMEOUT_SECONDS

    def after_step(status: int, remaining: int, total: int) -> None:
        report(total - remaining, total)
        is_locked = status in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED)
        if is_locked and time.monotonic() > deadline:
            raise InputError("another program has locked it (expected it to finish its edits)")

    with open_read_only(source) as old, closing(sqlite3.connect(target, timeout=0)) as new:
        old.backup(new, pages=_PAGES_PER_STEP, progress=after_step, sleep=0.05)
