"""gridwalk's errors and warnings, and the helpers that word their messages."""

import errno
import os
import re
import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from importlib import import_module
from types import ModuleType
from typing import TypeVar

from gridwalk.locks import ProcessLock


class GridwalkError(Exception):
    """The base of every error that gridwalk raises.

    Parameters
    ----------
    *args
        The message.
    line, column : int, optional
        A place in a text file, with which the message then begins.
    """

    def __init__(self, *args: object, line: int | None = None, column: int | None = None) -> None:
        if line is not None:
            place = f"line {line}" if column is None else f"line {line}, column {column}"
            args = (f"{place}: {args[0]}",)
        super().__init__(*(printable(each) if isinstance(each, str) else each for each in args))
        self.line = line


class InputError(GridwalkError, ValueError):
    """A file, array or argument cannot be used as given."""


class NoRouteError(GridwalkError):
    """The goal cannot be reached."""


class LimitError(GridwalkError):
    """The work is larger than a limit allows."""


class OutOfMemoryError(LimitError, MemoryError):
    """The system refused memory. Either base class catches it."""


class UnknownNameError(InputError, FileNotFoundError):
    """Text is neither a usable value nor the name of a file. Either base class catches it."""

    def __init__(self, message: str, filename: str | None = None) -> None:
        super().__init__(message)
        self.errno, self.strerror, self.filename = errno.ENOENT, os.strerror(errno.ENOENT), filename

    def __str__(self) -> str:
        return str(self.args[0])

    def __reduce__(self) -> tuple[type, tuple[str, str | None]]:
        return type(self), (str(self), self.filename)


class GridwalkWarning(UserWarning):
    """Some data was left out, or gridwalk did something that may surprise."""


# The command line sets this, so that messages name its flags and not Python's arguments.
USES_FLAG_NAMES = ContextVar("uses_flag_names", default=False)
# The command line sets this to its own words, which a workbook records.
COMMAND = ContextVar[tuple[str, ...]]("command", default=())
# A worker collects its warnings in this list, and the process that started the job issues them.
COLLECTED_WARNINGS: ContextVar[list[str] | None] = ContextVar("collected_warnings", default=None)
_ISSUED_WARNINGS: ContextVar[set[str] | None] = ContextVar("issued_warnings", default=None)
# Warning filters are global, so only one thread at a time may change and restore them. rasterio
# does that whenever it hands an array to GDAL.
WARNING_FILTERS_LOCK = ProcessLock()
# Besides the control characters, these are the marks that reverse the direction of text.
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
Value = TypeVar("Value")


@contextmanager
def set_context(variable: ContextVar[Value], value: Value) -> Iterator[None]:
    """Set a context variable for the duration of a `with` block."""
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


def warn_once(issued: set[str]) -> AbstractContextManager[None]:
    """Skip the warnings in `issued`, and add new ones to it.

    Reading a file window by window would otherwise repeat its warnings.
    """
    return set_context(_ISSUED_WARNINGS, issued)


def warn(message: str) -> None:
    """Issue a warning that points at the first caller outside gridwalk."""
    import inspect

    collected = COLLECTED_WARNINGS.get()
    if collected is not None:
        collected.append(message)
        return
    issued = _ISSUED_WARNINGS.get()
    if issued is not None:
        if message in issued:
            return
        issued.add(message)
    package = os.path.dirname(__file__)
    frame = inspect.currentframe()
    level = 1
    while frame is not None and frame.f_code.co_filename.startswith(package):
        frame = frame.f_back
        level += 1
    warnings.warn(printable(message), GridwalkWarning, stacklevel=level)


def argument(name: str, python: str | None = None) -> str:
    """An argument's name as the user knows it: a flag, or in Python the keyword or `python`."""
    return f"--{name.replace('_', '-')}" if USES_FLAG_NAMES.get() else python or name


def quoted(value: object) -> str:
    """A user's value for a message: on one line, and short."""
    text = " ".join(repr(value).split("\n"))
    return text if len(text) <= 48 else f"{text[:40]}...{text[-1]}"


def printable(text: str) -> str:
    """Text in which control characters are spelt out, so that a terminal does not obey them."""
    return _CONTROLS.sub(lambda found: repr(found[0])[1:-1], text)


def one_line(error: object) -> str:
    """Another library's message, without its line breaks."""
    return " ".join(str(error).split())


@contextmanager
def prefix_errors(source: object) -> Iterator[None]:
    """Put the name of a file or argument in front of the errors raised inside."""
    try:
        yield
    except (InputError, LimitError) as error:
        separator = ": " if error.line is None else ", "
        raise type(error)(f"{source}{separator}{error}") from None
    except MemoryError:
        raise OutOfMemoryError(f"{source}: it does not fit within the memory limit") from None


@contextmanager
def at_line(line: int) -> Iterator[None]:
    """Give the errors raised inside their place in a text."""
    try:
        yield
    except (InputError, LimitError) as error:
        raise type(error)(str(error), line=line) from None


def is_installed(module: str) -> bool:
    try:
        import_module(module)
    except ModuleNotFoundError:
        return False
    return True


def import_extra(module: str, extra: str, purpose: str) -> ModuleType:
    """Import a module that only one of the package's extras installs."""
    try:
        return import_module(module)
    except ModuleNotFoundError:
        raise InputError(
            f"{purpose} needs the {extra} extra: pip install 'gridwalk[{extra}]' "
            "(in a clone, make extras)"
        ) from None
