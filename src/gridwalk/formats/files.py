"""Choosing a format by suffix, and writing a file whole or not at all."""

import errno
import json
import os
import stat
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO, TypeAlias

from gridwalk.errors import InputError, quoted

FilePath: TypeAlias = str | os.PathLike[str]


def as_path(path: object) -> str:
    if not isinstance(path, str | os.PathLike) or "\0" in os.fsdecode(path):
        raise InputError(f"{quoted(path)} is not a file's path")
    return os.fsdecode(path)


def check_target(path: FilePath, suffixes: Collection[str], inputs: Iterable[str] = ()) -> str:
    """Refuse what could not be saved, or should not be. Returns the suffix in lower case."""
    name = as_path(path)
    suffix = os.path.splitext(name)[1].lower()
    if suffix not in suffixes:
        raise InputError(f"{name}: cannot save this as {suffix!r} (expected {', '.join(suffixes)})")
    folder = os.path.dirname(os.path.realpath(name))
    if not os.path.isdir(folder):
        raise FileNotFoundError(errno.ENOENT, "Its folder does not exist", name)
    if os.path.isdir(name):
        raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR), name)
    exists = os.path.exists(name)
    if not os.access(folder, os.W_OK) or (exists and not os.access(name, os.W_OK)):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), name)
    if exists and not os.path.isfile(name):
        raise InputError(f"{name}: this is not a regular file (expected one, or a new name)")
    if exists and any(os.path.exists(other) and os.path.samefile(name, other) for other in inputs):
        raise InputError(f"{name}: this is also an input, and would be lost (expected a new name)")
    return suffix


@contextmanager
def atomic_write(path: FilePath) -> Iterator[BinaryIO]:
    """A stream whose bytes take the place of `path` once all of them are on the disk."""
    target = os.path.realpath(path)
    draft = os.path.join(os.path.dirname(target), f".gridwalk-{os.urandom(6).hex()}.tmp")
    try:
        with open(draft, "xb") as stream:
            with suppress(OSError):
                os.chmod(draft, stat.S_IMODE(os.stat(target).st_mode))
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        os.replace(draft, target)
    except OSError as error:
        if error.filename not in (None, draft):
            raise
        raise OSError(error.errno, error.strerror or str(error), os.fspath(path)) from None
    finally:
        with suppress(OSError):
            os.unlink(draft)


def save_bytes(path: FilePath, content: bytes) -> None:
    with atomic_write(path) as stream:
        stream.write(content)


def write_json(stream: BinaryIO, record: object) -> None:
    stream.write(json.dumps(record).encode() + b"\n")
