"""The `.prj` beside a raster: WKT, or the older Arc/Info form."""

import os
import re

from gridwalk.errors import InputError, prefix_errors, quoted, warn
from gridwalk.formats.files import temporary_folder
from gridwalk.formats.rasters import side_files
from gridwalk.formats.rasters.gdal import crs_name
from gridwalk.formats.rasters.raster import Raster
from gridwalk.formats.rasters.sandbox import require_rasterio, sandbox
from gridwalk.formats.text import read_grid_text
from gridwalk.geo.placement import Transform

_ONE_CELL = "ncols 1\nnrows 1\nxllcorner 0\nyllcorner 0\ncellsize 1\n0\n"


def find_prj(path: str) -> str | None:
    return side_files.beside(path, [".prj"]).get(".prj")


def read_prj(name: str) -> str:
    with open(name, "rb") as stream:
        return read_grid_text(stream).strip()


def with_prj(raster: Raster, path: str) -> Raster:
    if (name := find_prj(path)) is None:
        return raster
    with prefix_errors(os.path.basename(name)):
        text = read_prj(name)
        is_arc_info = re.match(r"projection\s", text, re.I)
        if is_arc_info and (heights := re.search(r"^zunits\s+(?!no\b)(\S+)", text, re.I | re.M)):
            raster = raster._replace(unit=raster.unit or heights[1])
        if raster.crs is not None or not text:
            return raster
        raster = raster._replace(side_files=(*raster.side_files, name))
        if is_arc_info:
            return _with_arc_info(raster, text)
        # Other notations can name files or addresses for PROJ to open.
        if re.fullmatch(r"[A-Za-z_]+\s*\[.*\].*", text, re.S):
            return raster._replace(crs=text)
        fault = f"{quoted(text.splitlines()[0])} is not a coordinate system"
        fault += " (expected WKT, or the Arc/Info form)"
        # Only for an ESRI grid is this the usual place of one.
        if side_files.suffix_of(path) == ".asc":
            raise InputError(fault, line=1)
    warn(f"{name} is not read: {fault}")
    return raster


def _with_arc_info(raster: Raster, text: str) -> Raster:
    """GDAL reads this form only beside a grid, so it gets a grid of one cell."""
    require_rasterio("the Arc/Info form")
    with temporary_folder() as folder, sandbox() as box:
        for name, content in ("a.asc", _ONE_CELL), ("a.prj", text + "\n"):
            with open(os.path.join(folder, name), "w", encoding="utf-8") as file:
                file.write(content)
        dataset = box.open(os.path.join(folder, "a.asc"))
        # The cell is not 1 wide if the coordinates are in seconds of arc.
        crs, factor = crs_name(dataset.crs), dataset.transform.a
    if crs is None or crs.startswith("LOCAL_CS"):
        raise InputError("GDAL does not know this projection (expected WKT in its place)", line=1)
    transform = raster.transform and Transform(*(number * factor for number in raster.transform))
    return raster._replace(crs=crs, transform=transform)
