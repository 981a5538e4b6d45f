"""A whole tree as arrays: what the grower makes, and what prediction reads."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Generic, NamedTuple, cast

import numpy as np
from attrs import define, evolve
from numpy.typing import NDArray

from melon_fp.arrays import Flags, Floats, Ints, read_only
from melon_fp.data.encoding import Row, Rows, encode_rows, row_encoder
from melon_fp.data.schema import Schema, Y_co
from melon_fp.frozen_map import FrozenMap
from melon_fp.tree.linear import Linear, value_of
from melon_fp.tree.routing import SHARED, Tests
from melon_fp.tree.shortcuts import Shortcuts, shortcuts_of
from melon_fp.tree.voting import labels_of


class Statistics(NamedTuple):
    """What the training rows said at each node."""

    target: Floats  # the position of the label among the classes, or the regression value
    weight: Floats
    impurity: Floats
    distribution: Floats  # nodes × classes
    counts: Floats  # nodes × classes


# No slots, so that a cached property costs no more to read than a field.
@define(slots=False, eq=False, kw_only=True)
class Packed(Generic[Y_co]):
    """Nodes numbered from the root, 0, with each node's children in a row, after it."""

    schema: Schema[Y_co]
    tests: Tests
    first: Ints  # the first child
    share: Floats  # the part that this node gets of a row with a gap at its parent
    between: Floats  # nodes × 2, NaN where unknown
    statistics: Statistics
    # Tested as further columns, after those of the schema.
    combinations: tuple[Linear, ...] = ()
    by_position: bool = True

    @cached_property
    def features(self) -> tuple[str | Linear, ...]:
        """What each column that the tests name stands for."""
        return (*self.schema.names, *self.combinations)

    @cached_property
    def labels(self) -> NDArray[np.object_]:
        """The label of each node, as the user's own objects."""
        return labels_of(self.schema, self.statistics.target)

    @cached_property
    def outputs(self) -> Floats:
        """What is blended for a shared row: class shares, or one column of values."""
        if self.schema.task == "regression":
            return self.statistics.target.reshape(-1, 1)
        return self.statistics.distribution

    @cached_property
    def parent(self) -> Ints:
        """The parent of each node, -1 for the root."""
        splits = np.flatnonzero(self.tests.width)
        splits = splits[np.argsort(self.first[splits], kind="stable")]
        return np.append(-1, np.repeat(splits, self.tests.width[splits]))

    @cached_property
    def depth(self) -> int:
        """The number of tests on the longest path."""
        return int(ancestors_among(self, self.tests.width > 0).max())

    @cached_property
    def leaf_counts(self) -> tuple[int, ...]:
        """The number of leaves in each node's subtree."""
        counts, parents = (self.tests.width == 0).astype(int).tolist(), self.parent.tolist()
        for node in range(len(counts) - 1, 0, -1):
            counts[parents[node]] += counts[node]
        return tuple(counts)

    @cached_property
    def gap_child(self) -> Ints:
        """The child that gets the whole of a row with a gap, or `SHARED`."""
        whole = 1 + np.flatnonzero(self.share[1:] == 1)
        gap_child = np.full(len(self.first), SHARED)
        gap_child[self.parent[whole]] = whole
        return gap_child

    @cached_property
    def shortcuts(self) -> Shortcuts:
        """What lets many rows descend quickly."""
        levels = np.array([len(column.categories) for column in self.schema.columns], np.int64)
        return shortcuts_of(self.tests, self.first, self.gap_child, levels, self.statistics.weight)

    @cached_property
    def as_lists(self) -> tuple[list[int], list[float], list[int], list[Y_co]]:
        """Columns, numeric thresholds, first children and labels, for one row at a time."""
        thresholds = np.where(self.tests.coded, np.nan, self.tests.threshold)
        columns, first = self.tests.column.tolist(), self.first.tolist()
        return columns, thresholds.tolist(), first, self.labels.tolist()

    @cached_property
    def tests_as_lists(self) -> Tests:
        """The tests, in the form that plain Python reads fastest."""
        return Tests._make(part.tolist() for part in self.tests)

    @cached_property
    def needed(self) -> frozenset[str]:
        """The names of the columns that the tree tests."""
        names = self.schema.names
        tested = set(self.tests.column.tolist())
        direct = (name for column, name in enumerate(names) if column in tested)
        return frozenset(direct).union(*(linear.columns for linear in self.combinations))

    @cached_property
    def encode_row(self) -> Callable[[Row], Sequence[float]]:
        """A function from one row to its cells."""
        encode = row_encoder(self.schema, self.needed, by_position=self.by_position)
        if not self.combinations:
            return encode

        def with_sums(row: Row) -> list[float]:
            cells = dict(zip(self.schema.names, map(float, encode(row)), strict=True))
            return [
                *cells.values(),
                *(value_of(linear, self.schema, cells) for linear in self.combinations),
            ]

        return with_sums

    def encode(self, rows: Rows) -> Floats:
        """Return the cells of many rows, as rows × features."""
        return self.with_combinations(self.encode_columns(rows))

    def encode_columns(self, rows: Rows) -> Floats:
        """Return the cells of many rows in the schema's columns alone."""
        return encode_rows(self.schema, rows, self.needed, by_position=self.by_position)

    def with_combinations(self, cells: Floats) -> Floats:
        """Return rows × features, from cells that may still lack the combinations."""
        if cells.shape[1] < len(self.features):
            columns = dict(zip(self.schema.names, cells.T, strict=True))
            with np.errstate(all="ignore"):
                sums = [value_of(linear, self.schema, columns) for linear in self.combinations]
            cells = np.vstack([cells.T, *sums]).T
        return read_only(cells.view())  # A view, since the array may be the caller's own.

    def by_class(self, values: Floats) -> FrozenMap[Y_co, float]:
        """Return one value per class as a mapping."""
        return FrozenMap(
            zip(self.schema.classes, cast("list[float]", values.tolist()), strict=True)
        )


def without_spare_combinations(packed: Packed[Y_co]) -> Packed[Y_co]:
    """Return the tree with only the combinations that it tests, each listed once."""
    if not packed.combinations:
        return packed
    width, column = len(packed.schema.columns), packed.tests.column.copy()
    places: dict[Linear, int] = {}
    for node in np.flatnonzero(column >= width):
        linear = packed.combinations[column[node] - width]
        column[node] = places.setdefault(linear, width + len(places))
    return evolve(packed, tests=packed.tests._replace(column=column), combinations=tuple(places))


def ancestors_among(packed: Packed[object], marked: Flags) -> Ints:
    """Return how many marked nodes lie above each node. Each round looks twice as far up."""
    above = np.maximum(packed.parent, 0)
    counts = marked[above].astype(np.int64)
    counts[0] = 0
    while above.any():
        counts, above = counts + counts[above], above[above]
    return counts
