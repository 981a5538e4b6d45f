"""Importances, beside scikit-learn's and beside what they must be."""

from functools import partial

import numpy as np
import pytest
from hypothesis import given
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import melon_fp as mf
from tests.report.specimens import specimens
from tests.strategies import jobs, samples

ROWS = np.random.default_rng(0).normal(size=(400, 4)).astype(np.float32).astype(float)
SIGNAL = ROWS[:, 0] + ROWS[:, 1] * ROWS[:, 2]


@pytest.mark.parametrize("criterion", ["gini", "entropy", "squared_error"])
def test_importances_equal_scikit_learns(criterion):
    limits, weights = {"max_depth": 3, "min_samples_leaf": 20}, 1 + np.abs(ROWS[:, 3])
    if criterion == "squared_error":
        labels, task, peer = SIGNAL, "regression", DecisionTreeRegressor(**limits)
    else:
        limits["criterion"] = criterion
        labels, task, peer = SIGNAL > 0, "classification", DecisionTreeClassifier(**limits)
    tree = mf.grow(mf.table(ROWS, labels, task=task, weights=weights), mf.CART(**limits))
    expected = peer.fit(ROWS, labels, sample_weight=weights).feature_importances_
    assert list(mf.importances(tree).values()) == pytest.approx(expected, abs=1e-12)


def test_shuffling_costs_what_chance_says():
    table = mf.table(ROWS, ROWS[:, 1] > 0)
    tree = mf.grow(table, mf.CART())
    harm = mf.permutation_importances(tree, table, repeats=20)
    assert harm == {"x0": 0, "x1": pytest.approx(0.5, abs=0.03), "x2": 0, "x3": 0}
    assert harm == mf.permutation_importances(tree, table.select(["x1"]), repeats=20)
    assert harm != mf.permutation_importances(tree, table, repeats=20, seed=1)
    assert table == mf.table(ROWS, ROWS[:, 1] > 0)


def test_shuffling_is_judged_by_any_metric():
    table = mf.table(ROWS, ROWS[:, 1] > 1.5)
    harm = partial(mf.permutation_importances, mf.grow(table, mf.CART()), table)
    assert harm(metric=mf.accuracy) == pytest.approx(dict(harm()))
    assert harm(metric=mf.auc)["x1"] == pytest.approx(0.5, abs=0.05)
    assert harm(metric=mf.log_loss)["x1"] > 1
    with pytest.raises(mf.OptionError, match="better="):
        harm(metric=lambda model, rows: 0.0)


def test_a_row_that_a_gap_shares_feels_a_shuffle_too():
    pair = mf.Leaf(False), mf.Leaf(True)
    below = mf.ThresholdSplit("x1", 0, pair), mf.ThresholdSplit("x2", 0, pair)
    tree = mf.ThresholdSplit("x0", 0, below, shares=(0.9, 0.1))
    table = mf.table(ROWS * [np.nan, 1, 1, 1], ROWS[:, 1] > 0)
    assert mf.permutation_importances(tree, table)["x1"] == pytest.approx(0.5, abs=0.05)


def test_a_multiway_split_gains_what_the_book_says():
    shares = mf.importances(mf.grow(mf.datasets.watermelon("3.0"), mf.ID3()))
    assert shares["纹理"] == pytest.approx(0.3806 / 0.9975, abs=1e-4)


def test_shuffling_doubles_the_variance_in_regression():
    table = mf.table(ROWS, ROWS[:, 0], task="regression")
    harm = mf.permutation_importances(mf.grow(table, mf.CART(max_depth=6)), table, repeats=10)
    assert harm["x0"] == pytest.approx(2 * ROWS[:, 0].var(), rel=0.1)


def test_the_columns_of_a_linear_split_are_shuffled_one_by_one():
    tree, melons = specimens()["linear"][0], mf.datasets.watermelon("3.0")
    harm = mf.permutation_importances(tree, melons)
    assert set(harm) == {"密度", "含糖率"}
    assert min(harm.values()) > 0.1
    with pytest.raises(mf.OptionError, match="repeats"):
        mf.permutation_importances(tree, melons, repeats=0)


@given(jobs(samples(task="classification", weighted=False)))
def test_rerouting_some_rows_equals_shuffling_the_whole_column(job):
    sample, recipe = job
    tree = mf.grow(table := sample.table(), recipe)
    order = np.random.default_rng(3).permutation(len(table))
    for place, harm in enumerate(
        mf.permutation_importances(tree, table, repeats=1, seed=3).values()
    ):
        rows = [
            (*row[:place], sample.rows[source][place], *row[place + 1 :])
            for row, source in zip(sample.rows, order, strict=True)
        ]
        right = np.mean(np.array(mf.predict_many(tree, rows)) == sample.labels)
        assert harm == pytest.approx(mf.accuracy(tree, table) - right, abs=1e-12)
