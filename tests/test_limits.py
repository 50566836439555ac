"""Sizes that are refused, searches that are interrupted, and files that stay whole."""

import io
import signal
import struct
import tracemalloc
import zlib

import numpy as np
import pytest
import rasterio

import gridwalk as gw
from benchmarks import workloads
from gridwalk.progress import listening
from gridwalk.saving import replacing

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


def searches():
    walls = workloads.scatter(1100, 1, 0.3)
    ends = [(0, 0), (1099, 1099)]
    walls[:9, :9] = walls[-9:, -9:] = False
    rules = [{"cost": "steps"}, {"cost": "tobler"}, {"neighbors": 16}, {}]
    for router in (gw.Router(gw.Terrain(blocked=walls), **each) for each in rules):
        yield lambda router=router: router.route(*ends).cost
        yield lambda router=router: router.field(ends).nearest.sum()
    for text in workloads.cave(900, 2), workloads.lattice(600):
        cave = gw.Cave.parse(text)
        yield lambda cave=cave: cave.best().count
        yield lambda cave=cave: cave.trace((1, 1)).count


@pytest.mark.kernels
def test_every_search_feels_ctrl_c_at_any_pulse_and_works_afterwards():
    interruptions = 0
    for search, untouched in zip(searches(), searches(), strict=True):
        for patience in 0, 1, 3, 6, 12:
            pulses = iter(range(patience))

            def press_ctrl_c(done, total, pulses=pulses):
                if next(pulses, None) is None:
                    signal.default_int_handler(signal.SIGINT, None)

            try:
                with listening(press_ctrl_c):
                    search()
            except KeyboardInterrupt:
                interruptions += 1
        assert search() == untouched()
    assert interruptions >= 30


def test_a_signal_reaches_astar_even_if_no_callback_is_python():
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_REAL, 0.05)
    try:
        with pytest.raises(KeyboardInterrupt):
            gw.AStar(range).best_path(10**15, -1)
    finally:
        signal.signal(signal.SIGALRM, previous)


def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(write, tmp_path):
    path = write("a.csv", "old")
    with pytest.raises(KeyboardInterrupt), replacing(path) as stream:
        stream.write(b"new")
        raise KeyboardInterrupt
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_saving_keeps_links_and_permissions_and_never_replaces_an_input(write, tmp_path):
    source, target = write("in.csv", "0,0"), write("out.csv", "old")
    target.chmod(0o600)
    (link := tmp_path / "link.csv").symlink_to(target)
    route = gw.Router(gw.Terrain.read(source), cost="steps").route((0, 0), (1, 0))
    route.save(link)
    assert (link.is_symlink(), target.stat().st_mode & 0o777) == (True, 0o600)
    assert target.read_text() == "x,y,height,cost\n0,0,0.0,0.0\n1,0,0.0,1.0\n"
    with pytest.raises(gw.InputError, match="also an input"):
        route.save(source)
