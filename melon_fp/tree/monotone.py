"""Keeping a tree's predictions monotone in some columns.

At a split on such a column, no node on one side may exceed any node on the other. That is stricter
than complete rows need, and it is what also holds for blends of leaves and for every pruning.
"""

import numpy as np

from melon_fp.arrays import Floats, Ints, Sparse
from melon_fp.data.schema import Y
from melon_fp.tiers import InPlaceKernel, helper
from melon_fp.tree.packed import Packed, with_figures
from melon_fp.tree.purpose import decide, directions_of

_HALVINGS = 60


def made_monotone(packed: Packed[Y]) -> Packed[Y]:
    """Return the tree with the least changes that its purpose needs, or itself if there are none.

    The weighted sum of the leaves' values, or of their probabilities, stays the same.
    """
    if (monotone := packed.purpose.monotone) is None:
        return packed
    tests, classes = packed.tests, packed.schema.classes
    by_column = np.append(
        directions_of(monotone, packed.schema), [0] * (len(packed.combinations) + 1)
    )
    directions = by_column[tests.column] * (tests.threshold < np.inf)  # Gaps have no order.
    outputs, watched = (
        packed.node_outputs.dense(),
        classes.index(monotone.positive) if classes else 0,
    )
    own = outputs[:, watched].copy()
    values, depth_first = own.copy(), packed.spans[0].argsort()
    weights = np.maximum(
        packed.statistics.weight / packed.statistics.weight.max(initial=1e-300), 1e-100
    )
    tree = packed.first, tests.width, packed.spans, depth_first
    _level[10 * len(own)](*tree, directions, weights, own, values)
    if (values == own).all():
        return packed
    if not classes:
        return with_figures(packed, target=values)
    outputs[:, watched] = 0
    outputs[~outputs.any(axis=1)] = outputs[0]
    outputs *= ((1 - values) / outputs.sum(axis=1))[:, None]
    outputs[:, watched] = values
    outputs = np.where((values == own)[:, None], packed.node_outputs.dense(), outputs)
    return with_figures(
        packed, target=decide(packed.purpose, classes, outputs), distribution=Sparse.of(outputs)
    )


@InPlaceKernel
def _level(
    first: Ints,
    width: Ints,
    spans: Ints,
    depth_first: Ints,
    directions: Ints,
    weights: Floats,
    own: Floats,
    values: Floats,
) -> None:
    """Part the leaves at each constrained split from the top down, then mend the splits' values."""
    for node in range(len(first)):
        if directions[node]:
            low, high = (
                first[node] + int(directions[node] < 0),
                first[node] + int(directions[node] > 0),
            )
            lower = depth_first[spans[0, low] : spans[1, low]]
            _part(lower, depth_first[spans[0, high] : spans[1, high]], width, weights, values)
    for node in range(len(first) - 1, -1, -1):
        least, most, moved, total = np.inf, -np.inf, 0.0, 0.0
        for child in range(first[node], first[node] + width[node]):
            least, most = min(least, values[child]), max(most, values[child])
            moved, total = (
                moved + weights[child] * (values[child] - own[child]),
                total + weights[child],
            )
        if width[node]:
            values[node] = min(max(values[node] + moved / total, least), most)


@helper
def _part(lower: Ints, upper: Ints, width: Ints, weights: Floats, values: Floats) -> None:
    """Clip the leaves of two sides at the level where what one loses, the other gains."""
    top, bottom = -np.inf, np.inf
    for node in lower:
        top = top if width[node] else max(top, values[node])
    for node in upper:
        bottom = bottom if width[node] else min(bottom, values[node])
    if top <= bottom:
        return
    for _ in range(_HALVINGS):
        level, surplus = bottom / 2 + top / 2, 0.0
        for node in lower:
            surplus += 0.0 if width[node] else weights[node] * max(values[node] - level, 0.0)
        for node in upper:
            surplus -= 0.0 if width[node] else weights[node] * max(level - values[node], 0.0)
        bottom, top = (level, top) if surplus > 0 else (bottom, level)
    for node in lower:
        values[node] = values[node] if width[node] else min(values[node], top)
    for node in upper:
        values[node] = values[node] if width[node] else max(values[node], top)
