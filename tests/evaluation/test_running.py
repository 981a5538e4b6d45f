"""Executors, progress and Ctrl-C."""

import io
import sys
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from multiprocessing import get_context

import pytest

import melon_fp as mf
from melon_fp.evaluation import running
from tests.evaluation.specimens import noisy

TABLE, STUMP = noisy(30, gaps=0.1), mf.ID3(max_depth=1)
PROCESSES = partial(ProcessPoolExecutor, mp_context=get_context("spawn"))


def everything(executor):
    return (
        mf.cross_validate(mf.step(mf.grow, STUMP), TABLE, folds=3, executor=executor),
        mf.tune(TABLE, STUMP, {"max_depth": [1, 2]}, metric=mf.auc, folds=3, executor=executor),
        mf.tune_pruning(TABLE, mf.ID3(), folds=3, executor=executor),
        mf.compare({"stump": STUMP, "leaf": mf.ID3(max_depth=0)}, TABLE, executor=executor),
    )


@pytest.mark.parametrize("pool", [ThreadPoolExecutor, PROCESSES])
def test_every_executor_gives_the_same_results(pool, monkeypatch):
    monkeypatch.setattr(running, "_MOST_WAITING", 4)
    with pool(2) as executor:
        assert everything(executor) == everything(None)


def test_a_lambda_for_another_process_is_explained():
    with PROCESSES(1) as executor, pytest.raises(mf.OptionError, match="another process"):
        mf.cross_validate(lambda table: mf.grow(table, STUMP), TABLE, executor=executor)


def test_ctrl_c_cancels_the_jobs_that_wait():
    futures = []

    class Interrupted(Executor):
        def submit(self, *_):
            futures.append(Future())
            if len(futures) == 1:
                futures[0].set_exception(KeyboardInterrupt())
            return futures[-1]

    with pytest.raises(KeyboardInterrupt):
        mf.cross_validate(STUMP, TABLE, executor=Interrupted())
    assert [future.cancelled() for future in futures] == [False] + [True] * 9


@pytest.mark.parametrize("place", ["terminal", "notebook", "pipe"])
def test_progress_shows_only_to_someone_watching(place, monkeypatch):
    screen = io.StringIO()
    screen.isatty = lambda: place == "terminal"
    monkeypatch.setattr(running, "_QUIET_SECONDS", 0)
    monkeypatch.setattr("tqdm.tqdm.monitor_interval", 0)
    monkeypatch.delitem(sys.modules, "ipykernel", raising=False)
    if place == "notebook":
        monkeypatch.setitem(sys.modules, "ipykernel", sys)
    for stream in "stdout", "stderr":
        monkeypatch.setattr(sys, stream, screen)
    mf.cross_validate(lambda table: mf.tune_pruning(table, STUMP, folds=2).tree, TABLE, folds=3)
    shown = screen.getvalue()
    assert shown == "" if place == "pipe" else "cross_validate" in shown
    assert "tune_pruning" not in shown
