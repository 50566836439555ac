from contextlib import ExitStack
from pathlib import Path

import pytest

from tests import browser as browsing
from tests.viewer.pages import MAZE


@pytest.fixture(scope="module")
def browser():
    if not browsing.find_chromium():
        pytest.skip("the viewer's page needs Chromium, on the path or in GRIDWALK_CHROMIUM")
    with browsing.chromium() as browser:
        yield browser


@pytest.fixture
def view(browser, tmp_path, monkeypatch):
    """Open a tab on a new server, in a folder that has a maze."""
    monkeypatch.chdir(tmp_path)
    Path("maze.txt").write_text(MAZE)
    with ExitStack() as stack:

        def view(*arguments, **options):
            server = stack.enter_context(browsing.serving(*arguments))
            options = {"viewport": {"width": 1300, "height": 850}, **options}
            context = stack.enter_context(browser.new_context(**options))
            tab = browsing.Tab(context.new_page(), server.address)
            tab.server = server
            return tab

        yield view
