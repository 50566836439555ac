"""A user's program passes a strict type check, and runs."""

import runpy
from pathlib import Path

from mypy import api

ROOT = Path(__file__).parents[1]
PROGRAM = str(ROOT / "tests/typed_program.py")


def test_a_users_program():
    settings = [
        "--config-file",
        str(ROOT / "pyproject.toml"),
        "--cache-dir",
        str(ROOT / ".mypy_cache"),
    ]
    out, _, status = api.run([*settings, PROGRAM])
    assert status == 0, out
    assert runpy.run_path(PROGRAM)["route"].goal == (2, 2)
