"""The subtree with the least loss plus a price for each leaf, within a budget of leaves."""

import numpy as np

from melon_fp.arrays import Flags, Floats, Ints
from melon_fp.pruning.cost_complexity import cutting_alphas
from melon_fp.tree.packed import Packed


def best_splits(packed: Packed[object], losses: Floats, price: float, budget: int | None) -> Flags:
    """Mark the splits of a binary tree to keep, given each node's loss as a leaf."""
    # Where the real rows all agree, only made-up ones speak for a split.
    worthwhile = (cutting_alphas(packed, losses) > price) & (packed.statistics.impurity > 0)
    if budget is None or np.count_nonzero(worthwhile) < budget:
        return worthwhile

    # For each node and each number of leaves below it: the least loss, and the left child's leaves.
    least: dict[int, Floats] = {}
    lefts: dict[int, Ints] = {}
    first = packed.first.tolist()
    for node in worthwhile.nonzero()[0][::-1].tolist():  # Children come after parents.
        left, right = (least.pop(c, losses[c : c + 1]) for c in (first[node], first[node] + 1))
        least[node], lefts[node] = _joined(losses[node], left, right, budget)

    kept = np.zeros(len(losses), bool)
    pending = [(0, 1 + int((least[0] + price * np.arange(len(least[0]))).argmin()))]
    while pending:
        node, leaves = pending.pop()
        if leaves > 1:
            kept[node], on_left = True, int(lefts[node][leaves - 1])
            pending += [(first[node], on_left), (first[node] + 1, leaves - on_left)]
    return kept


def _joined(as_leaf: float, left: Floats, right: Floats, budget: int) -> tuple[Floats, Ints]:
    """Return a node's least loss with 1, 2, … leaves, and how many of those lie on the left."""
    least = np.full(min(len(left) + len(right), budget), np.inf)
    on_left = np.zeros(len(least), np.int64)
    least[0] = as_leaf
    for leaves, loss in enumerate(left[: len(least) - 1], 1):
        sums = loss + right[: len(least) - leaves]
        better = leaves + (sums < least[leaves : leaves + len(sums)]).nonzero()[0]
        least[better], on_left[better] = sums[better - leaves], leaves
    return least, on_left
