"""The Poisson criterion, for counts and rates, wherever a criterion goes."""

import numpy as np
import pytest
from sklearn.metrics import mean_poisson_deviance
from sklearn.tree import DecisionTreeRegressor

import melon_fp as mf
from melon_fp.sklearn import TreeRegressor, from_sklearn
from melon_fp.tiers import forced
from tests.trees import close, nodes

POISSON = mf.CART(criterion="poisson", min_samples_leaf=20)


def claims(count, seed):
    random = np.random.default_rng(seed)
    cells, exposure = random.normal(size=(count, 4)).round(2), random.uniform(0.2, 2, count)
    rates = random.poisson(exposure * np.exp(cells[:, 0] - (cells[:, 1] > 0) - 0.5)) / exposure
    return cells, rates, exposure


def table_of(cells, rates, exposure):
    return mf.table(cells, rates, weights=exposure, task="regression")


TABLE, LATER = table_of(*claims(1500, 0)), table_of(*claims(1500, 1))


def deviance(model, table):
    said = mf.predict_many(model, table)
    return mean_poisson_deviance(table.labels, said, sample_weight=table.weights)


@pytest.mark.parametrize("seed", range(4))
def test_it_grows_and_prunes_scikit_learns_tree(seed):
    cells, rates, exposure = claims(3000, seed)
    peer = DecisionTreeRegressor(criterion="poisson", min_samples_leaf=20)
    tree, new = mf.grow(table_of(cells, rates, exposure), POISSON), cells
    assert list(mf.predict_many(tree, new)) == close(
        [*peer.fit(cells, rates, exposure).predict(new)]
    )
    assert tree.impurity == close(peer.tree_.impurity[0])
    assert list(mf.importances(tree).values()) == close([*peer.feature_importances_])
    assert from_sklearn(peer).purpose == tree.purpose
    peer.set_params(ccp_alpha=0.002).fit(cells, rates, exposure)
    assert len(mf.leaves(mf.prune_cost_complexity(tree, 0.002))) == peer.get_n_leaves()
    ours = TreeRegressor(method="cart", criterion="poisson", min_samples_leaf=20, ccp_alpha=0.002)
    assert [*ours.fit(cells, rates, exposure).predict(new)] == close([*peer.predict(new)])


@pytest.mark.parametrize("preset", [mf.CART, mf.ID3, mf.Oblique])
def test_no_leaf_has_a_rate_of_zero_on_either_tier(preset):
    cells, rates, exposure = claims(80, 0)
    cells[:, 2], cells[::7, 0] = cells[:, 2] // 1, np.nan
    table = mf.table(cells, rates, weights=exposure, task="regression", categorical=["x2"])
    trees = []
    for tier in "plain", "compiled":
        with forced(tier):
            trees.append(mf.grow(table, preset(criterion="poisson")))
    assert trees[0] == trees[1]
    assert trees[0].children
    assert min(node.label for node in nodes(trees[0])) > 0


def test_pruning_goes_by_deviance():
    tree = mf.grow(TABLE, POISSON)
    trace, pruned = mf.post_pruning_trace(tree, LATER), mf.post_prune(tree, LATER)
    assert trace[0].before == close(deviance(tree, LATER))
    assert min(step.after for step in trace) == close(deviance(pruned, LATER))
    early = mf.grow(TABLE, POISSON, validation=LATER)
    last = [step for step in mf.pre_pruning_trace(TABLE, POISSON, LATER) if step.made][-1]
    assert last.after == close(deviance(early, LATER))
    tuned = mf.tune_pruning(TABLE, POISSON, folds=3)
    assert tuned.chosen.scores.metric == "poisson"
    assert deviance(tuned.model, LATER) < deviance(tree, LATER)
    assert mf.recount(tree, TABLE).impurity == close(tree.impurity)


def test_the_worksheet_shows_the_fall_in_deviance():
    [winner] = [record for record in mf.candidates(TABLE, POISSON) if record.winner]
    sheet = mf.worksheet(TABLE, POISSON)
    assert f"= {winner.gain:.5g}\n" in sheet
    assert "Poisson deviance" in sheet
    assert "MSE" not in sheet


@pytest.mark.parametrize("learn", [mf.random_forest, mf.gradient_boost])
def test_ensembles_predict_rates_above_zero(learn):
    model = learn(TABLE, mf.CART(criterion="poisson", max_depth=3, min_samples_leaf=20))
    stump = mf.grow(TABLE, mf.CART(criterion="poisson", max_depth=1))
    assert deviance(model, LATER) < deviance(stump, LATER)
    said = mf.predict_many(mf.ensemble_from_json(mf.to_json(model)), TABLE)
    assert said == mf.predict_many(model, TABLE)
    assert np.dot(said, TABLE.weights) == pytest.approx(np.dot(TABLE.labels, TABLE.weights), 0.03)


def test_squared_error_may_be_named():
    assert mf.grow(TABLE, mf.CART(criterion="squared_error", max_depth=3)) == mf.grow(
        TABLE, mf.CART(max_depth=3)
    )


def test_what_it_cannot_mean_is_refused():
    with pytest.raises(mf.DataError, match="row 1 has -1"):
        mf.grow(mf.table([(0,), (1,)], [1, -1], task="regression"), POISSON)
    with pytest.raises(mf.OptionError, match="is for regression"):
        mf.grow(mf.datasets.watermelon("2.0"), POISSON)


@pytest.mark.parametrize("seed", range(4))
def test_fit_takes_counts_that_are_mostly_zero(seed):
    random = np.random.default_rng(seed)
    rows = random.normal(size=(300, 4))
    counts = random.poisson(np.exp(rows[:, 0] + 0.7 * rows[:, 1] - 1))
    table = mf.table(rows, counts, task="regression")
    assert min(leaf.label for leaf in mf.leaves(mf.fit(table, criterion="poisson"))) > 0
    assert min(leaf.label for leaf in mf.leaves(mf.fit(table))) >= 0


@pytest.mark.parametrize("size", [20, 100])
@pytest.mark.parametrize("seed", [0, 2])
def test_fit_sets_apart_a_group_with_no_events(size, seed):
    random = np.random.default_rng(seed)
    rows = random.integers(2, size=(size, 2))
    table = mf.table(rows, rows[:, 0] * random.poisson(20, size), task="regression")
    tree = mf.fit(table, criterion="poisson")
    assert 0 < mf.predict(tree, (0, 0)) < 1
    assert mf.predict(tree, (1, 0)) == pytest.approx(20, abs=4)
