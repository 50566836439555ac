"""The examples in the manual and in docstrings run, and the manual's links lead somewhere."""

import doctest
import importlib
import re
import shlex
import shutil
from itertools import pairwise
from pathlib import Path

import pytest

import gridwalk

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
PACKAGE = Path(gridwalk.__file__).parent


def with_examples(paths):
    return [pytest.param(path, id=path.name) for path in paths if ">>>" in path.read_text("utf-8")]


@pytest.mark.parametrize("page", with_examples(PAGES))
def test_examples_in_pages(page, valley):
    failed, attempted = doctest.testfile(str(page), module_relative=False, encoding="utf-8")
    assert attempted > failed == 0


@pytest.mark.parametrize("path", with_examples(sorted(PACKAGE.rglob("*.py"))))
def test_examples_in_docstrings(path, valley):
    shutil.copytree(PACKAGE / "examples", ".", dirs_exist_ok=True)
    name = ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts)
    failed, attempted = doctest.testmod(importlib.import_module(name.removesuffix(".__init__")))
    assert attempted > failed == 0


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if "```console" in page.read_text("utf-8")],
    ids=lambda page: page.name,
)
def test_commands_in_pages(page, valley, cli):
    text = page.read_text("utf-8").replace("\\\n", "")
    sessions = re.findall(r"^\$ gridwalk (.*)\n([^$`]*)", text, re.M)
    assert sessions
    shutil.copytree(PACKAGE / "examples", "src/gridwalk/examples")
    for command, shown in sessions:
        status, out, error = cli(*(words := shlex.split(command)))
        assert (status, error) == (0, "")
        assert doctest.OutputChecker().check_output(shown, out, doctest.ELLIPSIS), out
        assert all(Path(name).exists() for flag, name in pairwise(words) if flag == "-o")


def test_links():
    for page in PAGES:
        for target, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            path = page.parent / target if target else page
            assert path.exists(), f"{page.name}: {target}"
            assert not anchor or f"#-{anchor}\n" in path.read_text("utf-8").lower().replace(
                " ", "-"
            ).replace(".", "")


def test_the_reference_lists_every_public_name():
    text = "".join(page.read_text("utf-8") for page in ROOT.glob("docs/reference/*.md"))
    assert sorted(re.findall(r"^::: gridwalk\.(\w+)", text, re.M)) == sorted(gridwalk.__all__)


def test_help_groups_the_flags(cli):
    _, out, _ = cli("field", "--help")
    sections = dict(re.findall(r"^(\w[\w ]+):\n((?:  .*\n)+)", out, re.M))
    assert "--isochrones" in sections["This command"]
    assert "--neighbors" in sections["Moves and their costs"]
    assert max(len(re.findall(r"^  -", text, re.M)) for text in sections.values()) <= 9
