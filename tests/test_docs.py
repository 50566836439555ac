"""The examples in the manual and in docstrings run, and the manual's links lead somewhere."""

import doctest
import importlib
import re
from pathlib import Path

import pytest

import gridwalk

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
PACKAGE = Path(gridwalk.__file__).parent


def with_examples(paths):
    return [pytest.param(path, id=path.name) for path in paths if ">>>" in path.read_text("utf-8")]


@pytest.mark.parametrize("page", with_examples(PAGES))
def test_examples_in_pages(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    failed, attempted = doctest.testfile(str(page), module_relative=False, encoding="utf-8")
    assert attempted > failed == 0


@pytest.mark.parametrize("path", with_examples(sorted(PACKAGE.rglob("*.py"))))
def test_examples_in_docstrings(path):
    name = ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts)
    failed, attempted = doctest.testmod(importlib.import_module(name.removesuffix(".__init__")))
    assert attempted > failed == 0


def test_links():
    for page in PAGES:
        for target, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            path = page.parent / target if target else page
            assert path.exists(), f"{page.name}: {target}"
            assert (
                not anchor or f"# {anchor.replace('-', ' ')}\n" in path.read_text("utf-8").lower()
            )
