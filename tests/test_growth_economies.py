"""What growth skips, copies or puts off for the sake of speed never shows in a tree."""

from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock

import numpy as np
import pytest
from attrs import evolve

import melon_fp as mf
from melon_fp import tiers
from melon_fp.arrays import read_only
from melon_fp.growth import frontier, grower, search, shortlist, sparse
from melon_fp.growth.job import prepare
from melon_fp.tree import nodes
from melon_fp.tree.packing import unpack

NEVER = 10**9
RECIPES = [mf.CART(), mf.CART(missing="share", min_samples_leaf=3), mf.C45(max_depth=6), mf.J48()]
both_tasks = pytest.mark.parametrize("task", ["classification", "regression"])
both_tiers = pytest.mark.parametrize(("tier", "size"), [("plain", 200), ("compiled", 3000)])


def made_up(size, task, zeros=0.0):
    """Return columns that are smooth, rounded, repeated, mirrored, constant and with gaps."""
    random = np.random.default_rng(size)
    x = random.normal(size=(size, 6))
    x[:, 1] = x[:, 1].round()
    x[random.random(x.shape) < zeros] = 0
    y = 3 * x.sum(axis=1) + random.normal(size=size)
    x[random.random(size) < 0.03, 2] = np.nan
    x = np.column_stack([x, x[:, 0], -x[:, 3], np.ones(size), random.integers(9, size=size)])
    labels = y.round(1) if task == "regression" else np.digitize(y, [-1, 1])
    return mf.table(x, labels, task=task, weights=random.integers(3, size=size))


def spy_on(monkeypatch, module, name):
    monkeypatch.setattr(module, name, spy := Mock(wraps=getattr(module, name)))
    return spy


@both_tiers
@both_tasks
@pytest.mark.parametrize("recipe", RECIPES, ids=repr)
def test_listing_unusual_cells_changes_no_tree(monkeypatch, recipe, task, tier, size):
    table, spy = made_up(size, task, zeros=0.93), spy_on(monkeypatch, search, "lists_of")
    with tiers.forced(tier):
        monkeypatch.setattr(sparse, "_FEWEST_CELLS", NEVER)
        expected = mf.grow(table, recipe)
        monkeypatch.setattr(sparse, "_FEWEST_CELLS", 0)
        assert mf.grow(table, recipe) == expected
    assert spy.called


def test_a_column_with_too_many_unusual_cells_for_its_list_is_read_whole(monkeypatch):
    table = made_up(4000, "classification", zeros=0.9)
    forest = mf.random_forest(table, mf.CART(), trees=12, threads=1)  # They share a frontier.
    monkeypatch.setattr(sparse, "_FEWEST_CELLS", NEVER)
    assert mf.random_forest(table, mf.CART(), trees=12, threads=1).trees == forest.trees


@both_tiers
@pytest.mark.parametrize("zeros", [0, 0.6])
@pytest.mark.parametrize("recipe", RECIPES[:3], ids=repr)
def test_a_shortlist_of_columns_changes_no_tree(monkeypatch, recipe, zeros, tier, size):
    table = made_up(size, "regression", zeros)
    with tiers.forced(tier):
        monkeypatch.setattr(shortlist, "_FEWEST_NODES", NEVER)
        expected = mf.grow(table, recipe)
        monkeypatch.setattr(shortlist, "_FEWEST_NODES", 0)
        assert mf.grow(table, recipe) == expected


@both_tasks
@pytest.mark.parametrize("most", [NEVER, 4000])
@pytest.mark.parametrize("recipe", [*RECIPES, mf.Oblique(max_depth=7, max_terms=2)], ids=repr)
def test_copying_the_rows_of_small_nodes_changes_no_tree(monkeypatch, recipe, most, task):
    table = made_up(1500, task)
    with tiers.forced("compiled"):
        expected = mf.grow(table, recipe), mf.grow(table[:999], recipe, validation=table[999:])
        spy = spy_on(monkeypatch, grower, "step")
        for name, value in ("_LARGE_TABLE", 0), ("_LEVELS_TO_GO", 1), ("_MOST_COPIED", most):
            monkeypatch.setattr(frontier, name, value)
        assert mf.grow(table, recipe) == expected[0]
        assert mf.grow(table[:999], recipe, validation=table[999:]) == expected[1]
    assert any(call.args[0].is_copy for call in spy.call_args_list)


def test_ranks_too_far_apart_for_short_keys_give_the_same_tree():
    job = prepare(table := made_up(3000, "classification"), mf.CART(), 1)
    with tiers.forced("compiled"):
        [tree] = grower.grow_jobs([evolve(job, ranks=read_only(job.ranks << 18))])
    assert unpack(tree) == mf.grow(table, mf.CART())


def test_nodes_are_made_once_and_only_when_they_are_read(monkeypatch):
    table, spy = made_up(200, "classification"), spy_on(monkeypatch, nodes, "inflate")
    tree = mf.grow(table, mf.CART())
    mf.accuracy(tree, table)
    assert not hasattr(tree, "groups")
    assert not spy.called
    assert tree.weight == sum(child.weight for child in tree.children)
    assert spy.call_count == 1


def test_threads_that_read_a_new_tree_get_the_same_nodes():
    tree = mf.grow(made_up(20_000, "regression"), mf.CART())
    with ThreadPoolExecutor(4) as pool:
        seen = list(pool.map(lambda _: tree.children, range(4)))
    assert all(children is tree.children for children in seen)
