"""Choosing a format by suffix, and writing a file whole or not at all."""

import errno
import json
import os
import signal
import stat
import threading
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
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


class _Terminated(BaseException):
    """The system has asked the process to end."""


@contextmanager
def tidy_on_termination() -> Iterator[None]:
    """Let SIGTERM and SIGHUP unwind what runs inside, before they end the process as usual."""
    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    is_main = threading.current_thread() is threading.main_thread()
    unhandled = [n for n in numbers if is_main and signal.getsignal(n) == signal.SIG_DFL]
    received: list[int] = []

    def unwind(number: int, frame: object) -> None:
        received.append(number)
        if len(received) == 1:
            raise _Terminated

    try:
        for number in unhandled:
            signal.signal(number, unwind)
        yield
    finally:
        for number in unhandled:
            signal.signal(number, signal.SIG_DFL)
        if received:
            signal.raise_signal(received[0])


@contextmanager
def temporary_folder() -> Iterator[str]:
    from tempfile import TemporaryDirectory

    with tidy_on_termination(), TemporaryDirectory(prefix="gridwalk-") as folder:
        yield folder


@contextmanager
def atomic_writes(paths: Iterable[FilePath]) -> Iterator[list[BinaryIO]]:
    """Streams that take the places of `paths`, once all bytes of all of them are on the disk."""
    drafts: dict[str, FilePath] = {}
    for path in paths:
        folder = os.path.dirname(os.path.realpath(path))
        drafts[os.path.join(folder, f".gridwalk-{os.urandom(6).hex()}.tmp")] = path
    with tidy_on_termination():
        try:
            with ExitStack() as stack:
                streams: list[BinaryIO] = [stack.enter_context(open(name, "xb")) for name in drafts]
                for draft, path in drafts.items():
                    with suppress(OSError):
                        os.chmod(draft, stat.S_IMODE(os.stat(path).st_mode))
                yield streams
                for stream in streams:
                    stream.flush()
                    os.fsync(stream.fileno())
            for draft, path in drafts.items():
                os.replace(draft, os.path.realpath(path))
        except OSError as error:
            if not drafts or error.filename not in (None, *drafts):
                raise
            name = os.fspath(drafts.get(error.filename) or next(iter(drafts.values())))
            raise OSError(error.errno, error.strerror or str(error), name) from None
        finally:
            remove_files(drafts)


@contextmanager
def atomic_write(path: FilePath) -> Iterator[BinaryIO]:
    with atomic_writes([path]) as [stream]:
        yield stream


def link_or_copy(path: str, link: str) -> None:
    try:
        os.symlink(os.path.abspath(path), link)
    except OSError:
        # Windows lets few users make links.
        from shutil import copyfile

        copyfile(path, link)


def remove_files(paths: Iterable[str]) -> None:
    for path in paths:
        with suppress(FileNotFoundError):
            os.unlink(path)


def save_bytes(path: FilePath, content: bytes) -> None:
    with atomic_write(path) as stream:
        stream.write(content)


def write_json(stream: BinaryIO, record: object) -> None:
    stream.write(json.dumps(record).encode() + b"\n")
