"""Cost-complexity pruning (Breiman et al., 1984): the best subtree at each price per leaf."""

import math

import numpy as np
from attrs import frozen

from melon_fp.arrays import Floats, Ints
from melon_fp.checks import between
from melon_fp.data.schema import Y
from melon_fp.errors import TreeError
from melon_fp.pruning.cutting import cut_all
from melon_fp.tiers import Kernel, helper
from melon_fp.tree.nodes import Tree
from melon_fp.tree.packed import Packed
from melon_fp.tree.packing import pack

# Alphas this close differ only by rounding.
_SAME_ALPHA = 1 + 1e-9
_NO_GAIN = 1e-12
_NONE = -1


@frozen
class PruningStep:
    """The tree that is best from `alpha` up to the next step's alpha."""

    alpha: float
    n_leaves: int
    impurity: float  # of the leaves, each by its share of the weight


def pruning_path(tree: Tree[object]) -> tuple[PruningStep, ...]:
    """Return every tree that `prune_cost_complexity` can give, as alphas that rise from 0.

    >>> from melon_fp import CART, datasets, grow
    >>> path = pruning_path(grow(datasets.watermelon("3.0-alpha"), CART()))
    >>> [(round(step.alpha, 3), step.n_leaves) for step in path]
    [(0.0, 5), (0.051, 3), (0.183, 2), (0.212, 1)]
    """
    packed = pack(tree)
    costs, splits = leaf_costs(packed), packed.tests.width.nonzero()[0]
    alphas, step_of = np.unique([0.0, *cutting_alphas(packed, costs)[splits]], return_inverse=True)
    lost_leaves = np.bincount(step_of[1:], packed.tests.width[splits] - 1, len(alphas)).cumsum()
    added_cost = np.bincount(step_of[1:], _gains(packed, costs)[splits], len(alphas)).cumsum()
    leaves = (len(costs) - len(splits) - lost_leaves).astype(np.int64)
    impurities = costs[packed.tests.width == 0].sum() + added_cost
    return tuple(map(PruningStep, alphas.tolist(), leaves.tolist(), impurities.tolist()))


def prune_cost_complexity(tree: Tree[Y], alpha: float) -> Tree[Y]:
    """Return the smallest subtree with the least impurity plus `alpha` for each leaf.

    `alpha` is scikit-learn's `ccp_alpha`. Even at 0, subtrees that lower no impurity are cut.

    >>> from melon_fp import CART, datasets, grow
    >>> prune_cost_complexity(grow(datasets.watermelon("3.0-alpha"), CART()), 0.2).children
    (Leaf('否'), Leaf('是'))
    """
    between(0, math.inf).check(alpha=alpha)
    packed = pack(tree)
    return cut_all(tree, cutting_alphas(packed, leaf_costs(packed)) <= float(alpha) * _SAME_ALPHA)


def cutting_alphas(packed: Packed[object], costs: Floats) -> Floats:
    """Return the least alpha at which each node is no split, given their costs as leaves."""
    gains = _gains(packed, costs)
    alphas = _weakest_links[len(gains)](packed.first, packed.tests.width, gains)
    distinct, position = np.unique(alphas, return_inverse=True)
    stands_apart = np.append(True, distinct[1:] > distinct[:-1] * _SAME_ALPHA)
    return np.maximum.accumulate(np.where(stands_apart, distinct, 0.0))[position]


def leaf_costs(packed: Packed[object]) -> Floats:
    weight, impurity = packed.statistics.weight, packed.statistics.impurity
    if len(weight) > 1 and not (weight[0] > 0 and 0 < impurity[0] < math.inf):
        raise TreeError(
            f"Cost-complexity needs each node's impurity, but this root has {impurity[0]}. "
            "Give a tree that was written by hand its figures with recount(tree, table), "
            "and scale targets whose squares a float cannot hold."
        )
    return np.asarray(impurity * (weight / (weight[0] or 1.0)))


def _gains(packed: Packed[object], costs: Floats) -> Floats:
    """Return how much each node's own split lowers the cost."""
    gains = costs - np.bincount(packed.parent[1:], costs[1:], len(costs))
    return np.where(gains > _NO_GAIN * costs, gains, 0.0)


@Kernel
def _weakest_links(first: Ints, widths: Ints, gains: Floats) -> Floats:
    """Return each node's alpha: the gain per leaf of the part of its subtree that falls with it.

    From the bottom up, a split takes in the strongest parts below it for as long as they would
    outlast it. Each node keeps a heap of the parts below, so the cost is n log n at any depth.
    """
    count = len(first)
    alphas, gain, extra_leaves = np.zeros(count), gains.copy(), widths - 1
    heap_of, links = np.full(count, _NONE), np.full((count, 2), _NONE)
    for node in range(count - 1, -1, -1):
        if not widths[node]:
            continue
        heap = _NONE
        for child in range(first[node], first[node] + widths[node]):
            heap = _merge(links, alphas, heap, heap_of[child])
        while heap != _NONE and alphas[heap] * extra_leaves[node] >= gain[node]:
            gain[node] += gain[heap]
            extra_leaves[node] += extra_leaves[heap]
            heap = _merge(links, alphas, links[heap, 0], links[heap, 1])
        alphas[node] = gain[node] / max(extra_leaves[node], 1)
        heap_of[node] = _merge(links, alphas, heap, node)
    for node in range(count):
        for child in range(first[node], first[node] + widths[node]):
            alphas[child] = min(alphas[child], alphas[node])
    return alphas


@helper
def _merge(links: Ints, keys: Floats, one: int, other: int) -> int:
    """Merge two skew heaps with the greatest key on top, and return the new top."""
    top = last = _NONE
    while one != _NONE or other != _NONE:
        if one == _NONE or (other != _NONE and keys[other] > keys[one]):
            one, other = other, one
        if last == _NONE:
            top = one
        else:
            links[last, 0] = one
        if other == _NONE:
            break
        last, one = one, links[one, 1]
        links[last, 1] = links[last, 0]
    return top
