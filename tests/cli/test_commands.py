import csv
import io
import json
import socket

import numpy as np
import pytest

import gridwalk as gw
from tests.systems import symlink

CAVE, HILL, MAZE = ".\\.\n.-.\n", "SzazE\n", "..#.\n..#.\n"


def table(text):
    return list(csv.reader(io.StringIO(text)))


def test_help_version_and_demo(cli):
    assert "gridwalk beam cave.txt" in cli("--help")[1]
    assert cli("--version") == (0, f"gridwalk {gw.__version__}\n", "")
    status, out, _ = cli("demo")
    assert status == 0
    assert all(
        words in out for words in ("210 tiles", "243 tiles", "110 steps", "108 steps", "Ascent")
    )
    assert "\x1b" not in out


def test_beam_prints_both_answers(cli, write):
    assert cli("beam", write("cave.txt", CAVE))[1] == (
        "From (0, 0) heading right: 5 tiles energized\n"
        "Best entry is (0, 0) heading right: 5 tiles energized\n"
    )


def test_a_beam_may_start_anywhere(cli, write):
    start = "--from", "2,1", "--heading", "UP"
    assert cli("beam", write("cave.txt", CAVE), *start, "--part", 1)[1] == "2\n"


def test_beams_as_json(cli, write):
    record = json.loads(cli("beam", write("cave.txt", CAVE), "--json", "--all")[1])
    assert record["beam"] == record["best"] == {"x": 0, "y": 0, "heading": "right", "energized": 5}
    assert len(record["entries"]) == 10


def test_beam_saves_the_lit_tiles(cli, write, tmp_path):
    cli("beam", write("cave.txt", CAVE), "-o", tmp_path / "lit.npy")
    assert np.load(tmp_path / "lit.npy").sum() == 5


def test_json_excludes_a_single_part(cli, write):
    assert cli("beam", write("cave.txt", CAVE), "--json", "--part", 1)[0] == 2


def test_a_start_outside_the_cave_exits_2(cli, write):
    status, _, error = cli("beam", write("cave.txt", CAVE), "--from", "-1,0")
    assert status == 2
    assert "cave.txt: (-1, 0) is outside the 3 x 2 grid" in error


def test_climb(cli, write):
    hill = write("hill.txt", HILL)
    assert cli("climb", hill, "--max-climb", 25, "--part", 2) == (0, "2\n", "")
    bounds = "--max-climb", 25, "--max-drop", 1
    assert cli("climb", hill, *bounds, "--part", 2)[0] == 0
    status, out, error = cli("climb", hill, *bounds)
    assert (status, out.splitlines()[0]) == (1, "From S: no route")
    assert "no route from S to E" in error
    assert json.loads(cli("climb", hill, *bounds, "--json")[1]) == {
        "route": None,
        "best": {
            "start": [2, 0],
            "goal": [4, 0],
            "steps": 2,
            "cost": 2.0,
            "unit": "steps",
            "length": 2.0,
            "ascent": 25.0,
            "descent": 0.0,
            "points": [[2, 0], [3, 0], [4, 0]],
        },
    }


def test_route_in_words_and_in_each_kind_of_coordinates(cli, geotiff, tmp_path):
    path = geotiff(np.float32([[0, 100, 50]]), (3000, 0, 6e5, 0, -3000, 5e6))
    expected = "  Time     1 h 14 min\n  Length   6.00 km\n  Ascent   100 m\n  Descent  50 m\n"
    expected += "  Ground   up to 2°\n"
    ends = [",".join(map(str, gw.Terrain.read(path).position((x, 0)))) for x in (0, 2)]
    for coords, start, goal in (
        ("cell", "0,0", "2,0"),
        ("map", "600001,4999000", "608000,4999000"),
        ("lonlat", *ends),
    ):
        flags = "--coords", coords, "--from", start, "--to", goal, "-o", tmp_path / "walk.gpx"
        status, out, error = cli("route", path, *flags)
        assert (status, out.partition(", 2 steps\n")[2], error) == (0, expected, "")
        assert out.startswith(f"Route from ({start[:1]}")
        assert cli("route", path, *flags[2:]) == (status, out, error)
    assert (tmp_path / "walk.gpx").read_text().count("<trkpt") == 3


def test_no_route_exits_1(cli, write):
    status, out, error = cli("route", write("m.txt", MAZE), "--from", "0,0", "--to", "3,0")
    assert (status, out, error) == (
        1,
        "",
        "gridwalk: no route from (0, 0) to (3, 0): 4 cells were reached\n",
    )


def test_field(cli, write, tmp_path):
    flags = "--friction", write("f.csv", "1,1,3,9"), "--cell-size", "2,5", "--limit", 6, "--reverse"
    out = cli("field", *flags, "--from", "0,0", "--json", "-o", tmp_path / "f.npy")[1]
    assert json.loads(out) == {
        "unit": "weighted cost",
        "reached": 3,
        "farthest": {"x": 2, "y": 0, "cost": 6.0},
    }
    assert np.load(tmp_path / "f.npy").tolist() == [[0, 2, 6, np.inf]]


@pytest.mark.parametrize(
    ("output", "message"),
    [
        ("a.jpg", "cannot save"),
        ("missing/a.csv", "folder"),
        ("h.csv", "also an input"),
        ("link.csv", "also an input"),
        ("a.gpx", "coordinate system"),
    ],
)
def test_bad_outputs_are_refused_before_the_search(
    cli, write, tmp_path, monkeypatch, output, message
):
    monkeypatch.delattr(gw.Router, "route")
    path = write("h.csv", "0,1")
    if output == "link.csv":
        symlink(tmp_path / output, path)
    status, _, error = cli(
        "route", path, "--cell-size", 1, "--from", "0,0", "--to", "1,0", "-o", tmp_path / output
    )
    assert (status, path.read_text()) == (2, "0,1")
    assert message in error


def test_a_missing_file_and_a_folder(cli, tmp_path):
    assert cli("beam", "absent.txt") == (2, "", "gridwalk: absent.txt: No such file or directory\n")
    assert cli("field", tmp_path, "--from", "0,0") == (
        2,
        "",
        f"gridwalk: {tmp_path}: Is a directory\n",
    )


def test_batch_answers_around_bad_rows_and_keeps_text_as_text(cli, write):
    queries = write(
        "q.csv",
        "My queries\n\nNote;To_Y;TO_X;from_y;From X\n=1+1;1;1;0;0\n-5;0;3;0;0\n;;;;\n"
        '@a;0;2;0;0\n+x;0;9;0;0\n-;0;1,5;0;0\nshort;1\n"a;b";0;1,0;0;0\n',
    )
    status, out, error = cli("batch", write("m.txt", MAZE), "--queries", queries)
    assert status == 2
    assert [[row[0], *row[5:8]] for row in table(out)] == [
        ["Note", "status", "cost", "steps"],
        ["'=1+1", "ok", "1.4142135623730951", "1"],
        ["-5", "no route", "", ""],
        ["'@a", "no route", "", ""],
        ["'+x", "invalid", "", ""],
        ["'-", "invalid", "", ""],
        ["short", "invalid", "", ""],
        ["a;b", "ok", "1.0", "1"],
    ]
    assert [line.split(", ")[1].split(":")[0] for line in error.splitlines()] == [
        "line 8",
        "line 9",
        "line 10",
    ]


def test_an_open_quote_is_named_with_its_line(cli, write):
    rows = ['"two\nlines",0,0,1,0', '"open,0,0,1,0', "plain,0,0,1,0", '"closed",0,0,1,0']
    queries = write("q.csv", "\n".join(["id,from_x,from_y,to_x,to_y", *rows]))
    status, out, error = cli("batch", write("m.txt", MAZE), "--queries", queries)
    assert (status, out) == (2, "")
    assert "line 4: a quote is not closed" in error


def test_matrix(cli, write, tmp_path):
    maze, saved = write("m.txt", MAZE), tmp_path / "out.csv"
    points = write("p.csv", "Y,Name,X\n0,=a,0\n0,Zürich,1\n0,c,3\n")
    assert cli("matrix", maze, "--points", points, "-o", saved) == (0, "", "")
    expected = "name,'=a,Zürich,c\n'=a,0.0,1.0,inf\nZürich,1.0,0.0,inf\nc,inf,inf,0.0\n"
    assert saved.read_text("utf-8") == expected
    status, _, error = cli(
        "matrix", maze, "--points", write("p.csv", "name,x,y\na,0,0\nb,one,0"), "-o", saved
    )
    assert (status, saved.read_text("utf-8")) == (2, expected)
    assert "p.csv, line 3: x: 'one' is not a number" in error
    assert "no columns named y" in cli("matrix", maze, "--points", write("p.csv", "name,x\na,0"))[2]


@pytest.mark.slow
def test_a_scheduler_that_does_not_answer(cli, write, monkeypatch):
    monkeypatch.setattr("gridwalk.cli.workers._TIMEOUT_SECONDS", 1)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        flags = "--points", write("p.csv", "name,x,y\na,0,0"), "--scheduler", address
        status, out, error = cli("matrix", write("m.txt", MAZE), *flags)
    assert (status, out) == (2, "")
    assert f"the scheduler at {address} does not answer" in error


def test_a_scenario_for_another_map_warns(cli, write):
    scenario = write("a.scen", "version 1\n0 other.map 9 9 0 0 1 0 1")
    status, _, error = cli("batch", write("m.txt", MAZE), "--queries", scenario)
    assert status == 0
    assert "a map of 9 x 9 cells, but this one has 4 x 2" in error


def test_a_weighted_cost_is_never_shown_as_metres(cli, write):
    flags = "--friction", write("f.csv", "2,2,2"), "--from", "0,0"
    assert "Cost     4 (weighted by friction)\n" in cli("route", *flags, "--to", "2,0")[1]
    assert "Time     0 h 04 min\n" in cli("route", *flags, "--to", "2,0", "--unit", "min")[1]
    drawn = cli("field", *flags, "--draw")[1]
    assert " 4 weighted cost\n" in drawn
    assert drawn.endswith("(2, 0): 4 (weighted by friction)\n")
    assert json.loads(cli("field", *flags, "--unit", "min", "--json")[1])["unit"] == "min"
    router = gw.Router(gw.Terrain(friction=[[2, 2]]), cost="steps")
    assert repr(router.route((0, 0), (1, 0))).endswith("1 steps, cost 2 (weighted by friction)>")


@pytest.mark.parametrize(
    "flag", ["--max-slope", "--max-climb", "--limit", "--cell-size", "--threshold", "--band"]
)
def test_messages_name_flags(cli, write, flag):
    status, _, error = cli("field", write("m.txt", MAZE), "--from", "0,0", flag, -1)
    assert (status, flag in error, "_" in error.replace(str(write("m.txt", MAZE)), "")) == (
        2,
        True,
        False,
    )


def test_a_blocked_source_and_a_cut_corner_are_told_of(cli, write):
    maze = write("m.txt", ".#\n#.")
    assert (
        "(1, 0) is blocked, and was passed over"
        in cli("field", maze, "--from", "0,0", "--from", "1,0")[2]
    )
    status, _, error = cli("route", maze, "--from", "0,0", "--to", "1,1")
    assert (status, error) == (
        1,
        "gridwalk: no route from (0, 0) to (1, 1): 1 cell was reached, "
        "and no move enters the goal; --cut-corners would find one\n",
    )


@pytest.mark.parametrize(
    ("header", "names"),
    [("Name,Lat,Lon", "a,b"), ("ID,latitude,longitude", "a,b"), ("note,lat,lng", "0,1")],
)
def test_tables_in_longitude_and_latitude(cli, write, geotiff, header, names):
    path = geotiff(np.zeros((1, 3)), (1, 0, 7, 0, -1, 0.5), "EPSG:4326")
    points = write("p.csv", f"{header}\na,0,7.5\nb,0,9.5")
    rows = table(cli("matrix", path, "--points", points, "--cost", "steps")[1])
    assert (",".join(rows[0]), rows[1][1:]) == (f"name,{names}", ["0.0", "2.0"])
    queries = write("q.csv", "from_lon,from_lat,to_lon,to_lat\n7.5,0,9.5,0")
    assert cli("batch", path, "--queries", queries, "--cost", "steps")[1].endswith(
        ",ok,2.0,2,steps\n"
    )


def test_batch_never_repeats_a_column(cli, write):
    queries = write("q.csv", "Cost,note,note,from_x,from_y,to_x,to_y,input_cost\n1,2,3,0,0,1,0,4")
    header = table(cli("batch", write("m.txt", MAZE), "--queries", queries)[1])[0]
    assert len({name.lower() for name in header}) == len(header) == 12
    assert header[-4:] == ["status", "cost", "steps", "unit"]


def test_batch_reads_early_rows_by_the_decimal_mark_of_later_ones(cli, write):
    queries = write("q.csv", "from_x;from_y;to_x;to_y\n0;0;1.000;0\n0;0;1,0;0")
    out = cli("batch", write("m.txt", "." * 1001 + "#"), "--queries", queries)[1]
    assert [row[-2] for row in table(out)] == ["steps", "1000", "1"]


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("gridwalk ro", "plain,route"),
        ("gridwalk route --mem", "plain,--memory"),
        ("gridwalk field --cost he", "plain,herzog"),
        ("gridwalk route al", "file,al"),
        ("gridwalk field --from hu", "file,hu"),
        ("gridwalk beam cave.txt -o c", "file,c"),
    ],
)
def test_shell_completion(cli, monkeypatch, line, offered):
    monkeypatch.setenv("_GRIDWALK_COMPLETE", "bash_complete")
    monkeypatch.setenv("COMP_WORDS", line)
    monkeypatch.setenv("COMP_CWORD", str(line.count(" ")))
    assert cli() == (0, offered + "\n", "")
