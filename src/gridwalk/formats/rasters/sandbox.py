"""Opening a raster so that GDAL reads no unrelated file and reaches no address.

Left alone, GDAL opens a `.msk`, an `.ovr` and the sources of a VRT with any driver, and some
drivers follow names and URLs. So a raster with side files is opened through links in a folder of
its own, which holds only the side files that have been checked. A VRT is written there anew.
"""

import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from types import ModuleType
from typing import Any

from gridwalk.errors import InputError, import_extra, prefix_errors, warn
from gridwalk.formats.files import link_or_copy, temporary_folder
from gridwalk.formats.rasters import side_files, vrt
from gridwalk.formats.rasters.block_cache import bounded_cache
from gridwalk.formats.rasters.cut_off import check_whole
from gridwalk.formats.rasters.drivers import SOURCE_DRIVERS
from gridwalk.geo.window import Window
from gridwalk.limits import check_size

_TIFF_MAGIC = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_DEEPEST_VRT = 8
_SETTINGS = {
    # Should anything slip through, the virtual file systems on curl may open only this name.
    "CPL_VSIL_CURL_ALLOWED_FILENAME": "none",
    "GDAL_VRT_ENABLE_PYTHON": "NO",
    "GDAL_ERROR_ON_LIBJPEG_WARNING": "YES",
    "GDAL_PAM_ENABLED": "YES",
    "GDAL_ONE_BIG_READ": "NO",
    "AAIGRID_DATATYPE": "Float64",
}


def require_rasterio(purpose: str = "this format") -> ModuleType:
    return import_extra("rasterio", "geo", purpose)


@cache
def quiet(dataset_class: type) -> type:
    """A rasterio class that does not warn of a raster with no place.

    The public way is a warning filter, which is global state that other threads would see.
    """
    return type(dataset_class.__name__, (dataset_class,), {"_has_gcps_or_rpcs": lambda self: True})


class Sandbox:
    """Opens rasters, and keeps them and their folders until `stack` closes."""

    def __init__(self, stack: ExitStack) -> None:
        self._stack, self._rasterio = stack, require_rasterio()
        self._folder: str | None = None
        self._staged: dict[str, str] = {}
        # Every file that GDAL is shown.
        self.files: list[str] = []
        # A VRT does not take over the units that its sources declare.
        self.source_units: set[str] = set()

    def open(self, path: str, window: Window | None = None) -> Any:
        """If only a window will be read, the rest of a VRT is left out."""
        is_alone = not side_files.find_all(path) and side_files.suffix_of(path) != ".vrt"
        siblings = "EMPTY_DIR" if is_alone else "FALSE"
        self._stack.enter_context(
            self._rasterio.Env(**_SETTINGS, GDAL_DISABLE_READDIR_ON_OPEN=siblings)
        )
        local = os.path.realpath(path) if is_alone else self._stage(path, 0, window)
        # GDAL takes a name that begins with /vsi for an address.
        name = f"/.{local}" if local.startswith("/vsi") else local
        return self.open_part(name, SOURCE_DRIVERS[side_files.suffix_of(path)])

    def open_part(self, name: str, drivers: tuple[str, ...]) -> Any:
        """Open a name that is known to be safe, such as a subdataset of an open raster."""
        return self._stack.enter_context(self._checked(name, drivers))

    def _checked(self, name: str, drivers: tuple[str, ...]) -> Any:
        dataset = quiet(self._rasterio.io.DatasetReader)(name, driver=list(drivers), sharing=False)
        # GDAL would open this with any driver, as soon as it is asked for the mask.
        if overviews := dataset.get_tag_item("OVERVIEW_FILE", "OVERVIEWS"):
            if not (
                overviews.startswith(":::BASE:::") and os.path.basename(overviews) == overviews
            ):
                dataset.close()
                raise InputError(f"it names another file for its overviews: {overviews!r}")
        return dataset

    def _stage(self, path: str, depth: int, window: Window | None = None) -> str:
        if (key := os.path.abspath(path)) in self._staged:
            return self._staged[key]
        self._folder = self._folder or self._stack.enter_context(temporary_folder())
        folder, name = tempfile.mkdtemp(dir=self._folder), os.path.basename(path)
        staged = os.path.join(folder, name)
        if side_files.suffix_of(path) == ".vrt":
            if depth > _DEEPEST_VRT:
                raise InputError("its VRTs name each other in a circle")
            vrt.rewrite(
                path, staged, lambda source, part: self._source(source, part, depth + 1), window
            )
        else:
            link_or_copy(path, staged)
        self.files.append(path)
        for side_name, side_file in side_files.find_all(path).items():
            if side_name.endswith(".msk") and not self._is_plain_tiff(side_file):
                warn(f"{side_file} is not read, because it is not a plain TIFF")
            else:
                link_or_copy(side_file, os.path.join(folder, side_name))
                self.files.append(side_file)
        self._staged[key] = staged
        return staged

    def _is_plain_tiff(self, path: str) -> bool:
        with open(path, "rb") as stream:
            return stream.read(4) in _TIFF_MAGIC

    def _source(self, path: str, variable: str | None, depth: int) -> str:
        """A name under which GDAL opens a VRT's source with the one driver that we have tried."""
        with prefix_errors(f"its source {path}"):
            if not os.path.isfile(path):
                raise InputError("there is no such local file")
            if (drivers := SOURCE_DRIVERS.get(side_files.suffix_of(path))) is None or "?" in path:
                raise InputError("it is not in a format that a VRT may use")
            staged = self._stage(path, depth)
            name = staged if variable is None else f'NETCDF:"{staged}":{variable}'
            with self._checked(name, drivers) as dataset:
                check_blocks(dataset)
                check_whole(dataset, path)
                self.source_units.update(filter(None, dataset.units[:1]))
                return f"vrt://{name}?if={dataset.driver}"


def check_blocks(dataset: Any) -> None:
    """GDAL holds a whole block in memory, however small the raster says that it is."""
    for height, width in dataset.block_shapes[:1]:
        if max(height, width) > 1024:
            check_size(width, height)


@contextmanager
def sandbox() -> Iterator[Sandbox]:
    """Whatever GDAL fails at inside becomes an InputError."""
    errors = require_rasterio().errors
    # rasterio's base class for GDAL's own errors has no public name.
    from rasterio._err import CPLE_BaseError

    try:
        with bounded_cache(), ExitStack() as stack:
            yield Sandbox(stack)
    except (errors.RasterioError, errors.CRSError, CPLE_BaseError, UnicodeError) as error:
        cause = " ".join(str(error.__cause__ or error).split())
        raise InputError(f"it is cut off, broken or of another format: {cause}") from None
