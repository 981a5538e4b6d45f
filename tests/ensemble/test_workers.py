"""Other processes give what this one does. Dask's receive the data once, and may be lost."""

import os
import time
import weakref
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from multiprocessing import get_context
from operator import add
from threading import Timer

import numpy as np
import pytest

import melon_fp as mf
from melon_fp.folding.workers import FromDask, held

MELONS = mf.datasets.watermelon("3.0", language="en")
JOBS = {
    "forest": partial(mf.random_forest, MELONS, trees=8),
    "cross_validate": partial(mf.cross_validate, mf.CART(), MELONS, folds=4),
    "tune": partial(mf.tune, MELONS, mf.CART(), {"max_depth": [1, 2]}, folds=3),
}


def test_a_pool_of_processes_grows_the_same_forest():
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        assert JOBS["forest"](executor=pool) == JOBS["forest"]()


@pytest.fixture(scope="module")
def client():
    distributed = pytest.importorskip("distributed")
    cluster = distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    )
    with cluster, distributed.Client(cluster) as client:
        yield client


@pytest.mark.parametrize("job", JOBS.values(), ids=JOBS)
def test_dask_gives_the_same_result_from_one_copy_of_the_table(client, job, monkeypatch):
    expected, sent, reduce = job(), [], mf.Table.__reduce__
    monkeypatch.setattr(mf.Table, "__reduce__", lambda table: sent.append(table) or reduce(table))
    for executor in client, client.get_executor():
        sent.clear()
        assert job(executor=executor) == expected
        assert sent == [MELONS]


LETTERS = "abcdefghijklmnopqrstu"


def opened(part):
    return part() if callable(part) else part


def test_a_fold_keeps_the_order_and_loads_only_functions_again():
    parts = [partial(str, x) if at % 2 else x for at, x in enumerate(LETTERS)]
    with ThreadPoolExecutor(2) as pool:
        for executor in None, pool:
            loads = []
            with held(parts, lambda p, to=loads: to.append(p) or opened(p), executor) as kept:
                assert kept.fold(str.upper, add, "") == LETTERS.upper()
                assert kept.fold(len, add, "") == len(LETTERS)
            assert list(map(loads.count, parts)) == [1 + callable(part) for part in parts]


def test_a_fold_has_one_part_in_memory():
    alive = weakref.WeakValueDictionary()

    def load(part):
        before, array = len(alive), np.zeros(1)
        alive[part] = array
        array[0] = before
        return array

    with held([partial(int, at) for at in range(5)], load, None) as kept:
        assert kept.fold(lambda array: [array.item()], add, "") == [0] * 5


def wait_until(is_so):
    deadline = time.monotonic() + 30
    while not is_so():
        assert time.monotonic() < deadline
        time.sleep(0.01)


class Shout:
    copies = 0

    def __call__(self, loaded):
        return loaded[0].upper()

    def __reduce__(self):
        Shout.copies += 1
        return Shout, ()


def test_dask_loads_on_its_workers_once_and_lets_go(client):
    import dask

    parts = [*LETTERS[:-2], lambda: "t", FromDask(str, dask.delayed(str.lower)("U"))]
    with held(parts, lambda part: (opened(part), os.getpid(), os.urandom(8)), client) as kept:
        Shout.copies = 0
        assert (kept.fold(Shout(), add, ""), Shout.copies) == (LETTERS.upper(), 1)
        first, second = (kept.fold(lambda loaded: [loaded], add, "") for _ in range(2))
        assert first == second
        assert os.getpid() not in {pid for _, pid, _ in first}
        with pytest.raises(ZeroDivisionError):
            kept.fold(lambda loaded: 1 / (loaded[0] != "k"), add, "")
    wait_until(lambda: not client.cluster.scheduler.tasks)


def test_dask_takes_a_large_part_without_a_warning_and_knows_its_size(client):
    with held([np.zeros(1_500_000)], np.exp, client.get_executor()) as kept:
        assert kept.fold(np.sum, add, "") == 1_500_000
        assert max(client.nbytes(summary=False).values()) >= 12_000_000


@pytest.fixture
def empty():
    """A client with no workers. Those that come are threads, which start at once."""
    distributed = pytest.importorskip("distributed")
    cluster = distributed.LocalCluster(
        n_workers=0,
        threads_per_worker=1,
        processes=False,
        protocol="tcp://",
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        silence_logs=50,
    )
    with cluster, distributed.Client(cluster) as client:
        yield client


def replace_workers(client):
    """Lose every worker with all that it holds, and start another."""
    cluster = client.cluster
    for address in list(cluster.scheduler.workers):
        cluster.sync(cluster.scheduler.remove_worker, address, stimulus_id="lost")
    cluster.scale(len(cluster.worker_spec) + 1)


@pytest.mark.parametrize("job", ["forest", "tune"])
def test_a_job_waits_for_workers_and_outlasts_them(empty, job):
    executor, losses = empty.get_executor(), [replace_workers]
    submit = executor.submit

    def lose_the_table_and_submit(*task):
        if losses:
            wait_until(lambda: any(empty.who_has().values()))
            losses.pop()(empty)
        return submit(*task)

    executor.submit = lose_the_table_and_submit
    Timer(0.1, empty.cluster.scale, [1]).start()
    assert (JOBS[job](executor=executor), losses) == (JOBS[job](), [])


def test_a_fold_waits_for_workers_and_outlasts_them(empty):
    Timer(0.1, empty.cluster.scale, [1]).start()
    with held(LETTERS, opened, empty) as kept:
        assert kept.fold(str.upper, add, "") == LETTERS.upper()
        replace_workers(empty)
        assert kept.fold(str.upper, add, "") == LETTERS.upper()
