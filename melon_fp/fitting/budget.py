"""The tree with the least loss plus a price for each leaf, within a budget of leaves."""

import numpy as np

from melon_fp.arrays import Flags, Floats, Ints
from melon_fp.data.schema import Y
from melon_fp.fitting.student import Student
from melon_fp.pruning.cost_complexity import cutting_alphas
from melon_fp.tree.packed import Packed, keep_splits

# Under a budget, size has its limit already, so leaves come cheaper.
_DISCOUNT = 0.3


def cheapest(student: Student[Y], price: float, budget: int | None) -> Packed[Y]:
    """Return the student's tree, pruned. Under a budget, looking ahead must beat greed."""
    ahead = price = price * (_DISCOUNT if budget else 1)
    trees = [greedy := student.greedy(price)]
    if budget:  # Look ahead at about the price that would make the greedy tree fit.
        alphas = np.sort(cutting_alphas(greedy, student.node_losses(greedy)))[::-1]
        ahead = max(price, 0.8 * alphas[: max(budget - 1, 1)][-1])
        student.work = 0  # At that price, trees are small.
    if greedy.tests.width[0] and student.may_look_ahead:
        trees.insert(0, student.looking_ahead(ahead))

    def pruned(tree: Packed[Y]) -> Packed[Y]:
        return keep_splits(tree, best_splits(tree, student.node_losses(tree), price, budget))

    def cost(tree: Packed[Y]) -> float:
        return float((student.node_losses(tree) + price)[tree.tests.width == 0].sum())

    return min(map(pruned, trees), key=cost) if budget else pruned(trees[0])


def best_splits(packed: Packed[object], losses: Floats, price: float, budget: int | None) -> Flags:
    """Mark the splits of a binary tree to keep, given each node's loss as a leaf."""
    worthwhile = cutting_alphas(packed, losses) > price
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
