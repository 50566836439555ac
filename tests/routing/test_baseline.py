"""Comparing a field with an earlier one."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gridwalk as gw
from tests.land import CRS, ROUTER, TERRAIN, TRANSFORM

PEOPLE = np.full((5, 9), 10.0)
SOUTH_UP = (100, 0, 500_000, 0, 100, 1_000_000)


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def two_seasons(seed, **place):
    rng = np.random.default_rng(seed)
    grounds = rng.choice([1, 2, 5, np.inf], (2, 6, 8), p=[0.4, 0.3, 0.2, 0.1])
    grounds[:, 0, 0] = grounds[:, 5, 7] = 1
    routers = (gw.Router(gw.Terrain(friction=each, **place), neighbors=4) for each in grounds)
    before, now = (router.field([(0, 0), (7, 5)]) for router in routers)
    return before, now, rng.integers(0, 9, (6, 8)) * np.isfinite(grounds[1])


@given(st.integers(0, 2**32))
def test_before_and_change_are_plain_sums(seed):
    before, now, people = two_seasons(seed)
    zones = np.arange(48).reshape(6, 8) % 3
    for row in now.coverage(people, [4, 11], zones=zones, baseline=before).itertuples():
        old, new = (
            people[(zones == row.zone) & (f.costs <= row.cost)].sum() for f in (before, now)
        )
        assert (row.before, row.population, row.change) == (old, new, new - old)
    table = now.coverage(people, [11], baseline=before)
    assert table.before.sum() == people[before.costs <= 11].sum()
    for row in table.itertuples():
        assert row.before == people[(now.nearest == row.source) & (before.costs <= 11)].sum()


@pytest.mark.parametrize("name", ["old.tif", "old.asc"])
@pytest.mark.parametrize("transform", [None, TRANSFORM, SOUTH_UP])
def test_a_saved_raster_serves_as_its_field_does(name, transform):
    before, now, people = two_seasons(3, transform=transform, crs=transform and CRS)
    before.save(name)
    levels = [now.costs[now.costs < np.inf].mean()]
    expected = now.coverage(people, levels, baseline=before)
    assert expected.change.any()
    assert now.coverage(people, levels, baseline=name).equals(expected)


@pytest.mark.parametrize("name", [None, "old.tif", "old.asc"])
@pytest.mark.parametrize(
    ("before", "message"),
    [
        (gw.Router(TERRAIN).field((0, 0)), "in another unit: it has 's', and this field 'm'"),
        (
            ROUTER.field((0, 0), reverse=True),
            "has the cost to its places, and this field the cost from",
        ),
        (ROUTER.field((0, 0), limit=300), "ends at 300 m, so nothing is known of 500 m"),
        (
            gw.Router(
                gw.Terrain(friction=PEOPLE, transform=(50, 0, 5e5, 0, -50, 1e6), crs=CRS)
            ).field((0, 0)),
            "is on another grid",
        ),
    ],
)
def test_a_baseline_that_does_not_fit_is_refused(before, message, name):
    if name:
        before.save(name)
    with pytest.raises(gw.InputError, match=message):
        ROUTER.field((8, 4)).coverage(PEOPLE, [500], baseline=name or before)


def test_bare_costs_are_no_baseline():
    field = ROUTER.field((0, 0))
    field.save("old.npy")
    for baseline in "old.npy", field.costs:
        with pytest.raises(gw.InputError, match="does not say its grid, its unit or its limit"):
            field.coverage(PEOPLE, [500], baseline=baseline)


@pytest.mark.parametrize("memory", [[], ["--memory", "50MB"]])
def test_the_command(cli, memory):
    TERRAIN.save_layer(PEOPLE, "people.tif")
    TERRAIN.save_layer(np.full((5, 9), 2.0), "dry.tif")
    TERRAIN.save_layer(np.full((5, 9), 4.0), "wet.tif")
    study = "--from=0,0", "--neighbors=4", "--isochrones=400", "--population=people.tif", *memory
    cli("field", "--friction=dry.tif", *study, "-o", "old.tif")
    study = "field", "--friction=wet.tif", "--baseline=old.tif", *study
    status, out, error = cli(*study, "-o", "a.csv", "-o", "a.png")
    assert (status, error) == (0, "")
    assert "old.tif: 44 cost more, 0 less; 0 no longer reached, 0 newly" in out
    assert "30 people (6.7%), before 60, change -30" in out
    with open("a.csv") as table:
        assert next(table) == "source,name,cost,population,unit,before,change\n"
    record = json.loads(cli(*study, "--json")[1])
    assert record["changed_cells"] == {"higher": 44, "lower": 0, "lost": 0, "gained": 0}
    assert "is also an input" in cli(*study, "-o", "old.tif")[2]
