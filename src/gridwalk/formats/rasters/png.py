"""Grey PNG images of 1 to 16 bits. Fully transparent pixels have no value."""

from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from PIL.PngImagePlugin import PngImageFile

from gridwalk.errors import InputError
from gridwalk.formats.rasters.raster import Raster
from gridwalk.limits import check_size

_DEPTH_BYTE = 24


def read(stream: BinaryIO, path: str) -> Raster:
    depth = stream.read(_DEPTH_BYTE + 1)[-1]
    try:
        # `Image.open` would apply Pillow's limit on pixels; ours decides instead.
        stream.seek(0)
        image = PngImageFile(stream)
        check_size(*image.size)
        image.verify()
        stream.seek(0)
        image = PngImageFile(stream)
        image.load()
    except (OSError, SyntaxError, ValueError, EOFError, IndexError) as error:
        raise InputError(f"it is cut off or broken: {error} (expected a whole PNG image)") from None
    if image.mode in ("1", "L", "I", "I;16"):
        greys = np.asarray(image.convert("L") if image.mode == "1" else image)
        clear = greys == image.info.get("transparency", -1)
        # Pillow stretches depths below 8 bits to 255.
        return Raster(_without(greys // (255 // (2**depth - 1)) if depth < 8 else greys, clear))
    if depth == 16:
        raise InputError("it has 16-bit colour or alpha (expected plain grey at that depth)")
    pixels = np.asarray(image.convert("RGBA"))
    greys, clear = pixels[..., 0], pixels[..., 3] == 0
    coloured = ((greys != pixels[..., 1]) | (greys != pixels[..., 2])) & ~clear
    if coloured.any():
        y, x = divmod(int(coloured.argmax()), image.width)
        raise InputError(f"pixel ({x}, {y}) is in colour (expected greys, which are the values)")
    return Raster(_without(greys, clear))


def _without(values: NDArray[Any], missing: NDArray[np.bool_]) -> NDArray[Any]:
    return np.ma.MaskedArray(values, missing) if missing.any() else values
