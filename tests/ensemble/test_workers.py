"""Other processes give what this one does, and Dask's receive the table once."""

from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context

import pytest

import melon_fp as mf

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
