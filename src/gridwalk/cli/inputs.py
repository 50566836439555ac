"""Values and files from the command line."""

import math
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any, BinaryIO, TypeVar

import click

from gridwalk.errors import InputError, prefix_errors
from gridwalk.formats.numbers import whole_if_possible
from gridwalk.formats.text import read_grid_text

Parsed = TypeVar("Parsed")


class Numbers(click.ParamType):  # type: ignore[type-arg, unused-ignore]
    """Finite numbers with commas between them."""

    def __init__(self, name: str, *counts: int) -> None:
        self.name, self.counts = name, counts

    def convert(self, value: Any, param: Any, ctx: Any) -> tuple[float, ...]:
        try:
            numbers = [float(part) for part in value.strip("()[] ").split(",")]
        except ValueError:
            numbers = []
        if len(numbers) not in self.counts or not all(map(math.isfinite, numbers)):
            self.fail(f"{value!r} (expected {self.name}, in numbers)", param, ctx)
        return tuple(map(whole_if_possible, numbers))


POINT = Numbers("X,Y", 2)


class FileName(click.ParamType):  # type: ignore[type-arg, unused-ignore]
    """Any text, which the shell completes as a file's name. Readers and writers check it."""

    name = "file"

    def shell_complete(self, ctx: Any, param: Any, incomplete: str) -> list[Any]:
        from click.shell_completion import CompletionItem

        return [CompletionItem(incomplete, type="file")]


FILE = FileName()


class PointOrFile(Numbers, FileName):
    """Two numbers, or else the name of a file of places."""

    def convert(self, value: Any, param: Any, ctx: Any) -> Any:
        is_file = os.path.isfile(value) or re.search(r"\.[A-Za-z]{2}\w*$", value)
        return value if is_file else super().convert(value, param, ctx)


PLACE = PointOrFile("X,Y or a file", 2)
# What such a flag gives.
Place = tuple[float, float] | str


def display_name(path: str) -> str:
    return "standard input" if path == "-" else path


def is_typed(path: str) -> bool:
    """Whether a person is typing this input, so that a progress line would be in the way."""
    return path == "-" and sys.stdin is not None and sys.stdin.isatty()


@contextmanager
def opened(path: str) -> Iterator[BinaryIO]:
    """A file, or standard input for "-"."""
    if path == "-" and sys.stdin is None:
        raise InputError("standard input is closed")
    with nullcontext(sys.stdin.buffer) if path == "-" else open(path, "rb") as stream:
        yield stream


def read_puzzle(path: str, parse: Callable[[str], Parsed]) -> Parsed:
    with opened(path) as stream, prefix_errors(display_name(path)):
        return parse(read_grid_text(stream))
