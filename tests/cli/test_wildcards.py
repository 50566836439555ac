"""Wildcards that no shell has expanded, as on Windows."""

import os
from pathlib import Path

import click
import pytest

from gridwalk.cli.main import gridwalk
from gridwalk.cli.wildcards import expand_arguments


@pytest.fixture
def expand(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in "b.tif", "a.tif", "a.gpkg", "b.gpkg", "c[1].npy", "c1.npy":
        Path(name).touch()
    return lambda line: " ".join(expand_arguments(gridwalk, line.split()))


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("*.tif --align ?.gpkg", "a.tif b.tif --align a.gpkg b.gpkg"),
        ("--friction *.tif", "--friction a.tif --friction b.tif"),
        ("--friction=*.tif", "--friction a.tif --friction b.tif"),
        ("--from *.gpkg|subset=n*2>1", "--from a.gpkg|subset=n*2>1 --from b.gpkg|subset=n*2>1"),
        ("c[1].*", "c[1].npy"),
        ("-- --title *.tif", "-- --title a.tif b.tif"),
    ],
)
def test_patterns_become_their_files(expand, given, expected):
    assert expand(f"route {given}") == f"route {expected}"


@pytest.mark.parametrize(
    "line",
    [
        "",
        "--help",
        "route --friction",
        "route *.absent ~a.tif %PATH% $PATH",
        "route --title *.tif --unit ~/m --band * --title %PATH%",
        "route --from * --to ? --to ~ --to -1,2",
        "route --roads a.gpkg|layer=*",
        "route -o *.tif -o*.tif",
    ],
)
def test_other_words_stay(expand, line):
    assert expand(line) == line


def test_no_output_is_a_pattern(expand):
    lines = [
        f"{name} {option.opts[-1]} *.tif"
        for name, command in gridwalk.commands.items()
        for option in command.params
        if isinstance(option, click.Option) and (option.help or "").startswith("Save")
    ]
    assert len(lines) > 10
    assert list(map(expand, lines)) == lines


def test_the_home_folder():
    words = expand_arguments(gridwalk, ["route", "~/a.tif", "-o", "~/b.csv"])
    home = os.path.expanduser("~")
    assert list(words) == ["route", f"{home}/a.tif", "-o", f"{home}/b.csv"]


@pytest.mark.skipif(os.name == "nt", reason="Windows allows no wildcard in a file's name")
def test_a_file_whose_name_holds_a_wildcard(expand):
    Path("*.tif").touch()
    assert expand("route *.tif") == "route *.tif"


def test_tiles_from_a_pattern(valley, cli):
    ends = "--from", "30,296", "--to", "200,250"
    assert cli("route", "??st.tif", *ends) == cli("route", "east.tif", "west.tif", *ends)
    status, out, _ = cli("info", "??st.tif")
    assert (status, "880" in out) == (0, True)
