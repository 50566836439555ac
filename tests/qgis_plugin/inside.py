"""Scenarios that run in the Python of QGIS, in a folder with the sample valley.

`python inside.py NAME` runs one, and prints what it returns as JSON.
"""

import json
import os
import sys
import threading
import time
import zipfile

from qgis import core

application = core.QgsApplication([], False)
application.initQgis()
sys.path += [os.environ["PLUGINS"], os.path.join(application.pkgDataPath(), "python", "plugins")]
project = core.QgsProject.instance()

import processing  # noqa: E402

import gridwalk  # noqa: E402

processing.core.Processing.Processing.initialize()
# As on Windows. If the plugin passed this on, gridwalk's Python would not start.
os.environ["PYTHONHOME"] = sys.prefix + "/of-qgis"
plugin = gridwalk.classFactory(None)
plugin.initProcessing()


class Feedback(core.QgsProcessingFeedback):
    def __init__(self):
        super().__init__()
        self.warnings, self.stages = [], []

    def pushWarning(self, text):
        self.warnings.append(text)

    def setProgressText(self, text):
        self.stages.append(text)


def add(source, name, provider="ogr"):
    is_raster = source.endswith(".tif")
    path = source if provider == "memory" else os.path.abspath(source)
    layer = (
        core.QgsRasterLayer(path, name) if is_raster else core.QgsVectorLayer(path, name, provider)
    )
    assert layer.isValid(), source
    return project.addMapLayer(layer)


def study():
    return {
        "MAP": add("dem.tif", "heights"),
        "COVER": add("land.tif", "land"),
        "ROADS": add("roads.shp", "roads"),
        "SPEEDS": add("speeds.xlsx", "speeds"),
        "BLOCKED": [add("rivers.shp", "rivers")],
        "POPULATION": [add("people.tif", "people")],
    }


def run(name, values, feedback=None):
    return processing.run(f"gridwalk:{name}", values, feedback=feedback or Feedback())["SUMMARY"]


def parameters():
    provider = application.processingRegistry().providerById("gridwalk")
    advanced = core.QgsProcessingParameterDefinition.FlagAdvanced
    return {
        each.name(): {p.name(): bool(p.flags() & advanced) for p in each.parameterDefinitions()}
        for each in provider.algorithms()
    }


def inputs():
    values, clinics = study() | {"ISOCHRONES": "1h"}, add("clinics.gpkg", "clinics")
    found = {"whole": run("field", values | {"TO": clinics})}
    clinics.selectByExpression("name = 'Highfield'")
    selection = core.QgsProcessingFeatureSourceDefinition(clinics.id(), True)
    found["selected"] = run("field", values | {"TO": selection})
    temporary = clinics.materialize(core.QgsFeatureRequest(clinics.selectedFeatureIds()))
    temporary.setName("a/b|$(touch x); `touch x` *")
    found["temporary"] = run("field", values | {"TO": project.addMapLayer(temporary)})
    clinics.setSubsetString("name = 'Highfield'")
    values["SPEEDS"].setSubsetString("speed >= 0")
    found["filtered"] = run("field", values | {"TO": clinics})
    clinics.setSubsetString("")
    clinics.startEditing()
    clinics.deleteFeatures([row.id() for row in clinics.getFeatures("name != 'Highfield'")])
    found["edited"] = run("field", values | {"TO": clinics})
    clinics.rollBack()
    return found


def odd_sources():
    """Each of these is the plain study under another source."""
    from osgeo import gdal

    gdal.VectorTranslate("clinics.tab", "clinics.gpkg", format="MapInfo File")
    gdal.VectorTranslate("both.gpkg", "clinics.gpkg")
    gdal.VectorTranslate("both.gpkg", "sites.gpkg", accessMode="update")
    gdal.Translate("wrong.tif", "dem.tif", outputSRS="EPSG:32633")
    with zipfile.ZipFile("two.zip", "w") as archive:
        archive.write("land.tif")
        archive.write("dem.tif")
    corrected = add("wrong.tif", "corrected")
    corrected.setCrs(core.QgsCoordinateReferenceSystem("EPSG:32632"))
    changes = [
        {"TO": add("clinics.tab", "tab")},
        {"TO": add("both.gpkg|layerid=0", "first")},
        {"MAP": corrected},
        {"MAP": core.QgsRasterLayer(f"/vsizip/{os.getcwd()}/two.zip/dem.tif", "zipped")},
        {"MAX_SLOPE": core.QgsProperty.fromExpression("NULL")},
    ]
    return [run("field", {"MAP": "dem.tif", "TO": "clinics.gpkg"} | each) for each in changes]


def model():
    """The centroids of the catchments that a first step has made."""
    source = core.QgsProcessingModelChildParameterSource
    whole = core.QgsProcessingModelAlgorithm("model", "tests")
    inputs = {"MAP": "dem.tif", "TO": "clinics.gpkg", "ISOCHRONES": "1h"}
    inputs["OUTPUT_VECTOR"] = os.path.abspath("a.gpkg")
    steps = {
        "gridwalk:field": {name: source.fromStaticValue(value) for name, value in inputs.items()},
        "native:centroids": {"INPUT": source.fromChildOutput("field", "LAYER_CATCHMENTS")},
    }
    for name, values in steps.items():
        step = core.QgsProcessingModelChildAlgorithm(name)
        step.setChildId(name.partition(":")[2])
        for key, value in values.items():
            step.addParameterSources(key, [value])
        whole.addChildAlgorithm(step)
    output = core.QgsProcessingModelOutput("points")
    output.setChildOutputName("OUTPUT")
    whole.childAlgorithm("centroids").setModelOutputs({"points": output})
    whole.updateDestinationParameters()
    [name] = (each.name() for each in whole.parameterDefinitions())
    return [row["name"] for row in processing.run(whole, {name: "memory:"})[name].getFeatures()]


def clicked():
    ends = {
        "FROM_POINT": "603915,5156205 [EPSG:32632]",
        "TO_POINT": "10.41197,46.61441 [EPSG:4326]",
    }
    title = "-x $(touch x); `touch x` %PATH%"
    return run("route", {"MAP": "dem.tif", **ends, "OUTPUT_PICTURE": "a.svg", "TITLE": title})


def results():
    ground, clinics = study(), add("clinics.gpkg", "clinics")
    temporary = core.QgsProcessing.TEMPORARY_OUTPUT
    zones, sites = add("districts.gpkg", "districts"), add("sites.gpkg", "villages")
    jobs = {
        "field": {"TO": clinics, "ISOCHRONES": "30,60min", "ZONES": zones, "NEAREST": temporary},
        "allocate": {"FROM": clinics, "LIMIT": "1h", "UNSERVED": temporary},
        "site": {"FROM": clinics, "LIMIT": "30min", "COUNT": 1, "CANDIDATES": sites},
        "matrix": {"POINTS": clinics, "DENSITY": temporary, "OUTPUT_TABLE": "times.xlsx"},
        "network": {"POINTS": clinics, "LINKS": 1, "CORRIDORS": temporary},
        "route": {"FROM_POINT": "610000,5160000 [EPSG:32632]", "TO": clinics},
    }
    before = set(project.mapLayers())
    for name, values in jobs.items():
        outputs = {"OUTPUT_VECTOR": temporary, "OUTPUT_RASTER": temporary}
        processing.runAndLoadResults(f"gridwalk:{name}", ground | values | outputs)
    area = ground["MAP"].extent().buffered(1)
    return sorted(
        [layer.name(), layer.renderer().type(), layer.crs().authid(), area.contains(layer.extent())]
        for key, layer in project.mapLayers().items()
        if key not in before
    )


def messages():
    feedback = Feedback()
    values = study() | {"TO": "clinics.gpkg", "CLOSED": ["closed.geojson"], "ISOCHRONES": "1h"}
    run("field", values, feedback)
    try:
        run("field", values | {"LIMIT": "soon"})
    except core.QgsProcessingException as error:
        return [feedback.warnings, feedback.stages, str(error)]
    return None


def cancelled():
    feedback = Feedback()

    def cancel():
        while "Choosing" not in feedback.stages:
            time.sleep(0.01)
        feedback.cancel()

    threading.Thread(target=cancel, daemon=True).start()
    try:
        run("site", study() | {"LIMIT": "1h", "COUNT": 500, "OUTPUT_VECTOR": "new.gpkg"}, feedback)
    except core.QgsProcessingException as error:
        return [str(error), feedback.stages]
    return None


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]]()), flush=True)
    # QGIS may crash while Python takes its objects apart.
    os._exit(0)
