"""On numbers, the splits and the meaning of each limit are scikit-learn's."""

import numpy as np
import pytest
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import melon_fp as mf
from tests.trees import close

CRITERIA = ["gini", "entropy", "squared_error"]


def numbers(seed, criterion, n_rows=400):
    """Return values that survive scikit-learn's rounding to float32, and labels."""
    rng = np.random.default_rng(seed)
    rows = (rng.normal(size=(n_rows, 5)) * [4096, 4096, 4096, 16, 2]).round()
    signal = np.sin(rows[:, 0] / 2000) + rows[:, 3] * rows[:, 4] / 32 + rng.normal(size=n_rows) / 2
    return rows, signal if criterion == "squared_error" else np.digitize(signal, [-0.5, 1])


def grow_both(rows, labels, criterion, weights=None, **limits):
    if criterion == "squared_error":
        kind, task, recipe = DecisionTreeRegressor, "regression", mf.CART(**limits)
    else:
        kind, task = DecisionTreeClassifier, "classification"
        recipe = mf.CART(criterion=criterion, **limits)
    theirs = kind(criterion=criterion, random_state=0, **limits).fit(rows, labels, weights)
    return mf.grow(mf.table(rows, labels, weights=weights, task=task), recipe), theirs


def assert_same_leaves(ours, theirs, rows):
    assert len(mf.leaves(ours)) == theirs.get_n_leaves()
    if isinstance(theirs, DecisionTreeRegressor):
        assert list(mf.predict_many(ours, rows)) == close(list(theirs.predict(rows)))
    else:
        chances = [[p[y] for y in theirs.classes_] for p in mf.predict_proba_many(ours, rows)]
        np.testing.assert_allclose(chances, theirs.predict_proba(rows), atol=1e-9)


@pytest.mark.parametrize("gaps", [False, True])
@pytest.mark.parametrize("criterion", CRITERIA)
def test_every_split_leaves_the_impurity_that_their_best_split_does(criterion, gaps):
    rows, labels = numbers(1, criterion, 200)
    if gaps:
        rows[np.random.default_rng(2).random(rows.shape) < 0.15] = np.nan
    pending = [(grow_both(rows, labels, criterion, max_depth=6)[0], rows, labels)]
    while pending:
        node, rows, labels = pending.pop()
        stump = grow_both(rows, labels, criterion, max_depth=1)[1].tree_
        assert node.impurity == close(stump.impurity[0])
        left_over = sum(child.weight * child.impurity for child in node.children)
        assert left_over == close(stump.weighted_n_node_samples[1:] @ stump.impurity[1:])
        values = rows[:, int(node.feature[1:])]
        second = np.where(np.isnan(values), node.shares[1] == 1, values > node.threshold)
        for child, side in zip(node.children, (~second, second), strict=True):
            if child.children:
                pending.append((child, rows[side], labels[side]))


@pytest.mark.parametrize("criterion", CRITERIA)
def test_the_same_feature_and_threshold_at_the_root(criterion):
    for seed in range(10):
        ours, theirs = grow_both(*numbers(seed, criterion), criterion, max_depth=1)
        root = theirs.tree_
        assert (ours.feature, ours.threshold) == (f"x{root.feature[0]}", root.threshold[0])


@pytest.mark.parametrize(
    "limits",
    [
        {"max_depth": 4},
        {"min_samples_split": 40},
        {"min_samples_leaf": 9},
        {"min_samples_split": 0.151, "min_samples_leaf": 0.031},
        {"max_leaf_nodes": 17},
        {"min_impurity_decrease": 0.006},
        {"max_leaf_nodes": 12, "max_depth": 4, "min_samples_leaf": 15},
    ],
    ids=lambda limits: "+".join(limits),
)
@pytest.mark.parametrize("criterion", CRITERIA)
def test_limits_mean_the_same(criterion, limits):
    rows, labels = numbers(3, criterion)
    # Uneven weights rule out ties, and show that the minimums count rows. Being multiples of a
    # power of two, they add up exactly, so scikit-learn sees a pure node as pure.
    weights = np.random.default_rng(4).integers(1, 2**14, len(rows)) / 2**12
    assert_same_leaves(*grow_both(rows, labels, criterion, weights, **limits), rows)


@pytest.mark.parametrize("class_weight", ["balanced", {0: 3.7, 2: 0.31}], ids=str)
def test_class_weights_mean_the_same(class_weight):
    rows, labels = numbers(5, "gini")
    assert_same_leaves(
        *grow_both(rows, labels, "gini", max_depth=3, class_weight=class_weight), rows
    )
