"""Whole jobs: a first tree in a new process, and a census file."""

import pytest

import melon_fp as mf
from tests.processes import run_python

FIRST_TREES = """
import sys, melon_fp as mf
for version in "2.0", "2.0-alpha", "3.0":
    melons = mf.datasets.watermelon(version)
    for recipe in mf.ID3(), mf.CART():
        tree = mf.grow(melons, recipe)
        print(mf.to_text(tree), repr(tree), mf.accuracy(tree, melons))
        print(mf.predict_proba(tree, melons.rows[0]))
heavy = {"numba", "llvmlite", "pandas", "polars", "scipy", "sklearn"} & set(sys.modules)
assert not heavy, heavy
"""


def test_small_jobs_import_nothing_heavy_and_ignore_the_hash_seed():
    first, second = (run_python("-c", FIRST_TREES, PYTHONHASHSEED=seed) for seed in "12")
    assert "纹理" in first
    assert first == second


@pytest.fixture(scope="module")
def adult(data_folder):
    """UCI's own division into training and test rows."""
    table = mf.read_csv(data_folder / "uci" / "adult.csv", "income")
    return table.take(range(32_561)), table.take(range(32_561, 48_842))


# Always answering "<=50K" scores 0.764.
@pytest.mark.parametrize(
    ("recipe", "least"),
    [(mf.CART(), 0.80), (mf.CART(max_depth=8), 0.85), (mf.C45(min_samples_leaf=20), 0.84)],
    ids=["full CART", "shallow CART", "C4.5"],
)
def test_adult(adult, recipe, least):
    train, test = adult
    tree = mf.grow(train, recipe)
    assert sum(leaf.weight for leaf in mf.leaves(tree)) == pytest.approx(32_561)
    predicted = list(mf.predict_many(tree, test))
    right = sum(a == b for a, b in zip(predicted, test.labels, strict=True))
    assert mf.accuracy(tree, test) == pytest.approx(right / len(test))
    assert right / len(test) > least
    assert [mf.predict(tree, row) for row in test.rows[:1000]] == predicted[:1000]


def test_a_full_tree_fits_adult_but_for_equal_rows_with_opposite_labels(adult):
    train, _ = adult
    labels = {}
    for row, label in zip(train.rows, train.labels, strict=True):
        labels.setdefault(row, []).append(label)
    attainable = sum(max(map(group.count, group)) for group in labels.values()) / len(train)
    assert mf.accuracy(mf.grow(train, mf.CART()), train) == pytest.approx(attainable, abs=1e-9)
