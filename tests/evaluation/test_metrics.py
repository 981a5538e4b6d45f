"""The metrics are scikit-learn's."""

import numpy as np
import pytest
from pytest import approx  # noqa: PT013
from sklearn import metrics

import melon_fp as mf
from tests.evaluation.specimens import noisy


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("classes", [2, 4])
def test_classification_metrics_equal_scikit_learns(classes, weighted):
    tree = mf.grow(noisy(classes=classes, gaps=0.1), mf.ID3(max_depth=3))
    test = noisy(classes=classes, gaps=0.1, weighted=weighted, seed=1)
    truth, said, weights = test.labels, mf.predict_many(tree, test), {"sample_weight": test.weights}
    names = sorted(tree.schema.classes)
    chances = np.array([[row[c] for c in names] for row in mf.predict_proba_many(tree, test)])
    matrix = mf.confusion_matrix(tree, test)
    expected = metrics.confusion_matrix(truth, said, **weights)
    assert np.array([[matrix[a, b] for b in names] for a in names]) == approx(expected)
    for ours in mf.precision, mf.recall, mf.f1:
        theirs = getattr(metrics, f"{ours.__name__}_score")
        each = theirs(truth, said, average=None, zero_division=0, **weights)
        assert [ours(tree, test, positive=name) for name in names] == approx(each)
        for average in "macro", "weighted", "micro":
            mean = theirs(truth, said, average=average, zero_division=0, **weights)
            assert ours(tree, test, average=average) == approx(mean)
    areas = [
        metrics.roc_auc_score(np.array(truth) == name, column, **weights)
        for name, column in zip(names, chances.T, strict=True)
    ]
    assert [mf.auc(tree, test, positive=name) for name in names] == approx(areas)
    assert mf.auc(tree, test) == approx(np.mean(areas))
    assert mf.log_loss(tree, test) == approx(metrics.log_loss(truth, chances.clip(0, 1), **weights))


@pytest.mark.parametrize("weighted", [False, True])
def test_regression_metrics_equal_scikit_learns(weighted):
    tree = mf.grow(noisy(classes=0, gaps=0.1), mf.ID3(max_depth=3))
    test = noisy(classes=0, gaps=0.1, weighted=weighted, seed=1)
    both, weights = (test.labels, mf.predict_many(tree, test)), {"sample_weight": test.weights}
    assert mf.rmse(tree, test) == approx(metrics.root_mean_squared_error(*both, **weights))
    assert mf.r2(tree, test) == approx(metrics.r2_score(*both, **weights))


def test_auc_averages_two_classes_that_are_not_the_models_only_ones():
    tree = mf.grow(mf.table([(0,), (1,), (2,)], ["a", "b", "c"]), mf.CART())
    test = mf.table([(0,), (2,)], ["a", "b"])
    assert (mf.auc(tree, test, positive="a"), mf.auc(tree, test)) == (1, 0.75)


def test_r2_of_labels_that_do_not_vary():
    flat = mf.table([(0,)] * 3, [0.1] * 3, task="regression")
    assert (mf.r2(mf.Leaf(0.1), flat), mf.r2(mf.Leaf(0.2), flat)) == (1, 0)


def test_a_class_that_the_model_never_met_counts_as_missed():
    tree = mf.grow(mf.table([(0,), (1,)], ["a", "b"]), mf.CART())
    test = mf.table([(1,), (0,)], ["new|er", "a"])
    assert mf.recall(tree, test, positive="new|er") == mf.precision(tree, test, positive="b") == 0
    assert mf.log_loss(tree, test) == approx(36.0437 / 2, abs=1e-3)
    assert str(mf.confusion_matrix(tree, test)).replace(" ", "").endswith(r"|new\|er|0|1|0|")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (mf.f1, "either positive="),
        (lambda m, t: mf.f1(m, t, positive="a", average="macro"), "either positive="),
        (lambda m, t: mf.recall(m, t, positive="z"), "no class 'z'"),
        (lambda m, t: mf.auc(m, t.take([0])), "another class"),
        (lambda m, t: mf.log_loss(m, t.take([])), "no rows"),
        (lambda m, t: mf.auc(m, t.rows), "Expected a Table"),
        (mf.rmse, "rmse is for regression"),
    ],
)
def test_bad_calls_are_explained(call, message):
    table = noisy(20)
    with pytest.raises(mf.MelonError, match=message):
        call(mf.grow(table, mf.CART()), table)
