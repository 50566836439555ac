"""Wildcards and `~` in the names of files, which the shells of Windows leave to the program.

Click's own expansion would also change titles and tiles, overwrite the files that an output's name
matches, and take all but the first match of `--friction tiles/*.tif` for MAP.
"""

import os
import re
from collections.abc import Iterator, Sequence

import click

from gridwalk.cli.options import FileName
from gridwalk.io.files import split_name


def expand_arguments(group: click.Group, arguments: Sequence[str]) -> Iterator[str]:
    """The same command line with each pattern replaced by its files. A flag is repeated."""
    words = iter(arguments)
    name = next(words, None)
    if name is None:
        return
    yield name
    parameters = group.commands[name].params if name in group.commands else []
    flags = {
        flag: parameter
        for parameter in parameters
        if isinstance(parameter, click.Option) and not parameter.is_flag
        for flag in parameter.opts
    }
    for word in words:
        flag, equals, attached = word.partition("=") if word.startswith("--") else (word, "", "")
        if word == "--":
            yield word
            yield from (file for each in words for file in _matches(each))
        elif flag in flags and (value := attached if equals else next(words, None)) is not None:
            for each in _values(flags[flag], value):
                yield from (flag, each)
        elif word.startswith("-"):
            yield word
        else:
            yield from _matches(word)


def _values(option: click.Option, value: str) -> list[str]:
    # One character may be a tile of the map.
    if not isinstance(option.type, FileName) or len(value) == 1:
        return [value]
    is_output = option.name == "outputs" or option.metavar == "RASTER"
    return [_from_home(value)] if is_output else _matches(value)


def _from_home(name: str) -> str:
    return os.path.expanduser(name) if name.startswith(("~/", "~" + os.sep)) else name


def _matches(word: str) -> list[str]:
    """The files, each with the word's selector. With none, the reader reports the word."""
    word = _from_home(word)
    path = split_name(word)[0]
    if not re.search(r"[*?]", path) or os.path.lexists(path):
        return [word]
    from glob import glob

    # Brackets are no wildcard on Windows, and are common in the names of folders.
    files = sorted(glob(path.replace("[", "[[]")))
    return [file + word.removeprefix(path) for file in files] or [word]
