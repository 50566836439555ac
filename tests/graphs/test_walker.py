"""Rules of a user's own, against a plain Dijkstra and against the two puzzles."""

import io
import math
import pickle
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from functools import cache
from itertools import accumulate, pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy.sparse.csgraph import connected_components

import gridwalk as gw
from gridwalk.pictures import colours
from tests import oracles, workloads
from tests.scenes import choose

pytestmark = pytest.mark.kernels

FOUR = [(0, -1), (0, 1), (-1, 0), (1, 0)]
MOVES = [FOUR, [*FOUR, (1, -1), (-1, 1)], [(2, 1), (-1, 0), (0, -1), (0, 0), (99, 0)]]
# These reach the three queues. Tenths do not add up exactly as floats.
COSTS = [
    [1],
    [3],
    [0],
    [0, 1, 2],
    [1, 2, 1000, 4095],
    [1, 5000, 10**12],
    [Fraction(n, 10) for n in (0, 1, 2, 3)],
]


def is_floor(state, here, move, there):
    return there != "#"


@given(
    st.integers(0, 2**32),
    choose(MOVES),
    choose(COSTS),
    choose([1, 3]),
    choose(["ab", "abcd", [-5, 0, 10**12]]),
)
def test_random_tables_against_a_plain_dijkstra(seed, moves, costs, states, alphabet):
    rng, asked = np.random.default_rng(seed), Counter()
    height, width = rng.integers(1, 7, 2)
    tiles = rng.choice(list(alphabet[:3]), (height, width)).tolist()

    def pick(count):
        return [(int(rng.integers(width)), int(rng.integers(height))) for _ in range(count)]

    @cache
    def table(*question):
        step = int(rng.integers(states)), costs[rng.integers(len(costs))], rng.random() < 0.1
        return step if rng.random() < 0.75 else None

    def rule(state, here, move, there):
        asked[state, here, move, there] += 1
        if (step := table(state, here, move, there)) is None:
            return [None, False, np.False_][seed % 3]
        cost = step[1] if isinstance(step[1], int) else float(step[1])
        return cost if step[::2] == (state, False) else gw.Step(step[0], cost, step[2])

    links = dict(zip(pick(seed % 3), pick(seed % 3), strict=True))
    if rng.random() < 0.5:
        links = [(*pick(2), label) for label in rng.choice(["stairs", "lift"], 6).tolist()]
    wrap = rng.random() < 0.3
    walker = gw.Walker(tiles, rule, state=0, moves=moves, links=links, wrap=wrap)
    for changes, first in (dict.fromkeys(pick(2), alphabet[-1]), seed % 5), (None, 0):
        changed = [
            [(changes or {}).get((x, y), tile) for x, tile in enumerate(row)]
            for y, row in enumerate(tiles)
        ]
        starts, goals, limit = pick(2), pick(2), [math.inf, math.inf, 4][seed % 3]
        where = [None, lambda state: state == 0][seed % 2]
        plain = oracles.Walks(changed, table, moves, links, starts, limit, wrap, first)
        reach = pickle.loads(
            pickle.dumps(walker.explore(starts, limit=limit, changes=changes, state=first))
        )
        expected = np.full((height, width), np.inf)
        for ((x, y), _), cost in plain.costs.items():
            expected[y, x] = min(expected[y, x], cost)
        np.testing.assert_allclose(reach.costs, expected, rtol=1e-12)
        assert (reach.count, reach.cost(goals[0])) == (
            (expected < np.inf).sum(),
            reach.costs[goals[0][::-1]],
        )

        least, cells, ways = plain.best(
            lambda cell, state, g=goals, w=where: cell in g and (not w or w(state))
        )
        assert reach.cost(goals, where) == pytest.approx(least, rel=1e-12)
        assert {(x, y) for y, x in np.argwhere(reach.on_best(goals, where))} == cells
        if ways is None:
            with pytest.raises(gw.InputError, match="endless"):
                reach.ways(goals, where)
        else:
            assert reach.ways(goals, where) == ways
        if least == math.inf:
            with pytest.raises(gw.NoRouteError):
                reach.route(goals, where)
            continue
        for walk in (
            reach.route(goals, where),
            walker.route(starts, goals, where=where, changes=changes, state=first),
        ):
            nodes = list(zip(walk.points, walk.states, strict=True))
            assert (nodes[0] in plain.starts, walk.points[-1] in goals) == (True, True)
            assert sum(plain.edges[a][b] for a, b in pairwise(nodes)) == least
            running = accumulate((plain.edges[a][b] for a, b in pairwise(nodes)), initial=0)
            assert walk.costs == pytest.approx(tuple(running), rel=1e-12)
            assert walk.cost == pytest.approx(least, rel=1e-12)
            assert type(walk.cost) is int or not isinstance(costs[0], int)
    assert max(asked.values(), default=1) == 1

    joined = np.zeros((width * height,) * 2)
    everywhere = oracles.Walks(tiles, table, moves, links, list(np.ndindex(width, height)), 0, wrap)
    for ((x, y), state), ways in everywhere.edges.items():
        for (a, b), _ in ways if state == 0 else ():
            joined[y * width + x, b * width + a] = 1
    np.testing.assert_array_equal(walker.regions().ravel(), connected_components(joined, False)[1])


@given(st.integers(0, 2**32), choose([0.1, 0.5]))
def test_beams_as_a_rule(seed, density):
    def beam(heading, here, move, there):
        return move in oracles.TURNS[here].get(heading, [heading]) and gw.Step(move)

    text = workloads.cave(12, seed, density)
    reach = gw.Walker(text, beam, state=gw.Direction.RIGHT).explore((0, 0))
    np.testing.assert_array_equal(reach.mask, gw.Cave.parse(text).trace().mask)


@pytest.mark.parametrize("seed", range(8))
def test_hills_as_a_rule(seed):
    def climb(state, here, move, there):
        return oracles.letter_height(there) <= oracles.letter_height(here) + 1

    hill, walker = gw.Hill.parse(text := workloads.hill(seed)), gw.Walker(text, climb)
    assert walker.route("S", "E").cost == hill.climb().steps
    assert walker.route(np.isin(walker.tiles, ["S", "a"]), "E").steps == hill.best_climb().steps


def test_ways_past_64_bits():
    reach = gw.Walker(np.zeros((70, 70), int), lambda *_: True).explore((0, 0))
    assert reach.ways((69, 69)) == math.comb(138, 69) > 2**64
    assert reach.on_best((69, 69)).all()


def test_a_search_that_stops_early_leaves_nothing_behind():
    walker = gw.Walker(workloads.digits(80, 1), lambda state, here, move, there: 400 * int(there))
    costs = walker.explore((0, 0)).costs
    points = [(x, 79 - x) for x in range(80)]
    with ThreadPoolExecutor(3) as pool:
        found = pool.map(lambda point: walker.route((0, 0), point).cost, points)
    assert list(found) == [costs[y, x] for x, y in points]


@pytest.mark.parametrize(
    "tiles",
    [
        "\n    ab\n    c \n  ",
        "ab\r\nc \r\n",
        ["ab", "c "],
        [["a", "b"], ["c", " "]],
        np.array([[b"a", b"c"], [b"b", b" "]]).T,
    ],
)
def test_forms_of_tiles(tiles):
    walker = pickle.loads(pickle.dumps(gw.Walker(tiles, is_floor)))
    assert walker.tiles.tolist() == [["a", "b"], ["c", " "]]
    assert walker.route("a", " ").points[-1] == (1, 1)
    assert walker.route("a", "c", changes={(0, 1): "#", (1, 1): "c"}).points == (
        (0, 0),
        (1, 0),
        (1, 1),
    )


@pytest.mark.parametrize(
    "answer",
    [
        -1,
        math.nan,
        "yes",
        (1, 2),
        gw.Step(0, -1),
        gw.Step([]),
        gw.Step(0, None),
        np.ones(2),
        1 / 1j,
    ],
)
def test_a_bad_answer_names_its_question(answer):
    with pytest.raises(
        gw.InputError, match="in the state 'calm', for the move right from 'a' to 'b'"
    ):
        gw.Walker("ab", lambda state, here, *_: here == "b" or answer, state="calm")


def test_a_rule_that_raises_keeps_its_cause_and_spoils_no_later_call():
    walker = gw.Walker("12", lambda state, here, move, there: int(there))
    with pytest.raises(
        gw.InputError, match=r"raised ValueError.* state None.* from '1' to '#'"
    ) as caught:
        walker.explore("1", changes={(1, 0): "#"})
    assert isinstance(caught.value.__cause__, ValueError)
    assert walker.route("1", "7", changes={(1, 0): "7"}).cost == 7


def test_limits(monkeypatch):
    asked = []
    with pytest.raises(gw.LimitError, match=r"more than 10,000 states.*AStar"):
        gw.Walker(workloads.digits(50, 1), lambda n, *_: asked.append(n) or gw.Step(n + 1), state=0)
    assert max(asked) == 9_999
    with pytest.raises(gw.LimitError, match="entries in a rule's table"):
        gw.Walker(np.arange(10_000).reshape(100, 100), lambda n, *_: gw.Step(n + 1), state=0)
    with pytest.raises(gw.LimitError, match="exactly"):
        gw.Walker("abc", lambda *_: 2**52 + 1).route("a", "c")
    monkeypatch.setenv("GRIDWALK_MAX_CELLS", "10")
    with pytest.raises(gw.LimitError, match="4 x 1 times 3 or more states"):
        gw.Walker("....", lambda n, *_: gw.Step((n + 1) % 5), state=0)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: gw.Walker("", is_floor), "empty"),
        (lambda: gw.Walker([[0.5]], is_floor), "holds float64"),
        (lambda: gw.Walker([["a", 1]], is_floor), "mixes"),
        (lambda: gw.Walker([["ab"]], is_floor), "is 'ab'"),
        (lambda: gw.Walker([[1], [1, 2]], is_floor), "different lengths"),
        (lambda: gw.Walker("a", None), "rule is None"),
        (lambda: gw.Walker("a", is_floor, state=[]), "hashable"),
        (lambda: gw.Walker("a", is_floor, moves=[(0.5, 1)]), "moves: .* is not a move"),
        (lambda: gw.Walker("a", is_floor, links={(0, 0): (1, 0)}), "links: .* is outside"),
        (lambda: gw.Walker("a", is_floor).explore("S"), "no cell has the tile 'S'"),
        (lambda: gw.Walker("a", is_floor).explore([]), "there is none"),
        (lambda: gw.Walker([[1]], is_floor).explore("1"), "start is '1'"),
        (lambda: gw.Walker("a", is_floor).explore("a", changes={(0, 0): 1}), "one character"),
        (lambda: gw.Walker("a", is_floor).explore("a", limit=-1), "limit"),
        (lambda: gw.Walker("a", is_floor).route("a", "a", where=1), "where is 1"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(gw.InputError, match=message):
        call()


def test_directions_turn():
    for heading in gw.Direction:
        assert (heading.clockwise.dx, heading.clockwise.dy) == (-heading.dy, heading.dx)
        assert (
            heading.counterclockwise.clockwise
            == heading
            == heading.opposite.opposite
            != heading.opposite
        )


@pytest.mark.slow
def test_pictures(tmp_path):
    walker = gw.Walker("S.#\n..#\n..E", is_floor)
    for result in walker.route("S", "E"), walker.explore("S", changes={(0, 2): "#"}):
        result.save(tmp_path / "a.png")
        assert (tmp_path / "a.png").read_bytes() == result._repr_png_()
        shown = {
            colour for _, colour in Image.open(io.BytesIO(result._repr_png_())).getcolors(1 << 20)
        }
        assert colours.WALL in shown


def test_fractions_in_one_call_leave_the_next_one_exact():
    def rule(is_wet, here, move, there):
        if there == "~" or is_wet:
            return gw.Step(True, 0.5)
        return {"m": 2**50 + 1, "n": 2**50}.get(there, 1)

    walker = gw.Walker("S.\n.E", rule, state=False)
    assert walker.route("S", "E", changes={(1, 0): "~"}).cost == 1
    reach = walker.explore("S", changes={(1, 0): "m", (0, 1): "n"})
    assert (repr(reach.cost("E")), reach.ways("E")) == (str(2**50 + 1), 1)
    assert repr(walker.route("S", "E", changes={(1, 0): "~"}).cost) == "1.0"


def test_a_robot_turns_round_at_the_edge():
    def robot(facing, here, move, there):
        return move == facing or gw.Step(move, stay=True)

    def forward_or_right(facing, here, move, there):
        return move in (facing, facing.clockwise) and robot(facing, here, move, there)

    walk = gw.Walker("E.S", forward_or_right, state=gw.Direction.RIGHT).route("S", "E")
    assert (walk.points[:3], walk.costs) == (((2, 0),) * 3, (0, 1, 2, 3, 4))


@pytest.mark.parametrize(
    "rule",
    [
        lambda state, here, move, there: int(there),
        lambda state, here, move, there: -1 if here == there else 2,
        lambda n, here, move, there: gw.Step(n + 1, 0.5) if here == there else 2,
    ],
)
def test_nothing_but_a_step_that_stays_counts_off_the_grid(rule):
    walker = gw.Walker("S2", rule, state=0, moves=["right"])
    assert (repr(walker), repr(walker.route("S", "2").cost)) == ("<Walker 2 x 1: 1 state>", "2")


def test_tiles_from_changes_do_not_pile_up(monkeypatch):
    def rule(state, here, move, there):
        return gw.Step(there) if here < 100 else there < 100

    walker = gw.Walker([[0, 1, 2]], rule, state=0)
    monkeypatch.setenv("GRIDWALK_MAX_CELLS", "30")
    for tile in range(100, 140):
        assert walker.route((0, 0), (2, 0), changes={(1, 0): tile}).states == (0, tile, tile)


def test_one_calls_state_is_not_asked_about_anothers_tiles():
    def rule(state, here, move, there):
        assert not (state == "ghost" and there == "!")
        return True

    walker = gw.Walker("S.E", rule)
    assert walker.route("S", "E", state="ghost").states == ("ghost",) * 3
    assert walker.route("S", "E", changes={(1, 0): "!"}).states == (None,) * 3


def test_the_table_stays_small_over_many_changes():
    walker = gw.Walker(np.zeros((3, 3), int), lambda n, *_: gw.Step((n + 1) % 50), state=0)
    for tile in range(1, 300):
        assert walker.explore((0, 0), changes={(1, 1): tile}).count == 9
    assert walker._tabulator.table.entries < 25_000


@pytest.mark.parametrize(
    ("text", "rule", "where", "reason"),
    [
        ("S.#.E", is_floor, bool, "2 cells were reached"),
        ("S.#E", is_floor, None, "2 cells .*, and no move enters the goal"),
        ("S.E", lambda *move: move[3] == ".", None, "2 cells .*, and no move enters the goal"),
        ("SE", is_floor, bool, "2 cells .*, but no goal in a state that passes `where`"),
    ],
)
def test_no_route_says_why(text, rule, where, reason):
    walker = gw.Walker(text, rule)
    with pytest.raises(gw.NoRouteError, match=f"^no route to 'E': {reason}$"):
        walker.route("S", "E", where=where)
    with pytest.raises(gw.NoRouteError, match=f"^no route to 'E': {reason}$"):
        walker.explore("S").route("E", where)


def test_labelled_links_and_wrap_survive_pickling():
    links = iter([((1, 0), (3, 0), "jump")])
    walker = pickle.loads(pickle.dumps(gw.Walker("S.#.E#.", is_floor, links=links, wrap=True)))
    assert walker.explore("S").costs.tolist() == [[0, 1, math.inf, 2, 3, math.inf, 1]]


@pytest.mark.parametrize("links", [[((0, 0), (0, 0))], [((0, 0), (0, 0), [])], "ab", 3])
def test_bad_links(links):
    with pytest.raises(gw.InputError, match=r"^links.*a mapping from point to point"):
        gw.Walker("a", is_floor, links=links)


def test_digits_are_shaded_and_a_link_is_a_jump():
    walker = gw.Walker("S19#57E", is_floor, links={(2, 0): (4, 0)})
    scene = walker.route("S", "E")._scene()
    np.testing.assert_array_equal(scene.landscape.surface, [[np.nan, 1, 9, np.nan, 5, 7, np.nan]])
    assert scene.line.jumps == [2]
    assert gw.Walker("1...2", is_floor).explore("1")._scene().landscape.surface is None
