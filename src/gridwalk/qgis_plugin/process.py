"""Running gridwalk as a process, with its progress and its messages in the Processing log."""

from __future__ import annotations

import json
import os
import queue
import re
import subprocess
import threading
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from qgis.core import QgsProcessingException

_PREFIX = "gridwalk: "
# QGIS points these at its own Python and libraries, which are not those of gridwalk.
_OF_QGIS = ("PYTHON", "PROJ_", "GDAL_", "LD_LIBRARY_PATH", "DYLD_")
_POLL_SECONDS = 0.1


def _start(arguments: list[str]) -> subprocess.Popen[str]:
    installation = json.loads(Path(__file__).with_name("installation.json").read_text())
    variables = {name: text for name, text in os.environ.items() if not name.startswith(_OF_QGIS)}
    variables.update(installation["variables"], GRIDWALK_PROGRESS="1", PYTHONIOENCODING="utf-8")
    try:
        # With -P, a folder named gridwalk in the working directory is not taken for the package.
        return subprocess.Popen(
            [installation["python"], "-P", "-m", "gridwalk", *arguments],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=variables,
            encoding="utf-8",
            errors="replace",
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    except OSError as error:
        raise QgsProcessingException(
            f"{installation['python']}: {error.strerror} "
            "(if gridwalk has moved, write the plugin again with gridwalk qgis)"
        ) from None


def describe() -> Any:
    """The algorithms and their parameters, from the very installation that will run them."""
    with _start(["qgis", "--json"]) as process:
        text, errors = process.communicate()
    if process.returncode:
        raise QgsProcessingException(errors.strip())
    return json.loads(text)


def run(arguments: list[str], feedback: Any) -> str:
    """Returns what the command has printed. Raises its own error if it fails."""
    # Each pipe has a thread, so that neither can fill up and Cancel is noticed at once.
    lines: queue.Queue[str | None] = queue.Queue()
    printed: list[str] = []
    errors: list[str] = []

    def relay(stream: IO[str]) -> None:
        for line in stream:
            lines.put(line.rstrip())
        lines.put(None)

    with _start(arguments) as process:
        threads = [
            threading.Thread(target=relay, args=[process.stderr]),
            threading.Thread(target=printed.extend, args=[process.stdout]),
        ]
        for thread in threads:
            thread.start()
        stage = None
        while not feedback.isCanceled():
            with suppress(queue.Empty):
                if (line := lines.get(timeout=_POLL_SECONDS)) is None:
                    break
                if found := re.fullmatch(_PREFIX + r"progress: (\d+)% (.*)", line):
                    if found[2] != stage:
                        feedback.setProgressText(stage := found[2])
                    feedback.setProgress(int(found[1]))
                elif line.startswith(_PREFIX + "warning: "):
                    feedback.pushWarning(line.removeprefix(_PREFIX + "warning: "))
                elif line and not line.startswith(("Usage: ", "Try ")):
                    errors.append(line.removeprefix(_PREFIX))
        else:
            # On this signal gridwalk removes its unfinished files.
            process.terminate()
        for thread in threads:
            thread.join()
    if feedback.isCanceled():
        raise QgsProcessingException("Cancelled.")
    if process.returncode:
        raise QgsProcessingException("\n".join(errors) or f"It ended with {process.returncode}.")
    for line in errors:
        feedback.pushWarning(line)
    return "".join(printed)
