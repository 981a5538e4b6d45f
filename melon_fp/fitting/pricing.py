"""What a node loses and what a leaf costs, both in mistakes on real rows."""

from typing import NamedTuple

import numpy as np

from melon_fp.arrays import Floats
from melon_fp.data.schema import Y
from melon_fp.data.table import Table, arrays, reweighted
from melon_fp.fitting.budget import best_splits
from melon_fp.fitting.teaching import Lesson
from melon_fp.tree.packed import Packed, keep_splits

# The mistakes that a leaf must save: so many, and more where noise gives chance more to work with.
_PRICE, _PRICE_OF_NOISE = 0.8, 0.6
# For regression it must save this many rows' worth of noise, times the fourth root of the rows.
_REGRESSION_PRICE = 0.7
# A bit of log loss counts as this part of a mistake, so better probabilities can pay for a leaf.
_PER_BIT = 0.1


class Prices(NamedTuple):
    """The terms on which trees of one lesson are pruned."""

    leaf: float
    blind_leaf: float  # the price if the columns explained nothing
    cases_per_weight: float
    mistakes: Floats  # true class × predicted class

    def losses(self, tree: Packed[object]) -> Floats:
        """Return each node's loss as a leaf."""
        _, weight, impurity, distribution, _ = tree.statistics
        size = weight * self.cases_per_weight
        if not tree.schema.classes:
            return size * impurity
        error = (distribution.dense() / stakes(self.mistakes) @ self.mistakes).min(axis=1)
        return np.asarray(size * (error + _PER_BIT * impurity))

    def pruned(self, tree: Packed[Y], budget: int | None = None) -> Packed[Y]:
        """Return the tree with the leaves that pay for themselves."""
        return keep_splits(tree, best_splits(tree, self.losses(tree), self.leaf, budget))


def prices_for(grown: Packed[Y], lesson: Lesson[Y], mistakes: Floats) -> Prices:
    """Return the prices, given any tree that was grown on the whole lesson."""
    _, weight, impurity, distribution, counts = grown.statistics
    if grown.schema.classes:
        rows = counts.row(0) / stakes(mistakes)
        blind = 1 - rows.max() / rows.sum()
        noise = np.array([lesson.noise, blind])
        # Noise matters as far as the forest does no better than naming the commonest class.
        unexplained = noise / max(blind, lesson.noise, 1e-12)
        prices = _PRICE + _PRICE_OF_NOISE * noise * unexplained * lesson.cases**0.5
        # Where one class is rare there is less to learn, and each leaf's part of it is smaller.
        prices *= min(1.0, impurity[0]) ** 0.5
        # A row of a boosted class saves many mistakes by itself (Kish's design effect).
        held = rows > 0
        prices *= (distribution.row(0)[held] ** 2 @ (rows.sum() / rows[held])) ** 0.5
    else:
        prices = _REGRESSION_PRICE * np.array([lesson.noise, impurity[0]]) * lesson.cases**0.25
    leaf, blind_leaf = prices.tolist()
    return Prices(leaf, blind_leaf, lesson.cases / weight[0], mistakes)


def stakes(mistakes: Floats) -> Floats:
    """Return the mean cost of mistaking each class (Breiman's altered priors)."""
    return mistakes.sum(axis=1) / (len(mistakes) - 1) if len(mistakes) > 1 else np.ones(1)


def weighted_by_cost(table: Table[Y], mistakes: Floats) -> Table[Y]:
    """Return the table with each row's weight times the stake of its class."""
    _, targets, weights = arrays(table)
    if not table.schema.classes:
        return table
    return reweighted(table, weights * stakes(mistakes)[targets.astype(np.int64)])
