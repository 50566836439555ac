"""Sizes that are refused."""

import io
import struct
import subprocess
import sys
import tracemalloc
import zlib

import numpy as np
import pytest
import rasterio

import gridwalk as gw

SIDE = 30_000


def test_huge_files_are_refused_from_their_headers(write, tmp_path):
    def chunk(kind, data):
        return (
            struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        )

    png = (
        b"\x89PNG\r\n\x1a\n"
        + chunk(b"IHDR", struct.pack(">IIB4x", SIDE, SIDE, 8))
        + chunk(b"IDAT", b"")
    )
    header = {"descr": "<f8", "fortran_order": False, "shape": (SIDE, SIDE)}
    np.lib.format.write_array_header_1_0(npy := io.BytesIO(), header)
    layout = {
        "count": 1,
        "dtype": "uint8",
        "sparse_ok": True,
        "transform": rasterio.Affine.scale(2),
    }
    rasterio.open(tmp_path / "a.tif", "w", "GTiff", SIDE, SIDE, **layout).close()
    paths = [
        write("a.png", png),
        write("a.npy", npy.getvalue()),
        write("a.asc", f"ncols {SIDE}\nnrows {SIDE}\nxllcorner 0\nyllcorner 0\ncellsize 1\n1"),
        write("a.map", f"type octile\nheight {SIDE}\nwidth {SIDE}\nmap\n."),
        tmp_path / "a.tif",
    ]
    tracemalloc.start()
    for path in paths:
        with pytest.raises(gw.LimitError, match=f"{path.name}.* above the limit of 500,000,000"):
            gw.Terrain.read(path)
    with pytest.raises(gw.LimitError):
        gw.Terrain(np.broadcast_to(0.0, (SIDE, SIDE)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50e6


@pytest.mark.parametrize(
    ("name", "text"),
    [("a.csv", "1,2,3\n4,5,6"), ("a.txt", "Sab\r\nabE\r\n"), ("a.txt", "..#\n...")],
)
def test_the_limit_can_be_set_and_is_exact(write, monkeypatch, name, text):
    monkeypatch.setenv("GRIDWALK_MAX_CELLS", "6")
    assert gw.Terrain.read(write(name, text)).width == 3
    monkeypatch.setenv("GRIDWALK_MAX_CELLS", "5")
    with pytest.raises(gw.LimitError, match="limit"):
        gw.Terrain.read(write(name, text))
    monkeypatch.setenv("GRIDWALK_MAX_CELLS", "many")
    with pytest.raises(gw.InputError, match="GRIDWALK_MAX_CELLS"):
        gw.Terrain.read(write(name, text))


def test_an_unexpected_error_is_one_line_and_does_not_mean_no_route():
    program = "from gridwalk.cli import main; main.run = lambda _: 1 / 0; main.main()"
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "ZeroDivisionError" in done.stderr
