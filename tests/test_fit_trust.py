"""What an analyst needs of `fit`: true totals, honest leaves, and limits that hold."""

import tracemalloc
from functools import cache

import numpy as np
import pytest

import melon_fp as mf
from melon_fp.sklearn import TreeClassifier, TreeRegressor
from tests.trees import nodes


@cache
def claims(count=2000, seed=0):
    """Return rows with gaps, and counts whose rate rises with the first column."""
    rng = np.random.default_rng(seed)
    rows = rng.normal(size=(count, 3))
    counts = rng.poisson(np.exp(rows[:, 0] / 2 + np.sin(3 * rows[:, 1]) - 2))
    return np.where(rng.random(rows.shape) < 0.1, np.nan, rows), counts


@cache
def risks():
    rows, counts = claims()
    table = mf.table(rows, counts > 0)
    return table, mf.fit(table)


def test_risks_add_up_to_the_observed_total():
    table, tree = risks()
    total = sum(chances[True] for chances in mf.predict_proba_many(tree, table))
    assert total == pytest.approx(sum(table.labels), rel=0.01)


def test_each_leaf_holds_real_rows_of_the_class_that_it_names():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(150, 4))
    table = mf.table(rows, (2 * rows[:, 0] + rows[:, 1] + rng.normal(size=150)).round().astype(int))
    for tree in mf.fit(table), mf.fit(table, max_leaves=30), risks()[1]:
        assert all(leaf.counts[leaf.label] >= 1 for leaf in mf.leaves(tree))


def test_the_picture_shows_the_predicted_probability():
    _, tree = risks()
    picture = mf.to_svg(tree)
    for leaf in mf.leaves(tree):
        assert f" {100 * leaf.distribution[True]:.3g}%<" in picture


def test_rows_that_all_agree_predict_their_value():
    rng = np.random.default_rng(0)
    rows, amounts = rng.random((500, 3)), rng.normal(10, 1, 500)
    rows[:9, 0], amounts[:9] = 2, 1000
    tree = mf.fit(mf.table(rows, amounts, task="regression"))
    assert mf.predict_many(tree, rows[:9]) == pytest.approx([1000] * 9)


@pytest.mark.parametrize("criterion", [None, "poisson"])
def test_skewed_amounts_beat_the_mean_and_add_up(criterion):
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(43_000, 4))
    amounts = np.exp(rows[:, 0] / 2) * rng.lognormal(0, 1.5, 43_000)
    table = mf.table(rows, amounts, task="regression")
    tree = mf.fit(train := table.take(range(3000)), criterion=criterion)
    assert mf.r2(tree, table.take(range(3000, 43_000))) > 0
    assert sum(mf.predict_many(tree, train)) == pytest.approx(sum(train.labels), rel=0.01)
    assert tree.purpose.criterion == (criterion or "squared_error")


@pytest.mark.parametrize(
    "options", [{}, {"costs": {(True, False): 9}}, {"class_weight": "balanced"}]
)
def test_shuffled_labels_give_one_leaf(options):
    rows, counts = claims()
    table = mf.table(rows, np.random.default_rng(1).permutation(counts > 0))
    assert not mf.fit(table, **options).children


def test_the_weekends_of_a_year_are_found():
    days = np.arange(365).repeat(3)
    table = mf.table(days[:, None], days % 7 < 2)
    assert mf.accuracy(mf.fit(table), table) == 1


def test_two_columns_of_many_categories_that_matter_only_together_are_found():
    rows = np.random.default_rng(0).integers(20, size=(6000, 2))
    table = mf.table(rows, rows.sum(axis=1) % 2, categorical=["x0", "x1"])
    assert mf.accuracy(mf.fit(table.take(range(3000))), table.take(range(3000, 6000))) > 0.99


@pytest.mark.parametrize("seed", range(3))
def test_shuffling_a_small_table_changes_no_prediction(seed):
    melons = mf.datasets.watermelon("3.0")
    order = np.random.default_rng(seed).permutation(len(melons))
    rows, labels = ([part[i] for i in order] for part in (melons.rows, melons.labels))
    ours, theirs = mf.fit(melons), mf.fit(mf.table(rows, labels, columns=melons.columns))
    assert [dict(p) for p in mf.predict_proba_many(ours, rows)] == [
        pytest.approx(dict(p)) for p in mf.predict_proba_many(theirs, rows)
    ]


@pytest.mark.parametrize(("least", "rows"), [(150, 150), (0.1, 200)])
def test_limits_count_real_rows(least, rows):
    tree = mf.fit(risks()[0], min_samples_leaf=least, max_depth=3)
    assert min(leaf.weight for leaf in mf.leaves(tree)) >= rows
    assert 1 < mf.depth(tree) <= 3


@pytest.mark.parametrize(
    "limit",
    [
        {"min_samples_leaf": 5},
        {"min_samples_split": 300},
        {"max_depth": 12},
        {"min_weight_fraction_leaf": 0.001},
    ],
)
def test_a_limit_narrows_the_estimators_fit(limit):
    rows, counts = claims()
    tree = TreeClassifier(**limit).fit(rows, counts > 0).tree_
    assert 1 < len(mf.leaves(tree)) < 2 * len(mf.leaves(risks()[1]))
    assert min(n.weight for n in nodes(tree) if n.children) >= limit.get("min_samples_split", 2)


def test_the_regressor_passes_poisson_to_fit():
    rows, counts = claims()
    table = mf.table(rows, counts, task="regression")
    tree = TreeRegressor(criterion="poisson").fit(rows, counts).tree_
    assert tree == mf.fit(table, criterion="poisson")
    assert min(mf.predict_many(tree, rows)) > 0


def test_memory_stays_in_proportion_with_many_classes():
    rng = np.random.default_rng(0)
    labels = rng.integers(500, size=1500)
    table = mf.table(rng.normal(size=(500, 3))[labels] + rng.normal(0, 0.01, (1500, 3)), labels)
    tracemalloc.start()
    try:
        tree = mf.fit(table)
        assert tracemalloc.get_traced_memory()[1] < 300e6
    finally:
        tracemalloc.stop()
    assert mf.accuracy(tree, table) > 0.7
