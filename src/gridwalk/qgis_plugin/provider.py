"""The Processing provider, with an algorithm for each of gridwalk's commands."""

from __future__ import annotations

import html
import os
import shlex
import tempfile
from typing import Any

from osgeo import ogr
from qgis import core
from qgis.PyQt.QtGui import QIcon

from . import process
from .parameters import Values, define
from .styles import Style

_ICON = os.path.join(os.path.dirname(__file__), "icon.svg")
_MOST_LOGGED_LINES = 200
# QGIS does not keep a style's Python object alive until it has loaded the layer.
_STYLES: list[Style] = []


class Plugin:
    def initProcessing(self) -> None:
        self._provider = Provider()
        core.QgsApplication.processingRegistry().addProvider(self._provider)

    def initGui(self) -> None:
        self.initProcessing()

    def unload(self) -> None:
        core.QgsApplication.processingRegistry().removeProvider(self._provider)


class Provider(core.QgsProcessingProvider):
    _problem = ""

    def id(self) -> str:
        return "gridwalk"

    def name(self) -> str:
        return "gridwalk"

    def icon(self) -> Any:
        return QIcon(_ICON)

    def warningMessage(self) -> str:
        return self._problem

    def loadAlgorithms(self) -> None:
        try:
            description = process.describe()
        except core.QgsProcessingException as error:
            self._problem = str(error)
            core.QgsMessageLog.logMessage(self._problem, "gridwalk", core.Qgis.Critical)
            return
        for facts in description["algorithms"]:
            self.addAlgorithm(Algorithm(facts, description["colours"]))

    def supportedOutputVectorLayerExtensions(self) -> list[str]:
        return ["gpkg", "geojson", "gpx"]

    def supportedOutputRasterLayerExtensions(self) -> list[str]:
        return ["tif", "asc"]

    def supportsNonFileBasedOutput(self) -> bool:
        return False


class Algorithm(core.QgsProcessingAlgorithm):
    def __init__(self, facts: dict[str, Any], colours: dict[str, Any]) -> None:
        super().__init__()
        self._facts, self._colours = facts, colours

    def createInstance(self) -> Algorithm:
        return Algorithm(self._facts, self._colours)

    def name(self) -> str:
        return str(self._facts["name"])

    def displayName(self) -> str:
        return str(self._facts["title"])

    def icon(self) -> Any:
        return QIcon(_ICON)

    def shortHelpString(self) -> str:
        flags = "Each parameter is a flag of the command, by which its messages name it."
        return html.escape(f"{self._facts['help']}\nThis runs gridwalk {self.name()}. {flags}")

    def initAlgorithm(self, config: Any = None) -> None:
        for facts in self._facts["parameters"]:
            self.addParameter(define(facts))
        self.addOutput(core.QgsProcessingOutputString("SUMMARY", "Summary"))
        # With these, the next step of a model can take any one layer of the GeoPackage.
        for layer in self._facts["layers"]:
            self.addOutput(
                core.QgsProcessingOutputVectorLayer(f"LAYER_{layer.upper()}", _title(layer))
            )

    def processAlgorithm(self, parameters: Any, context: Any, feedback: Any) -> dict[str, str]:
        results = {}
        with tempfile.TemporaryDirectory(prefix="gridwalk-") as folder:
            values = Values(self, parameters, context, folder)
            flags, maps = [], []
            for facts in self._facts["parameters"]:
                for word in values.words(facts):
                    if facts["flag"] is None:
                        maps.append(word)
                    else:
                        flags.append(f"{facts['flag']}={word}" if word else facts["flag"])
                    if facts["kind"].startswith("new "):
                        results[facts["name"]] = word
            arguments = [self.name(), *flags, "--", *maps]
            feedback.pushCommandInfo(shlex.join(["gridwalk", *arguments]))
            summary = process.run(arguments, feedback)
        for line in summary.splitlines()[:_MOST_LOGGED_LINES]:
            feedback.pushConsoleInfo(line)
        for name, path in list(results.items()):
            layers = {path: name}
            if path.lower().endswith(".gpkg"):
                layers = {f"{path}|layername={each}": each for each in self._layers_in(path)}
                results |= {f"LAYER_{each.upper()}": source for source, each in layers.items()}
            self._load_with_style(name, path, layers, context)
        feedback.setProgress(100)
        return {**results, "SUMMARY": summary}

    def _layers_in(self, geopackage: str) -> list[str]:
        dataset = ogr.Open(geopackage)
        return [each for each in self._facts["layers"] if dataset.GetLayerByName(each)]

    def _load_with_style(self, name: str, path: str, layers: dict[str, str], context: Any) -> None:
        """If QGIS is to load a file, have it load each of its layers, and style them."""
        pending = context.layersToLoadOnCompletion()
        if (details := pending.pop(path, None)) is None:
            return
        for position, (source, role) in enumerate(layers.items(), 1):
            pending[source] = own = context.LayerDetails(
                _title(role), details.project, name, details.layerTypeHint
            )
            # Otherwise all layers of a GeoPackage would get the name of its file.
            own.forceName = source != path
            # QGIS 3.32 and later stack the layers by this, so features lie above rasters.
            own.layerSortKey = position if source != path else 0
            _STYLES.append(Style(role, self._colours))
            own.setPostProcessor(_STYLES[-1])
        context.setLayersToLoadOnCompletion(pending)


def _title(role: str) -> str:
    return role.removeprefix("OUTPUT_").replace("RASTER", "costs").replace("_", " ").capitalize()
