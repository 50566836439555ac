import io
import pickle

import numpy as np
import pytest
import rasterio
from PIL import Image

import gridwalk as gw

VALUES = np.random.default_rng(1).integers(0, 256, (40, 30), np.uint8)


def png(image):
    image.save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def test_png_greys(write):
    palette = Image.fromarray(255 - VALUES).convert("P")
    palette.putpalette(np.repeat(np.arange(255, -1, -1), 3).tolist())
    for image in Image.fromarray(VALUES), Image.fromarray(VALUES).convert("RGB"), palette:
        np.testing.assert_array_equal(gw.Terrain.read(write("a.PNG", png(image))).heights, VALUES)
    deep = VALUES.astype(np.uint16) * 257
    np.testing.assert_array_equal(
        gw.Terrain.read(write("a.png", png(Image.fromarray(deep)))).heights, deep
    )
    walls = gw.Terrain.read(blocked=write("a.png", png(Image.fromarray(VALUES > 99))))
    np.testing.assert_array_equal(walls.blocked, VALUES > 99)


def test_png_transparency_and_colour(write):
    clear = Image.fromarray(np.uint8([[[5, 255], [6, 0]]]))
    assert gw.Terrain.read(write("a.png", png(clear))).blocked.tolist() == [[False, True]]
    with pytest.raises(gw.InputError, match=r"pixel \(1, 0\) is in colour"):
        gw.Terrain.read(write("a.png", png(Image.fromarray(np.uint8([[[1, 1, 1], [1, 2, 3]]])))))


def test_npy_in_any_layout_but_never_a_pickle(tmp_path, write):
    np.save(path := tmp_path / "a.npy", np.asfortranarray(VALUES.astype(">i4")))
    np.testing.assert_array_equal(gw.Terrain.read(path).heights, VALUES)
    np.save(path, VALUES.astype(object))
    for pickled in path, write("b.npy", pickle.dumps(VALUES)):
        with pytest.raises(gw.InputError, match=r"\.npy"):
            gw.Terrain.read(pickled)


def test_geotiff_scale_offset_nodata_and_units(geotiff):
    path = geotiff(np.float32([[10, -1, np.nan]]), nodata=-1)
    with rasterio.open(path, "r+") as file:
        file.scales, file.offsets, file.units = [2], [80], ["ft"]
    np.testing.assert_allclose(gw.Terrain.read(path).heights, [[30.48, np.nan, np.nan]])
    assert gw.Terrain.read(path, z_scale=1).heights[0, 0] == 100


@pytest.mark.parametrize("share", [0.01, 0.3, 0.9])
def test_cut_off_files(geotiff, write, tmp_path, share):
    np.save(tmp_path / "a.npy", VALUES)
    for path in geotiff(VALUES), write("a.png", png(Image.fromarray(VALUES))), tmp_path / "a.npy":
        whole = path.read_bytes()
        path.write_bytes(whole[: int(len(whole) * share)])
        with pytest.raises(gw.InputError, match=f"{path.name}: .*(cut off|broken)"):
            gw.Terrain.read(path)


def test_a_raster_never_reads_another_file(geotiff, write):
    other = geotiff(np.zeros_like(VALUES), name="other.tif")
    vrt = (
        '<VRTDataset rasterXSize="30" rasterYSize="40"><Metadata><MDI key="INTERNAL_MASK_FLAGS_1">2'
        '</MDI></Metadata><VRTRasterBand dataType="Byte" band="1"><SimpleSource>'
        f"<SourceFilename>{other}</SourceFilename></SimpleSource></VRTRasterBand></VRTDataset>"
    )
    with pytest.raises(gw.InputError, match="does not begin as a TIFF"):
        gw.Terrain.read(write("b.tif", vrt))
    path = geotiff(VALUES)
    write("a.tif.msk", vrt)
    with pytest.warns(gw.GridwalkWarning, match="msk is not read"):
        assert not gw.Terrain.read(path).blocked.any()
    for name in f"/vsisubfile/0,{other}", f"file://{other}":
        with pytest.raises(FileNotFoundError):
            gw.Terrain.read(name)
