"""The QGIS plugin, which `gridwalk qgis` packs into a .zip.

These files run in the Python of QGIS, and import nothing else of gridwalk. They turn a dialog's
values into a command, run it as a process, and load what it has saved.
"""

from typing import Any


def classFactory(iface: Any) -> Any:
    from .provider import Plugin

    return Plugin()
