"""Running `gridwalk view`, and using its page in headless Chromium. The benchmark does so too."""

import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from functools import partial

# Without these, Chromium keeps trying to reach its maker's servers.
_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
# A fitted map's cells have at most this many pixels, as in camera.js.
_LARGEST_CELL = 80


def find_chromium():
    names = [os.environ.get("GRIDWALK_CHROMIUM"), "chromium", "chromium-browser", "google-chrome"]
    return next(filter(None, map(shutil.which, filter(None, names))), None)


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium(), args=_QUIET)
        yield browser
        browser.close()


@contextmanager
def serving(*arguments):
    """A running `gridwalk view`, whose `address` is the one that it has printed."""
    command = [sys.executable, "-m", "gridwalk", "view", "--no-browser", *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    # A shell's background jobs inherit an ignored SIGINT.
    restore = partial(signal.signal, signal.SIGINT, signal.SIG_DFL) if os.name == "posix" else None
    with subprocess.Popen(command, **pipes, preexec_fn=restore) as server:
        try:
            server.address = server.stdout.readline().strip()
            assert server.address, server.stderr.read()
            yield server
        finally:
            server.kill()


class Tab:
    """The viewer's page. Cells are found on the screen for as long as the whole map is shown."""

    def __init__(self, page, address):
        self.page = page
        self.errors = []
        page.on("pageerror", lambda error: self.errors.append(error.stack))
        page.goto(address)
        self.wait()

    def wait(self, seconds=30):
        """Until the page shows the answer to all that was done."""
        self.page.evaluate("new Promise(requestAnimationFrame)")
        self.page.wait_for_selector("body[aria-busy=false]", timeout=1000 * seconds)
        assert not self.errors
        return self

    def at(self, x, y):
        box = self.page.locator("#frame").bounding_box()
        words = self.text("#subtitle").replace(",", "").split()
        columns, rows = int(words[0]), int(words[2])
        zoom = min(box["width"] / columns, box["height"] / rows, _LARGEST_CELL)
        middle = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        return middle[0] + (x + 0.5 - columns / 2) * zoom, middle[1] + (y + 0.5 - rows / 2) * zoom

    def hover(self, cell):
        self.page.mouse.move(*self.at(*cell))
        return self.wait()

    def click(self, *cells):
        for cell in cells:
            self.page.mouse.click(*self.at(*cell))
        return self.wait()

    def drag(self, start, *cells):
        self.page.mouse.move(*self.at(*start))
        self.page.mouse.down()
        for cell in cells:
            self.page.mouse.move(*self.at(*cell), steps=4)
        self.page.mouse.up()
        return self.wait()

    def type(self, keys):
        self.page.locator("#map").focus()
        for key in keys.split():
            self.page.keyboard.press(key)
        return self.wait()

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()
        return self.wait()

    def enter(self, label, value):
        box = (
            self.page.locator("label", has_text=re.compile(rf"^\s*{label}"))
            .locator("input, select")
            .first
        )
        if box.evaluate("box => box.tagName") == "SELECT":
            box.select_option(label=value)
        else:
            box.fill(value)
            box.press("Enter")
        return self.wait()

    def text(self, selector):
        return self.page.locator(selector).inner_text()

    @property
    def command(self):
        return self.page.get_by_label("Command", exact=True).input_value()

    @property
    def figures(self):
        return self._beside_names("dd b")

    @property
    def changes(self):
        return self._beside_names("dd .change")

    def _beside_names(self, selector):
        names, values = (self.page.locator(each).all_inner_texts() for each in ("dt", selector))
        return dict(zip(names, values, strict=True))

    def download(self, button):
        """Save a file into the working directory, and give its name."""
        with self.page.expect_download() as waiting:
            button.click()
        waiting.value.save_as(waiting.value.suggested_filename)
        return waiting.value.suggested_filename
