"""Grow one tree on a forest's lesson, and keep the leaves that pay for themselves."""

from numbers import Integral
from typing import Literal, TypeVar

import numpy as np
from attrs import evolve

from melon_fp.arrays import Floats
from melon_fp.data.table import Table, arrays, reweighted
from melon_fp.errors import DataError, OptionError
from melon_fp.fitting.budget import best_splits
from melon_fp.fitting.teaching import Lesson, lesson_for
from melon_fp.growth.collapsing import keep_splits
from melon_fp.growth.grower import grow
from melon_fp.growth.job import prepare
from melon_fp.growth.recipe import CART, ClassWeights
from melon_fp.pruning.deciding import Costs, cost_matrix, with_labels
from melon_fp.pruning.recounting import recounted
from melon_fp.tree.nodes import Tree
from melon_fp.tree.packed import Packed
from melon_fp.tree.packing import pack
from melon_fp.tree.unpacking import unpack
from melon_fp.tree.voting import verdicts_of

Y = TypeVar("Y")

# The mistakes that a leaf must save: so many, and more where noise gives chance more to work with.
_PRICE, _PRICE_OF_NOISE = 0.8, 0.6
# For regression it must save this many rows' worth of noise, times the fourth root of the rows.
_REGRESSION_PRICE = 0.7
# A bit of log loss counts as this part of a mistake, so better probabilities can pay for a leaf.
_PER_BIT = 0.1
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
    if max_leaves is not None and not (isinstance(max_leaves, Integral) and max_leaves >= 1):
        raise OptionError(f"max_leaves must be a whole number from 1 up; got {max_leaves!r}.")
    job = prepare(table, CART(criterion="entropy", class_weight=class_weight, seed=seed), threads)
    mistakes = cost_matrix(table.schema, costs)
    spread = job.targets.max() / 2 - job.targets.min() / 2
    if spread and not 1e-140 < spread < 1e140:
        raise DataError(f"The targets span {spread:.0e}, too far from 1 to square. Rescale them.")
    boosts = dict(zip(table.schema.classes, job.class_weights.tolist(), strict=True)) or None

    lesson = lesson_for(table, seed, job.threads)
    # A node with less than one real row's worth of the lesson could not pay for a leaf.
    least = max(2, int(len(lesson.table) / lesson.cases))
    recipe = CART(criterion="entropy", class_weight=boosts, min_samples_split=least)
    grown = pack(grow(_weighted_by_cost(lesson.table, mistakes), recipe, threads=threads))
    losses, price = _losses_and_price(grown, lesson, mistakes)
    price *= 1 if max_leaves is None else _DISCOUNT
    tree = _with_real_counts(grown, recounted(grown, table, job), mistakes)
    tree = keep_splits(tree, best_splits(tree, losses, price, max_leaves))
    if costs is not None:
        savings = -tree.statistics.distribution @ (mistakes / mistakes.max())
        tree = with_labels(tree, verdicts_of(tree.schema, savings))
    return unpack(tree)


def _stakes(mistakes: Floats) -> Floats:
    """Return the mean cost of mistaking each class (Breiman's altered priors)."""
    return mistakes.sum(axis=1) / (len(mistakes) - 1) if len(mistakes) > 1 else np.ones(1)


def _weighted_by_cost(table: Table[Y], mistakes: Floats) -> Table[Y]:
    _, targets, weights = arrays(table)
    if not table.schema.classes:
        return table
    return reweighted(table, weights * _stakes(mistakes)[targets.astype(np.int64)])


def _losses_and_price(
    grown: Packed[Y], lesson: Lesson[Y], mistakes: Floats
) -> tuple[Floats, float]:
    """Return each node's loss as a leaf, and the price of a leaf, both in real rows."""
    _, weight, impurity, distribution, counts = grown.statistics
    size = weight * (lesson.cases / weight[0])
    if not grown.schema.classes:
        return size * impurity, _REGRESSION_PRICE * lesson.noise * lesson.cases**0.25
    error = (distribution / _stakes(mistakes) @ mistakes).min(axis=1)
    # Noise matters as far as the forest does no better than naming the commonest class.
    rows = counts[0] / _stakes(mistakes)
    unexplained = lesson.noise / max(1 - rows.max() / rows.sum(), lesson.noise, 1e-12)
    price = _PRICE + _PRICE_OF_NOISE * lesson.noise * unexplained * lesson.cases**0.5
    # Where one class is rare there is less to learn, and each leaf's part of it is smaller.
    return size * (error + _PER_BIT * impurity), price * min(1.0, impurity[0]) ** 0.5


def _with_real_counts(taught: Packed[Y], real: Packed[Y], mistakes: Floats) -> Packed[Y]:
    """Return the tree with the table's own figures, but the lesson's predictions below the root."""
    outputs = taught.outputs.copy()
    if classes := len(taught.schema.classes):
        outputs /= _stakes(mistakes)
        outputs /= outputs.sum(axis=1, keepdims=True)
    outputs[0] = real.outputs[0]
    statistics = real.statistics._replace(
        target=verdicts_of(real.schema, outputs), distribution=outputs[:, :classes]
    )
    return evolve(real, between=taught.between, statistics=statistics)
