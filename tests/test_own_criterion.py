"""A function as the criterion: against the built-in ones, and against trying every split."""

import math
import re
from itertools import product

import numpy as np
import pytest
from attrs import evolve
from hypothesis import given
from hypothesis import strategies as st

import melon_fp as mf
from melon_fp import tiers
from melon_fp.errors import OptionError
from melon_fp.sklearn import TreeClassifier, TreeRegressor
from tests.strategies import jobs, samples
from tests.trees import close, nodes, outline

MELONS = mf.datasets.watermelon("3.0", language="en")


def shares(weights):
    return [weight / sum(weights) for weight in weights]


def entropy(weights):
    return -sum(p * math.log2(p) for p in shares(weights) if p)


def gini(weights):
    return 1 - sum(p * p for p in shares(weights))


def tsallis(weights):
    return 2 * (sum(math.sqrt(p) for p in shares(weights)) - 1)


def misclassification(weights):
    return 1 - max(shares(weights))


def lopsided(weights):
    """It is not concave, tells the classes apart, and depends on the size of the weights."""
    return math.sin(weights[0] + 2 * weights[1] + 3 * weights[2]) ** 2


TWINS = {"entropy": entropy, "gini": gini}


def assert_same(ours, built_in):
    assert outline(ours) == outline(built_in)
    assert [n.impurity for n in nodes(ours)] == close([n.impurity for n in nodes(built_in)])


def mixed(size, seed, gaps=0.0):
    rng = np.random.default_rng(seed)
    x, y, kind = rng.random(size), rng.integers(6, size=size), rng.integers(5, size=size)
    labels = (2 * x + y / 3 + kind % 2 + rng.random(size)).astype(int) % 3
    rows = zip(x.tolist(), y.tolist(), ["abcde"[k] for k in kind], strict=True)
    rows = [[None if rng.random() < gaps else cell for cell in row] for row in rows]
    weights = rng.choice([0.3, 1.0, 2.7], size)
    return mf.table(rows, labels.tolist(), weights=weights, classes=[0, 1, 2])


@given(jobs(samples(task="classification"), criterion=st.sampled_from(list(TWINS))))
def test_entropy_and_gini_as_functions_grow_the_built_in_trees(job):
    table, recipe = job[0].table(), job[1]
    own = evolve(recipe, criterion=TWINS[recipe.criterion])
    assert_same(mf.grow(table, own), mf.grow(table, recipe))


@pytest.mark.parametrize(
    "recipe",
    [
        mf.ID3(max_depth=3, class_weight="balanced", min_samples_leaf=4),
        mf.CART(max_leaf_nodes=9, min_impurity_decrease=0.005),
        mf.CART(max_depth=4, max_features=1, seed=3),
        mf.CART(max_depth=4, monotone=mf.Monotone(up=["x0"], positive=2)),
        mf.J48(criterion="entropy", max_depth=3),
        mf.Oblique(max_depth=3),
    ],
    ids=repr,
)
def test_every_option_holds_while_other_kernels_are_compiled(recipe):
    table, validation = mixed(250, 1, gaps=0.1), mixed(100, 2)
    own = evolve(recipe, criterion=TWINS[recipe.criterion])
    with tiers.forced("compiled"):
        assert_same(mf.grow(table, own), mf.grow(table, recipe))
        assert_same(*(mf.grow(table, each, validation=validation) for each in (own, recipe)))


def every_split(table, binary):
    """Yield each split as a branch for every row, with -1 for a gap."""
    for column, values in zip(table.schema.columns, zip(*table.rows, strict=True), strict=True):
        known = sorted({value for value in values if value is not None})
        if not column.categories:
            ways = [[int(value > cut) for value in known] for cut in known]
        else:
            ways = product((0, 1), repeat=len(known)) if binary else [range(len(known))]
        for way in ways:
            if len(set(way)) > 1:
                branch = dict(zip(known, way, strict=True))
                yield column.name, np.array([branch.get(value, -1) for value in values])


@pytest.mark.parametrize("impurity", [tsallis, misclassification, lopsided])
@pytest.mark.parametrize("binary", [False, True])
@pytest.mark.parametrize("absent", [None, 0])
def test_each_feature_gains_what_trying_every_split_finds(impurity, binary, absent):
    table = mixed(160, 3, gaps=0.1)
    table = table.take([i for i, label in enumerate(table.labels) if label != absent])
    labels, weights = np.array(table.labels), np.array(table.weights)

    def cost(rows):
        counts = np.bincount(labels[rows], weights[rows], 3).tolist()
        return sum(counts) * impurity(counts) / weights.sum()

    best = dict.fromkeys(table.columns, 0.0)
    for name, branch in every_split(table, binary):
        after = sum(cost(branch == each) for each in set(branch) - {-1})
        best[name] = max(best[name], cost(branch >= 0) - after)
    recipe = mf.ID3(criterion=impurity, branching="binary" if binary else "multiway", max_depth=1)
    assert {each.feature: each.gain for each in mf.candidates(table, recipe)} == close(best)
    assert mf.grow(table, recipe).feature == max(best, key=best.get)


@pytest.mark.parametrize("unit", [1e-30, 1.0, 1e30])
def test_the_function_sees_real_weights_in_the_order_of_the_classes(unit):
    seen = set()
    weights = [unit, 2 * unit, 4 * unit]
    table = mf.table([[0], [1], [2]], list("cab"), weights=weights, classes=list("abc"))
    recipe = mf.ID3(criterion=lambda w: seen.add(w) or gini(w), class_weight={"b": 2})
    assert len(list(mf.leaves(mf.grow(table, recipe)))) == 3
    rounded = {tuple(round(weight / unit, 9) for weight in each) for each in seen}
    assert rounded == {(2, 8, 1), (0, 0, 1), (2, 8, 0), (2, 0, 1), (0, 8, 0), (2, 0, 0)}


def test_a_split_that_raises_the_impurity_is_not_made():
    table = mf.table([[0], [1]], ["a", "b"])
    assert isinstance(mf.grow(table, mf.ID3(criterion=lambda w: 1 / sum(w))), mf.Leaf)


def test_ensembles_pruning_and_estimators_take_it():
    own, built_in = mf.CART(criterion=gini, max_depth=2), mf.CART(max_depth=2)
    for learn in (
        lambda recipe: mf.random_forest(MELONS, recipe, trees=4).trees,
        lambda recipe: mf.adaboost(MELONS, recipe, rounds=3).trees,
        lambda recipe: [mf.prune_cost_complexity(mf.grow(MELONS, recipe), 0.17)],
        lambda recipe: [mf.prune_pessimistic(mf.grow(MELONS, recipe), MELONS)],
        lambda r: [TreeClassifier(criterion=r.criterion).fit(MELONS.rows, MELONS.labels).tree_],
    ):
        for ours, theirs in zip(learn(own), learn(built_in), strict=True):
            assert_same(ours, theirs)


def test_the_tree_is_saved_without_the_function():
    tree = mf.grow(MELONS, mf.ID3(criterion=lambda weights: tsallis(weights)))
    assert tree.purpose.criterion is None
    assert mf.from_json(mf.to_json(tree)) == tree


def test_a_forced_split_keeps_the_decision_rule():
    def forced(recipe):
        tree = mf.relabel(mf.grow(MELONS, recipe), positive="no", cutoff=0.1)
        return mf.force_split(tree, [0], MELONS, recipe, feature="touch")

    assert_same(forced(mf.ID3(criterion=entropy, max_depth=2)), forced(mf.ID3(max_depth=2)))


@pytest.mark.parametrize("missing", ["share", "learn"])
def test_the_worksheet_works_out_the_function(missing):
    table = mixed(60, 4, gaps=0.1)
    ours, theirs = (
        mf.worksheet(table, mf.CART(criterion=each, missing=missing), max_rows=4).splitlines()
        for each in (gini, "gini")
    )

    def numbers(lines):
        return [float(each) for each in re.findall(r"[\d.]*\d", " ".join(lines))]

    assert numbers(ours) == pytest.approx(numbers(theirs), abs=1.1e-4)
    recipe = mf.CART(criterion=tsallis, missing=missing)
    sheet = mf.worksheet(table, recipe)
    falls = [line[-6:] for line in sheet.splitlines() if line.startswith("- Fall in impurity")]
    assert falls == [f"{each.gain:.4f}" for each in mf.candidates(table, recipe)]
    assert "own impurity" in sheet
    assert "Gini" not in sheet


@pytest.mark.parametrize(
    ("function", "words"),
    [
        (lambda w: None, "returned None"),
        (lambda w: math.nan, "returned nan"),
        (lambda w: math.inf, "returned inf"),
        (lambda w: -1, "returned -1"),
        (lambda w: w, r"returned \(8.0, 9.0\)"),
        (lambda w: -sum(p * math.log(p) for p in shares(w)), "raised ValueError.*some may be 0"),
        (lambda left, right: 0, "raised TypeError.*one sequence"),
        (mf.entropy, "takes labels.*criterion='entropy'"),
        (mf.gini, "takes labels.*criterion='gini'"),
        (3, "function of the class weights"),
    ],
)
def test_a_bad_function_is_explained(function, words):
    with pytest.raises(OptionError, match=words):
        mf.grow(MELONS, mf.ID3(criterion=function))


def test_it_is_refused_where_there_are_no_classes_to_measure():
    rows, values = [[0], [1]], [0.5, 1.5]
    with pytest.raises(OptionError, match="regression table"):
        mf.grow(mf.table(rows, values, task="regression"), mf.CART(criterion=gini))
    with pytest.raises(OptionError, match="regression table"):
        TreeRegressor(criterion=gini).fit(rows, values)
    with pytest.raises(OptionError, match="Gradient boosting"):
        mf.gradient_boost(MELONS, mf.CART(criterion=gini))
