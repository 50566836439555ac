"""The parameters of an algorithm: as QGIS shows them, and as the words of a command."""

from __future__ import annotations

import os
import re
import tempfile
from typing import Any

from osgeo import gdal
from qgis import core

_WGS84 = core.QgsCoordinateReferenceSystem("EPSG:4326")
_READABLE = (".gpkg", ".shp", ".fgb", ".osm", ".pbf", ".csv", ".xlsx", ".xls", ".ods")
_ANY_VECTOR = [core.QgsProcessing.TypeVector]


def define(facts: dict[str, Any]) -> Any:
    """`facts` are one parameter of `gridwalk qgis --json`."""
    kind, names = facts["kind"], (facts["name"], facts["label"])
    optional = {"optional": not facts.get("is_required")}
    if kind.startswith("new "):
        parameter = _destination(facts)
    elif kind == "features":
        parameter = core.QgsProcessingParameterFeatureSource(*names, _ANY_VECTOR, **optional)
    elif kind == "layers":
        any_layer = core.QgsProcessing.TypeMapLayer
        parameter = core.QgsProcessingParameterMultipleLayers(*names, any_layer, **optional)
    elif kind == "choice":
        parameter = core.QgsProcessingParameterEnum(*names, facts["choices"], **optional)
    elif kind in ("integer", "float"):
        number = core.QgsProcessingParameterNumber
        parameter = number(*names, number.Double if kind == "float" else number.Integer, **optional)
    elif kind == "boolean":
        parameter = core.QgsProcessingParameterBoolean(*names, False)
    else:
        parameter = {
            "raster": core.QgsProcessingParameterRasterLayer,
            "point": core.QgsProcessingParameterPoint,
            "extent": core.QgsProcessingParameterExtent,
            "text": core.QgsProcessingParameterString,
        }[kind](*names, **optional)
    parameter.setHelp(facts.get("help", ""))
    if facts.get("is_advanced"):
        parameter.setFlags(parameter.flags() | core.QgsProcessingParameterDefinition.FlagAdvanced)
    return parameter


def _destination(facts: dict[str, Any]) -> Any:
    names = facts["name"], facts["label"]
    options = {"optional": True, "createByDefault": facts.get("is_default", False)}
    if facts["kind"] == "new raster":
        return core.QgsProcessingParameterRasterDestination(*names, **options)
    if facts["kind"] == "new vector":
        return core.QgsProcessingParameterVectorDestination(*names, **options)
    filters = ";;".join(f"{suffix[1:].upper()} files (*{suffix})" for suffix in facts["suffixes"])
    return core.QgsProcessingParameterFileDestination(*names, filters, **options)


class Values:
    """Turns the values of one run into words. Layers that are no plain file go into `folder`."""

    def __init__(self, algorithm: Any, values: dict[str, Any], context: Any, folder: str) -> None:
        self._algorithm, self._values, self._context = algorithm, values, context
        self._folder = folder

    def words(self, facts: dict[str, Any]) -> list[str]:
        """The flag's values. A switch that is on has one empty value."""
        name, kind = facts["name"], facts["kind"]
        value = self._values.get(name)
        if isinstance(value, core.QgsProperty):
            value = value.value(self._context.expressionContext())[0]
        if value is None or value == "" or value == [] or value == core.NULL:
            return []

        def read(way: str) -> Any:
            return getattr(self._algorithm, f"parameterAs{way}")(self._values, name, self._context)

        if kind.startswith("new "):
            return [read("OutputLayer" if kind in ("new raster", "new vector") else "FileOutput")]
        if kind == "boolean":
            return [""] * read("Boolean")
        if kind == "choice":
            return [facts["choices"][read("Enum")]]
        if kind == "point":
            return [self._position(read("Point"), read("PointCrs"))]
        if kind == "extent":
            box = self._algorithm.parameterAsExtent(self._values, name, self._context, _WGS84)
            return [f"{box.xMinimum()},{box.yMinimum()},{box.xMaximum()},{box.yMaximum()}"]
        if kind == "features" and isinstance(value, core.QgsProcessingFeatureSourceDefinition):
            # This is a selection, or one feature of an iteration.
            source = read("Source")
            return [self._saved(source, source.sourceName())]
        if kind in ("raster", "features", "layers"):
            layers = read("LayerList") if kind == "layers" else [read("Layer")]
            if not all(layers) or (isinstance(value, list) and len(layers) < len(value)):
                raise core.QgsProcessingException(f"{name}: {value} cannot be opened as a layer")
            return list(map(self._file_of, layers))
        return [str(read({"integer": "Int", "float": "Double", "text": "String"}[kind]))]

    def _position(self, point: Any, crs: Any) -> str:
        """Compass points leave no doubt about the system. Without one, gridwalk finds what fits."""
        if not crs.isValid():
            return f"{point.x()},{point.y()}"
        transform = core.QgsCoordinateTransform(crs, _WGS84, self._context.transformContext())
        x, y = transform.transform(point)
        return f"{abs(y):.7f}{'SN'[y >= 0]} {abs(x):.7f}{'WE'[x >= 0]}"

    def _file_of(self, layer: Any) -> str:
        """The layer's own file if gridwalk would read it as QGIS shows it, and else a copy."""
        provider = layer.dataProvider()
        parts = core.QgsProviderRegistry.instance().decodeUri(provider.name(), layer.source())
        path, inner = parts.get("path") or "", parts.get("layerName")
        is_plain = provider.name() in ("gdal", "ogr") and os.path.isfile(path)
        is_plain &= not parts.get("vsiPrefix") and not parts.get("openOptions")
        is_plain &= layer.crs() == provider.crs() or not layer.crs().isValid()
        if isinstance(layer, core.QgsRasterLayer):
            return (path if is_plain and not inner else self._copied(layer)) + _nodata_of(layer)
        if not (is_plain and _is_as_in_its_file(layer, parts)):
            source = core.QgsProcessingUtils.variantToSource(layer, self._context)
            return self._saved(source, layer.name())
        if not path.lower().endswith((".csv", ".shp")):
            return f"{path}|layer={inner}" if inner else path
        is_usual = provider.encoding() in ("UTF-8", "System")
        return path if is_usual else f"{path}|encoding={provider.encoding()}"

    def _new_path(self, name: str, suffix: str) -> str:
        """The file is named after its layer, since legends and messages show that name."""
        stem = re.sub(r"[^\w -]+", " ", name).strip()[:60] or "layer"
        return os.path.join(tempfile.mkdtemp(dir=self._folder), stem + suffix)

    def _copied(self, raster: Any) -> str:
        path = self._new_path(raster.name(), ".tif")
        crs = raster.crs().toWkt() or None
        if raster.providerType() != "gdal" or not gdal.Translate(
            path, raster.source(), outputSRS=crs
        ):
            raise core.QgsProcessingException(f"{raster.name()} is no file (save it as GeoTIFF)")
        return path

    def _saved(self, source: Any, name: str) -> str:
        is_table = source.wkbType() == core.QgsWkbTypes.NoGeometry
        path = self._new_path(name, ".csv" if is_table else ".gpkg")
        options = core.QgsVectorFileWriter.SaveVectorOptions()
        options.driverName, options.fileEncoding = "CSV" if is_table else "GPKG", "UTF-8"
        # A merged layer may repeat the values of its own column fid.
        options.layerOptions, options.layerName = [] if is_table else ["FID=row_in_qgis"], "layer"
        layout = source.fields(), source.wkbType(), source.sourceCrs()
        writer = core.QgsVectorFileWriter.create(
            path, *layout, self._context.transformContext(), options
        )
        unchecked = core.QgsProcessingFeatureSource.FlagSkipGeometryValidityChecks
        features = source.getFeatures(core.QgsFeatureRequest(), unchecked)
        if writer.hasError() or not all(map(writer.addFeature, features)):
            raise core.QgsProcessingException(f"{name}: {writer.errorMessage()}")
        # The file is closed when its writer is deleted.
        del writer
        return path


def _nodata_of(raster: Any) -> str:
    """The selector for a nodata value that the user has set in QGIS."""
    ranges = raster.dataProvider().userNoDataValues(1)
    values = {end for each in ranges for end in (each.min(), each.max())}
    if len(values) > 1:
        raise core.QgsProcessingException(
            f"{raster.name()} has several nodata values in QGIS (export it, which makes them one)"
        )
    return "".join(f"|nodata={value}" for value in values)


def _is_as_in_its_file(layer: Any, parts: dict[str, Any]) -> bool:
    """Whether gridwalk can name the layer, which has no filter, unsaved edit or added field."""
    provider = layer.dataProvider()
    registry = core.QgsProviderRegistry.instance()
    is_named = parts.get("layerName") or len(registry.querySublayers(parts["path"])) <= 1
    has_filter = layer.subsetString() or parts.get("geometryType")
    is_unchanged = layer.fields().names() == provider.fields().names() and not layer.isModified()
    return bool(
        parts["path"].lower().endswith(_READABLE) and is_named and is_unchanged and not has_filter
    )
