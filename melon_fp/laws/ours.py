"""The library over plain lists: the default for each part, and the signature to copy."""

from collections.abc import Callable, Hashable, Sequence
from typing import TypeAlias, TypeVar

import melon_fp as mf
from melon_fp.laws.cases import unnamed

T = TypeVar("T")
Values: TypeAlias = list[Hashable]
Matrix: TypeAlias = list[Values]

Impurity: TypeAlias = Callable[[Values], float]
Score: TypeAlias = Callable[[Values, Values], float]
# The laws never look inside a tree, so these take any type for it.
Grow: TypeAlias = Callable[..., object]
Predict: TypeAlias = Callable[..., Hashable]
Prune: TypeAlias = Callable[..., object]


def gain(values: Values, labels: Values) -> float:
    """Return the information gain of a column of categories.

    >>> gain(["a", "b"], ["是", "否"])
    1.0
    """
    return _candidate(values, labels).gain


def gain_ratio(values: Values, labels: Values) -> float:
    """Return the gain ratio of a column of categories; 0 if it is constant."""
    return _candidate(values, labels).gain_ratio


def threshold(values: Sequence[float], labels: Values) -> float | None:
    """Return the `t` for which `value <= t` has the most gain."""
    return _candidate(values, labels).threshold


def limited_threshold(values: Sequence[float], labels: Values, least: int) -> float | None:
    """Return the best threshold that leaves at least `least` rows on each side."""
    return _candidate(values, labels, least).threshold


def earliest_best(rows: Matrix, labels: Values) -> int:
    """Return the position of the earliest column with the most gain."""
    records = mf.candidates(mf.table(rows, labels), mf.ID3())
    return next((position for position, record in enumerate(records) if record.winner), 0)


def partition_rows(
    rows: Matrix, labels: Values, weights: list[float], column: int
) -> dict[Hashable, tuple[Matrix, Values, list[float]]]:
    """Return the rows, labels and weights for each category of a column, with the gaps shared."""
    parts = mf.partition(mf.table(rows, labels, weights=weights), f"x{column}").items()
    return {key: ([*map(list, p.rows)], [*p.labels], [*p.weights]) for key, p in parts}


def grow(rows: Matrix, labels: Values, weights: list[float] | None = None) -> mf.Tree[Hashable]:
    """Return the full ID3 tree."""
    return mf.grow(mf.table(rows, labels, weights=weights), mf.ID3())


def predict(tree: mf.Tree[T], row: Values) -> T:
    """Return the label of a row. A tree without a schema finds its columns as x0, x1 and so on."""
    return mf.predict(tree, row if tree.schema else dict(zip(unnamed(row), row, strict=True)))


def prune(tree: mf.Tree[T], rows: Matrix, labels: Values) -> mf.Tree[T]:
    """Return the tree post-pruned on validation rows."""
    return mf.post_prune(tree, mf.table(rows, labels))


def pre_prune(
    rows: Matrix, labels: Values, validation_rows: Matrix, validation_labels: Values
) -> mf.Tree[Hashable]:
    """Return the ID3 tree, grown only where a split helps the validation rows."""
    validation = mf.table(validation_rows, validation_labels)
    return mf.grow(mf.table(rows, labels), mf.ID3(), validation=validation)


def _candidate(
    values: Sequence[Hashable], labels: Values, least: int | None = None
) -> mf.Candidate:
    column = mf.table([(value,) for value in values], labels)
    return mf.candidates(column, mf.ID3(min_samples_leaf=least))[0]
