"""What gridwalk raises and warns, and the helpers that word it."""

import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from types import FrameType, ModuleType


class GridwalkError(Exception):
    """The base of every error that gridwalk raises."""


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


def warn(message: str) -> None:
    """Warn, pointing at the first caller outside gridwalk."""
    package = os.path.dirname(__file__)
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame is not None and frame.f_code.co_filename.startswith(package):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, GridwalkWarning, stacklevel=level)


def quoted(value: object) -> str:
    """A user's value for a message: on one line, and short."""
    text = " ".join(repr(value).split("\n"))
    return text if len(text) <= 48 else f"{text[:40]}...{text[-1]}"


@contextmanager
def naming(source: object) -> Iterator[None]:
    """Put the name of a file or argument in front of the errors raised inside."""
    try:
        yield
    except (InputError, LimitError) as error:
        joint = ", " if str(error).startswith("line ") else ": "
        raise type(error)(f"{source}{joint}{error}") from None
    except MemoryError:
        raise OutOfMemoryError(f"{source}: it does not fit within the memory limit") from None


def import_extra(module: str, extra: str, purpose: str) -> ModuleType:
    """Import a module that only one of the package's extras installs."""
    try:
        return import_module(module)
    except ModuleNotFoundError:
        raise InputError(
            f"{purpose} needs the {extra} extra: pip install 'gridwalk[{extra}]' "
            f"(in a checkout, pip install '.[{extra}]')"
        ) from None
