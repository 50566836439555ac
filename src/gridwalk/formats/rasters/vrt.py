"""Writing a VRT anew, with only the elements that are known to name no file or address."""

import os
import re
from collections.abc import Callable
from xml.etree import ElementTree

from gridwalk.errors import InputError, quoted
from gridwalk.geo.crs import is_network_on
from gridwalk.geo.window import NO_CELLS, Window

_SOURCES = {"sourcefilename", "sourcedataset"}
# GDAL reads names in any letter case, and an attribute in place of an element.
_KNOWN = """
    vrtdataset rasterxsize rasterysize subclass srs dataaxistosrsaxismapping coordinateepoch
    geotransform vrtrasterband datatype band blockxsize blockysize description unittype offset scale
    nodatavalue hidenodatavalue colorinterp maskband simplesource complexsource averagedsource
    resampling relativetovrt shared sourceband sourceproperties srcrect dstrect xoff yoff xsize
    ysize nodata usemaskband scaleoffset scaleratio exponent srcmin srcmax dstmin dstmax lut name
    colortable entry c1 c2 c3 c4 colortablecomponent
    gdalwarpoptions warpmemorylimit resamplealg workingdatatype option transformer approxtransformer
    maxerror basetransformer genimgprojtransformer srcgeotransform srcinvgeotransform
    dstgeotransform dstinvgeotransform reprojecttransformer reprojectiontransformer sourcesrs
    targetsrs options key bandlist bandmapping src dst srcnodatareal srcnodataimag dstnodatareal
    dstnodataimag srcalphaband dstalphaband cutline
"""
_ALLOWED = {*_SOURCES, *_KNOWN.split()}
# These do not change the values at full resolution.
_DROPPED = {"metadata", "histograms", "overview", "overviewlist", "categorynames", "gcplist"}
_DROPPED |= {"gdalrasterattributetable"}
_WARPED = {"vrtwarpeddataset", "vrtwarpedrasterband"}


def rewrite(
    path: str, target: str, safe_name: Callable[[str, str | None], str], window: Window | None
) -> None:
    """`safe_name(file, variable)` checks a source, and gives the name to use in its place."""
    try:
        root = ElementTree.parse(path).getroot()
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise InputError(f"it is not XML: {error} (expected a VRT)") from None
    if window is not None and window != NO_CELLS:
        # Checking thousands of tiles would take much longer than reading a few.
        for band in root.iter("VRTRasterBand"):
            band[:] = [child for child in band if _may_touch(child, window)]
    # As in GDAL, the sources of a linked VRT lie beside the file, and not beside the link.
    real_path = os.path.realpath(path) if os.path.islink(path) else path
    for element in root.iter():
        element[:] = [child for child in element if child.tag.lower() not in _DROPPED]
        attributes = {key.lower(): value for key, value in element.attrib.items()}
        _check(element.tag.lower(), attributes)
        if element.tag.lower() in _SOURCES:
            name, variable = (element.text or "").strip(), None
            if found := re.fullmatch(r'NETCDF:"([^"]+)":([\w/.-]+)', name, re.I):
                name, variable = found.groups()
            if attributes.get("relativetovrt", "0") != "0":
                name = os.path.join(os.path.dirname(real_path), name)
            element.clear()
            element.text = safe_name(name, variable)
    ElementTree.ElementTree(root).write(target, "utf-8")


def _may_touch(source: ElementTree.Element, window: Window) -> bool:
    if (place := source.find("DstRect")) is None:
        return True
    try:
        x, y, width, height = (
            float(place.attrib[key]) for key in ("xOff", "yOff", "xSize", "ySize")
        )
    except (KeyError, ValueError):
        return True
    left, top, columns, rows = window.grown(1)
    is_apart = x > left + columns or y > top + rows or x + width < left or y + height < top
    return not (is_apart and width > 0 and height > 0)


def _check(tag: str, attributes: dict[str, str]) -> None:
    kind = attributes.get("subclass", "VRTSourcedRasterBand")
    odd = [name for name in (tag, *attributes) if name not in _ALLOWED]
    odd += _SOURCES & attributes.keys()
    if odd or kind.lower() not in (*_WARPED, "vrtsourcedrasterband"):
        raise InputError(
            f"this VRT uses {quoted(odd[0] if odd else kind)}, which is not read "
            "(expected a mosaic or a warp: make a GeoTIFF with gdal_translate)"
        )
    # GDAL has its own copy of PROJ, whose network cannot be turned off from here.
    if kind.lower() in _WARPED and is_network_on():
        raise InputError("this VRT reprojects, which could fetch grids (expected PROJ_NETWORK=OFF)")
