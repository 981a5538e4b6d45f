"""`melon compile`: a small job of every kind, which leaves all the kernels in the cache."""

from collections.abc import Iterator

import numpy as np

import melon_fp as mf
from melon_fp.tiers import forced


def rehearse() -> None:
    """Run each kernel on every type of array that it gets."""
    with forced("compiled"):
        for table in _tables():
            _use(table)
        # Sparse columns and the small nodes of a full regression tree have kernels of their own.
        dense = np.random.default_rng(0).normal(size=(2000, 12))
        for cells in dense, dense * (abs(dense) > 2):
            mf.grow(mf.table(cells, dense.sum(axis=1), task="regression"), mf.CART())


def _tables() -> Iterator[mf.Table[object]]:
    random = np.random.default_rng(0)
    numbers = random.normal(size=(600, 3))
    amounts = numbers.sum(axis=1) + random.normal(size=len(numbers))
    mixed = np.where(random.random(numbers.shape) < 0.1, np.nan, numbers)
    mixed[:, 0] = mixed[:, 0].round()
    # Weights that are absent, large and whole, or fractions are summed in different types.
    for cells, categorical, weights in [
        (numbers, [], None),
        (numbers, [], np.full(len(numbers), 1000)),
        (mixed, ["x0"], random.random(len(numbers))),
    ]:
        yield mf.table(cells, amounts > 0, categorical=categorical, weights=weights)
        yield mf.table(cells, amounts, task="regression", categorical=categorical, weights=weights)


def _use(table: mf.Table[object]) -> None:
    rows = np.array([row for row, _ in table], float)
    positive = True if table.schema.classes else None
    trees = [
        mf.fit(table, max_depth=3, monotone=mf.Monotone(up=("x1",), positive=positive)),
        mf.grow(table, mf.CART(missing="share", max_depth=4), validation=table),
        mf.grow_parts([table, table], mf.CART(max_depth=2), max_rows=10),
        mf.optimal_tree(table[:60], max_depth=3, leaf_cost=0.1).tree,
    ]
    if table.schema.classes:
        trees += [mf.prune_pessimistic(mf.grow(table, mf.J48()), table)]
    for tree in trees:
        mf.prune_cost_complexity(mf.post_prune(mf.recount(tree, table), table), 0.01)
        mf.segments(tree, table)
    for model in *trees, mf.random_forest(table, trees=2), mf.gradient_boost(table, rounds=2):
        for given in table, rows, rows[::100]:
            mf.predict_many(model, given)
            mf.contributions(model, given)
            if table.schema.classes:
                mf.predict_proba_array(model, given)
