"""The book's building blocks, for growers of one's own."""

import math
from collections.abc import Hashable, Iterable, Mapping
from numbers import Real
from typing import TypeAlias

import numpy as np

from melon_fp.arrays import Floats
from melon_fp.data.schema import Y
from melon_fp.data.table import Table, arrays, reweighted
from melon_fp.errors import DataError, OptionError, unknown_column
from melon_fp.frozen_map import FrozenMap
from melon_fp.tree.criteria import ENTROPY, GINI, impurity_of

# A mapping gives the weight of each class, as a node's `counts` do.
Labels: TypeAlias = Iterable[Hashable] | Table[object]


def entropy(labels: Labels, weights: Iterable[float] | None = None) -> float:
    """Return the entropy in bits (equation 4.1) of labels, of a table's, or of class counts.

    No labels count as pure.

    >>> entropy({"是": 3, "否": 3})
    1.0
    >>> round(entropy(["是"] * 8 + ["否"] * 9), 3)
    0.998
    """
    return float(impurity_of(ENTROPY, _class_weights(labels, weights)))


def gini(labels: Labels, weights: Iterable[float] | None = None) -> float:
    """Return the chance that two rows drawn with replacement differ in class (equation 4.5).

    >>> gini(["是", "否"], weights=[3, 1])
    0.375
    """
    return float(impurity_of(GINI, _class_weights(labels, weights)))


def partition(
    table: Table[Y], feature: str, threshold: float | None = None
) -> Mapping[Hashable, Table[Y]]:
    """Return a table for every category of a feature, or for "≤" and ">" a threshold.

    A row with a gap joins every part that has rows, with that part's share of its weight
    (section 4.4.2). The threshold is a number as in `ThresholdSplit`.

    >>> from melon_fp import datasets
    >>> parts = partition(datasets.watermelon("2.0-alpha"), "纹理")
    >>> {texture: round(sum(part.weights), 2) for texture, part in parts.items()}
    {'清晰': 7.93, '稍糊': 5.67, '模糊': 3.4}
    """
    if feature not in table.columns:
        raise unknown_column(feature, table.columns)
    position = table.columns.index(feature)
    column, (cells, _, weights) = table.schema.columns[position], arrays(table)
    branch, known = cells[position], ~np.isnan(cells[position])
    if not weights[known].any() and weights.any():
        raise DataError(f"Column {feature!r} has no known value here. Choose another feature.")
    if threshold is None:
        keys = column.categories
        if not keys:
            raise OptionError(f"Column {feature!r} is {column.kind}: give a threshold.")
    elif column.kind == "categorical":
        raise OptionError(f"Column {feature!r} holds categories: leave out the threshold.")
    elif not isinstance(threshold, Real) or math.isnan(threshold):
        raise OptionError(f"The threshold on {feature!r} must be a number; got {threshold!r}.")
    else:
        keys, branch = ("≤", ">"), np.where(known, branch > threshold, np.nan)
    totals = np.bincount(branch[known].astype(np.int64), weights[known], len(keys))

    def part(index: int) -> Table[Y]:
        share = totals[index] / totals.sum() if totals[index] else 0.0
        rows = np.flatnonzero((branch == index) | (~known & (share > 0)))
        return reweighted(table.take(rows), weights[rows] * np.where(known[rows], 1.0, share))

    return FrozenMap((key, part(index)) for index, key in enumerate(keys))


def _class_weights(labels: Labels, weights: Iterable[float] | None) -> Floats:
    from toolz import frequencies, groupby

    if isinstance(labels, Table | Mapping) and weights is not None:
        raise OptionError("A table or a mapping has weights of its own. Leave out weights=.")
    if isinstance(labels, Table):
        if not labels.schema.classes and len(labels):
            raise DataError("A regression table has no classes to be impure. Use its variance.")
        _, targets, given = arrays(labels)
        return np.bincount(targets.astype(np.int64), given).astype(np.float64)
    is_mapping = isinstance(labels, Mapping)
    weights = labels.values() if isinstance(labels, Mapping) else weights
    if weights is None:
        counts = frequencies(labels)
        _refuse_shares(counts)
        return np.fromiter(counts.values(), np.float64)
    labels, weights = tuple(labels), tuple(weights)
    if len(labels) != len(weights):
        raise DataError(
            f"There are {len(labels)} labels but {len(weights)} weights. Give one each."
        )
    for row, weight in enumerate(weights):
        if not (hasattr(weight, "__float__") and 0 <= weight < math.inf):
            owner = f"class {labels[row]!r}" if is_mapping else f"row {row}"
            raise DataError(f"The weight of {owner} is {weight!r}. Give a number from 0 up.")
    by_class = groupby(lambda pair: pair[0], zip(labels, weights, strict=True))
    return np.array([math.fsum(weight for _, weight in pairs) for pairs in by_class.values()])


def _refuse_shares(counts: Mapping[Hashable, int]) -> None:
    """Refuse class shares that were passed as labels, where each would count as a class."""
    shares = {p: n for p, n in counts.items() if isinstance(p, float) and 0 <= p < 1}
    if len(shares) == len(counts) and abs(sum(p * n for p, n in shares.items()) - 1) < 0.02:
        raise DataError(
            "These numbers sum to 1, so they look like shares rather than labels. "
            "Give each its class, as in {'是': 0.47, '否': 0.53}."
        )
