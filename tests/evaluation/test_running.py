"""Executors, progress and Ctrl-C."""

import io
import re
import sys
import time
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from multiprocessing import get_context
from unittest.mock import Mock

import pytest

import melon_fp as mf
from tests.evaluation.specimens import noisy

TABLE, STUMP = noisy(30, gaps=0.1), mf.ID3(max_depth=1)
PROCESSES = partial(ProcessPoolExecutor, mp_context=get_context("spawn"))


def everything(executor):
    return (
        mf.cross_validate(mf.step(mf.grow, STUMP), TABLE, folds=3, executor=executor),
        mf.tune(TABLE, STUMP, {"seed": range(22)}, metric=mf.auc, folds=3, executor=executor),
        mf.tune_pruning(TABLE, mf.ID3(), folds=3, executor=executor),
        mf.compare({"stump": STUMP, "leaf": mf.ID3(max_depth=0)}, TABLE, executor=executor),
    )


@pytest.mark.parametrize("pool", [ThreadPoolExecutor, PROCESSES])
def test_every_executor_gives_the_same_results(pool):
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


def watch_nested_work(monkeypatch, *, terminal):
    """Return what the two output streams get."""
    screen = io.StringIO()
    screen.isatty = lambda: terminal
    monkeypatch.setattr("tqdm.tqdm.monitor_interval", 0)
    for stream in "stdout", "stderr":
        monkeypatch.setattr(sys, stream, screen)
    pauses = [1.05]  # Quick work shows nothing.

    def learn(table):
        time.sleep(pauses.pop() if pauses else 0)
        return mf.tune_pruning(table, STUMP, folds=2).model

    scores = mf.cross_validate(learn, TABLE, folds=3)
    assert len(scores.per_fold) == 3
    return screen.getvalue()


def test_progress_shows_on_a_terminal_and_not_in_a_pipe(monkeypatch):
    assert watch_nested_work(monkeypatch, terminal=False) == ""
    shown = watch_nested_work(monkeypatch, terminal=True)
    assert "cross_validate" in shown
    assert "tune_pruning" not in shown


def test_a_script_that_only_imports_the_notebook_packages_stays_silent(monkeypatch):
    display = Mock()
    monkeypatch.setitem(sys.modules, "ipykernel", Mock())
    monkeypatch.setitem(sys.modules, "IPython", Mock(get_ipython=lambda: None))
    monkeypatch.setitem(sys.modules, "IPython.display", Mock(display=display))
    assert watch_nested_work(monkeypatch, terminal=False) == ""
    display.assert_not_called()


def test_output_may_be_redirected_to_any_writer(monkeypatch):
    monkeypatch.setattr(sys, "stdout", log := Mock(["write", "flush"]))
    assert len(mf.cross_validate(STUMP, TABLE, folds=2).per_fold) == 2
    log.write.assert_not_called()


def test_a_notebook_gets_one_output_that_ends_empty(monkeypatch):
    display = Mock()
    monkeypatch.setitem(sys.modules, "IPython", Mock())
    monkeypatch.setitem(sys.modules, "IPython.display", Mock(display=display))
    assert watch_nested_work(monkeypatch, terminal=False) == ""
    [first], updates = display.call_args_list, display.return_value.update
    assert re.search("cross_validate.*1/3", first.args[0]["text/plain"])
    assert updates.call_args.args == ({"text/plain": ""},)
