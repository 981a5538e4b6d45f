"""Predictions as arrays, and the leaves and paths of rows."""

from enum import Enum

import numpy as np
import pytest
from sklearn.tree import DecisionTreeClassifier

import melon_fp as mf
from melon_fp.sklearn import TreeClassifier, TreeRegressor

RANDOM = np.random.default_rng(0)
WHOLE = RANDOM.normal(size=(300, 3))
VALUES = WHOLE[:, 0] + WHOLE[:, 1] + RANDOM.normal(size=300)
GAPPY = np.where(RANDOM.random(WHOLE.shape) < 0.2, np.nan, WHOLE)


@pytest.mark.parametrize(
    ("classes", "kind"),
    [
        ((False, True), "b"),
        ((7, -1), "i"),
        ((1.0, 2.0), "f"),
        (("否", "yes"), "U"),
        ((-1, 2**63 + 1), "O"),
        (tuple(Enum("Grade", "A B")), "O"),
    ],
)
def test_labels_keep_their_values_in_a_natural_dtype(classes, kind):
    tree = mf.grow(mf.table(GAPPY, VALUES > 0), mf.C45(max_depth=3))
    tree = mf.map_labels(tree, classes.__getitem__)
    for rows in GAPPY, GAPPY[:2], []:
        labels = mf.predict_array(tree, rows)
        assert labels.tolist() == list(mf.predict_many(tree, rows))
        assert (labels.dtype.kind, labels.flags.writeable) == (kind, False)


def test_ensembles_rules_and_regression_agree_with_the_sequences():
    table = mf.table(GAPPY, VALUES > 0)
    keen = mf.relabel(mf.grow(table, mf.C45(max_depth=3)), positive=True, cutoff=0.2)
    for model in keen, mf.random_forest(table, trees=3):
        chances = mf.predict_proba_array(model, GAPPY)
        assert chances.tolist() == [[*p.values()] for p in mf.predict_proba_many(model, GAPPY)]
        assert not chances.flags.writeable
        assert mf.predict_array(model, GAPPY).tolist() == list(mf.predict_many(model, GAPPY))
    tree = mf.grow(mf.table(GAPPY, VALUES, task="regression"), mf.ID3(max_depth=3))
    assert mf.predict_array(tree, GAPPY).tolist() == list(mf.predict_many(tree, GAPPY))
    with pytest.raises(mf.TreeError, match="needs classes"):
        mf.predict_proba_array(tree, GAPPY)


@pytest.mark.parametrize("recipe", [mf.C45(max_depth=4), mf.Oblique(max_depth=2)])
def test_a_large_array_of_narrow_floats_predicts_as_if_widened(recipe):
    tree = mf.grow(mf.table(GAPPY, VALUES > 0), recipe)
    narrow = GAPPY.astype(np.float32)
    expected = np.tile(mf.predict_proba_array(tree, narrow.astype(float)), (2400, 1))
    assert np.array_equal(mf.predict_proba_array(tree, np.tile(narrow, (2400, 1))), expected)


def test_leaf_of_numbers_leaves_as_the_exports_do():
    melons = mf.datasets.watermelon("2.0", language="en")
    tree = mf.grow(melons, mf.ID3())
    rows = [dict(zip(melons.columns, row, strict=True)) for row in melons.rows]
    rows += [{**rows[0], "texture": None}, {**rows[0], "texture": "furry"}]
    exec(mf.to_python(tree, output="leaf"), exported := {})
    found = mf.leaf_of(tree, rows)
    assert found == tuple(map(exported["predict"], rows))
    assert found[-2:] == (None, None)
    assert tuple(mf.leaves(tree)[at].label for at in found[:-2]) == melons.labels
    assert mf.leaf_of(mf.Leaf("yes"), [{}]) == (0,)


def test_the_estimators_number_nodes_as_scikit_learn_does():
    ours = TreeClassifier(method="cart", max_depth=2).fit(WHOLE, VALUES > 0)
    theirs = DecisionTreeClassifier(max_depth=2).fit(WHOLE, VALUES > 0)
    assert np.array_equal(ours.apply(WHOLE), theirs.apply(WHOLE))
    assert (ours.decision_path(WHOLE) != theirs.decision_path(WHOLE)).nnz == 0


def test_a_shared_row_passes_nodes_by_its_fractions():
    model = TreeRegressor(method="id3", max_depth=1).fit([[1.0], [2.0], [2.0], [2.0]], [0, 1, 1, 1])
    assert model.apply([[np.nan], [2.0]]).tolist() == [-1, 2]
    assert model.decision_path([[np.nan]]).toarray().tolist() == [[1, 0.25, 0.75]]
