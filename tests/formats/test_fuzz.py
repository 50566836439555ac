"""Whatever the bytes, a parser gives a result or a GridwalkError."""

import io
import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gridwalk as gw
from gridwalk.formats.tables import POINT_COLUMNS, read_scenario, read_table

pytestmark = pytest.mark.kernels


def read_cave(path):
    return gw.Cave.read(path).best().count


def read_terrain(path):
    terrain = gw.Terrain.read(path)
    return gw.Router(terrain).field(~terrain.blocked).costs.size


def read_rows(path):
    with path.open("rb") as stream:
        table = (
            read_scenario(stream, (3, 2))
            if path.suffix == ".scen"
            else read_table(stream, POINT_COLUMNS)
        )
        return 1 + len([table.number(row, list(table.places)[1]) for row in table.rows])


def npy():
    np.save(file := io.BytesIO(), np.ones((2, 3)))
    return file.getvalue()


SAMPLES = {
    "cave.txt": (read_cave, b".|.\\\n-./.\n....\n"),
    "hill.txt": (read_terrain, b"Sabc\nzyxE\n"),
    "maze.txt": (read_terrain, b"#. #\n#..#\n"),
    "a.map": (read_terrain, b"type octile\nheight 2\nwidth 3\nmap\n..@\nT..\n"),
    "a.asc": (
        read_terrain,
        b"ncols 2\nnrows 2\nxllcorner 0\nyllcenter 1\ncellsize 5\nnodata_value -1\n1 2\n3 -1\n",
    ),
    "a.csv": (read_terrain, b'Title\n,a,b\n"r1",1.5,2\nr2,3,\n'),
    "b.csv": (read_terrain, b";0;1\n0;1,5;2\n1;3;4\n"),
    "a.npy": (read_terrain, npy()),
    "points.csv": (read_rows, b"name,x,y\na,1,2\n"),
    "a.scen": (read_rows, b"version 1\n0 a.map 3 2 0 0 1 1 1.41\n"),
}
PIECES = st.one_of(
    st.binary(max_size=3),
    st.sampled_from(
        [
            *',;\t\n\r" .-#0eSE\ufeff\u2028\u0663',
            "",
            "",
            "nan",
            "inf",
            "1e999",
            "1e308",
            "1e-320",
            "9" * 30,
            ",,\n",
        ]
    ).map(str.encode),
    st.sampled_from([b"\xff\xfe", b"\xfe\xff"]),
)


@pytest.mark.parametrize("name", SAMPLES)
@given(
    edits=st.lists(
        st.tuples(st.integers(0, 130), st.sampled_from([0, 0, 1, 1, 4, 200]), PIECES), max_size=5
    )
)
def test_damaged_files(tmp_path, name, edits):
    read, content = SAMPLES[name]
    for start, length, piece in edits:
        start %= len(content) + 1
        content = content[:start] + piece + content[start + length :]
    (path := tmp_path / name).write_bytes(content)
    with warnings.catch_warnings(action="ignore", category=gw.GridwalkWarning):
        try:
            assert read(path) >= 1
        except gw.GridwalkError as error:
            assert edits
            assert "\n" not in str(error)
