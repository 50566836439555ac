import pickle

import pytest

import gridwalk as gw

CAVE = gw.Cave.parse(".\\.\n.-.\n")


def test_size_and_tiles():
    assert (CAVE.width, CAVE.height, CAVE[1, 0], CAVE[1.0, 1]) == (3, 2, "\\", "-")
    assert repr(CAVE) == "<Cave 3 x 2: 1 mirrors, 1 splitters>"
    assert repr(CAVE.trace()) == "<Trace from (0, 0) heading right: 5 tiles lit>"


@pytest.mark.parametrize(
    "point", [(-1, 0), (3, 0), (0, 2), (0.5, 0), (0,), "00", None, (0, float("nan")), {0, 1}]
)
def test_points_never_wrap_or_round(point):
    with pytest.raises(gw.InputError):
        CAVE.trace(point)


def test_a_swapped_point_gets_a_hint():
    with pytest.raises(gw.InputError, match=r"swapped, \(2, 0\) would fit"):
        CAVE.trace((0, 2))


def test_headings():
    assert CAVE.trace((0, 0), "DoWn").start == gw.Beam(gw.Point(0, 0), gw.Direction.DOWN)
    assert [(d.dx, d.dy) for d in gw.Direction] == [(0, -1), (0, 1), (-1, 0), (1, 0)]
    with pytest.raises(gw.InputError, match="'north' is not a heading"):
        CAVE.trace((0, 0), "north")


def test_best_of_given_starts_is_the_first_of_equals():
    starts = [((2, 1), "up"), ((0, 1), "up"), ((2, 0), "up")]
    assert list(CAVE.survey(iter(starts)).values()) == [2, 2, 1]
    assert CAVE.best(starts).start == starts[0]
    for bad in [], [(0, 0, "up")], 3:
        with pytest.raises(gw.InputError):
            CAVE.best(bad)


def test_results_are_read_only_and_can_be_pickled():
    cave, trace = pickle.loads(pickle.dumps((CAVE, CAVE.trace())))
    assert cave.survey() == CAVE.survey()
    assert trace.mask.tolist() == [[True, True, False], [True, True, True]]
    assert not trace.mask.flags.writeable
    with pytest.raises(AttributeError):
        trace.count = 1
