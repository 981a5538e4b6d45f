"""Cost-complexity pruning, against its definition and against scikit-learn."""

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import melon_fp as mf
from melon_fp import tiers
from tests.strategies import jobs
from tests.trees import close


def best_subtree(node, alpha, total):
    """Return the least cost of a subtree, and the fewest leaves that reach it."""
    as_leaf = node.impurity * node.weight / total + alpha
    below = [best_subtree(child, alpha, total) for child in node.children]
    cost = sum(cost for cost, _ in below)
    if not below or as_leaf <= cost * (1 + 1e-10):
        return as_leaf, 1
    return cost, sum(leaves for _, leaves in below)


@pytest.mark.parametrize("tier", ["plain", "compiled"])
@given(jobs())
def test_each_step_is_the_smallest_best_subtree(tier, job):
    sample, recipe = job
    tree = mf.grow(sample.table(), recipe)
    with tiers.forced(tier):
        path = mf.pruning_path(tree)
    assert (path[0].alpha, path[-1].n_leaves) == (0, 1)
    assert all(a.alpha < b.alpha and a.n_leaves > b.n_leaves for a, b in pairwise(path))
    ends = [step.alpha for step in path[1:]] + [path[-1].alpha + 1]
    for step, end in zip(path, ends, strict=True):
        for alpha in step.alpha, (step.alpha + end) / 2:
            cost, leaves = best_subtree(tree, alpha, tree.weight)
            assert len(mf.leaves(mf.prune_cost_complexity(tree, alpha))) == step.n_leaves == leaves
            assert step.impurity + alpha * leaves == close(cost)


@pytest.mark.parametrize("criterion", ["gini", "entropy", "squared_error"])
@pytest.mark.parametrize("seed", range(3))
def test_the_path_is_scikit_learns(criterion, seed):
    # One feature and unequal weights leave no ties, so both grow the same tree.
    rng = np.random.default_rng(seed)
    rows, weights = rng.permutation(300).reshape(-1, 1), rng.uniform(0.5, 2, 300)
    labels = np.sin(rows[:, 0] / 30) + rng.normal(size=300)
    if criterion == "squared_error":
        table = mf.table(rows, labels, weights=weights, task="regression")
        tree, theirs = mf.grow(table, mf.CART()), DecisionTreeRegressor()
    else:
        labels = np.digitize(labels, [-0.5, 0.5])
        tree = mf.grow(mf.table(rows, labels, weights=weights), mf.CART(criterion=criterion))
        theirs = DecisionTreeClassifier(criterion=criterion)
    expected = theirs.cost_complexity_pruning_path(rows, labels, sample_weight=weights)
    last_of_equals = np.append(np.diff(expected.ccp_alphas) > 1e-13, True)
    path = mf.pruning_path(tree)
    assert [step.alpha for step in path] == close(list(expected.ccp_alphas[last_of_equals]))
    assert [step.impurity for step in path] == close(list(expected.impurities[last_of_equals]))

    alpha = (path[-8].alpha + path[-7].alpha) / 2
    theirs.set_params(ccp_alpha=alpha).fit(rows, labels, sample_weight=weights)
    ours = mf.predict_many(mf.prune_cost_complexity(tree, alpha), rows)
    assert list(ours) == close(list(theirs.predict(rows)))


def test_tiny_targets_have_the_same_steps():
    rng = np.random.default_rng(0)
    rows, targets = rng.normal(size=(80, 2)), rng.normal(size=80)
    tables = (mf.table(rows, targets * scale, task="regression") for scale in (1, 1e-9))
    plain, tiny = (mf.pruning_path(mf.grow(table, mf.CART())) for table in tables)
    assert [step.n_leaves for step in plain] == [step.n_leaves for step in tiny]


def test_a_tree_without_impurities_is_refused_not_cut_to_a_leaf():
    by_hand = mf.ThresholdSplit("x", 0, (mf.Leaf("a"), mf.Leaf("b")))
    with pytest.raises(mf.TreeError, match="recount"):
        mf.prune_cost_complexity(by_hand, 0.01)


@pytest.mark.parametrize("alpha", [-0.1, float("nan"), "0.1", None])
def test_a_bad_alpha(alpha):
    with pytest.raises(mf.OptionError, match="alpha"):
        mf.prune_cost_complexity(mf.Leaf("a"), alpha)
