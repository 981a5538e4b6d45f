"""Folds on which a metric is undefined, and times that are text."""

import math
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

import melon_fp as mf

RARE = mf.table([(int(n < 5),) for n in range(600)], [int(n < 5) for n in range(600)])
LEAF = mf.CART(max_depth=0)
RECALL = partial(mf.recall, positive=1)


@pytest.mark.parametrize(
    ("metric", "of_leaf"),
    [
        (RECALL, 0),
        (partial(mf.precision, positive=1), 0),
        (partial(mf.f1, positive=1), 0),
        (partial(mf.recall, average="macro"), 0.5),
        (partial(mf.precision, average="weighted"), (595 / 600) ** 2),
        (mf.auc, 0.5),
        (lambda model, table: mf.recall(model, table, positive=1), 0),
    ],
)
def test_folds_without_a_positive_are_pooled(metric, of_leaf):
    perfect = mf.cross_validate(mf.CART(), RARE, metric=metric)
    assert (perfect.mean, perfect.standard_error) == pytest.approx((1, 0))
    assert perfect.metric.startswith("pooled ")
    assert sum(map(math.isnan, perfect.per_fold)) == 5
    assert mf.cross_validate(LEAF, RARE, metric=metric).mean == pytest.approx(of_leaf)


def test_pooled_recall_is_that_of_all_the_held_out_rows():
    table = mf.table([(int(n < 3),) for n in range(600)], RARE.labels)
    with ThreadPoolExecutor(2) as threads:
        scores = mf.cross_validate(mf.CART(), table, metric=RECALL, executor=threads)
    assert scores == mf.cross_validate(mf.CART(), table, metric=RECALL)
    assert scores.mean == pytest.approx(3 / 5)
    assert scores.standard_error == pytest.approx(math.sqrt(0.6 * 0.4 / 5 * 10 / 9))


def test_tune_and_compare_pool_too():
    tuned = mf.tune(RARE, mf.CART(), {"max_depth": [0, 1]}, metric=RECALL)
    assert [trial.scores.mean for trial in tuned.trials] == [0, 1]
    learners = {"leaf": LEAF, "tree": mf.CART()}
    assert mf.compare(learners, {"a": RARE, "b": RARE}, metric=RECALL).scores["a"]["tree"] == 1
    one = mf.compare(learners, RARE, metric=partial(mf.precision, positive=1))
    assert [scores.mean for scores in one.scores.values()] == [0, 1]


def test_r2_pools_folds_whose_labels_do_not_vary():
    claims = mf.table(RARE.rows, RARE.labels, task="regression")
    assert mf.cross_validate(mf.CART(), claims, metric=mf.r2).mean == 1
    assert -0.1 < mf.cross_validate(LEAF, claims, metric=mf.r2).mean <= 0


def test_what_cannot_be_pooled_is_refused():
    with pytest.raises(mf.DataError, match=r"recall needs rows of 1, which fold \d lacks"):
        mf.cross_validate(LEAF, RARE, metric=lambda model, table: 1 - RECALL(model, table))
    with pytest.raises(mf.DataError, match="which no fold has"):
        mf.cross_validate(LEAF, RARE, metric=RECALL, folds=[(range(300), range(300, 600))])


@pytest.mark.parametrize(
    "times", [["12/31/2023", "01/01/2024"], ["2024-9-1", "2024-10-1"], [(1, "Jan"), (1, "Feb")]]
)
def test_times_as_text_are_refused(times):
    with pytest.raises(mf.DataError, match="is text"):
        mf.time_folds(times, 1)


def test_iso_times_go_by_the_moment():
    times = ["2024-01-01T09:00+00:00", "2024-01-01T10:00+08:00"]
    assert mf.time_folds(times, 1) == (((1,), (0,)),)


@pytest.mark.parametrize("times", [["2020-01", "2020-10", "2019-12"], ["2020", "2021", "2019"]])
def test_iso_months_and_years_are_times(times):
    assert mf.time_folds(times, 2) == mf.time_folds([1, 2, 0], 2)
