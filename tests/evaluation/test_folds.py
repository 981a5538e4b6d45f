"""Folds are seeded, even, and keep their test rows from the learner."""

import pickle
from collections import Counter

import numpy as np
import pytest
from sklearn.model_selection import TimeSeriesSplit

import melon_fp as mf
from tests.evaluation.specimens import noisy

TABLE = noisy(53, classes=3, gaps=0.1)


def training_tables(table, folds):
    seen = []
    mf.cross_validate(
        lambda t: seen.append(t) or mf.grow(t, mf.ID3(max_depth=0)), table, folds=folds
    )
    return seen


def test_each_row_is_tested_once_and_each_class_evenly():
    folds = mf.k_folds(TABLE, 5)
    assert sorted(row for fold in folds for row in fold.test) == list(range(53))
    for train, test in folds:
        assert sorted([*train, *test]) == list(range(53))
        assert len(test) in (10, 11)
        for label, count in Counter(TABLE.labels).items():
            assert abs(TABLE.take(test).labels.count(label) - count / 5) < 1


@pytest.mark.parametrize("table", [TABLE, noisy(30, classes=0)])
def test_the_seed_decides_the_folds(table):
    assert mf.k_folds(table, 3) == mf.k_folds(table, 3) != mf.k_folds(table, 3, seed=1)
    assert len(set(mf.k_folds(table, 3, repeats=2))) == 6
    own = mf.k_folds(table, 3, seed=4)
    stump = mf.CART(max_depth=1)
    assert mf.cross_validate(stump, table, folds=own) == mf.cross_validate(
        stump, table, folds=3, seed=4
    )


def test_hold_out_takes_its_share_of_each_class():
    train, test = mf.hold_out(TABLE, 0.3)
    assert Counter(train.rows + test.rows) == Counter(TABLE.rows)
    assert len(test) == 16
    for label, count in Counter(TABLE.labels).items():
        assert abs(test.labels.count(label) - 0.3 * count) < 1
    assert mf.hold_out(TABLE, 0.3)[1] == test != mf.hold_out(TABLE, 0.3, seed=1)[1]


def test_weightless_rows_leave_no_fold_empty():
    table = mf.table([(n,) for n in range(12)], ["a"] * 12, weights=[1, 0, 0, 0] * 3)
    assert mf.cross_validate(mf.CART(), table, folds=3).per_fold == (1, 1, 1)


def test_groups_stay_whole():
    groups = np.arange(53) % 7
    folds = mf.k_folds(TABLE, 3, groups=groups)
    assert sorted(row for fold in folds for row in fold.test) == list(range(53))
    for train, test in folds:
        assert test
        assert not set(groups[list(train)]) & set(groups[list(test)])


def test_time_folds_learn_only_from_the_past():
    days = np.datetime64("2024-01-01") + np.random.default_rng(0).integers(0, 20, 53)
    folds = mf.time_folds(days, 4)
    assert len(folds) == 4
    for train, test in folds:
        assert train == tuple(np.flatnonzero(days < days[list(test)].min()))


@pytest.mark.parametrize("values", [[3, 1, 2, 1, 9, 3, 7], [0.5, -1.0, 2.0, 0.5, 8.0, 7.0, 2.0]])
def test_an_array_makes_the_folds_that_a_list_does(values):
    table, array = TABLE.take(range(7)), np.array(values)
    assert mf.time_folds(array, 2) == mf.time_folds(values, 2)
    assert mf.k_folds(table, 2, groups=array) == mf.k_folds(table, 2, groups=values)


def test_groups_go_to_the_lightest_fold():
    sizes = [len(test) for _, test in mf.k_folds(TABLE, 2, groups=[0] * 20 + [*range(1, 34)])]
    assert sorted(sizes) == [26, 27]


def test_a_fold_is_an_unchanging_value_that_indexes_arrays():
    [fold, _] = mf.k_folds(TABLE, 2)
    rows = tuple(fold.test)
    assert np.arange(53)[fold.test].tolist() == list(rows)
    np.asarray(fold.test)[:] = 0
    assert (fold.test, fold.test[1:], fold.test[-1]) == (rows, rows[1:], rows[-1])
    assert {rows: "found"}[pickle.loads(pickle.dumps(fold)).test] == "found"


def test_scikit_learns_splitters_serve_as_folds():
    seen = training_tables(TABLE, TimeSeriesSplit(3).split(TABLE.rows))
    assert [table.rows for table in seen] == [TABLE.rows[:size] for size in (14, 27, 40)]


def test_a_learner_gets_the_table_that_its_rows_alone_would_make():
    folds = [*mf.k_folds(TABLE, 3), (range(30, 53), range(30))]
    for seen, (train, _) in zip(training_tables(TABLE, folds), folds, strict=True):
        part = TABLE.take(train)
        alone = mf.table(part.rows, part.labels)
        assert seen == alone
        for recipe in mf.J48(), mf.CART():
            assert mf.grow(seen, recipe) == mf.grow(alone, recipe)


def test_hold_out_tells_its_training_table_nothing_of_the_test_rows():
    train, _ = mf.hold_out(TABLE, 0.8)
    assert train == mf.table(train.rows, train.labels)
    assert train.schema != TABLE.schema


def test_a_test_row_adds_no_branch_and_wins_no_tie():
    table = mf.table([("rare",), ("x",), ("x",)], ["b", "a", "b"])
    [seen] = training_tables(table, [([1, 2], [0])])
    assert seen.schema.columns[0].categories == ("x",)
    assert mf.cross_validate(mf.ID3(), table, folds=[([1, 2], [0])]).mean == 0


def test_declared_orders_and_absent_classes_stay():
    rows, levels = [("L", "u"), ("S", None), ("S", None)], {"x0": ["S", "M", "L"]}
    table = mf.table(rows, ["b", "a", "c"], classes=["c", "b", "a"], ordinal=levels)
    [seen] = training_tables(table, [([1, 2], [0])])
    assert (seen.schema.classes, seen.rows) == (("c", "b", "a"), tuple(rows[1:]))
    assert [column.categories for column in seen.schema.columns] == [("S", "M", "L"), ()]


@pytest.mark.parametrize(
    ("folds", "message"),
    [
        (1, "from 2 up"),
        (2.5, "whole number"),
        (54, "Use fewer folds"),
        ([], "pairs of training and test"),
        ([0, 1], "pairs of training and test"),
        ([([0, 52], [-1])], "both trains and tests"),
        ([([0], [])], "no test rows"),
        ([([0], [53])], "no row 53"),
    ],
)
def test_bad_folds_are_explained(folds, message):
    with pytest.raises(mf.MelonError, match=message):
        mf.cross_validate(mf.CART(), TABLE, folds=folds)


@pytest.mark.parametrize(
    "times", [[1, None, 3], np.array([1.0, np.nan, 3.0]), [1, "2", 3], [1, 1, 1], "day"]
)
def test_bad_times_are_refused(times):
    with pytest.raises(mf.DataError):
        mf.time_folds(times, 1)
