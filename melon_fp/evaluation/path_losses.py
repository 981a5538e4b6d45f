"""The loss on held-out rows of every tree on a pruning path, without making any of those trees."""

from typing import Literal, TypeAlias, get_args

import numpy as np

from melon_fp.arrays import Floats, Ints
from melon_fp.evaluation.metrics import LEAST_PROBABILITY
from melon_fp.growth.by_key import sort_by
from melon_fp.tiers import Kernel, helper
from melon_fp.tree.packed import Packed
from melon_fp.tree.routing import GAP, NO_BRANCH, Tests, branch_for
from melon_fp.tree.voting import PROBABILITY_TOLERANCE

Loss: TypeAlias = Literal["error", "brier", "log_loss", "squared_error"]

_ERROR, _BRIER, _LOG_LOSS, _SQUARED_ERROR = range(4)
# A blend is kept by adding and subtracting, which may leave this much in place of 0.
_ROUNDING = 1e-13


def path_losses(
    packed: Packed[object],
    lifetimes: Ints,
    steps: int,
    cells: Floats,
    truth: Floats,
    weights: Floats,
    loss: Loss,
) -> Floats:
    """Return the mean loss of encoded rows at each of `steps` steps of pruning.

    A node is a split for the first `lifetimes[node]` steps, and never outlives its parent.
    """
    tree = packed.tests, packed.first, packed.share, packed.outputs
    changes = _changes[30 * len(cells)](
        *tree, lifetimes, steps, cells, truth, weights / weights.sum(), get_args(Loss).index(loss)
    )
    return changes[::-1].cumsum()[::-1].clip(min=0.0)


@Kernel
def _changes(
    tests: Tests,
    first: Ints,
    share: Floats,
    outputs: Floats,
    lifetimes: Ints,
    steps: int,
    cells: Floats,
    truth: Floats,
    weights: Floats,
    loss: int,
) -> Floats:
    """Return by how much the loss at each step exceeds that at the next.

    Each row starts at the root, and the splits that it meets open from the longest lived on. A row
    with gaps is a blend of several nodes, so its loss is taken anew whenever some have opened.
    """
    count, changes, blend = len(first), np.zeros(steps), np.empty(outputs.shape[1])
    met, branches = np.empty(count, np.int64), np.empty(count, np.int64)
    fractions, seniority = np.empty(count), (-lifetimes).astype(np.float64)
    for row in range(len(cells)):
        met[0], fractions[0], seen, reached, splits = 0, 1.0, 0, 1, 0
        while seen < reached:
            node = met[seen]
            seen += 1
            if not (tests.width[node] and lifetimes[node]):
                continue
            branches[node] = branch_for(tests, node, cells[row, tests.column[node]])
            if branches[node] == NO_BRANCH:
                continue
            met[splits] = node
            splits += 1
            for child in _children(tests, first, node, branches[node]):
                fractions[child] = fractions[node] * (share[child] if branches[node] == GAP else 1)
                if fractions[child] > 0:
                    met[reached] = child
                    reached += 1
        if reached > splits + 1:  # A single path is in order already.
            sort_by(met[:splits], seniority)
        for k in range(len(blend)):
            blend[k] = outputs[0, k]
        before = _loss_of(blend, truth[row], loss)
        changes[steps - 1] += weights[row] * before
        for i in range(splits):
            node = met[i]
            for child in _children(tests, first, node, branches[node]):
                for k in range(len(blend)):
                    blend[k] += fractions[child] * (outputs[child, k] - outputs[node, k])
            if i + 1 == splits or lifetimes[met[i + 1]] != lifetimes[node]:
                after = _loss_of(blend, truth[row], loss)
                changes[lifetimes[node] - 1] += weights[row] * (after - before)
                before = after
    return changes


@helper
def _children(tests: Tests, first: Ints, node: int, branch: int) -> range:
    start = first[node] + max(branch, 0)
    return range(start, start + (tests.width[node] if branch == GAP else 1))


@helper
def _loss_of(blend: Floats, truth: float, loss: int) -> float:
    if loss == _SQUARED_ERROR:
        return float((blend[0] - truth) * (blend[0] - truth))
    chance = blend[int(truth)]
    if loss == _LOG_LOSS:
        return float(-np.log(chance if chance > _ROUNDING else LEAST_PROBABILITY))
    best = squares = 0.0
    for k in range(len(blend)):
        best, squares = max(best, blend[k]), squares + blend[k] * blend[k]
    if loss == _BRIER:
        return float(squares - 2 * chance + 1)
    winner = 0
    while blend[winner] < best - PROBABILITY_TOLERANCE:
        winner += 1
    return 1.0 * (winner != truth)
