"""The three learners, against hand-worked numbers and scikit-learn."""

import math

import attrs
import numpy as np
import pytest

import melon_fp as mf

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(150, 4)).astype(np.float32).astype(float)
VALUES = X[:, 0] + X[:, 1] * X[:, 2] + RANDOM.normal(size=150) / 2
THREE = np.digitize(VALUES, [-0.5, 0.5])
CLASSES = mf.table(X, THREE, classes=[0, 1, 2])
NUMBERS = mf.table(X, VALUES, task="regression")
STUMP = mf.CART(max_depth=1)


def test_a_forest_averages_its_trees():
    forest, row = mf.random_forest(CLASSES, trees=5), (0.1, None, 0.3, 0.0)
    each = [[*mf.predict_proba(tree, row).values()] for tree in forest.trees]
    assert [*mf.predict_proba(forest, row).values()] == pytest.approx(np.mean(each, axis=0))
    assert len(set(forest.trees)) == 5
    assert {tree.weight for tree in forest.trees} == {150}


def test_bagging_sees_every_feature_and_a_forest_does_not():
    table = mf.table(X, X[:, 0] > 0)
    bagged, forest = (mf.random_forest(table, trees=12, max_features=m) for m in (None, "auto"))
    assert {tree.feature for tree in bagged.trees} == {"x0"}
    assert len({tree.feature for tree in forest.trees}) > 1


def test_the_out_of_bag_score_is_not_fooled_by_memorised_noise():
    noise = mf.table(X, np.random.default_rng(1).integers(2, size=150))
    forest = mf.random_forest(noise, trees=25)
    assert mf.accuracy(forest, noise) > 0.95
    assert 0.35 < forest.out_of_bag < 0.65
    assert mf.random_forest(noise, trees=1, bootstrap=False).out_of_bag is None
    forest = mf.random_forest(NUMBERS, trees=25)
    assert 2 * mf.rmse(forest, NUMBERS) < forest.out_of_bag < VALUES.std()


@pytest.mark.parametrize("rate", [1.0, 0.5])
def test_adaboost_is_scikit_learns(rate):
    peer = pytest.importorskip("sklearn.ensemble").AdaBoostClassifier(
        n_estimators=12, learning_rate=rate, random_state=0
    )
    model = mf.adaboost(CLASSES, rounds=12, learning_rate=rate)
    assert model.votes == pytest.approx(peer.fit(X, THREE).estimator_weights_)
    assert model.errors == pytest.approx(peer.estimator_errors_)
    assert list(mf.predict_many(model, X)) == peer.predict(X).tolist()


def test_adaboost_ends_at_a_faultless_or_a_useless_tree():
    square = [(0, 0), (0, 1), (1, 0), (1, 1)]
    assert mf.adaboost(mf.table(square, [*"aabb"])).errors == (0,)
    assert mf.adaboost(mf.table(square, [*"abba"])).errors == (0.5,)


def test_boosting_squared_error_is_scikit_learns():
    peer = pytest.importorskip("sklearn.ensemble").GradientBoostingRegressor(
        n_estimators=8, max_depth=2, random_state=0
    )
    model = mf.gradient_boost(NUMBERS, mf.CART(max_depth=2), rounds=8, learning_rate=0.1, l2=0)
    assert mf.predict_many(model, X) == pytest.approx(peer.fit(X, VALUES).predict(X))


def test_leaves_hold_shrunken_newton_steps():
    table = mf.table([(1,), (2,), (3,), (4,)], [*"aaab"])
    model = mf.gradient_boost(table, STUMP, rounds=1, learning_rate=0.5, l2=1)
    # Each row has the chance 1/4 and the curvature 3/16.
    steps = [0.5 * -0.75 / (9 / 16 + 1), 0.5 * 0.75 / (3 / 16 + 1)]
    assert model.start == pytest.approx([math.log(1 / 3)])
    assert [leaf.label for leaf in mf.leaves(model.trees[0])] == pytest.approx(steps)
    assert mf.predict_proba(model, (4,))["b"] == pytest.approx(1 / (1 + 3 * math.exp(-steps[1])))


def test_several_classes_get_a_tree_each_and_the_loss_falls():
    models = [mf.gradient_boost(CLASSES, rounds=rounds) for rounds in (1, 3, 9)]
    assert [len(model.trees) for model in models] == [3, 9, 27]
    first, second, third = (mf.log_loss(model, CLASSES) for model in models)
    assert math.log(3) > first > second > third


def test_early_stopping_keeps_the_rounds_up_to_the_best():
    train, held = CLASSES.take(range(100)), CLASSES.take(range(100, 150))
    model = mf.gradient_boost(train, learning_rate=0.8, validation=held, patience=3)
    assert len(model.validation_losses) == model.rounds + 3
    assert mf.log_loss(model, held) == pytest.approx(min(model.validation_losses))
    assert model.trees == mf.gradient_boost(train, learning_rate=0.8, rounds=model.rounds).trees


def test_subsampling_shows_each_round_a_share_of_the_rows():
    model = mf.gradient_boost(NUMBERS, rounds=3, subsample=0.4)
    assert [tree.weight for tree in model.trees] == [60] * 3


@pytest.mark.parametrize("learn", [mf.adaboost, mf.gradient_boost])
def test_boosting_takes_class_weights_as_row_weights(learn):
    weighted = mf.table(X, THREE, classes=[0, 1, 2], weights=np.where(THREE == 1, 4, 1))
    by_class = learn(CLASSES, mf.CART(max_depth=1, class_weight={1: 4}), rounds=3)
    assert by_class.purpose.class_weights == {1: 4}
    assert by_class == attrs.evolve(learn(weighted, STUMP, rounds=3), purpose=by_class.purpose)


@pytest.mark.parametrize(
    ("learn", "option", "value"),
    [
        (mf.random_forest, "trees", 0),
        (mf.random_forest, "seed", -1),
        (mf.random_forest, "bootstrap", "no"),
        (mf.random_forest, "max_features", "half"),
        (mf.random_forest, "executor", 2),
        (mf.adaboost, "rounds", 1.5),
        (mf.adaboost_rounds, "learning_rate", 0),
        (mf.gradient_boost, "subsample", 2),
        (mf.gradient_boost, "l2", math.nan),
        (mf.gradient_boost, "patience", 0),
    ],
)
def test_a_bad_option_is_refused_by_name(learn, option, value):
    with pytest.raises(mf.OptionError, match=option):
        learn(CLASSES, **{option: value})


def test_adaboost_refuses_regression():
    with pytest.raises(mf.DataError, match="gradient_boost"):
        mf.adaboost(NUMBERS)
