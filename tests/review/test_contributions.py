"""Contributions are Shapley values: by their definition, and by the `shap` package."""

import pickle
from itertools import combinations
from math import comb, log

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import melon_fp as mf
from melon_fp import strategies
from melon_fp.tiers import forced

MELONS = mf.datasets.watermelon("3.0", language="en")


def expected(node, row, known, positive):
    """The prediction when only some columns are known, and the rest go as training rows did."""
    own = node.distribution[positive] if node.distribution else node.label
    if not node.children:
        return own
    column = node.schema.columns[node.schema.names.index(node.feature)]
    if node.feature not in known:
        shares = [child.weight / node.weight for child in node.children]
    elif (value := row[node.feature]) is None:
        shares = node.shares
    elif isinstance(node, mf.ThresholdSplit):
        shares = [value <= node.threshold, value > node.threshold]
    elif value not in column.categories or not any(shares := [value in g for g in node.groups]):
        return own
    return sum(
        s * expected(c, row, known, positive) for s, c in zip(shares, node.children, strict=True)
    )


def by_definition(tree, row, positive):
    def gain(name, known):
        return expected(tree, row, {name, *known}, positive) - expected(tree, row, known, positive)

    return [
        sum(
            gain(name, known) / comb(len(row) - 1, size) / len(row)
            for size in range(len(row))
            for known in combinations(row.keys() - {name}, size)
        )
        for name in row
    ]


@given(st.data())
def test_they_match_brute_force_over_subsets(data):
    sample = data.draw(strategies.samples(task=None))
    tree = mf.grow(sample.table(), data.draw(strategies.recipes(sample)))
    rows = data.draw(st.lists(strategies.rows(sample), min_size=1, max_size=4))
    found = mf.contributions(tree, rows, unseen="allow")
    truth = [
        by_definition(tree, dict(zip(sample.columns, r, strict=True)), found.positive) for r in rows
    ]
    assert np.asarray(found) == pytest.approx(np.array(truth), abs=1e-9)


@pytest.fixture(scope="module")
def gappy():
    random = np.random.default_rng(0)
    x = random.normal(size=(300, 7))
    y = x[:, 0] * x[:, 1] + x[:, 2:].sum(axis=1)
    x[random.random(x.shape) < 0.15] = np.nan
    return x, y


@pytest.mark.parametrize("tier", ["plain", "compiled"])
def test_a_deep_tree_that_tests_columns_again_matches_brute_force(gappy, tier):
    x, y = gappy
    tree = mf.grow(mf.table(x, y, task="regression"), mf.ID3(max_depth=9, min_samples_leaf=6))
    with forced(tier):
        found = np.asarray(mf.contributions(tree, x if tier == "compiled" else x[-2:]))[-1]
    row = {f"x{at}": None if v != v else v for at, v in enumerate(x[-1])}
    assert found == pytest.approx(by_definition(tree, row, None), abs=1e-12)


@pytest.mark.parametrize("positive", [True, False])
@pytest.mark.parametrize("boost", [mf.adaboost, mf.gradient_boost])
def test_boosted_contributions_add_up_to_the_log_odds_with_shared_gaps(gappy, boost, positive):
    x, y = gappy
    model = boost(mf.table(x, (y > 0).tolist()), mf.ID3(max_depth=2), rounds=5)
    found = mf.contributions(model, x, positive=positive)
    odds = [log(p[positive] / p[not positive]) for p in mf.predict_proba_many(model, x)]
    assert found.scale == "log odds"
    assert found.base + np.asarray(found).sum(axis=1) == pytest.approx(odds)


@pytest.mark.parametrize("boost", [mf.adaboost, mf.gradient_boost])
def test_the_scores_of_many_classes_give_the_probabilities(gappy, boost):
    x, y = gappy
    model = boost(mf.table(x, np.digitize(y, [-1, 1])), mf.ID3(max_depth=2), rounds=3)
    each = [mf.contributions(model, x, positive=label) for label in model.schema.classes]
    powers = np.exp([found.base + np.asarray(found).sum(axis=1) for found in each]).T
    chances = [[*p.values()] for p in mf.predict_proba_many(model, x)]
    assert powers / powers.sum(axis=1, keepdims=True) == pytest.approx(np.array(chances))


@pytest.mark.parametrize(
    ("criterion", "link"), [("squared_error", np.asarray), ("poisson", np.exp)]
)
def test_boosted_amounts_add_up(gappy, criterion, link):
    x, y = gappy
    table = mf.table(x, np.abs(y), task="regression")
    model = mf.gradient_boost(table, mf.CART(criterion=criterion, max_depth=3), rounds=4)
    found = mf.contributions(model, x)
    assert link(found.base + np.asarray(found).sum(axis=1)) == pytest.approx(
        mf.predict_many(model, x)
    )


def test_they_equal_those_of_shap_on_a_converted_tree(gappy):
    shap = pytest.importorskip("shap")
    from sklearn.tree import DecisionTreeClassifier

    from melon_fp.sklearn import from_sklearn

    x, y = gappy
    theirs = DecisionTreeClassifier(random_state=0).fit(x, y > 0)
    found = mf.contributions(from_sklearn(theirs), x, positive=True)
    assert np.asarray(found) == pytest.approx(shap.TreeExplainer(theirs).shap_values(x)[..., 1])


def test_it_is_a_frozen_value_that_reads_as_words_and_as_a_frame():
    tree = mf.grow(MELONS, mf.ID3())
    rows = [{"texture": "clear", "density": 0.25, "touch": None}]
    found = mf.contributions(tree, rows)
    assert found == pickle.loads(pickle.dumps(found)) != mf.contributions(tree, rows, positive="no")
    assert not np.asarray(found).flags.writeable
    assert list(pd.DataFrame(found.records)) == list(MELONS.columns)
    assert found.reasons(0, top=1).startswith(
        "The probability of yes is 0, against 0.4706 on average: density is 0.25 (-0."
    )
    assert "density为0.25" in found.reasons(0, language="zh")


def test_a_leaf_and_no_rows_have_nothing_to_explain():
    found = mf.contributions(mf.grow(MELONS, mf.ID3(max_depth=0)), MELONS[:1])
    assert found.reasons(0) == "The probability of yes is 0.4706, against 0.4706 on average."
    assert np.asarray(mf.contributions(mf.grow(MELONS, mf.ID3()), [])).shape == (0, 8)


def test_text_stays_text_in_a_notebook():
    table = mf.table([("<b>",), ("c",)], ["a", "b"])
    assert "&lt;b&gt;" in mf.contributions(mf.grow(table, mf.ID3()), table)._repr_html_()


def test_sums_of_columns_and_unknown_classes_are_refused():
    grid = [(x, y) for x in range(6) for y in range(6)]
    with pytest.raises(mf.TreeError, match="sum of columns"):
        mf.contributions(mf.grow(mf.table(grid, [x + y > 5 for x, y in grid]), mf.Oblique()), grid)
    with pytest.raises(mf.OptionError, match="positive"):
        mf.contributions(mf.grow(MELONS, mf.ID3()), MELONS, positive="ripe")


@pytest.mark.parametrize("recipe", [mf.CART(max_depth=5), mf.ID3(max_depth=4)])
def test_a_large_batch_gives_what_its_rows_give(recipe):
    random = np.random.default_rng(1)
    x = random.normal(size=(2500, 3))
    y, kinds = x.prod(axis=1), random.choice(["a", "b", "c", "new"], 2500, p=[0.4, 0.4, 0.19, 0.01])
    x[random.random(x.shape) < 0.05] = np.nan
    frame = pd.DataFrame(x, columns=list("xyz")).assign(kind=kinds)
    known = kinds != "new"
    tree = mf.grow(mf.table(frame[known], (y + (kinds == "a"))[known], task="regression"), recipe)
    whole = np.asarray(mf.contributions(tree, frame, unseen="allow"))
    few = [
        mf.contributions(tree, frame[at : at + 250], unseen="allow") for at in range(0, 2500, 250)
    ]
    assert whole == pytest.approx(np.vstack([*map(np.asarray, few)]), abs=1e-12)


@pytest.mark.parametrize("learn", [mf.grow, mf.random_forest, mf.adaboost, mf.gradient_boost])
@pytest.mark.parametrize("class_weight", [None, {"yes": 9}])
def test_reasons_say_when_the_classes_are_weighted(learn, class_weight):
    melons = mf.datasets.watermelon("3.0", language="en")
    found = mf.contributions(learn(melons, mf.CART(max_depth=1, class_weight=class_weight)), melons)
    assert ("class-weighted" in found.reasons(0)) == bool(class_weight)
