"""Every text format, saved in every ordinary way, and broken in the usual ones."""

import codecs

import numpy as np
import pytest

import gridwalk as gw

SAVED = {
    "clean": str.encode,
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "powershell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "utf-16 unmarked": lambda text: text.encode("utf-16-le"),
    "no last newline": lambda text: text.rstrip().encode(),
    "blank lines": lambda text: f"\n \n{text}\n\n".encode(),
    "trailing spaces": lambda text: text.replace("\n", " \t\n").encode(),
    "indented": lambda text: "".join(f"    {line}" for line in text.splitlines(True)).encode(),
}
ASC = "ncols 3\nnrows 2\nxllcorner 100\nyllcorner 200\ncellsize 10\nNODATA_value -9999\n"
MAP = "type octile\nheight 2\nwidth 4\nmap\n.GS@\nOTW.\n"
GRID = [[1.5, 2, 3], [4, 5, 6]]
TERRAINS = {
    "a.ASC": (ASC + "1.5 2 3\n4 5 6\n", "heights", GRID),
    "a.CSV": ("1.5,2,3\n4,5,6\n", "heights", GRID),
    "a.MAP": (MAP, "blocked", [[0, 0, 0, 1], [1, 1, 1, 0]]),
    "hill.TXT": ("Sb\nyE\n", "heights", [[0, 1], [24, 25]]),
    "maze.txt": ("..#\n#..\n", "blocked", [[0, 0, 1], [1, 0, 0]]),
    "esri.txt": (ASC + "1.5 2 3\n4 5 6\n", "heights", GRID),
    "esri.dem": (ASC.replace("-9999", "null") + "1.5 2 3\n4 5 6\n", "heights", GRID),
    "numbers.txt": ("# heights in m\n1.5 2 3\n4 5 6\n", "heights", GRID),
    "digits.txt": ("191\n081\n", "heights", [[1, 9, 1], [0, 8, 1]]),
    "ducts.txt": ("#0.1#\n#2..#\n", "blocked", [[1, 0, 0, 0, 1]] * 2),
    "a.xyz": ("5 15 1.5\n15 15 2\n25 15 3\n5 5 4\n15 5 5\n25 5 6\n", "heights", GRID),
    "spaces.txt": ("###\n# #\n", "blocked", [[1, 1, 1], [1, 0, 1]]),
}


@pytest.mark.parametrize("saved", SAVED)
def test_ordinary_files(write, cli, saved):
    for name, (text, layer, expected) in TERRAINS.items():
        assert getattr(gw.Terrain.read(write(name, SAVED[saved](text))), layer).tolist() == expected
    assert gw.Cave.read(write("c.txt", SAVED[saved](".\\.\n.-.\n"))).trace().count == 5
    assert gw.Hill.read(write("h.txt", SAVED[saved]("Sb\nyE\n"))).end == (1, 1)
    ground = write("g.txt", "...\n..#")
    scenario = write(
        "q.SCEN", SAVED[saved]("version 1\n0\tmy maps/g.map\t3\t2\t0\t0\t2\t0\t2.00\n")
    )
    assert cli("batch", ground, "--queries", scenario)[1].endswith("\n0,0,2,0,2.00,ok,2.0,2,m\n")
    queries = write("q.csv", SAVED[saved]("from_x,from_y,to_x,to_y\n0,0,2,0\n"))
    assert cli("batch", ground, "--queries", queries)[1].endswith(",ok,2.0,2,m\n")
    points = write("p.csv", SAVED[saved]("name,x,y\nBrück,0,0\nb,2,0\n"))
    assert (
        cli("matrix", ground, "--points", points)[1] == "name,Brück,b\nBrück,0.0,2.0\nb,2.0,0.0\n"
    )


def test_text_handed_to_parse():
    assert gw.Cave.parse("\ufeff\r\n  .\\.\r  .-. \n").trace().count == 5
    assert gw.Terrain.parse(" X\n  ", walls="X").blocked.tolist() == [[False, True], [False, False]]
    assert gw.Terrain.parse("\n  # #\n  #\n").blocked.tolist() == [[1, 0, 1], [1, 0, 0]]


@pytest.mark.parametrize(
    "text",
    [
        "1,5;2;3\n4;5;6\n",
        "1,500;2,000;3\n4;5;6\n",
        "1,5\t2\t3\n4\t5\t6\n",
        "1.5  2 3\n4 5   6\n",
        '"1.5","2", "3"\n"4","5","6"\n',
        '"1,5",2,3\n4,5,6\n',
        "sep=;\n1.5;2;3\n4;5;6\n",
        "Heights of 2024, in metres\n\n1.5,2,3\n4,5,6\n",
        "Heights,,\n,,\nV1,V2,V3\n1.5,2,3\n,,\n\n4,5,6\n,,\n",
        "north,1.5,2,3\nsouth,4,5,6\n",
        "row,a,b,c\nnorth,1.5,2,3\nsouth,4,5,6\n",
        '"","V1","V2","V3"\n"1",1.5,2,3\n"2",4,5,6\n',
        '"V1" "V2" "V3"\n"1" 1.5 2 3\n"2" 4 5 6\n',
        ",0,1,2\n0,1.5,2,3\n1,4,5,6\n",
        ";0,5;1,5;2,5\n20;1,5;2;3\n10;4;5;6\n",
        "1.5,2,3,\n4,5,6,\n",
        "1.5e0,+2,3.\n4,5,6\n",
    ],
)
def test_csv_as_spreadsheets_write_it(write, text):
    assert gw.Terrain.read(write("a.csv", text)).heights.tolist() == GRID


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("0,1,2\n1,5,6\n", [[0, 1, 2], [1, 5, 6]]),
        ("1,,NA\nnan,5,\n", [[1, np.nan, np.nan], [np.nan, 5, np.nan]]),
        ("NA,NA\n1,2\n", [[np.nan, np.nan], [1, 2]]),
        ("1.234,5;2.000\n1;2\n", [[1234.5, 2000], [1, 2]]),
        ('"1,234.5","2,000"\n1,2\n', [[1234.5, 2000], [1, 2]]),
        ("h\n1\n2\n", [[1], [2]]),
        ("987,5\t999,25\n1.002\t1.010\n", [[987.5, 999.25], [1002, 1010]]),
        ("1.002\t1.010\n987,5\t999,25\n", [[1002, 1010], [987.5, 999.25]]),
        ("1,002\t1,010\n0,125\t1\n", [[1.002, 1.01], [0.125, 1]]),
        ("1,002\t1,010\n1234,125\t1\n", [[1.002, 1.01], [1234.125, 1]]),
        ("1.234\t\u22120,123\n", [[1234, -0.123]]),
        ("1,002\t1,010\n987.5\t1\n", [[1002, 1010], [987.5, 1]]),
        ("1.002\t1.010\n1.234.567\t1\n", [[1002, 1010], [1234567, 1]]),
    ],
)
def test_csv_is_never_shifted_by_a_guess(write, text, expected):
    np.testing.assert_array_equal(gw.Terrain.read(write("a.csv", text)).heights, expected)


@pytest.mark.parametrize(
    ("name", "text", "warning"),
    [
        ("a.csv", ",2,3\n,5,6", "empty column"),
        ("a.csv", ",812,815\n810,811,813\n809,810,812", "skipped as labels"),
        ("a.csv", "1,-9999\n1,1", "-9999 is taken for nodata"),
    ],
)
def test_a_reading_that_may_surprise_comes_with_a_warning(write, name, text, warning):
    with pytest.warns(gw.GridwalkWarning, match=warning):
        assert gw.Terrain.read(write(name, text)).height == 2


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [("a.csv", "id,a\n1,5\n2,6", "'id' is ambiguous"), ("a.asc", ASC + "1 2\n3 4\n5 6", "swapped")],
)
def test_a_file_with_two_meanings_is_refused(write, name, text, message):
    with pytest.raises(gw.InputError, match=message):
        gw.Terrain.read(write(name, text))


def test_asc_headers_and_wrapped_rows(write):
    text = "NROWS 2\nXLLCENTER 105\nncols 3\nyllcorner 200\nDX 10\ndy 2,5\nnodata_value nan\n"
    text += "1,5 2\nnan 4 5\n6"
    terrain = gw.Terrain.read(write("a.asc", text))
    np.testing.assert_array_equal(terrain.heights, [[1.5, 2, np.nan], [4, 5, 6]])
    assert terrain.transform == (10, 0, 100, 0, -2.5, 205)
    with pytest.warns(gw.GridwalkWarning, match="-9999 is taken for nodata"):
        terrain = gw.Terrain.read(
            write("a.asc", ASC.replace("NODATA_value -9999", "") + "-9999 2 3\n4 5 6")
        )
    assert terrain.blocked[0, 0]


@pytest.mark.parametrize(
    ("command", "name", "content", "message"),
    [
        ("beam", "c.txt", "", "line 1, column 1: it is empty"),
        ("beam", "c.txt", "...\n..\n...", "line 2, column 3: this row has 2 cells (expected 3"),
        ("beam", "c.txt", "..\n\n..", "line 2, column 1: this row has 0 cells"),
        (
            "beam",
            "c.txt",
            "\n  ..\n  .x",
            "line 3, column 4: 'x' is not a tile (expected . / \\ | -)",
        ),
        ("beam", "c.txt", "Sab\nabE", "gridwalk climb"),
        ("beam", "c.txt", b"..\n.\0", "line 2: '\\x00' is binary data"),
        ("climb", "h.txt", "./\n|-", "gridwalk beam"),
        ("climb", "h.txt", "Sa\nbc", "line 2, column 2: the hill ends with no 'E'"),
        ("climb", "h.txt", "SE\nbS", "line 2, column 2: a second 'S'"),
        ("climb", "h.txt", "SE\nbé", "line 2, column 2: 'é' is not a height"),
        ("field", "a.txt", "..#\n.#", "line 2, column 3: this row has 2 cells"),
        ("field", "a.map", MAP.replace("W.", "Wx"), "line 6, column 4: 'x'"),
        ("field", "a.map", MAP[:-5], "line 5: the map has 1 rows (expected 2"),
        ("field", "a.map", MAP.replace("4", "four"), "line 3: the width is 'four'"),
        ("field", "a.asc", "", "line 1: the file is empty"),
        ("field", "a.asc", ASC + "1 2 3\n4 five 6", "line 8: 'five' is not a number"),
        ("field", "a.asc", ASC + "1 2 3\n4 5 6 7", "line 8: '7' is a surplus value"),
        ("field", "a.asc", ASC + "1 2 3\n4 5", "line 8: this row has 2 values (expected 3"),
        ("field", "a.asc", ASC + "1 2 3\n", "line 7: the file ends after 3 values (expected 6"),
        ("field", "a.asc", ASC.replace("size 10", "size 0"), "line 5: cellsize is '0'"),
        ("field", "a.asc", ASC.replace("cellsize 10\n", "") + "1", "no cellsize"),
        ("field", "a.csv", "1,2,3\n4,5\n7,8,9", "line 2: this row has 2 values (expected 3"),
        ("field", "a.csv", "1,2\n4,5,6", "line 2: this row has 3 values (expected 2"),
        ("field", "a.csv", "1,2\nx,4", "line 2, column 1: 'x' is not a number"),
        ("field", "a.csv", "-,2\n-,4", "line 1, column 1: '-' is not a number"),
        ("field", "a.csv", "#REF!,#REF!\n3,4", "line 1, column 1: '#REF!' is not a number"),
        ("field", "a.csv", "row,1,2\na,5,6", "line 1: 'row' makes this row ambiguous"),
        ("field", "a.csv", "x,2\n3,4", "line 1, column 1: 'x' is not a number"),
        ("field", "a.csv", "1,2\n3,1_0", "line 2, column 2: '1_0' is not a number"),
        ("field", "a.csv", '"1,234",2\n3,4', "line 1, column 1: '1,234' is ambiguous"),
        (
            "field",
            "a.csv",
            ",7,7\n1,2,3",
            "line 1: the first cell is empty, so this row is ambiguous",
        ),
        ("field", "a.csv", ",7,9,8\n1,2,3,4", "this row is ambiguous"),
        ("field", "a.csv", "1,,3\n,,\n4,5,6", "line 2: this empty row is ambiguous"),
        ("field", "a.csv", "a,b\n", "no row has numbers"),
        ("field", "a.csv", b"PK\x03\x04...", "a spreadsheet"),
        ("field", "a.tsv", "1,5\t2.5\n1.234\t1", "line 2, column 1: '1.234' is ambiguous"),
        ("field", "a.txt", "191\n1x1", "line 2, column 2: 'x' is not a digit"),
        ("field", "a.xyz", "0 0 1\n1 0 1\n1 0 2", "line 3: this point is given twice"),
        ("field", "a.csv", "x,y,z\n0,0,1\n10,0,1\n20,0,1\n24,0,1", "off the grid of the others"),
        ("field", "a.asc", ASC + "1,200 2 3\n4.5 5 6", "line 7: '1,200' is ambiguous"),
        ("field", "a.csv", "x,y,a,b\n0,0,1,1\n1,0,1,1\n0,1,1,1\n1,1,1,1", "expected one named z"),
        ("field", "a.doc", "1", "cannot read '.doc' files"),
        ("field", "N46E007.hgt", "12", "has 2 bytes"),
    ],
)
def test_broken_files_get_one_line_with_the_name_and_place(
    write, cli, command, name, content, message
):
    path = write(name, content)
    status, out, error = cli(command, path, *["--from", "0,0"] * (command == "field"))
    assert (status, out, error.count("\n")) == (2, "", 1)
    assert error.startswith(f"gridwalk: {path}")
    assert message in error


def test_a_table_of_x_y_and_z_is_placed_in_any_order_and_with_holes(write):
    terrain = gw.Terrain.read(write("a.csv", "Height;Y;X\n7;5100;630\n1,5;5130;600\n3;5130;660\n"))
    np.testing.assert_array_equal(terrain.heights, [[1.5, np.nan, 3], [np.nan, 7, np.nan]])
    assert terrain.transform == (30, 0, 585, 0, -30, 5145)
    with pytest.raises(gw.InputError, match="may be a table of x, y and z"):
        gw.Terrain.read(write("a.csv", "".join(f"{x},{y},7\n" for x in (1, 2, 3) for y in (1, 2))))


@pytest.mark.parametrize(
    ("declared", "body"),
    [
        ("-9999.8999999999996362", "-9999.900390625"),
        ("null", "NULL"),
        ("-1", "*"),
        ("-3.40282e+38", "-3.4028234663852886e+38"),
    ],
)
def test_asc_nodata_as_gdal_and_grass_write_it(write, declared, body):
    text = ASC.replace("-9999", declared) + f"1 {body} 1\n1 {body} -2"
    assert gw.Terrain.read(write("a.asc", text)).blocked.tolist() == [[0, 1, 0]] * 2


POINTS = [(600 + 30 * x, 5100 - 30 * y, GRID[y][x]) for y in range(2) for x in range(3)]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.xyz", "# x y z\n" + "".join(f"{x} {y} {z}\n" for x, y, z in POINTS)),
        ("a.txt", "# x y z\n" + "".join(f"{x} {y} {z}\n" for x, y, z in POINTS)),
        ("a.csv", "y,x,band,elev\n" + "".join(f"{y},{x},1,{z}\n" for x, y, z in POINTS)),
        ("a.csv", "north,middle,east\n1.5,2,3\n4,5,6\n"),
        ("a.txt", "# heights\n#\n# 2024-05-01\n1.5 2 3\n# ---\n4 5 6\n# end\n"),
    ],
)
def test_headers_and_comments_do_not_change_a_grid(write, name, text):
    assert gw.Terrain.read(write(name, text)).heights.tolist() == GRID


def test_mazes_that_look_like_something_else(write):
    assert gw.Terrain.read(write("a.txt", "#S#####\n#  E  #\n  1 2  ")).heights is None
    path = write("a.txt", "#····\n····#\n".encode("cp1252"))
    assert gw.Terrain.read(f"{path}|encoding=cp1252").blocked.shape == (2, 5)
