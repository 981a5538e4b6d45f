"""The book's building blocks, for growers of one's own."""

import math
from collections.abc import Hashable, Iterable, Mapping
from numbers import Real
from typing import TypeVar

import numpy as np

from melon_fp.arrays import Floats
from melon_fp.data.table import Table, arrays, reweighted
from melon_fp.errors import DataError, OptionError, unknown_column
from melon_fp.frozen_map import FrozenMap
from melon_fp.growth.gain import impurity_of

Y = TypeVar("Y")


def entropy(labels: Iterable[Hashable], weights: Iterable[float] | None = None) -> float:
    """Return the entropy of the labels in bits (equation 4.1). No labels count as pure.

    >>> round(entropy(["是"] * 8 + ["否"] * 9), 3)
    0.998
    """
    return float(impurity_of(_class_weights(labels, weights), True))


def gini(labels: Iterable[Hashable], weights: Iterable[float] | None = None) -> float:
    """Return the chance that two rows drawn with replacement differ in class (equation 4.5).

    >>> gini(["是", "否"], weights=[3, 1])
    0.375
    """
    return float(impurity_of(_class_weights(labels, weights), False))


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


def _class_weights(labels: Iterable[Hashable], weights: Iterable[float] | None) -> Floats:
    from toolz import frequencies, groupby

    if weights is None:
        return np.fromiter(frequencies(labels).values(), np.float64)
    labels, weights = tuple(labels), tuple(weights)
    if len(labels) != len(weights):
        raise DataError(
            f"There are {len(labels)} labels but {len(weights)} weights. Give one each."
        )
    for row, weight in enumerate(weights):
        if not (hasattr(weight, "__float__") and 0 <= weight < math.inf):
            raise DataError(f"The weight of row {row} is {weight!r}. Give a number from 0 up.")
    by_class = groupby(lambda pair: pair[0], zip(labels, weights, strict=True))
    return np.array([math.fsum(weight for _, weight in pairs) for pairs in by_class.values()])
