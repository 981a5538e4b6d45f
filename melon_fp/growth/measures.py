"""The book's building blocks, for growers of one's own."""

import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from numbers import Real
from typing import Any, TypeAlias

import numpy as np

from melon_fp.arrays import Floats
from melon_fp.data.schema import Y
from melon_fp.data.table import Table, arrays, reweighted
from melon_fp.data.values import family_of, show
from melon_fp.errors import DataError, OptionError, unknown_column
from melon_fp.frozen_map import FrozenMap
from melon_fp.tree.criteria import ENTROPY, GINI, impurity_of

# A mapping gives the weight of each class, as a node's `counts` do.
Labels: TypeAlias = Iterable[Hashable] | Table[object]

# A longer list of numbers that are all below its length is taken for labels.
_MOST_COUNTS = 10


def entropy(
    of: Labels | None = None,
    /,
    weights: Iterable[float] | None = None,
    *,
    labels: Labels | None = None,
    counts: Iterable[float] | None = None,
) -> float:
    """Return the entropy in bits (equation 4.1) of a table, of labels, or of class `counts=`.

    Numbers such as `[8, 9]` could be either, so they need `labels=` or `counts=`. Only 0s and 1s,
    or over ten whole numbers that are all below their number, are labels as they stand. A mapping
    gives each class's count. No labels count as pure.

    >>> round(entropy(["是"] * 8 + ["否"] * 9), 3), round(entropy(counts=[8, 9]), 3)
    (0.998, 0.998)
    >>> entropy(labels=[8, 9]), entropy({"是": 3, "否": 3})
    (1.0, 1.0)
    """
    return float(impurity_of(ENTROPY, _class_weights(_meant(of, weights, labels, counts), weights)))


def gini(
    of: Labels | None = None,
    /,
    weights: Iterable[float] | None = None,
    *,
    labels: Labels | None = None,
    counts: Iterable[float] | None = None,
) -> float:
    """Return the chance that two rows drawn with replacement differ in class (equation 4.5).

    It takes what `entropy` takes.

    >>> gini(["是", "否"], weights=[3, 1]), gini(counts=[3, 1])
    (0.375, 0.375)
    """
    return float(impurity_of(GINI, _class_weights(_meant(of, weights, labels, counts), weights)))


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


def _meant(
    of: Labels | None, weights: object, labels: Labels | None, counts: Iterable[float] | None
) -> Labels:
    """Return the one argument that was given, in a form that has only one reading."""
    given = [each for each in (of, labels, counts) if each is not None]
    if len(given) != 1 or not isinstance(given[0], Iterable):
        raise OptionError("Give one collection: a table, labels, or class counts as counts=.")
    if isinstance(given[0], Table | Mapping):
        return given[0]
    values = tuple(given[0])
    if counts is not None:
        if weights is not None:
            raise OptionError("Class counts are weights already. Leave out weights=.")
        return dict(enumerate(values))
    if labels is None and weights is None and _may_be_counts(values):
        shown = show(list(values))
        raise DataError(
            f"{shown} may be labels, or the counts or shares of classes. Say which: "
            f"counts={shown} or labels={shown}."
        )
    return values


def _may_be_counts(values: Sequence[Any]) -> bool:
    """Say whether values are numbers from 0 up, other than 0/1 labels or a long list of codes."""
    distinct = set(values)
    if len(values) < 2 or not all(family_of(type(v)) == "number" and v >= 0 for v in distinct):
        return False
    bound = len(values) if len(values) > _MOST_COUNTS else 2
    return not all(value < bound and value % 1 == 0 for value in distinct)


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
        return np.fromiter(frequencies(labels).values(), np.float64)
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
