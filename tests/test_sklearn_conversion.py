import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone, is_classifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor, ExtraTreeRegressor

import melon_fp as mf
from melon_fp.sklearn import from_sklearn

models = pytest.mark.parametrize(
    "model",
    [
        DecisionTreeClassifier(),
        DecisionTreeClassifier(criterion="entropy", class_weight="balanced", max_leaf_nodes=30),
        DecisionTreeClassifier(class_weight={"a": 2.5}, min_samples_leaf=5),
        DecisionTreeRegressor(max_depth=7),
        ExtraTreeRegressor(max_depth=6),
    ],
    ids=repr,
)


def fitted(model):
    random = np.random.default_rng(0)
    rows = random.normal(size=(300, 4))
    values = rows.sum(axis=1) + random.normal(size=300)
    rows *= [1, 1e30, 1e-3, 1]
    rows[values > 2.5, 0] = rows[::9, 1] = np.nan
    labels = np.array(list("cab"))[np.digitize(values, [-1, 1])] if is_classifier(model) else values
    data = rows, labels, random.random(300) + 0.5
    return clone(model).set_params(random_state=0).fit(*data), data


def assert_same_predictions(tree, model, rows):
    assert list(mf.predict_many(tree, rows)) == model.predict(rows).tolist()
    if is_classifier(model):
        shares = [list(each.values()) for each in mf.predict_proba_many(tree, rows)]
        assert shares == model.predict_proba(rows).tolist()


def around(threshold):
    """The float32s on each side, the points halfway between them, and the float64s next to all."""
    nearest = np.float32(threshold)
    grid = np.array([np.nextafter(nearest, -np.inf), nearest, np.nextafter(nearest, np.inf)], float)
    points = np.array([threshold, *grid, *(grid[1:] + grid[:-1]) / 2])
    return [*points, *np.nextafter(points, -np.inf), *np.nextafter(points, np.inf)]


@models
def test_predictions_are_equal_at_adjacent_floats_and_gaps(model):
    model, (rows, *_) = fitted(model)
    nodes, visits, probes = model.tree_, model.decision_path(rows).toarray(), [rows]
    for node in np.flatnonzero(nodes.children_left >= 0):
        threshold = nodes.threshold[node]
        values = [np.nan, *(around(threshold) if np.isfinite(threshold) else [-3e38, 3e38])]
        probes.append(np.tile(rows[visits[:, node].argmax()], (len(values), 1)))
        probes[-1][:, nodes.feature[node]] = values
    tree = from_sklearn(model)
    assert_same_predictions(tree, model, np.vstack(probes))
    assert_same_predictions(mf.from_json(mf.to_json(tree)), model, np.vstack(probes))


@pytest.mark.parametrize("pair", [(-1, 1), (2**24, 2**24 + 2), (2**24 + 2, 2**24 + 4), (-3, -2)])
def test_thresholds_at_zero_and_at_ties_in_rounding(pair):
    model = DecisionTreeClassifier().fit(np.reshape(pair, (2, 1)), [0, 1])
    probes = np.reshape(around(model.tree_.threshold[0]), (-1, 1))
    assert set(model.predict(probes)) == {0, 1}
    assert_same_predictions(from_sklearn(model), model, probes)


@models
def test_importances_and_pruning_are_scikit_learns(model):
    model, data = fitted(model)
    tree = from_sklearn(model)
    np.testing.assert_allclose(list(mf.importances(tree).values()), model.feature_importances_)
    path, theirs = mf.pruning_path(tree), model.cost_complexity_pruning_path(*data)
    # It lists an alpha once for each subtree that falls there.
    last = np.append(np.diff(theirs.ccp_alphas) > 1e-9 * theirs.ccp_alphas[1:] + 1e-15, True)
    np.testing.assert_allclose([s.alpha for s in path], theirs.ccp_alphas[last], atol=1e-12)
    np.testing.assert_allclose([s.impurity for s in path], theirs.impurities[last], atol=1e-12)
    alpha = (path[-5].alpha + path[-4].alpha) / 2
    pruned = clone(model).set_params(ccp_alpha=alpha).fit(*data)
    assert_same_predictions(mf.prune_cost_complexity(tree, alpha), pruned, data[0])


def test_names_classes_and_observed_counts_carry_over():
    frame = pd.DataFrame({"sugar": [1, 2, 3], "mass": [0, 0, 0]})
    model = DecisionTreeClassifier(class_weight={True: 6}).fit(frame, [False, False, True])
    tree = from_sklearn(model)
    assert (tree.schema.names, tree.feature, tree.label) == (("sugar", "mass"), "sugar", True)
    assert (tree.distribution, tree.counts) == ({False: 0.25, True: 0.75}, {False: 2, True: 1})
    assert mf.predict(tree, {"sugar": 3}) is True
    assert "sugar" in mf.to_text(tree)
    assert "sugar" in mf.to_svg(tree)
    assert from_sklearn(model, columns=["a", "b"]).feature == "a"
    with pytest.raises(mf.OptionError, match="1 names for 2 features"):
        from_sklearn(model, columns=["a"])


def test_a_lone_leaf():
    assert mf.predict(from_sklearn(DecisionTreeRegressor().fit([[0], [0]], [1, 2])), [5]) == 1.5


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (RandomForestClassifier(), "not a RandomForestClassifier"),
        (DecisionTreeClassifier(), "Call its fit"),
        (DecisionTreeRegressor().fit([[0]], [[1, 2]]), "2 targets"),
    ],
)
def test_what_cannot_be_converted_is_refused(model, message):
    with pytest.raises(mf.TreeError, match=message):
        from_sklearn(model)


@pytest.mark.skipif(
    "categorical_features" not in DecisionTreeClassifier().get_params(), reason="new in 1.10"
)
def test_categorical_splits_are_refused():
    model = DecisionTreeClassifier(categorical_features=[0]).fit(np.eye(3), [0, 1, 0])
    with pytest.raises(mf.TreeError, match="categorical_features"):
        from_sklearn(model)
