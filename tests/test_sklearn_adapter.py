import pickle
from collections import namedtuple
from enum import Enum

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.compose import make_column_transformer
from sklearn.exceptions import NotFittedError
from sklearn.metrics import accuracy_score, r2_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from sklearn.utils.estimator_checks import check_dataframe_column_names_consistency, check_estimator

import melon_fp as mf
from melon_fp.sklearn import TreeClassifier, TreeRegressor


def loans(length=300):
    random = np.random.default_rng(0)
    job = random.choice(np.array(["clerk", "farmer", "nurse", None]), length)
    income = np.where(random.random(length) < 0.1, np.nan, random.integers(0, 10, length))
    frame = pd.DataFrame({"job": job, "income": income, "noise": random.random(length)})
    return frame, np.where((job == "farmer") | (income > 6), "yes", "no")


def numbers():
    random = np.random.default_rng(1)
    rows = random.normal(size=(400, 4)).astype(np.float32).astype(float)
    return rows, rows[:, 0] + rows[:, 1] ** 2 + random.normal(size=400), random.random(400) + 0.5


@pytest.mark.parametrize("model", [TreeClassifier(), TreeRegressor()], ids=repr)
def test_scikit_learns_own_checks_pass(model):
    results = check_estimator(model, on_skip=None, on_fail=None)
    assert {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"} == {}
    assert len(results) > 45
    check_dataframe_column_names_consistency(type(model).__name__, model)


@pytest.mark.parametrize("convert", [pd.DataFrame, pl.from_pandas, pa.Table.from_pandas])
def test_a_search_over_a_pipeline_on_text_and_gaps(convert):
    frame, labels = loans()
    keep = make_column_transformer(("drop", ["noise"]), remainder="passthrough")
    steps = [TreeClassifier()] if convert == pa.Table.from_pandas else [keep, TreeClassifier()]
    grid = {"treeclassifier__max_depth": [1, 2]}
    search = GridSearchCV(make_pipeline(*steps), grid, cv=3, error_score="raise")
    search.fit(convert(frame), labels)
    assert (search.best_params_, search.best_score_) == ({"treeclassifier__max_depth": 2}, 1)


def test_a_regressor_in_a_search():
    frame, labels = loans()
    search = GridSearchCV(TreeRegressor(), {"max_depth": [1, 2]}, cv=3, error_score="raise")
    assert search.fit(frame, 2.5 * (labels == "yes")).best_score_ == pytest.approx(1)


@pytest.mark.parametrize(
    ("method", "recipe"), [("cart", mf.CART), ("id3", mf.ID3), ("c45", mf.C45), ("j48", mf.J48)]
)
def test_a_method_gives_the_librarys_tree(method, recipe):
    frame, labels = loans()
    labels[::7] = "yes"
    table = mf.table(frame, labels, classes=["no", "yes"])
    tree = mf.grow(table, recipe(max_depth=4))
    tree = mf.prune_pessimistic(tree, table) if method == "j48" else tree
    model = pickle.loads(
        pickle.dumps(TreeClassifier(method=method, max_depth=4).fit(frame, labels))
    )
    assert model.tree_ == tree
    assert tuple(model.predict(frame)) == mf.predict_many(tree, frame)
    expected = [list(shares.values()) for shares in mf.predict_proba_many(tree, frame)]
    np.testing.assert_allclose(model.predict_proba(frame), expected)


@pytest.mark.parametrize(
    "options",
    [
        {"max_depth": 3, "criterion": "log_loss"},
        {"max_leaf_nodes": 6, "class_weight": {0: 3, 1: 1, 7: 2}},
        {"min_samples_leaf": 20, "ccp_alpha": 0.01},
        {"min_samples_split": 0.2, "min_impurity_decrease": 0.005},
    ],
    ids=str,
)
def test_parameters_mean_what_they_do_in_scikit_learn(options):
    rows, values, weights = numbers()
    data = rows, (values > 1).astype(int), weights
    ours = TreeClassifier(method="cart", **options)
    theirs = DecisionTreeClassifier(random_state=0, **options)
    ours.fit(*data), theirs.fit(*data)
    np.testing.assert_allclose(ours.predict_proba(rows), theirs.predict_proba(rows), atol=1e-12)
    np.testing.assert_allclose(ours.feature_importances_, theirs.feature_importances_)
    assert (ours.get_depth(), ours.get_n_leaves()) == (theirs.get_depth(), theirs.get_n_leaves())


def test_the_pruning_path_is_scikit_learns():
    options = {"min_samples_leaf": 20, "ccp_alpha": 0.5, "criterion": "squared_error"}
    ours = TreeRegressor(**options).cost_complexity_pruning_path(*numbers())
    theirs = DecisionTreeRegressor(**options).cost_complexity_pruning_path(*numbers())
    np.testing.assert_allclose(ours.ccp_alphas, theirs.ccp_alphas)
    np.testing.assert_allclose(ours.impurities, theirs.impurities)


@pytest.mark.parametrize(("fraction", "weights"), [(0.1, [1, 4, 5]), (0.11, [5, 5])])
def test_a_split_with_too_light_a_branch_is_cut(fraction, weights):
    model = TreeRegressor(method="cart", min_weight_fraction_leaf=fraction)
    model.fit([[0], [1], [2]], [0, 1, 9], [1, 4, 5])
    assert [leaf.weight for leaf in mf.leaves(model.tree_)] == weights


def test_columns_go_by_position_where_names_are_lacking():
    frame, labels = loans()
    with pytest.warns(UserWarning, match="feature names"):
        assert TreeClassifier().fit(frame.to_numpy(), labels).score(frame, labels) == 1
    with pytest.warns(UserWarning, match="feature names"):
        assert TreeClassifier().fit(frame, labels).score(frame.to_numpy(), labels) == 1


def test_a_new_fit_forgets_the_names_and_swapped_columns_are_refused():
    frame, labels = loans(30)
    model = TreeClassifier(max_depth=1).fit(frame, labels)
    with pytest.raises(ValueError, match="same order"):
        model.predict(frame.iloc[:, ::-1])
    assert not hasattr(model.fit(frame.to_numpy(), labels), "feature_names_in_")


def test_mappings_named_tuples_and_enums_are_taken_as_a_table_takes_them():
    ripe, row = Enum("Ripe", "YES NO"), namedtuple("Row", "color sugar")
    rows, labels = [row("dark", 1), row("dark", 9)], [ripe.NO, ripe.YES]
    for given in rows, [each._asdict() for each in rows]:
        model = TreeClassifier(method="cart", categorical_features=[0]).fit(given, labels)
        assert (model.tree_.feature, *model.feature_names_in_) == ("sugar", "color", "sugar")
        assert model.classes_.tolist() == list(ripe)
        assert model.predict([{"sugar": 8, "color": "pale"}]).tolist() == [ripe.YES]
        assert (model.score(given, labels), model.score(given, labels[::-1])) == (1, 0)


def test_scores_are_scikit_learns():
    rows, values, weights = numbers()
    for model, metric, y in (
        (TreeRegressor(max_depth=2), r2_score, values),
        (TreeClassifier(max_depth=2), accuracy_score, values > 1),
    ):
        said = model.fit(rows, y).predict(rows)
        for given in None, weights:
            assert model.score(rows, y, given) == pytest.approx(
                metric(y, said, sample_weight=given)
            )
        with pytest.raises(mf.DataError, match="400 rows, 1 labels"):
            model.score(rows, y[:1])
    with pytest.raises(ValueError, match="string and number"):
        model.score(rows, y.astype(str))


@pytest.mark.parametrize(
    ("known", "truth", "message"),
    [
        ([0, 1], [0, np.nan], "NaN"),
        ([0, 1], [0, 0.5], "continuous"),
        (["a", "b"], ["a", None], "missing"),
        (["a", "b"], pd.Series(["a", None], dtype="string"), "missing"),
    ],
)
def test_a_gap_or_a_measurement_is_not_scored_as_a_mistake(known, truth, message):
    with pytest.raises(ValueError, match=message):
        TreeClassifier(method="cart").fit([[0], [1]], known).score([[0], [1]], truth)


def test_a_list_keeps_its_numbers_beside_text():
    model = TreeClassifier(method="cart").fit([["a", 1], ["a", 10]], [0, 1])
    assert model.predict([["a", 2], ["a", 9]]).tolist() == [0, 1]


@pytest.mark.parametrize("picks", [["x1"], [1], [False, True], np.array([1])], ids=str)
def test_numbers_can_be_categories(picks):
    model = TreeClassifier(method="cart", categorical_features=picks)
    model.fit([[0, 1], [0, 2], [0, 3]], [0, 1, 0])
    assert set(model.tree_.groups) == {(1, 3), (2,)}


def test_the_default_is_fit_until_a_parameter_says_how_to_grow():
    rows, values, _ = numbers()
    table = mf.table(rows, values, task="regression")
    assert TreeRegressor(max_leaf_nodes=5).fit(rows, values).tree_ == mf.fit(table, max_leaves=5)
    assert TreeRegressor(max_depth=2).fit(rows, values).tree_ == mf.fit(table, max_depth=2)
    drawn = TreeRegressor(max_features=2).fit(rows, values).tree_
    assert drawn == mf.grow(table, mf.CART(max_features=2))


def test_the_random_state_chooses_the_features():
    def tree(state):
        return TreeRegressor(max_features=1, max_depth=3, random_state=state).fit(*numbers()).tree_

    assert tree(None) == tree(0) != tree(1)
    assert tree(np.random.RandomState(5)) == tree(np.random.RandomState(5)) != tree(0)


@pytest.mark.parametrize(
    "options",
    [
        {"method": "chaid"},
        {"criterion": "squared_error"},
        {"max_depth": -1},
        {"ccp_alpha": -1},
        {"min_weight_fraction_leaf": 0.6},
        {"random_state": "seven"},
        {"class_weight": {"yse": 2}},
        {"categorical_features": [3]},
        {"categorical_features": [True]},
    ],
    ids=str,
)
def test_a_bad_parameter_is_named_and_leaves_nothing_fitted(options):
    model, (frame, labels) = TreeClassifier(**options), loans()
    with pytest.raises(mf.OptionError, match=next(iter(options))):
        model.fit(frame, labels)
    with pytest.raises(NotFittedError):
        model.predict(frame)


def test_a_missing_label_is_named():
    with pytest.raises(mf.DataError, match="Row 1 has no label"):
        TreeClassifier().fit([[1], [2], [3]], pd.Series(["a", None, "b"]))


def test_a_column_of_ids_is_refused_with_advice_for_an_estimator():
    frame, labels = loans()
    with pytest.raises(mf.DataError, match=r"(?s)'id' looks like a row id.*column in X"):
        TreeClassifier().fit(frame.assign(id=frame.index), labels)
