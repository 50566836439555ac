"""The viewer's server without a browser: its guards, its scheduling, and its commands."""

import http.client
import json
import shlex
import signal
import socket
import sys
import threading
import zipfile
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gridwalk as gw
from gridwalk.geo.window import Window
from gridwalk.native.interrupts import report
from gridwalk.viewer import painting, server
from gridwalk.viewer.commands import quote_for_windows
from gridwalk.viewer.messages import LIMITS, Stroke
from gridwalk.viewer.scheduling import RequestQueue, SupersededError
from tests.browser import serving

BLANK = {"paint": None, "waypoints": [], "sources": [], "tiles": [], "heading": "right"}
BLANK |= {"catchments": False, "levels": ""}


def chained(strokes):
    return [
        stroke | {"id": str(number), "before": str(number - 1) if number else None}
        for number, stroke in enumerate(strokes)
    ]


class Client:
    def __init__(self, address):
        parts = urlsplit(address)
        self.port, self.token = parts.port, parts.query.removeprefix("token=")
        self.serial = 0

    def send(self, method, path, body=None, **headers):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        connection.request(method, path, body, headers)
        response = connection.getresponse()
        response.content = response.read()
        connection.close()
        return response

    def post(self, kind, **message):
        self.serial += 1
        body = json.dumps({"lane": "test", "serial": self.serial, **message})
        return self.send("POST", f"/{self.token}/api/{kind}", body)

    def ask(self, kind, **message):
        response = self.post(kind, **message)
        assert response.status == 200, response.content
        length = int.from_bytes(response.content[:4], "little")
        return json.loads(response.content[8 : 8 + length])["values"]

    def state(self, settings=(), **changes):
        state = BLANK | self.ask("describe")["state"] | changes
        return state | {"settings": state["settings"] | dict(settings)}

    def download(self, wanted, **message):
        response = self.post("download", wanted=wanted, **message)
        assert response.status == 200, response.content
        path = Path(response.getheader("Content-Disposition").split('"')[1])
        path.write_bytes(response.content)
        return path


@pytest.fixture
def view(cli, monkeypatch, tmp_path):
    """Run the command in this process, and give a client of its server."""
    monkeypatch.chdir(tmp_path)
    Path("maze.txt").write_text("S..#\n.#..\n...E\n")
    servers = []

    def view(*arguments):
        with monkeypatch.context() as patch:
            patch.setattr(server.Server, "wait", lambda self: servers.append(self))
            status, out, error = cli("view", "--no-browser", *arguments)
        assert status == 0, error
        return Client(out.strip())

    yield view
    for each in servers:
        each.stop()


def test_only_the_page_with_the_token_is_served(view):
    client = view("maze.txt")
    page, api = f"/?token={client.token}", f"/{client.token}/api/describe"
    assert client.send("GET", page).status == client.send("POST", api).status == 200
    refused = [
        client.send("GET", "/"),
        client.send("GET", "/?token=%C3%A9"),
        client.send("GET", "/x/main.js"),
        client.send("POST", "/x/api/describe"),
        client.send("GET", page, Host=f"rebound.example:{client.port}"),
        client.send("POST", api, Origin="http://other.example"),
        client.send("POST", api, Origin="null"),
    ]
    assert {response.status for response in refused} == {403}
    assert not any(client.token.encode() in response.content for response in refused)
    assert view("maze.txt").token != client.token


def test_no_path_and_no_large_request_is_taken(view):
    client = view("maze.txt", "--from", "S", "--to", "E")
    for name in "..%2Fserver.py", "server.py", "types.d.ts":
        assert client.send("GET", f"/{client.token}/{name}").status == 404
    for wanted in "../a.csv", "maze.txt", "/a.csv":
        assert client.post("download", wanted=wanted, state=client.state()).status == 400
    body = b" " * (server.MOST_REQUEST_BYTES + 1)
    assert client.send("POST", f"/{client.token}/api/answer", body).status == 413


@pytest.mark.parametrize(
    "changes",
    [
        {"waypoints": [[99, 0]]},
        {"waypoints": 3},
        {"mode": "x"},
        {"paint": "unknown"},
        {"settings": None},
    ],
)
def test_a_faulty_request_gets_a_message(view, changes):
    client = view("maze.txt")
    response = client.post("answer", state=client.state() | changes)
    assert (response.status, b"reload the page" in response.content) == (400, True)


def variations(value):
    """A message with each of its parts in turn replaced by something that does not belong."""
    yield from (None, -1, 1e300, 10**30, float("nan"), "x", "\ud800", [], [[]], {}, True, 99)
    if isinstance(value, dict):
        for key, part in value.items():
            yield from (value | {key: other} for other in variations(part))
    elif isinstance(value, list) and value:
        yield from ([other, *value[1:]] for other in variations(value[0]))


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["route", "reach", "cave", "hill"])
def test_no_malformed_request_is_an_internal_error(view, mode):
    Path("cave").write_text("./\n..\n")
    Path("hill").write_text("Sb\nEc\n")
    client = view(mode) if Path(mode).exists() else view("maze.txt", "--from", "S", "--to", "E")
    settings = dict.fromkeys(LIMITS, "") | {"cost": "steps", "neighbors": 4}
    state = BLANK | {"sources": [], "reverse": False} | client.ask("describe")["state"]
    state |= {
        "mode": "reach" if mode == "reach" else "route",
        "tiles": [[[0, 0], "|"]],
        "paint": "0",
    }
    state["settings"] = settings | {"cut_corners": False, "speeds": []}
    strokes = chained([{"erases": False, "radius": 0.75, "points": [[1, 1]]}])
    bands = {"unit": "steps", "fitted": [1, 2], "chosen": 1}
    message = {"state": state, "strokes": strokes, "bands": bands, "view": [0, 0, 2, 2, 1]}
    message |= {"baseline": None, "pointer": [0, 0], "wanted": ".csv", "moving": None}
    client.ask("answer", **message)
    for faulty in variations(message):
        for kind in ("answer", "picture", "probe", "download") if isinstance(faulty, dict) else ():
            response = client.post(kind, **faulty)
            assert response.status in (200, 400, 422), (kind, faulty, response.content)


@pytest.mark.parametrize(
    ("word", "expected"),
    [
        ("--max-slope", "--max-slope"),
        (r"C:\maps\dem.tif", r"C:\maps\dem.tif"),
        ("30,296", '"30,296"'),
        ("a b.gpkg|layer=it's", '"a b.gpkg|layer=it\'s"'),
        ("$(x) it's.tif", "'$(x) it''s.tif'"),
        ("a`n\u201d\u2019.tif", "'a`n\u201d\u2019\u2019.tif'"),
    ],
)
def test_powershell_expands_nothing_in_a_command(word, expected):
    assert quote_for_windows(word) == expected


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_no_browser_is_started_without_a_display(cli, write, monkeypatch):
    for name in "DISPLAY", "WAYLAND_DISPLAY", "BROWSER":
        monkeypatch.delenv(name, raising=False)
    monkeypatch.delattr(server.Server, "opened_in_browser")
    monkeypatch.setattr(server.Server, "wait", lambda self: setattr(self._server, "should_exit", 1))
    status, out, _ = cli("view", write("maze.txt", "S.#\n"))
    assert (status, out.startswith("http://127.0.0.1:")) == (0, True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["maze.txt", "--memory", "1GB"], "--bounds"),
        (["cave.txt", "--neighbors", 4], "a cave takes only"),
        (["broken.txt"], "line 2, column 3: 'x' is not a tile"),
        (["missing.tif"], "No such file"),
        (["maze.txt", "--from", "9,9"], "outside"),
    ],
)
def test_what_cannot_be_viewed(view, cli, arguments, message):
    Path("cave.txt").write_text("./\n..\n")
    Path("broken.txt").write_text("./........\n..x.......\n")
    status, out, error = cli("view", "--no-browser", *arguments)
    assert (status, out, message in error) == (2, "", True), error


def test_a_port_that_is_taken(view, cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        status, _, error = cli("view", "maze.txt", "--port", taken.getsockname()[1])
    assert (status, error.startswith("gridwalk: --port is ")) == (2, True)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send SIGINT")
def test_ctrl_c_ends_the_server_with_a_connection_open(write):
    with serving(write("maze.txt", "S.#\n")) as process:
        with socket.create_connection(("127.0.0.1", urlsplit(process.address).port)):
            process.send_signal(signal.SIGINT)
            assert process.wait(20) == 130
        assert "Traceback" not in process.stderr.read()


def test_a_newer_request_replaces_a_waiting_one_and_interrupts_a_running_one():
    lane, has_begun = RequestQueue(), threading.Event()

    def endless():
        has_begun.set()
        while True:
            report(0, 0)

    def first():
        with pytest.raises(SupersededError):
            lane.run(1, "a", endless)

    lane.announce(1, "a")
    (thread := threading.Thread(target=first, daemon=True)).start()
    has_begun.wait()
    lane.announce(3, "c")
    lane.announce(2, "b")
    with pytest.raises(SupersededError):
        lane.run(2, "b", endless)
    assert lane.run(3, "c", lambda: "done") == "done"
    thread.join()


def test_a_search_goes_on_if_only_the_view_has_changed():
    lane = RequestQueue()
    lane.announce(1, "a")
    assert lane.run(1, "a", lambda: lane.announce(2, "a") or report(0, 0) or "done") == "done"


@given(st.integers(0, 2**32), st.sampled_from([0.75, 2.3, 80]))
def test_a_stroke_covers_the_cells_near_its_path(seed, radius):
    points = np.random.default_rng(seed).integers(-40, (210, 130), size=(1 + seed % 3, 2))
    covered = np.zeros((90, 170), bool)
    stroke = Stroke(None, False, radius, tuple(gw.Point(*point) for point in points.tolist()))
    for window, mask in painting._covered_by(stroke, Window(0, 0, 170, 90)):
        covered[window.slices] |= mask
    import shapely

    ys, xs = np.indices(covered.shape)
    distances = shapely.distance(shapely.linestrings([points[0], *points]), shapely.points(xs, ys))
    is_clear = abs(distances - radius) > 1e-9
    np.testing.assert_array_equal(covered[is_clear], (distances <= radius)[is_clear])


@given(st.integers(0, 2**32))
def test_paint_is_the_same_in_any_order_of_asking(seed):
    random, whole = np.random.default_rng(seed), Window(0, 0, 30, 20)
    latest, paints = None, {}
    painted, erased = np.zeros((2, *whole.shape), bool)
    for erases in random.random(12) < 0.4:
        points = tuple(map(tuple, random.integers(-9, 39, (2, 2)).tolist()))
        latest = Stroke(latest, bool(erases), 2.3, points)
        for window, mask in painting._covered_by(latest, whole):
            painted[window.slices][mask] = not erases
            erased[window.slices][mask] |= erases
        paints[latest] = np.array([painted, erased])
    painter = painting.Painter(whole, 2)
    for stroke in random.choice(list(paints), 20):
        np.testing.assert_array_equal(painter.paint(stroke), paints[stroke])


ROADS = "dem.tif --cover land.tif --roads roads.shp --speeds speeds.xlsx --blocked rivers.shp"
PAINT = {"erases": False, "radius": 3, "points": [[150, 5], [160, 190]]}
ERASE = {"erases": True, "radius": 60, "points": [[20, 100], [290, 100]]}


@pytest.mark.parametrize(
    ("flags", "settings"),
    [
        ("dem.tif --coords latlon --nodata 1", {"max_slope": "35", "neighbors": 16}),
        ("dem.tif --coords map --max-ground-slope 30", {"cost": "naismith"}),
        ("dem.tif --bounds 10.383,46.55,10.502,46.602", {"max_ground_slope": "25"}),
        (f"{ROADS} --friction resistance.tif --align --coords lonlat", {"cut_corners": True}),
        ("--friction minutes.tif --unit min", {}),
        (f"{ROADS} --from patches.gpkg --nodata 1", {}),
    ],
)
@pytest.mark.parametrize("strokes", [[PAINT], [ERASE, PAINT]], ids=["painted", "erased"])
def test_the_command_gives_the_costs_on_the_page(valley, view, cli, flags, settings, strokes):
    client = view(*shlex.split(flags), "--snap", 900)
    width, height = client.ask("describe")["size"]
    scale = min(width / 300, height / 200, 1)
    strokes = chained(
        s | {"points": (np.array(s["points"]) * scale).astype(int).tolist()} for s in strokes
    )
    state = client.state(settings, mode="reach", paint=strokes[-1]["id"])
    added = {"point": [width // 3, height // 2], "number": 9, "given": None, "id": "added"}
    state["sources"] = [*state["sources"][1:], added]
    answer = client.ask("answer", state=state, strokes=strokes)
    for role, name in answer["attachments"]:
        assert client.download(role, state=state).name == name
    shown = np.load(client.download(".npy", state=state))
    status, _, error = cli(*shlex.split(answer["command"])[1:], "-o", "command.npy")
    assert status == 0, error
    assert 100 < np.isfinite(shown).sum() < shown.size
    np.testing.assert_array_equal(shown, np.load("command.npy"))


@pytest.mark.parametrize("ends", [["--to", "200,250"], ["--population", "people.tif"]])
def test_every_format_that_is_offered_can_be_downloaded(valley, view, ends):
    client = view("dem.tif", "--from", "30,296", *ends)
    answer = client.ask("answer", state=(state := client.state()))
    assert {".csv", ".geojson", ".gpkg", ".png"} < set(answer["formats"])
    for suffix in set(answer["formats"]) - {".gif", ".pdf", ".svg"}:
        path = client.download(suffix, state=state)
        if suffix == ".asc":
            assert set(zipfile.ZipFile(path).namelist()) >= {"reach.asc", "reach.prj"}
        else:
            assert (path.suffix, path.stat().st_size > 50) == (suffix, True)


def test_a_preview_costs_what_the_route_does(valley, view):
    client = view("dem.tif", "--from", "30,296", "--to", "700,100")
    exact = client.ask("answer", state=client.state())
    for moving in "start", "goal":
        preview = client.ask("answer", state=client.state(), moving=moving)
        assert (preview["isPreview"], preview["tables"]) == (True, exact["tables"])


def test_warnings_reach_the_page(view):
    np.save("heights.npy", np.array([[1, -9999]]))
    assert "taken for nodata" in view("heights.npy", "--cell-size=9").ask("describe")["notes"][0]
