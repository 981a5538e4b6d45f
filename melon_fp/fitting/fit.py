"""Grow one tree on a forest's lesson, and keep the leaves that pay for themselves."""

from functools import partial
from typing import Literal

from attrs import evolve

from melon_fp.arrays import Floats, Sparse
from melon_fp.checks import whole
from melon_fp.data.schema import Y
from melon_fp.data.table import Table
from melon_fp.errors import DataError
from melon_fp.fitting.budget import best_splits
from melon_fp.fitting.newcomers import best_for_newcomers
from melon_fp.fitting.pooling import pooled
from melon_fp.fitting.pricing import Prices, prices_for, stakes, weighted_by_cost
from melon_fp.fitting.regrouping import regrouped
from melon_fp.fitting.sample import sample_of
from melon_fp.fitting.teaching import lesson_for
from melon_fp.growth.grower import grow
from melon_fp.growth.job import Job, prepare
from melon_fp.growth.recipe import CART
from melon_fp.pruning.recounting import recounted
from melon_fp.tree.nodes import Tree
from melon_fp.tree.packed import Packed, keep_splits
from melon_fp.tree.packing import pack, unpack
from melon_fp.tree.purpose import (
    ClassWeights,
    Costs,
    Purpose,
    check_classes,
    cost_matrix,
    decide,
    with_rule,
)

# Under a budget, size has its limit already.
_DISCOUNT = 0.3


def fit(
    table: Table[Y],
    *,
    max_leaves: int | None = None,
    class_weight: ClassWeights | Literal["balanced"] | None = None,
    costs: Costs | None = None,
    seed: int = 0,
    threads: int | None = None,
) -> Tree[Y]:
    """Return the most accurate small tree that we can find, with one feature in each test.

    `costs` maps (true class, predicted class) to what that mistake costs, where others cost 1.
    A node's `counts` are the table's own rows, and its `distribution` is smoothed.

    >>> from melon_fp import datasets
    >>> fit(datasets.watermelon("2.0", language="en"), max_leaves=2).groups
    (('clear',), ('slightly blurry', 'blurry'))
    """
    if max_leaves is not None:
        whole(1).check(max_leaves=max_leaves)
    job = prepare(table, CART(criterion="entropy", class_weight=class_weight, seed=seed), threads)
    purpose = with_rule(job.purpose, Purpose(costs=costs))
    check_classes(purpose, table.schema.classes)
    mistakes = cost_matrix(purpose, table.schema.classes)
    spread = job.targets.max() / 2 - job.targets.min() / 2
    if spread and not 1e-140 < spread < 1e140:
        raise DataError(f"The targets span {spread:.0e}, too far from 1 to square. Rescale them.")

    taught, prices = _taught(table, job, mistakes, max_leaves)
    tree = _with_real_counts(
        taught, recounted(taught, evolve(job, purpose=purpose), job.cells.T), mistakes
    )
    tree = keep_splits(tree, best_splits(tree, prices.losses(taught), prices.leaf, max_leaves))
    return unpack(tree)


def _taught(
    table: Table[Y], job: Job[Y], mistakes: Floats, budget: int | None
) -> tuple[Packed[Y], Prices]:
    """Return a tree with the lesson's figures, and the prices at which it has been pruned."""
    sample = sample_of(table, job.threads)
    pooling = pooled(sample, job.threads)
    lesson = lesson_for(pooling.sample if pooling else sample, job.recipe.seed, job.threads)
    boosts = dict(zip(table.schema.classes, job.class_weights.tolist(), strict=True)) or None
    # A node with less than one real row's worth of the lesson could not pay for a leaf.
    least = max(2, int(len(lesson.table) / lesson.cases))
    recipe = CART(criterion="entropy", class_weight=boosts, min_samples_split=least)
    learn = partial(grow, recipe=recipe, threads=job.threads)
    rows = weighted_by_cost(lesson.table, mistakes)
    grown = pack(learn(rows))
    prices = prices_for(grown, lesson, mistakes)
    if budget is not None:
        prices = prices._replace(leaf=prices.leaf * _DISCOUNT)
    if not pooling:
        return prices.pruned(grown), prices
    best = best_for_newcomers(grown, rows, learn, pooling, prices, budget)
    return pack(regrouped(unpack(best), pooling.sources, table.schema)), prices


def _with_real_counts(taught: Packed[Y], real: Packed[Y], mistakes: Floats) -> Packed[Y]:
    """Return the tree with the table's own figures, but the lesson's predictions below the root."""
    outputs = taught.node_outputs.dense()
    if classes := len(taught.schema.classes):
        outputs /= stakes(mistakes)
        outputs /= outputs.sum(axis=1, keepdims=True)
    outputs[0] = real.node_outputs.row(0)
    statistics = real.statistics._replace(
        target=decide(real.purpose, real.schema.classes, outputs),
        distribution=Sparse.of(outputs[:, :classes]),
    )
    return evolve(real, between=taught.between, statistics=statistics)
