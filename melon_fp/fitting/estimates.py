"""What each node of a finished tree predicts."""

from typing import NamedTuple

import numpy as np

from melon_fp.arrays import Floats, Ints
from melon_fp.data.schema import Y
from melon_fp.data.table import arrays
from melon_fp.fitting.sample import Sample
from melon_fp.tree.packed import Packed, keep_splits
from melon_fp.tree.purpose import class_weights_of, decide

# So many rows speak for a leaf's range, and no estimate lies outside it.
_TELLING_ROWS = 5
# With so many rows, what they show counts as much as what the teacher says.
_CREDIBLE_ROWS = 1000
_ROUNDS = 30


class _Evidence(NamedTuple):
    """The real rows at each node."""

    weight: Floats
    size: Floats  # how many rows of equal weight would tell as much (Kish, 1965)
    opinion: Floats  # nodes × outputs: the teacher's mean
    observed: Floats  # likewise
    low: Floats  # the least target
    high: Floats


def estimated(tree: Packed[Y], sample: Sample[Y], opinions: Floats) -> tuple[Packed[Y], Floats]:
    """Return a student's tree without the splits that no real rows need, and nodes × outputs."""
    real = _evidence(tree, sample, opinions)
    splits = (tree.tests.width > 0) & (real.low < real.high)
    kept = np.append(True, splits[tree.parent[1:]])
    tree = keep_splits(tree, splits)
    return tree, _outputs(tree, _Evidence._make(part[kept] for part in real))


def _evidence(tree: Packed[Y], sample: Sample[Y], opinions: Floats) -> _Evidence:
    """Add up the sample at each node of a tree that has learnt its gaps."""
    cells, targets, weights = arrays(sample.table)
    leaves, count = tree.stops(cells.T), len(tree.first)
    sums = np.zeros((2, count, opinions.shape[1]))
    np.add.at(sums[0], leaves, weights[:, None] * opinions)
    if tree.schema.classes:
        np.add.at(sums[1], (leaves, targets.astype(np.int64)), weights)
    else:
        np.add.at(sums[1, :, 0], leaves, weights * targets)
    weight, squares = (
        np.bincount(leaves, x, count).astype(float)
        for x in (weights, weights**2 / sample.witnesses)
    )
    low, high = np.full((2, count), [[np.inf], [-np.inf]])
    np.minimum.at(low, leaves, targets)
    np.maximum.at(high, leaves, targets)
    for values in weight, squares, *sums:
        _upwards(tree, values, np.add)
    _upwards(tree, low, np.minimum)
    _upwards(tree, high, np.maximum)
    opinion, observed = sums / weight[:, None]
    return _Evidence(weight, weight**2 / squares, opinion, observed, low, high)


def _upwards(tree: Packed[object], values: Floats, join: np.ufunc) -> None:
    """Give each split what its two children's values join to, from the bottom up."""
    splits = tree.tests.width.nonzero()[0]
    depths = tree.above(tree.tests.width > 0)[splits]
    for depth in range(depths.max(initial=-1), -1, -1):
        level = splits[depths == depth]
        values[level] = join(values[tree.first[level]], values[tree.first[level] + 1])


def _outputs(tree: Packed[Y], real: _Evidence) -> Floats:
    """Start a leaf from the teacher's opinion, and move to what its rows show as they add up."""
    leaves, classes = tree.tests.width == 0, tree.schema.classes
    own, lesson = _Evidence._make(part[leaves] for part in real), tree.statistics
    taught = (
        lesson.counts.dense() / lesson.counts.sums()[:, None] if classes else lesson.target[:, None]
    )
    values = (taught[leaves] + 2 * own.opinion) / 3
    values += (own.observed - values) * (own.size / (own.size + _CREDIBLE_ROWS))[:, None]
    values = (_fair_chances if classes else _fair_amounts)(tree, own, values)
    outputs = np.zeros((len(leaves), values.shape[1]))
    outputs[leaves] = values * own.weight[:, None]
    _upwards(tree, outputs, np.add)
    outputs /= real.weight[:, None]
    outputs[leaves] = values
    return _weighted(tree, outputs) if classes else outputs


def _fair_amounts(tree: Packed[Y], leaves: _Evidence, values: Floats) -> Floats:
    """Scale values towards the observed total, while each stays within its rows' range."""
    floor, ceiling = leaves.low.min(), leaves.high.max()
    is_telling = leaves.size + 1e-6 >= _TELLING_ROWS
    least, most = np.where(is_telling, [leaves.low, leaves.high], [[floor], [ceiling]])
    if tree.purpose.criterion == "poisson":
        most[leaves.high == 0] = ceiling  # No rate is 0.
    total = leaves.weight @ (leaves.observed - floor)
    for _ in range(_ROUNDS):
        above = values - floor
        values = floor + above * (total / (leaves.weight @ above + 1e-300))
        values = values.clip(least[:, None], most[:, None])
    return values


def _fair_chances(tree: Packed[Y], leaves: _Evidence, values: Floats) -> Floats:
    """Scale chances towards the observed totals, while no leaf names a class that it lacks."""

    def named(chances: Floats) -> Ints:
        return decide(tree.purpose, tree.schema.classes, _weighted(tree, chances)).astype(np.int64)

    totals, own = leaves.weight @ leaves.observed, named(leaves.observed)
    for _ in range(_ROUNDS):
        values *= totals / np.maximum(leaves.weight @ values, 1e-300)
        values /= values.sum(axis=1, keepdims=True)
        now = named(values)
        absent = (leaves.observed[np.arange(len(now)), now] == 0) & (now != own)
        values[absent] += (leaves.observed - values)[absent] / 4
    return values


def _weighted(tree: Packed[Y], chances: Floats) -> Floats:
    weighted = chances * class_weights_of(tree.purpose, tree.schema.classes)
    return np.asarray(weighted / weighted.sum(axis=1, keepdims=True))
