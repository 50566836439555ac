"""The command that repeats what the page shows, and the files that it needs besides the user's."""

import os
import re
import shlex
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from gridwalk.errors import InputError
from gridwalk.viewer.messages import Reply, digest

Save = Callable[[str], None]
_DEFAULTS = {"charge": "mean"}


class Attachment(NamedTuple):
    """An input that exists only on the page, such as painted barriers."""

    role: str
    name: str
    save: Save


def attach(role: str, suffix: str, content: object, save: Save) -> Attachment:
    """The name follows from `content`, so that a command never finds an older download."""
    return Attachment(role, f"{role}-{digest(content)}{suffix}", save)


class Command(NamedTuple):
    name: str
    # The values of the flags, as click gives them. "path" holds the arguments.
    flags: Mapping[str, Any]
    attachments: Sequence[Attachment] = ()
    # The suffixes in which the result can be saved, and the names of any further results.
    formats: Sequence[str] = ()

    def as_reply(self) -> Reply:
        return {
            "command": " ".join(map(_quote, ["gridwalk", self.name, *self._words()])),
            "attachments": [(each.role, each.name) for each in self.attachments],
            "formats": list(self.formats),
        }

    def download(self, wanted: str, stem: str, save_result: Save) -> tuple[str, Save]:
        """The page chooses among what it was offered, and never names a path."""
        for role, name, save in self.attachments:
            if role == wanted:
                return name, save
        if wanted not in self.formats:
            raise InputError("there is nothing of that kind to download")
        return stem + wanted if wanted.startswith(".") else wanted, save_result

    def _words(self) -> Iterable[str]:
        for path in self.flags.get("path", ()):
            yield os.path.join(".", path) if path.startswith("-") else path
        for name, value in self.flags.items():
            flag = "--" + name.replace("_", "-")
            if name == "path" or value is None or value is False or value == _DEFAULTS.get(name):
                continue
            if value is True:
                yield flag
                continue
            is_repeated = isinstance(value, tuple) and not (value and _is_number(value[0]))
            for each in value if is_repeated else [value]:
                yield from (flag, _as_word(each))


def _is_number(value: object) -> bool:
    return isinstance(value, int | float)


def _as_word(value: object) -> str:
    if isinstance(value, tuple):
        return ",".join(map(_as_word, value))
    return repr(value).removesuffix(".0") if isinstance(value, float) else str(value)


def _quote(word: str) -> str:
    return quote_for_windows(word) if os.name == "nt" else shlex.quote(word)


def quote_for_windows(word: str) -> str:
    """For PowerShell, and wherever one form serves both, also for cmd.exe."""
    if re.fullmatch(r"--[a-z-]+|[\w./\\][\w./\\:=+-]*", word):
        return word
    # PowerShell expands $ and ` within double quotes, and takes typographic quotes for plain ones.
    if not re.search('[$`"\u201c-\u201e]', word):
        return f'"{word}"'
    return "'" + re.sub("['\u2018-\u201b]", r"\g<0>\g<0>", word) + "'"
