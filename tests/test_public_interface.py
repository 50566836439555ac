"""Every public name, signature and flag is a promise. `public_interface.txt` lists them."""

import inspect
import re
from pathlib import Path

import click

import gridwalk as gw
from gridwalk.cli.main import gridwalk as commands

CONSTRUCTED = {"AStar", "Beam", "Point", "Router", "Step", "Terrain", "Walker"}
PROTOCOLS = {"__geo_interface__", "__getitem__", "_repr_png_"}


def signature(function):
    parameters = inspect.signature(function).parameters.values()
    bare = [p.replace(annotation=p.empty) for p in parameters if p.name != "self"]
    return str(inspect.Signature(bare))


def describe_classes():
    for name in gw.__all__:
        kind = getattr(gw, name)
        bases = [
            base.__name__ for base in kind.__bases__ if base.__name__ not in ("object", "Generic")
        ]
        yield (
            name
            + (signature(kind) if name in CONSTRUCTED else "")
            + "".join(f" < {b}" for b in bases)
        )
        members = {
            *vars(kind),
            *getattr(kind, "__dataclass_fields__", ()),
            *getattr(kind, "__members__", ()),
        }
        for member in sorted(m for m in members if not m.startswith("_") or m in PROTOCOLS):
            value = getattr(kind, member, None)
            is_method = inspect.isfunction(value) or inspect.ismethod(value)
            yield f"{name}.{member}{signature(value) if is_method else ''}"


def describe_commands():
    for name, command in sorted(commands.commands.items()):
        yield f"gridwalk {name}"
        for parameter in command.params:
            facts = parameter.to_info_dict()
            words = [*facts["opts"], "|".join(facts["type"].get("choices", ()))]
            words += [key for key in ("required", "multiple", "is_flag") if facts.get(key)]
            if facts["default"] not in (None, False, ()):
                words.append(f"default={facts['default']}")
            if isinstance(parameter, click.Argument):
                words[0] = "ARGUMENT"
            yield f"gridwalk {name} {' '.join(filter(None, words))}"


def test_the_public_interface_is_as_listed():
    listed = Path(__file__).with_name("public_interface.txt").read_text().splitlines()
    assert [*describe_classes(), *describe_commands()] == listed


def test_all_that_was_released_still_holds():
    listed = [*describe_classes(), *describe_commands()]
    for line in Path(__file__).with_name("released_interface.txt").read_text().splitlines():
        assert any(extends(now, line) for now in listed), line


def extends(now, then):
    """Whether a line is the same, but for new optional arguments, choices or repetition."""
    if "(" in then:
        head, _, tail = then.rpartition(")")
        return bool(
            re.fullmatch(rf"{re.escape(head)}(, \*)?(, \w+=[^,]+)*\){re.escape(tail)}", now)
        )
    words = [set(re.split("[ |]", line)) for line in (now, then)]
    is_flag = then.startswith("gridwalk ") and now.split()[:3] == then.split()[:3]
    return now == then or (
        is_flag and words[0] >= words[1] and "required" not in words[0] - words[1]
    )


def public_functions():
    for name in gw.__all__:
        for member, value in vars(getattr(gw, name)).items():
            function = getattr(value, "fget", None) or getattr(value, "__func__", value)
            if inspect.isfunction(function) and not member.startswith("_"):
                yield function


def test_docstrings_tell_of_every_argument_and_of_errors():
    for function in public_functions():
        text = (inspect.getdoc(function) or "").partition(">>>")[0]
        assert text, function
        names = list(inspect.signature(function).parameters)[1:]
        if "other arguments are those of" not in " ".join(text.split()):
            assert [name for name in names if not re.search(rf"`{name}\b", text)] == [], function
        assert not names or "raises" in text.lower(), function
