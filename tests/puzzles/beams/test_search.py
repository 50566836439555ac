"""The beam kernels against brute force."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gridwalk as gw
from gridwalk.puzzles.beams.entries import as_codes
from gridwalk.puzzles.beams.kernels.components import Components
from gridwalk.puzzles.beams.kernels.flood import count_lit
from gridwalk.puzzles.beams.kernels.masks import count_by_masks
from gridwalk.puzzles.beams.kernels.nested import count_nested
from gridwalk.puzzles.beams.kernels.spread import Spread
from gridwalk.puzzles.beams.kernels.tracks import Tracks
from tests import oracles, workloads

pytestmark = pytest.mark.kernels


@st.composite
def caves(draw):
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    shape = rng.integers(1, draw(st.sampled_from([3, 7, 14, 24])), 2)
    devices = draw(st.sampled_from(["/\\|-", "/\\", "|-", "\\|", "/\\/\\/\\|-", "-"]))
    density = draw(st.sampled_from([0.03, 0.1, 0.3, 0.6, 1]))
    tiles = np.where(rng.random(shape) < density, rng.choice(list(devices), shape), ".")
    return ["".join(row) for row in tiles]


@st.composite
def starts(draw):
    rows = draw(caves())
    x, y = draw(st.integers(0, len(rows[0]) - 1)), draw(st.integers(0, len(rows) - 1))
    return rows, x, y, draw(st.sampled_from(list(oracles.STEP)))


def assert_every_method_counts(rows):
    expected = {
        ((x, y), h): len(oracles.lit_tiles(rows, x, y, h)) for x, y, h in oracles.entries(rows)
    }
    cave = gw.Cave.parse("\n".join(rows))
    assert list(cave.survey().items()) == list(expected.items())
    assert cave.best().start == max(expected, key=expected.get)
    assert cave.best().mask.sum() == cave.best().count == max(expected.values())
    untabulated = Tracks(cave._optics, 0)
    counts = count_nested(untabulated, Components(untabulated), float("inf"))
    assert list(counts) == list(expected.values())
    tracks = Tracks(cave._optics)
    components = Components(tracks)
    assert list(count_nested(tracks, components, float("inf"))) == list(expected.values())
    assert list(count_by_masks(tracks, components)) == list(expected.values())


@given(caves())
def test_every_entry_counts_as_brute_force_does(rows):
    assert_every_method_counts(rows)


@pytest.mark.parametrize("make", [workloads.chain, workloads.lattice, workloads.staircase])
def test_caves_without_a_giant_component(make):
    assert_every_method_counts(make(40).split())


def test_a_lattice_falls_back_on_masks():
    cave = gw.Cave.parse(workloads.lattice(240))
    tracks = Tracks(cave._optics)
    assert count_nested(tracks, Components(tracks), gw.puzzles.beams.entries._EFFORT) is None
    assert all(cave.trace(*beam).mask.sum() == count for beam, count in cave.survey().items())


def test_a_chain_deeper_than_any_stack():
    cave = gw.Cave.parse(workloads.chain(1500))
    survey = cave.survey()
    assert max(survey.values()) > 500_000
    assert all(cave.trace(*beam).mask.sum() == survey[beam] for beam in cave.entries()[1::500])


@given(starts())
def test_a_trace_from_any_tile(start):
    rows, x, y, heading = start
    cave = gw.Cave.parse("\n".join(rows))
    trace = cave.trace((x, y), heading)
    lit = oracles.lit_tiles(rows, x, y, heading)
    assert {(x, y) for y, x in np.argwhere(trace.mask)} == lit
    assert count_lit(cave._optics, *as_codes(trace.start)) == len(lit)
    assert trace.count == len(lit) == cave.survey([((x, y), heading)])[trace.start]
    steps = [(*beam.point, beam.heading) for beam in cave.next_steps((x, y), heading)]
    assert steps == list(oracles.next_beams(rows, x, y, heading))


@given(starts())
def test_light_spreads_one_tile_a_step(start):
    rows, x, y, heading = start
    cave = gw.Cave.parse("\n".join(rows))
    spread = Spread(cave._optics, *as_codes(cave.trace((x, y), heading).start))
    front, seen = {(x, y, heading)}, set()
    while front:
        seen |= front
        assert spread.advance(1) == 1
        lit = np.frombuffer(spread.headings(), np.uint8).reshape(len(rows), -1)
        assert {(x, y) for y, x in np.argwhere(lit)} == {beam[:2] for beam in seen}
        front = {step for beam in front for step in oracles.next_beams(rows, *beam)} - seen
    assert spread.advance(5) <= 1
