import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

_COMMON = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("quick", max_examples=200, derandomize=True, **_COMMON)
settings.register_profile("thorough", max_examples=5000, **_COMMON)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))


@pytest.fixture(scope="session")
def cases():
    """The folder of outside data with known answers."""
    folder = os.environ.get("GRIDWALK_CASES")
    if not folder:
        pytest.skip("GRIDWALK_CASES is not set")
    return Path(folder)


@pytest.fixture
def write(tmp_path):
    """Make a file from text or bytes, and give its path."""

    def write(name, content):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write
