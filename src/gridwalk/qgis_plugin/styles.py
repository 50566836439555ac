"""The look of the results that QGIS loads, in the colours of gridwalk's own maps."""

from __future__ import annotations

from typing import Any

from osgeo import gdal
from qgis import core
from qgis.PyQt.QtGui import QColor

_SECONDS_IN = {"s": 1, "min": 60, "h": 3600}
_RASTER_OPACITY = 0.8
_RASTER_STEPS = 6
# A few remote cells would flatten the scale, so it ends at this share of all cells.
_SHOWN_SHARE = 0.98


class Style(core.QgsProcessingLayerPostProcessorInterface):
    def __init__(self, role: str, colours: dict[str, Any]) -> None:
        """`role` is the name of a GeoPackage's layer, or of the parameter that made a raster."""
        super().__init__()
        self._role, self._colours = role, colours

    def postProcessLayer(self, layer: Any, context: Any, feedback: Any) -> None:
        if isinstance(layer, core.QgsRasterLayer):
            self._style_raster(layer)
        elif layer.geometryType() == core.QgsWkbTypes.PolygonGeometry:
            self._style_areas(layer)
        else:
            route = QColor(*self._colours["route"]).name()
            if layer.geometryType() == core.QgsWkbTypes.LineGeometry:
                symbol = core.QgsLineSymbol.createSimple({"color": route, "width": "0.8"})
            else:
                look = {"color": route, "outline_color": "white", "size": "4", "name": "diamond"}
                symbol = core.QgsMarkerSymbol.createSimple(look)
                _label(layer, '"name"')
            layer.setRenderer(core.QgsSingleSymbolRenderer(symbol))
        layer.triggerRepaint()

    def _ramp(self, name: str) -> Any:
        colours = [QColor(*colour) for colour in self._colours[name]]
        stops = [core.QgsGradientStop(n / (len(colours) - 1), c) for n, c in enumerate(colours)]
        return core.QgsGradientColorRamp(colours[0], colours[-1], False, stops[1:-1])

    def _style_raster(self, layer: Any) -> None:
        provider = layer.dataProvider()
        if self._role == "NEAREST":
            paletted = core.QgsPalettedRasterRenderer
            classes = paletted.classDataFromRaster(provider, 1, core.QgsRandomColorRamp())
            renderer = paletted(provider, 1, classes)
        else:
            is_count = self._role in ("DENSITY", "UNSERVED")
            low, high = provider.cumulativeCut(1, 0, 1 if is_count else _SHOWN_SHARE)
            if self._role.startswith("CORRIDOR"):
                # Only the cheapest part of the map is the corridor.
                high = provider.cumulativeCut(1, 0, 0.2)[1]
            dataset = gdal.Open(layer.source())
            unit, ramp = (
                dataset.GetRasterBand(1).GetUnitType(),
                self._ramp("count" if is_count else "cost"),
            )
            function = core.QgsColorRampShader(low, high, ramp, core.QgsColorRampShader.Discrete)
            levels = core.QgsSymbolLayerUtils.prettyBreaks(
                low / _factor(unit), high / _factor(unit), _RASTER_STEPS
            )
            levels = [level * _factor(unit) for level in levels[:-1] if level > 0]
            items = [
                function.ColorRampItem(
                    level, ramp.color(n / len(levels)), f"up to {_text(level, unit)}"
                )
                for n, level in enumerate(levels)
            ]
            rest = QColor(0, 0, 0, 0) if self._role.startswith("CORRIDOR") else ramp.color(1)
            items.append(function.ColorRampItem(float("inf"), rest, "more"))
            nothing = [function.ColorRampItem(0, QColor(0, 0, 0, 0), "none")] if is_count else []
            function.setColorRampItemList(nothing + items)
            shader = core.QgsRasterShader(low, high)
            shader.setRasterShaderFunction(function)
            renderer = core.QgsSingleBandPseudoColorRenderer(provider, 1, shader)
            renderer.setClassificationMin(low)
            renderer.setClassificationMax(high)
        renderer.setOpacity(_RASTER_OPACITY)
        layer.setRenderer(renderer)

    def _style_areas(self, layer: Any) -> None:
        fields = layer.fields().names()
        if "share" in fields:
            share = '"share"'
            if "cost" in fields:
                # A zone has a row for each level, of which the highest is shown.
                share = f'if("cost" = {layer.maximumValue(fields.index("cost"))!r}, {share}, NULL)'
            ramp, edges = self._ramp("share"), range(0, 100, 20)
            ranges = [
                core.QgsRendererRange(
                    n / 100, (n + 20.001) / 100, _fill(ramp.color(n / 80)), f"{n} to {n + 20}%"
                )
                for n in edges
            ]
            layer.setRenderer(core.QgsGraduatedSymbolRenderer(share, ranges))
            layer.setOpacity(0.6)
            _label(layer, f""""name" || ': ' || round(100 * {share}) || '%'""")
        elif "cost" in fields:
            rows = sorted({(row["cost"], row["unit"]) for row in layer.getFeatures()})
            categories = [
                core.QgsRendererCategory(
                    cost,
                    _fill(self._ramp("cost").color(n / len(rows))),
                    f"within {_text(cost, unit)}",
                )
                for n, (cost, unit) in enumerate(rows)
            ]
            renderer = core.QgsCategorizedSymbolRenderer("cost", categories)
            # Each isochrone holds those below it, so the largest is drawn first.
            request = core.QgsFeatureRequest
            renderer.setOrderBy(request.OrderBy([request.OrderByClause("cost", False)]))
            renderer.setOrderByEnabled(True)
            layer.setRenderer(renderer)
            layer.setOpacity(0.7)
        else:
            look = {"style": "no", "outline_color": "#222831", "outline_width": "0.3"}
            layer.setRenderer(core.QgsSingleSymbolRenderer(core.QgsFillSymbol.createSimple(look)))


def _factor(unit: str) -> float:
    """The costs in one minute, or 1 if they are no times."""
    return 60 / _SECONDS_IN.get(unit, 60)


def _text(cost: float, unit: str) -> str:
    return f"{cost / _factor(unit):,.6g} {'min' if unit in _SECONDS_IN else unit}".strip()


def _fill(colour: Any) -> Any:
    return core.QgsFillSymbol.createSimple({"color": colour.name(), "outline_color": "white"})


def _label(layer: Any, expression: str) -> None:
    halo, text, settings = (
        core.QgsTextBufferSettings(),
        core.QgsTextFormat(),
        core.QgsPalLayerSettings(),
    )
    halo.setEnabled(True)
    text.setBuffer(halo)
    settings.fieldName, settings.isExpression, settings.dist = expression, True, 2
    settings.setFormat(text)
    layer.setLabeling(core.QgsVectorLayerSimpleLabeling(settings))
    layer.setLabelsEnabled(True)
