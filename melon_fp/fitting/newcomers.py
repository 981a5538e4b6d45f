"""Keeping a tree useful for categories that it has not met.

A row with a new category stops at the first test of that column. A column with many categories
keeps getting new ones, so its tests are better asked last.
"""

from collections.abc import Callable
from itertools import compress

import numpy as np
from attrs import evolve

from melon_fp.arrays import Flags
from melon_fp.data.schema import Y
from melon_fp.data.table import Table
from melon_fp.fitting.pooling import Pooling
from melon_fp.fitting.pricing import Prices
from melon_fp.pruning.cutting import replaced
from melon_fp.tree.nodes import Tree
from melon_fp.tree.packed import Packed
from melon_fp.tree.packing import pack, unpack
from melon_fp.tree.routing import route, visits

# The share of rows expected to bring a new category, beyond what the table itself foretells.
_DRIFT = 0.1
# On labels that are a coin's toss, the best cut seldom saves the price of so many leaves.
_CHANCE = 5


def best_for_newcomers(
    grown: Packed[Y],
    lesson: Table[Y],
    learn: Callable[[Table[Y]], Tree[Y]],
    pooling: Pooling[Y],
    prices: Prices,
    budget: int | None,
) -> Packed[Y]:
    """Return `grown` pruned, or a tree that asks for bands last if that should lose less."""
    free = prices.pruned(grown, budget)
    if not _asks_for_bands(free, pooling).any():
        return free
    new = min(1.0, _DRIFT + pooling.newcomers)
    # A test that goes above the bands costs a leaf, and only the newcomers gain by it. It must
    # also beat chance, which has the effect of the bands as noise to work with.
    price = max(prices.leaf / new, _CHANCE * prices.blind_leaf)
    top = pack(learn(lesson.select(compress(lesson.columns, ~pooling.banded))))
    top = prices._replace(leaf=price).pruned(top, budget and (budget + 1) // 2)
    regrown = _extended(unpack(top), lesson, lambda rows: unpack(prices.pruned(pack(learn(rows)))))
    last = prices.pruned(pack(regrown), budget)
    return min(free, last, key=lambda tree: _expected_cost(tree, pooling, prices, new))


def _extended(top: Tree[Y], table: Table[Y], learn: Callable[[Table[Y]], Tree[Y]]) -> Tree[Y]:
    """Return `top`, which has learnt its gaps from some of the columns, regrown at each leaf."""
    packed = pack(top)
    rows, nodes, _ = visits(route(packed.wiring, packed.features_of(table)))
    is_leaf = packed.tests.width == 0
    regrown = replaced(
        top, is_leaf, lambda leaf, _: learn(table.take(np.sort(rows[nodes == leaf])))
    )
    return evolve(regrown, schema=table.schema)


def _asks_for_bands(tree: Packed[Y], pooling: Pooling[Y]) -> Flags:
    return np.append(pooling.banded, False)[tree.tests.column]


def _expected_cost(tree: Packed[Y], pooling: Pooling[Y], prices: Prices, new: float) -> float:
    """Return a tree's loss and the price of its leaves, if a share of the rows are `new`."""
    leaves, losses = tree.tests.width == 0, prices.losses(tree)
    stops = leaves | _asks_for_bands(tree, pooling)
    reached = np.ones(len(stops), bool)
    for node, parent in enumerate(tree.parent[1:].tolist(), 1):  # Parents come first.
        reached[node] = reached[parent] and not stops[parent]
    loss = (1 - new) * losses[leaves].sum() + new * losses[reached & stops].sum()
    return float(loss + prices.leaf * leaves.sum())
