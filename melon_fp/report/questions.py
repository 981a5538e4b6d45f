"""What a split asks of a row, read from a node or straight from a packed tree."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from math import inf, nan
from typing import NamedTuple

import numpy as np

from melon_fp.data.schema import Column, Schema
from melon_fp.tree.linear import Linear
from melon_fp.tree.nodes import Split, ThresholdSplit
from melon_fp.tree.packed import Packed
from melon_fp.tree.routing import GAP
from melon_fp.tree.unpacking import code_groups

_NUMBERS = Column("", "numeric")


class Question(NamedTuple):
    """A split without its children."""

    feature: str | Linear
    column: Column
    groups: tuple[tuple[Hashable, ...], ...] | None  # None at a threshold
    threshold: float
    low: float  # the training values on either side of the threshold, or NaN
    high: float
    gap_branch: int  # the branch that takes a row with a gap whole, or GAP

    @property
    def parts_gaps(self) -> bool:
        """Whether it only asks if the value is missing."""
        if self.groups is None:
            return self.gap_branch == 1 and self.threshold == inf
        return self.gap_branch == 1 and len(self.groups) == 2 and not self.groups[1]


def question_of(
    split: Split[object] | ThresholdSplit[object], schema: Schema[object] | None = None
) -> Question:
    """Return a node's question, in the terms of `schema` or else of its own."""
    schema = schema or split.schema
    columns = schema.columns if schema else ()
    column = next((c for c in columns if c.name == split.feature), _NUMBERS)
    gap_branch = split.shares.index(1) if 1 in split.shares else GAP
    if isinstance(split, Split):
        return Question(split.feature, column, split.groups, nan, nan, nan, gap_branch)
    low, high = split.between or (nan, nan)
    return Question(split.feature, column, None, split.threshold, low, high, gap_branch)


def questions(packed: Packed[object], splits: Sequence[int]) -> Iterator[Question]:
    """Yield the question of each of `splits`, which come after their parents, and make no nodes."""
    tests, features = packed.tests, packed.features
    at = np.array(splits, np.int64)
    columns = (*packed.schema.columns, *[_NUMBERS] * len(packed.combinations))
    gap_branch = np.where(packed.gap_child < 0, GAP, packed.gap_child - packed.first)
    parts = (tests.column, tests.threshold, *packed.between.T, gap_branch, packed.first)
    # By node, the codes that can still reach it in each column that was tested above.
    reachable: dict[int, Mapping[int, Sequence[int]]] = {}
    for node, place, threshold, low, high, gap, first in zip(
        at.tolist(), *(part[at].tolist() for part in parts), strict=True
    ):
        column, groups, above = columns[place], None, reachable.pop(node, None)
        if threshold != threshold:
            above = above or {}
            every = range(len(column.categories))
            codes = code_groups(tests, node, above.get(place, every))
            groups = tuple([tuple([column.categories[code] for code in own]) for own in codes])
            narrows = tests.otherwise[node] >= 0
            for child, own in enumerate(codes, first):
                reachable[child] = {**above, place: own} if narrows else above
        elif above:
            reachable[first] = reachable[first + 1] = above
        # A named tuple's own constructor takes twice as long.
        yield tuple.__new__(Question, (features[place], column, groups, threshold, low, high, gap))
