import io
import pickle
import struct
import zlib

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


MAZE = np.uint8([[0, 255, 0], [255, 255, 0]])


@pytest.mark.parametrize("mode", ["1", "L", "RGB", "P"])
def test_a_black_and_white_picture_is_a_maze_but_only_as_the_map(write, mode):
    path = write("a.png", png(Image.fromarray(MAZE).convert(mode)))
    terrain = gw.Terrain.read(path)
    assert (terrain.heights, terrain.blocked.tolist()) == (None, (MAZE == 0).tolist())
    np.testing.assert_array_equal(gw.Terrain.read(blocked=path).blocked, MAZE != 0)


@pytest.mark.parametrize("suffix", ["png", "ppm", "bmp", "gif", "tif"])
def test_a_threshold_makes_walls_of_dark_pixels(tmp_path, suffix):
    pixels = np.uint8([[[0, 0, 200], [200, 200, 200], [199, 199, 199], [255, 255, 0]]])
    Image.fromarray(pixels).save(path := tmp_path / f"a.{suffix}")
    assert gw.Terrain.read(path, threshold=200).blocked.tolist() == [[1, 0, 1, 0]]
    with pytest.raises(gw.InputError, match="threshold is 300"):
        gw.Terrain.read(path, threshold=300)


@pytest.mark.parametrize("depth", [2, 4])
def test_shallow_greys_keep_their_values_and_their_transparency(write, depth):
    def chunk(kind, data):
        return len(data).to_bytes(4) + kind + data + zlib.crc32(kind + data).to_bytes(4)

    row = {2: b"\x1b", 4: b"\x01\x23"}[depth]
    header = chunk(b"IHDR", struct.pack(">IIB4x", 4, 1, depth)) + chunk(b"tRNS", b"\0\2")
    content = header + chunk(b"IDAT", zlib.compress(b"\0" + row)) + chunk(b"IEND", b"")
    heights = gw.Terrain.read(write("a.png", b"\x89PNG\r\n\x1a\n" + content)).heights
    np.testing.assert_array_equal(heights, [[0, 1, np.nan, 3]])


def test_a_pgm_keeps_values_that_pillow_stretches(write):
    assert gw.Terrain.read(write("a.pgm", "P2 3 1 1000\n7 500 999\n")).heights.tolist() == [
        [7, 500, 999]
    ]


def test_a_narrow_srtm_tile(write):
    terrain = gw.Terrain.read(write("N60E007.hgt", bytes(2 * 1801 * 3601)))
    assert terrain.position((1800, 3600)) == pytest.approx((8, 60))
