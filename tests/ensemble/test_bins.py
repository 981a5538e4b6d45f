"""Boosting on bins is exact where every value has its own, and keeps its trees ordinary."""

import numpy as np
import pandas as pd
import pytest

import melon_fp as mf
from melon_fp.tiers import forced


@pytest.fixture(scope="module")
def mixed():
    random = np.random.default_rng(0)
    x = random.normal(size=(600, 3)).round(1)
    kind = random.choice(list("abcde"), 600)
    y = x[:, 0] * x[:, 1] + x[:, 2] + 2 * (kind == "b") + random.normal(size=600)
    frame = pd.DataFrame(x, columns=list("xyz")).assign(kind=kind)
    gaps = (random.random(frame.shape) < 0.1) & [True, False, True, True]
    return mf.table(frame.mask(gaps), y, weights=random.random(600), task="regression")


@pytest.mark.parametrize(
    "options",
    [
        {"max_depth": 4},
        {"max_depth": 4, "min_samples_split": 150},
        {"max_leaf_nodes": 7},
        {"min_impurity_decrease": 0.03},
        {"max_depth": 3, "monotone": mf.Monotone(up=["z"], down=["x"])},
    ],
)
def test_a_bin_for_each_value_gives_the_exact_trees(mixed, options):
    binned, exact = (
        mf.gradient_boost(mixed, mf.CART(**options), rounds=3, max_bins=bins)
        for bins in (255, None)
    )
    assert mf.predict_array(binned, mixed) == pytest.approx(mf.predict_array(exact, mixed))
    assert dict(mf.importances(binned)) == pytest.approx(dict(mf.importances(exact)))
    blank = [dict.fromkeys(mixed.columns)]
    assert mf.predict_many(binned, blank) == pytest.approx(mf.predict_many(exact, blank))


def test_few_bins_give_few_cuts_and_trees_that_route_as_they_grew(mixed):
    recipe = mf.CART(max_depth=5, min_samples_leaf=9)
    [tree] = mf.gradient_boost(mixed, recipe, rounds=1, max_bins=4).trees
    edges = mf.fold_tree(
        tree,
        lambda node, below: {
            *(node.between[:1] if getattr(node, "feature", 0) == "y" else ())
        }.union(*below),
    )
    leaves = mf.leaf_of(tree, mixed)
    assert 0 < len(edges) <= 3
    assert np.bincount(leaves).min() >= 9
    assert np.bincount(leaves, mixed.weights) == pytest.approx([x.weight for x in mf.leaves(tree)])


def test_the_tier_and_the_order_of_the_rows_change_nothing(mixed):
    model, shuffled = mf.gradient_boost(mixed, rounds=2, max_bins=16), mixed[::-1]
    with forced("plain"):
        assert mf.gradient_boost(mixed, rounds=2, max_bins=16) == model
    again = mf.gradient_boost(shuffled, rounds=2, max_bins=16)
    assert mf.predict_array(again, mixed) == pytest.approx(mf.predict_array(model, mixed))
    assert mf.ensemble_from_json(mf.to_json(model)) == model


def test_a_first_split_that_gains_nothing_is_made():
    xor = mf.table([(0, 0), (0, 1), (1, 0), (1, 1)], [0, 1, 1, 0])
    assert mf.accuracy(mf.gradient_boost(xor, mf.CART(max_depth=2), rounds=3), xor) == 1


@pytest.mark.parametrize("bins", [1, 256, 2.5])
def test_max_bins_is_checked(mixed, bins):
    with pytest.raises(mf.OptionError, match="max_bins"):
        mf.gradient_boost(mixed, max_bins=bins)


_EVEN = np.linspace(1, 2, 4000)


@pytest.mark.parametrize(
    ("x", "wanted"),
    [
        pytest.param(np.append(_EVEN, [-999] * 3), lambda x: x < 0, id="a rare code"),
        pytest.param(_EVEN**40, lambda x: x == x.max(), id="a tail"),
        pytest.param(np.append(_EVEN, [1.5] * 99), lambda x: x == 1.5, id="a common value"),
    ],
)
def test_bins_set_apart_what_stands_out(x, wanted):
    table = mf.table(x[:, None], wanted(x) * 1.0, task="regression")
    model = mf.gradient_boost(table, mf.CART(), rounds=1, learning_rate=1, l2=0)
    assert mf.rmse(model, table) < 1e-9


@pytest.mark.parametrize(("rest", "weight"), [(np.zeros(30_000), 1), (_EVEN - 2, 1e-4)])
def test_bins_are_not_spent_on_one_value_or_on_light_rows(rest, weight):
    x = np.append(_EVEN[::10], rest)
    table = mf.table(x[:, None], x, weights=np.where(x > 0, 1, weight), task="regression")
    model = mf.gradient_boost(table, mf.CART(), rounds=1, learning_rate=1, l2=0)
    assert len(set(mf.predict_many(model, x[:400, None]))) > 150
