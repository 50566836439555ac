"""Take the guide's picture of the plugin. It runs inside QGIS, as contributing.md describes."""

import os

import processing
from qgis import core, utils
from qgis.PyQt.QtCore import QTimer
from qgis.PyQt.QtGui import QPainter
from qgis.PyQt.QtWidgets import QDockWidget

utils.loadPlugin("gridwalk")
utils.startPlugin("gridwalk")
window, project = utils.iface.mainWindow(), core.QgsProject.instance()


def add(file):
    kind = core.QgsRasterLayer if file.endswith(".tif") else core.QgsVectorLayer
    return project.addMapLayer(kind(os.path.abspath(file), file.partition(".")[0]))


def run():
    window.findChild(QDockWidget, "Browser").hide()
    people, cover, heights = map(add, ("people.tif", "land.tif", "dem.tif"))
    heights.setRenderer(core.QgsHillshadeRenderer(heights.dataProvider(), 1, 315, 60))
    values = {
        "MAP": heights,
        "COVER": cover,
        "POPULATION": [people],
        "ISOCHRONES": "30, 60, 90 min",
    }
    values |= {"SPEEDS": add("speeds.xlsx"), "ROADS": add("roads.shp"), "TO": add("clinics.gpkg")}
    temporary = core.QgsProcessing.TEMPORARY_OUTPUT
    processing.runAndLoadResults("gridwalk:field", values | {"OUTPUT_VECTOR": temporary})
    for layer in people, cover, heights:
        project.layerTreeRoot().findLayer(layer).setExpanded(False)
    dialog = processing.createAlgorithmDialog("gridwalk:field", values)
    dialog.resize(620, 640)
    dialog.show()
    window.resize(1000, 640)
    utils.iface.messageBar().clearWidgets()
    QTimer.singleShot(1000, utils.iface.zoomFull)
    QTimer.singleShot(4000, lambda: save(dialog))


def save(dialog):
    left, right = dialog.grab(), window.grab()
    both = right.scaled(left.width() + right.width(), right.height())
    both.fill()
    with QPainter(both) as painter:
        painter.drawPixmap(0, 0, left)
        painter.drawPixmap(left.width(), 0, right)
    both.save("qgis.png")
    os._exit(0)


QTimer.singleShot(2000, run)
