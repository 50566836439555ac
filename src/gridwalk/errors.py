"""What gridwalk raises and warns, and the helpers that word it."""

import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from importlib import import_module
from types import ModuleType
from typing import TypeVar


class GridwalkError(Exception):
    """The base of every error that gridwalk raises."""

    def __init__(self, *args: object, line: int | None = None, column: int | None = None) -> None:
        """With `line`, the message begins with that place in a text."""
        if line is not None:
            place = f"line {line}" if column is None else f"line {line}, column {column}"
            args = (f"{place}: {args[0]}",)
        super().__init__(*args)
        self.line = line


class InputError(GridwalkError, ValueError):
    """A file, array or argument cannot be used as given."""


class NoRouteError(GridwalkError):
    """The goal cannot be reached."""


class LimitError(GridwalkError):
    """The work is larger than a limit allows."""


class OutOfMemoryError(LimitError, MemoryError):
    """The system refused memory. Either base catches it."""


class GridwalkWarning(UserWarning):
    """gridwalk went on under an assumption that may not hold."""


# The command line sets this, so that messages name its flags.
SPEAKS_OF_FLAGS = ContextVar("speaks_of_flags", default=False)
# A worker's warnings are collected here, to be given where its job was started.
COLLECTED: ContextVar[list[str] | None] = ContextVar("collected", default=None)
# Reading a file in many parts would repeat its warnings. Those in this set are not given again.
ALREADY_WARNED: ContextVar[set[str] | None] = ContextVar("already_warned", default=None)
Value = TypeVar("Value")


@contextmanager
def holding(variable: ContextVar[Value], value: Value) -> Iterator[None]:
    """Give a context variable a value for whatever runs inside."""
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


def argument(name: str, ending: str = "") -> str:
    """A keyword argument's name as the user knows it. `ending` follows only Python's."""
    return f"--{name.replace('_', '-')}" if SPEAKS_OF_FLAGS.get() else name + ending


def warn(message: str) -> None:
    """Warn, pointing at the first caller outside gridwalk."""
    import inspect

    if (collected := COLLECTED.get()) is not None:
        collected.append(message)
        return
    if (given := ALREADY_WARNED.get()) is not None:
        if message in given:
            return
        given.add(message)
    package = os.path.dirname(__file__)
    frame = inspect.currentframe()
    level = 1
    while frame is not None and frame.f_code.co_filename.startswith(package):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, GridwalkWarning, stacklevel=level)


def quoted(value: object) -> str:
    """A user's value for a message: on one line, and short."""
    text = " ".join(repr(value).split("\n"))
    return text if len(text) <= 48 else f"{text[:40]}...{text[-1]}"


@contextmanager
def prefix_errors(source: object) -> Iterator[None]:
    """Put the name of a file or argument in front of the errors raised inside."""
    try:
        yield
    except (InputError, LimitError) as error:
        joint = ": " if error.line is None else ", "
        raise type(error)(f"{source}{joint}{error}") from None
    except MemoryError:
        raise OutOfMemoryError(f"{source}: it does not fit within the memory limit") from None


@contextmanager
def at_line(line: int, column: int | None = None) -> Iterator[None]:
    """Give the errors raised inside their place in a text."""
    try:
        yield
    except (InputError, LimitError) as error:
        raise type(error)(str(error), line=line, column=column) from None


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
            f"(in a checkout, pip install '.[{extra}]')"
        ) from None
