"""Many queries give the same results whichever way they run."""

import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import threading
from array import array
from concurrent.futures import (
    CancelledError,
    Executor,
    Future,
    ProcessPoolExecutor,
    ThreadPoolExecutor,
)
from functools import partial
from itertools import islice

import numpy as np
import pytest

import gridwalk as gw
from gridwalk import parallel as workers
from gridwalk.parallel import cluster_behind
from gridwalk.routing import batch
from gridwalk.search.engine import MemoryEngine
from tests import workloads

pytestmark = pytest.mark.slow

# Random places are often blocked.
pytestmark = pytest.mark.filterwarnings("ignore:.*passed over")

WALLS = workloads.scatter(90, 1, 0.3)
POINTS = np.random.default_rng(2).integers(90, size=(1500, 2)).tolist()
# Some starts come often enough to share a search, and some ends are blocked or cut off.
PAIRS = [(POINTS[n if n % 3 else n % 2], POINTS[-n]) for n in range(1300)]


def make_router(kind="tobler"):
    heights = workloads.relief(90, 1) if kind == "tobler" else None
    return gw.Router(gw.Terrain(heights, blocked=WALLS, cell_size=30), cost=kind)


def summary(routes):
    return [route and (route.points, route.cost) for route in routes]


def assert_same_as_one_thread(router, executor):
    assert summary(router.routes(PAIRS, executor=executor)) == summary(router.routes(PAIRS))
    for ends in (POINTS[:20], POINTS[20:45]), (POINTS[:20], POINTS[20:25]):
        np.testing.assert_array_equal(router.matrix(*ends, executor=executor), router.matrix(*ends))


@pytest.mark.parametrize("kind", ["tobler", "distance", "steps"])
@pytest.mark.parametrize("threads", [1, 3])
def test_threads(kind, threads):
    with ThreadPoolExecutor(threads) as executor:
        assert_same_as_one_thread(make_router(kind), executor)
    assert not workers._kept


def test_processes():
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as executor:
        assert_same_as_one_thread(make_router("distance"), executor)
        router = gw.Router(gw.Terrain.parse(".."), cost=lambda run, rise: run)
        with pytest.raises(gw.InputError, match="top level"):
            router.matrix((0, 0), (1, 0), executor=executor)


def test_dask_and_its_command(client, cli, write, tmp_path):
    assert cluster_behind(client.get_executor()).client is client
    assert_same_as_one_thread(make_router(), client.get_executor())
    np.save(path := tmp_path / "walls.npy", WALLS)
    rows = "".join(f"{x0},{y0},{x1},{y1}\n" for (x0, y0), (x1, y1) in PAIRS[:200])
    command = (
        "batch",
        "--blocked",
        path,
        "--queries",
        write("q.csv", "from_x,from_y,to_x,to_y\n" + rows),
    )
    status, out, _ = cli(*command, "--scheduler", client.scheduler.address)
    assert (status, out) == cli(*command, "--jobs", 1)[:2]
    assert out.count(",ok,") > 50


def test_dask_when_the_worker_with_the_terrain_dies(client):
    router = make_router()
    routes = router.routes(PAIRS * 2, executor=client.get_executor())
    first = list(islice(routes, 50))
    [holders] = [where for key, where in client.who_has().items() if key.startswith("payload")]
    os.kill(
        client.run(os.getpid)[holders[0]], signal.SIGTERM if os.name == "nt" else signal.SIGKILL
    )
    assert summary([*first, *routes]) == summary(router.routes(PAIRS * 2))


@pytest.mark.parametrize("kind", ["tobler", "distance", "steps"])
@pytest.mark.kernels
def test_eight_threads_share_one_new_router(kind):
    def work(router):
        ends = workloads.open_points(WALLS, 2, 1)
        field = router.field(ends, reverse=True)
        return summary(router.routes(PAIRS[:150])), field.costs.tolist(), field.nearest.tolist()

    shared, barrier = make_router(kind), threading.Barrier(8)
    with ThreadPoolExecutor(8) as threads:
        results = list(threads.map(lambda _: (barrier.wait(), work(shared))[1], range(8)))
    assert results == [work(make_router(kind))] * 8


class Forgetful(Executor):
    """Pickles all traffic as a remote worker's would be, and restarts that worker once."""

    _max_workers = 2

    def __init__(self):
        self.sizes = []

    def submit(self, function, *arguments):
        sent = pickle.dumps(arguments)
        if len(self.sizes) == 40:
            workers._kept.clear()
        result = pickle.dumps(function(*pickle.loads(sent)))
        self.sizes += [len(sent), len(result)]
        (future := Future()).set_result(pickle.loads(result))
        return future


def test_the_terrain_is_not_sent_with_each_task():
    router = gw.Router(gw.Terrain(workloads.relief(500, 1), cell_size=30))
    pairs = [((x, y), (x + 5, y)) for x in range(50) for y in range(60)]
    routes = summary(router.routes(pairs, executor=(executor := Forgetful())))
    assert routes == summary(router.routes(pairs))
    assert len(executor.sizes) > 80
    assert 3 <= sum(size > 500 * 500 for size in executor.sizes) <= 2 + 8


def test_a_stopped_job_ends_between_searches_too_short_for_a_check(monkeypatch):
    searches, settle = [], MemoryEngine._settle

    def stop_after_one(*arguments):
        searches.append(arguments)
        workers._stop(token)
        return settle(*arguments)

    monkeypatch.setattr(MemoryEngine, "_settle", stop_after_one)
    token, cells = workers._Token("job", "engine"), array("i", range(9))
    with pytest.raises(CancelledError):
        search = partial(batch._paths_to, [cells], np.inf)
        arguments = search, [cells[:1], cells[1:2]]
        workers._perform(token, make_router()._engine, batch._search_pack, arguments)
    assert len(searches) == 1


@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods())
def test_a_cost_function_that_workers_cannot_find(method):
    script = f"""
import multiprocessing, concurrent.futures as futures, gridwalk as gw
with futures.ProcessPoolExecutor(1, multiprocessing.get_context({method!r})) as pool:
    pool.submit(int).result()
    def cost(run, rise): return run
    try:
        gw.Router(gw.Terrain.parse(".."), cost=cost).matrix((0, 0), (1, 0), executor=pool)
    except gw.InputError as error:
        print(error, pool.submit(int).result())
"""
    out = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert out.endswith("that the workers can import) 0\n")


def test_dask_keeps_to_the_chosen_workers(client):
    for chosen in client.nthreads():
        routes = make_router().routes(PAIRS, executor=client.get_executor(workers=[chosen]))
        next(routes)
        held = client.run(lambda dask_worker: [key for key in dask_worker.data if "payload" in key])
        job = max(held[chosen])
        assert [address for address, keys in held.items() if job in keys] == [chosen]
        routes.close()
