"""Selectors: the options after a file's name, as in `roads.gpkg|layer=streets|class=TYPE`."""

from collections.abc import Collection, Iterable, Mapping
from typing import TypeAlias

from gridwalk.errors import InputError, quoted
from gridwalk.humanize import short_list

# The value of each option that was given.
Selector: TypeAlias = Mapping[str, str]

OPTIONS = ("layer", "subset", "name", "class", "population", "capacity", "x", "y", "crs")
# For each part that a column can play, the titles that are tried if the selector names none.
USUAL_TITLES = {
    "name": ("name",),
    "class": ("class", "fclass", "highway"),
    "population": ("population", "pop"),
    "capacity": ("capacity",),
}
_MOST_COLUMNS_LISTED = 60


def parse_selector(text: str) -> Selector:
    selector: dict[str, str] = {}
    while text:
        part, bar, text = text.partition("|")
        option, _, value = part.partition("=")
        option = option.strip().lower().replace("layername", "layer")
        if option == "subset":
            value, text = value + bar + text, ""
        if option not in OPTIONS:
            raise InputError(f"{quoted(option)} is not an option (expected {', '.join(OPTIONS)})")
        if option in selector:
            raise InputError(f"the option {option} is given twice (expected each at most once)")
        if not value.strip():
            raise InputError(f"the option {option} has no value (expected {option}=...)")
        selector[option] = value.strip()
    return selector


def check_applies(selector: Selector, options: Collection[str], kind: str) -> None:
    """Refuse an option that this kind of file would ignore."""
    for option in selector:
        if option not in options:
            expected = f"only {', '.join(options)}" if options else "no selector"
            raise InputError(f"the option {option} does not apply to {kind} (expected {expected})")


def example(path: str, selector: Selector, options: Mapping[str, str]) -> str:
    """For a message: the file's name with further options, in the quotes that a shell needs."""
    merged = sorted({**selector, **options}.items(), key=lambda item: item[0] == "subset")
    return '"' + "|".join([path, *(f"{option}={value}" for option, value in merged)]) + '"'


def find_title(titles: Iterable[object], *names: str) -> int | None:
    """The index of the first of `names` among the titles. Another letter case matches too."""
    texts = [str(title) for title in titles]
    folded = [text.casefold() for text in texts]
    for name in map(str, names):
        if name in texts:
            return texts.index(name)
        if name.casefold() in folded:
            return folded.index(name.casefold())
    return None


def require_title(titles: Collection[object], name: str, noun: str = "column") -> int:
    index = find_title(titles, name)
    if index is None:
        raise InputError(f"it has no {noun} named {name} (it has {list_titles(titles)})")
    return index


def list_titles(titles: Collection[object]) -> str:
    named = [title for title in titles if title != ""]
    return short_list(named, most=_MOST_COLUMNS_LISTED) or "none"
