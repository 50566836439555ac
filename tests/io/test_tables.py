"""Tables of places and of speeds, as people have them."""

import csv
import io
import json
import sys
from decimal import Decimal

import geopandas
import numpy as np
import openpyxl
import pandas
import pyogrio
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

import gridwalk as gw
from gridwalk.geo.degrees import parse_coordinate
from tests.land import CRS, ROUTER, TERRAIN, TRANSFORM, features, lonlat, places

A, B = lonlat(1, 1), lonlat(7, 3)
BOTH = {"A": [(1, 1)], "B": [(7, 3)]}


@pytest.fixture
def dem(geotiff):
    return geotiff(np.zeros((5, 9)), TRANSFORM, CRS)


@pytest.fixture
def workbook(tmp_path):
    def workbook(*sheets, hidden=(), merged=()):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for number, rows in enumerate(sheets):
            sheet = book.create_sheet(f"s{number}")
            sheet.sheet_state = "hidden" if number in hidden else "visible"
            for row in rows:
                sheet.append(row)
            for cells in merged:
                sheet.merge_cells(cells)
        book.active = len(sheets) - 1
        book.save(tmp_path / "a.xlsx")
        return tmp_path / "a.xlsx"

    return workbook


@pytest.mark.parametrize(
    ("text", "selector"),
    [
        (f"name,Longitude (deg),gps_LAT\nA,{A}\nB,{B}", ""),
        (f"Long list, of each lat\nname,long_dd,lat_dd\nA,{A}\nB,{B}", ""),
        (f"name,long_dd,lat_dd,POINT_X,POINT_Y\nA,{A},0,0\nB,{B},0,0", ""),
        ("name,POINT_X,POINT_Y\nA,1,1\nB,7,3", ""),
        (f"name;shape\nA;POINT ({lonlat(1, 1, ' ')})\nB;Point Z ({lonlat(7, 3, ' ')} 5)", ""),
        (
            "Facility Name,E,N\nA,500150,999850\nB,500750,999650",
            f"|x=e|y=n|crs={CRS}|name=Facility Name",
        ),
        (f"name,from_lon,from_lat,to_lon,to_lat\nA,{B},{A}\nB,{A},{B}", "|x=to_lon|y=to_lat"),
        (f"name,lon,lat,,\nA,{A},,checked\nB,{B},,\n", ""),
    ],
)
def test_coordinates_under_other_names(write, text, selector):
    name = f"{write('a.csv', text)}{selector}"
    assert places(name) == BOTH
    assert np.argwhere(TERRAIN.replace(blocked=name).blocked).tolist() == [[1, 1], [3, 7]]


def test_ambiguous_coordinates_show_the_selector(write):
    path = write("a.csv", f"from_lon,from_lat,to_lon,to_lat\n{A},{B}")
    with pytest.raises(gw.InputError, match=r"it has from_lon, .*a.csv\|x=COLUMN\|y=COLUMN"):
        places(path)
    with pytest.raises(gw.InputError, match=r"no columns named east \(it has from_lon"):
        places(f"{path}|x=east|y=to_lat")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"name,long_dd,lat_dd\nA,#REF!,9\nB,{B}", "line 2: x: '#REF!' is not a number"),
        (f"name,lon,lat\n#loc,#geo+lon,#geo+lat\nB,{B}", "line 2: x: '#geo"),
        (f"name,long_dd,lat_dd\nY,no long,no lat\nB,{B}", "line 2: x: 'no long"),
        ("name,geom\nA,unknown\nB,POINT (33 9)", "line 2: 'unknown' is not a geometry"),
        ("A,POINT (33 9)\nB,POINT (33 9)", "no header"),
    ],
)
def test_a_first_row_is_not_lost_as_the_header(write, text, message):
    with pytest.raises(gw.InputError, match=message):
        places(write("a.csv", text))


ROWS = f"name,lon,lat,pop\nA,{A},100\nUnmapped,,,1\nFar,30,1,1\n,NA,NA,1\nB,{B},7\n"
PASSED_OVER = "Far is outside the terrain, and Unmapped, line 5 have no position; they were passed"


def test_rows_with_no_place_on_the_terrain_get_one_warning(write, cli, dem):
    path = write("a.csv", ROWS)
    with pytest.warns(gw.GridwalkWarning, match=PASSED_OVER) as caught:
        assert places(path) == BOTH
        assert ROUTER.field((0, 0)).coverage(path, [1e9]).population[0] == 107
    assert len(caught) == 2
    status, out, error = cli("matrix", dem, "--points", path)
    rows = list(csv.reader(io.StringIO(out)))
    assert (status, error.count("\n"), rows[3]) == (0, 1, ["Far", *["inf"] * 5])
    assert [row[2] for row in rows] == ["Unmapped", *["inf"] * 5]


def test_a_table_that_is_all_outside_is_refused_with_the_likely_cause(write):
    with pytest.raises(gw.InputError, match=r"line 2.*swapped"):
        places(write("a.csv", f"lat,lon\n{A}"))
    for use in places, lambda path: TERRAIN.replace(blocked=path):
        with pytest.raises(gw.InputError, match=r"\|crs=EPSG"):
            use(write("a.csv", "x,y\n500150,999850"))


def test_an_empty_geometry_has_no_position():
    with pytest.warns(gw.GridwalkWarning, match="B has no position"):
        places(features((1, 1), "POINT EMPTY", name=["A", "B"]))


def test_a_grid_in_csv_is_still_a_raster(write):
    cells = [(x, y) for x in range(9) for y in range(5)]
    rows = ["{},{},{}".format(*TERRAIN.position(c, None), int(c == (2, 3))) for c in cells]
    for title in "z", "wall":
        path = write("a.csv", "\n".join([f"x,y,{title}", *rows]))
        assert np.argwhere(TERRAIN.replace(blocked=path).blocked).tolist() == [[3, 2]]


def test_people_in_cells_and_on_the_map(write, cli, dem):
    plain = gw.Router(gw.Terrain.parse("...")).field((0, 0))
    assert plain.coverage(write("a.csv", "x,y,pop\n1,0,5\n2,0,7"), [1]).population[0] == 5
    people = write("a.csv", 'x;y;pop\n500150;999850;"1.200,5"')
    flags = "--coords", "map", "--from", "500050,999950", "--isochrones", "1h", "--json"
    out = cli("field", dem, *flags, "--population", people)[1]
    assert json.loads(out)["coverage"][0]["population"] == 1200.5


def test_positions_are_not_taken_for_cells(write):
    with pytest.raises(gw.InputError, match=r"x and y have decimals .*\|crs="):
        TERRAIN.replace(blocked=write("a.csv", "x,y\n3.005,1.573"))


def test_people_in_merged_cells_count_once(workbook):
    path = workbook([["x", "y", "pop"], [1, 1, 100], [2, 2]], merged=["C2:C3"])
    with pytest.warns(gw.GridwalkWarning, match="no population in line 3"):
        assert ROUTER.field((0, 0)).coverage(path, [1e9]).population[0] == 100


def test_numbers_as_names(workbook):
    path = workbook([["name", "x", "y"], [101, 1, 1], [1.125, 2, 2]])
    assert list(places(path)) == ["101", "1.125"]
    assert list(places(features((1, 1), (2, 2), name=[101, None]))) == ["101", "1"]


def test_sheets(workbook):
    old, new = ([["name", "x", "y"], [name, 1, 1, None, "a note"]] for name in ("old", "new"))
    assert list(places(workbook(old, new, hidden=[0]))) == ["new"]
    with pytest.raises(gw.InputError, match=r"s0 and s1 each .*a.xlsx\|layer=s0"):
        places(path := workbook(old, new))
    assert list(places(f"{path}|layer=s0")) == ["old"]
    with pytest.raises(gw.InputError, match=r"no sheet named s2 \(it has s0, s1\)"):
        places(f"{path}|layer=s2")


def motorized(speeds):
    """Whether each of the classes 1, 2 and 3 is motorized."""
    terrain = gw.Terrain.read(cover=[[1, 2, 3]], speeds=speeds, cell_size=1)
    return (terrain.friction[0] == 0).tolist()


SPEEDS = [[1, 5, "cycling"], [2, 40, "Driving"], [3, 60, "driving"]]


@pytest.mark.parametrize(
    "header", [["class", "Speed (km/h)", "Travel mode"], ["Land class", "speed_kmh", "MODE"]]
)
def test_speeds_under_other_titles(workbook, header):
    frame = pandas.DataFrame(SPEEDS, columns=header)
    assert motorized(workbook([header, *SPEEDS])) == motorized(frame) == [False, True, True]


@pytest.mark.parametrize("title", ["speed_mph", "Speed (m/s)", "speed min/km", "speed in knots"])
def test_speeds_in_another_unit_are_refused(write, title):
    for table in write("a.csv", f"class,{title}\n1,5"), pandas.DataFrame({"class": [1], title: 5}):
        with pytest.raises(gw.InputError, match="another unit"):
            motorized(table)


@pytest.mark.parametrize("header", [["class", "speed", "transport"], ["class", "speed"]])
def test_a_mode_under_another_title_or_none(workbook, header):
    with pytest.warns(gw.GridwalkWarning, match="is taken for the mode"):
        assert motorized(workbook([header, *SPEEDS])) == [False, True, True]


@pytest.mark.parametrize(
    ("titles", "values"),
    [
        (["transport"], ["car"]),
        (["transport"], ["=A1"]),
        (["mode_dry", "mode_wet"], ["walking"] * 2),
    ],
)
def test_a_doubtful_column_of_modes_is_refused(workbook, titles, values):
    rows = [[number, 5, *values] for number in (1, 2, 3)]
    with pytest.raises(gw.InputError, match="may or may not be the mode"):
        motorized(workbook([["class", "speed", *titles], *rows]))


def test_a_mode_in_merged_cells(workbook, write):
    path = workbook([["class", "speed", "mode"], *SPEEDS], merged=["C3:C4"])
    assert motorized(path) == [False, True, True]
    with pytest.raises(gw.InputError, match="the mode of class 3 is empty"):
        motorized(write("a.csv", "class,speed,mode\n1,5,\n2,40,motorized\n3,60,"))


def test_a_formula_with_no_saved_value(workbook):
    path = workbook([["class", "speed", "mode", "sum"], [1, 5, None, "=1"], [2, 40, "=C2"]])
    with pytest.raises(gw.InputError, match="line 3: mode is a formula with no saved value"):
        motorized(path)


def test_notes_beside_the_speeds(workbook, write):
    rows = [
        ["class", "speed"],
        [1, 5, None, "from a survey"],
        [2, 4, 2019],
        [None] * 3 + ["x"],
        [3, 3],
    ]
    assert motorized(workbook(rows)) == [False] * 3
    header = ["class", "Driver's speed (km/h)", None, "speed in the dry season"]
    assert motorized(workbook([header, *rows[1:], ["Source: WHO 2020"]])) == [False] * 3
    assert motorized(write("a.csv", "class,speed\n1,5,from a survey\n2,4\n3,3")) == [False] * 3
    with pytest.raises(gw.InputError, match="line 2: this row has 3 fields"):
        motorized(write("a.csv", "class,speed\n1,4,5\n2,4\n3,3"))


def test_a_selector_on_the_speeds(write):
    rows = "".join(f"{n},9,{season}\n" for n in "123" for season in ("driving,dry", "walking,wet"))
    path = write("a.csv", f"code,speed,mode,season\n{rows}")
    assert motorized(f"{path}|class=code|subset=season = 'dry'") == [True] * 3


def test_queries_keep_their_text_and_their_columns(cli, dem, write, tmp_path):
    text = "fid,input_fid,note,from_x,from_y,to_x,to_y\n7,[1],x;=1+1;,0,0,1,1"
    batch = "batch", dem, "--queries", write("q.csv", text)
    assert '7,[1],"x;=1+1;",0' in cli(*batch)[1]
    assert cli(*batch, "-o", tmp_path / "a.geojson", "-o", tmp_path / "a.gpkg")[0] == 0
    [feature] = json.loads((tmp_path / "a.geojson").read_text())["features"]
    for row in feature["properties"], geopandas.read_file(tmp_path / "a.gpkg").iloc[0]:
        assert (row["input_fid"], row["input_fid_2"]) == ("[1]", "7")


def test_queries_in_a_workbook_on_a_terminal(cli, dem, workbook, monkeypatch):
    header = ["from_x", "from_y", "to_x", "to_y"]
    path = workbook([header, [0, 0, 1, 1]], [header, [500_050, 999_950, 500_850, 999_950]])
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    status, out, _ = cli("batch", dem, "--queries", f"{path}|layer=s1|crs={CRS}")
    assert (status, out.split(",")[-2]) == (0, "8")


@pytest.mark.parametrize("name", ["\x1b[2Jred\x9b", "half \ud83d"])
def test_names_do_no_harm(cli, dem, write, tmp_path, monkeypatch, name):
    content = features((1, 1), (90, 1)).to_crs(4326).__geo_interface__
    for feature in content["features"]:
        feature["properties"]["name"] = name
    path = write("a.geojson", json.dumps(content))
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    for command, suffixes in {
        ("route", "--from", path, "--to", "3,3"): (".gpx", ".png", ".geojson", ".json"),
        ("field", "--from", path): (".gpkg", ".png"),
        ("matrix", "--points", path): (),
        ("matrix", "--points", path, "--jobs", "1"): (".csv", ".png"),
    }.items():
        outputs = [f"--output={tmp_path}/out{suffix}" for suffix in suffixes]
        status, out, error = cli(*command, dem, *outputs)
        assert (status, error.count("\n")) == (0, 1)
        assert (out + error).replace("\n", "").isprintable()


def test_a_subset_sees_a_merged_number_in_each_of_its_rows(workbook):
    rows = [["name", "x", "y", "level"], ["A", 1, 1, 2], ["B", 7, 3], ["C", 4, 4, 1]]
    assert places(f"{workbook(rows, merged=['D2:D3'])}|subset=level = 2") == BOTH


def test_a_subset_does_not_hide_a_faulty_row(write):
    path = write("a.csv", "name,x,y,kind\nA,1,1,H\nB, the second,7,3,H\n")
    with pytest.raises(gw.InputError, match="line 3"):
        places(f"{path}|subset=kind = 'H'")


def test_a_subset_keeps_the_zeros_of_a_code(write):
    path = write("a.csv", "name,x,y,code\nA,1,1,007\nB,7,3,7\n")
    assert places(f"{path}|subset=code = '007'") == {"A": [(1, 1)]}


def test_a_header_that_is_merged_over_two_rows(workbook):
    rows = [["name", "x", "y"], [], ["A", 1, 1], ["B", 7, 3]]
    assert places(workbook(rows, merged=["A1:A2", "B1:B2", "C1:C2"])) == BOTH


@pytest.mark.parametrize(
    ("text", "degrees"),
    [
        ("9°02'39.5\"N", 9.0443056),
        ("9° 2\u2032 39,5\u2033 S", -9.0443056),
        ("N 9 02.5", 9.0416667),
        ("-9:02:39.5", -9.0443056),
        ("-0°30'", -0.5),
        ("9.5°", 9.5),
        ("9°75'", None),
        ("9.5°30'", None),
        ("-9°S", None),
    ],
)
def test_degrees_minutes_and_seconds(text, degrees):
    assert parse_coordinate(text, "y") == pytest.approx(degrees)


def test_a_latitude_in_the_column_of_longitudes_is_refused(write):
    with pytest.raises(gw.InputError, match=r"line 2: x: .* is a latitude"):
        places(write("a.csv", "lon,lat\n9°02'N,33°00'E"))


@pytest.mark.parametrize("text", ["9°02'42.7\"N 33°00'04.9\"E", "E 33 00.082, N 9 02.712"])
def test_a_position_as_text(cli, dem, text):
    assert places(text) == {"0": [(1, 1)]}
    assert json.loads(cli("route", dem, "--from", text, "--to", "3,3", "--json")[1])["start"] == [
        1,
        1,
    ]


def test_a_dash_is_no_position(write):
    with pytest.warns(gw.GridwalkWarning, match="C has no position"):
        assert places(write("a.csv", f"name,lon,lat\nA,{A}\nB,{B}\nC,-,\u2013")) == BOTH


@pytest.mark.parametrize(
    ("row", "capacity"),
    [
        ("33,001;9,045;1.200", 1200),
        ("33.001;9.045;1.200", 1.2),
        ("33.001;9.045;1,200", 1200),
        ("33,001;9,045;1,200", 1.2),
    ],
)
def test_one_decimal_mark_holds_for_the_whole_table(write, row, capacity):
    path = write("a.csv", f"lon;lat;capacity\n{row}")
    assert TERRAIN.places(path).table.capacity.tolist() == [capacity]


def test_a_stray_quote_does_not_swallow_rows(write):
    with pytest.raises(gw.InputError, match="line 2: a quote is not closed"):
        places(write("a.csv", 'name,x,y\n"A,1,1\nB,7,3\n"C",2,2\n'))


def test_a_quoted_name_may_span_lines(write):
    assert TERRAIN.places(write("a.csv", 'name,x,y\n"A\nB",1,1')).names == ["A\nB"]


def test_another_code_page_gets_a_warning_and_a_selector(write):
    path = write("a.csv", "name,x,y\nŁódź,1,1".encode("cp1250"))
    with pytest.warns(gw.GridwalkWarning, match=r"Windows-1252.*a.csv\|encoding="):
        assert TERRAIN.places(path).names == ["£ódŸ"]
    assert TERRAIN.places(f"{path}|encoding=cp1250").names == ["Łódź"]


@pytest.mark.parametrize("encoding", ["klingon", "rot13", "utf-8"])
def test_a_wrong_encoding_is_refused(write, encoding):
    path = write("a.csv", "name,x,y\nŁódź,1,1".encode("cp1250"))
    with pytest.raises(gw.InputError, match="encoding"):
        TERRAIN.places(f"{path}|encoding={encoding}")


@given(st.text(st.characters(categories=["L"]), min_size=1))
def test_any_name_in_utf_8_is_read_as_it_is(write, name):
    assert TERRAIN.places(write("a.csv", f"name,x,y\n{name},1,1")).names == [name]


@pytest.mark.parametrize("suffix", [".ods", ".parquet"])
def test_other_formats_of_tables(tmp_path, suffix):
    frame = pandas.DataFrame({"name": ["A", "B"], "x": [1, 7], "y": [1, 3]})
    path = tmp_path / f"a{suffix}"
    frame.to_parquet(path) if suffix == ".parquet" else pyogrio.write_dataframe(frame, path)
    assert places(path) == BOTH


@pytest.mark.parametrize("name", ["a.xls", "a.xlsx", "a.ods", "a.parquet"])
def test_a_damaged_table_is_named(write, name):
    with pytest.raises(gw.InputError, match=f"{name}: it is cut off, broken or not"):
        places(write(name, b"PK\x03\x04 and so on"))


def test_an_error_in_a_cell_is_no_empty_cell(workbook):
    with pytest.raises(gw.InputError, match="line 2: x: '#DIV/0!' is not a number"):
        places(workbook([["x", "y"], ["#DIV/0!", 1], [2, 2]]))


def test_a_stray_value_in_the_far_corner_of_a_sheet_is_refused(workbook):
    book = openpyxl.load_workbook(path := workbook([["x", "y"], [1, 1]]))
    book.active["XFD1000000"] = 1
    book.save(path)
    with pytest.raises(gw.LimitError, match="row 1,000,000 and column 16,384"):
        places(path)


def test_a_formula_that_xlsxwriter_has_not_calculated_is_no_zero(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["x", "y"])
        sheet.write_row(1, 0, [0, "=1+1"])
    with pytest.raises(gw.InputError, match="y is a formula with no saved value"):
        places(path)


def test_geoparquet_as_pandas_saves_it(tmp_path):
    columns = {"size": [Decimal(1), Decimal(5)], "open": pandas.to_timedelta([1, 2], "h")}
    frame = features((1, 1), (7, 3), name=["A", "B"], **columns)
    frame.assign(other=frame.geometry).set_index("name").to_parquet(path := tmp_path / "a.parquet")
    assert places(f"{path}|subset=size > 2") == {"B": [(7, 3)]}


@pytest.mark.filterwarnings("ignore:.*is not Unicode")
@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-16", "utf-16-be"])
def test_a_table_may_end_in_any_letter(write, encoding):
    assert list(places(write("a.csv", "x,y,name\n1,1,Café".encode(encoding)))) == ["Café"]
