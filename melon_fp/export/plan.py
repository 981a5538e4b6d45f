"""A tree as the flat lists of tests and ends that generated code is written from."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from enum import Enum
from itertools import pairwise
from math import inf
from typing import Generic, Literal, NamedTuple, TypeAlias, cast

import numpy as np
from attrs import frozen

from melon_fp.arrays import Ints
from melon_fp.data.codebook import UNSEEN
from melon_fp.data.labels import place_of_class
from melon_fp.data.schema import Column, Schema, Y, Y_co
from melon_fp.data.values import plain, show
from melon_fp.errors import FormatError, OptionError, TreeError
from melon_fp.frozen_map import positions_of
from melon_fp.tree.linear import Linear
from melon_fp.tree.nodes import Split, ThresholdSplit, Tree
from melon_fp.tree.packed import Packed
from melon_fp.tree.packing import nodes_of, pack


@frozen
class Probability(Generic[Y_co]):
    """Asks `to_sql` or `to_python` for the probability of one class, in place of the label.

    >>> from melon_fp import Leaf, to_sql
    >>> to_sql(Leaf("yes"), dialect="sqlite", output=Probability("yes"))
    '1.0'
    """

    label: Y_co


Output: TypeAlias = Literal["label", "leaf"] | Probability[Y]


class Fork(NamedTuple):
    """A split, as ranges of a cell. A target is a test's position, or `~position` of an end.

    A cell is a number, POSIX seconds, or a category's position (`UNSEEN` if it has none).
    """

    feature: int
    limits: tuple[float, ...]  # a cell goes to the target of the first limit it does not exceed
    targets: tuple[int, ...]
    shares: tuple[tuple[int, float], ...]  # the targets of a gap, with the part that each gets
    gap: int | None  # the target that gets the whole of a gap, if one does


class End(NamedTuple):
    """A leaf, or a split at which a category with no branch stops."""

    answer: object  # for a row that ends here whole
    parts: tuple[tuple[int, float], ...]  # what is blended: each class's merit, or one value at 0


class Plan(NamedTuple):
    """All that it takes to predict. Each test stands before those that it leads to."""

    schema: Schema[object]
    features: Sequence[Column | Linear]
    tests: Sequence[Fork]
    ends: Sequence[End]
    classes: Sequence[object]  # those that a shared row votes among; none if it is averaged
    blends: bool  # whether a shared row can occur and has an answer

    @property
    def root(self) -> int:
        return 0 if self.tests else ~0

    @property
    def columns(self) -> list[Column]:
        """The columns that the tests read."""
        by_name = {column.name: column for column in self.schema.columns}
        read = (
            n for f in self.features for n in (f.columns if isinstance(f, Linear) else [f.name])
        )
        return [by_name[name] for name in dict.fromkeys(read)]


def plan_of(tree: Tree[Y], output: Output[Y]) -> Plan:
    """Return the plan that gives `output` for any row."""
    packed, nodes = pack(tree), nodes_of(tree)
    _check_output(schema := packed.schema, output)
    columns = {column.name: column for column in schema.columns}
    codes = {c.name: positions_of(c.categories) for c in schema.columns if is_coded(c)}

    depth_first = packed.spans[0].argsort()
    splits, ends = depth_first[packed.tests.width[depth_first] > 0], packed.leaves.tolist()
    target_of = np.empty(len(nodes), np.int64)
    target_of[splits], target_of[ends] = np.arange(len(splits)), ~np.arange(len(ends))
    targets, features, tests = target_of.tolist(), dict[str | Linear, int](), []
    for at, first in zip(splits.tolist(), packed.first[splits].tolist(), strict=True):
        split = cast("Split[Y] | ThresholdSplit[Y]", nodes[at])
        children = targets[first : first + len(split.children)]
        if split.feature in codes:
            limits, ways = _ranges(split, codes[split.feature], children, ~len(ends))
            ends.append(at)
        else:
            limits, ways = (cast("ThresholdSplit[Y]", split).threshold, inf), tuple(children)
        shares = tuple((c, float(s)) for c, s in zip(children, split.shares, strict=True) if s > 0)
        gap = children[split.shares.index(1)] if 1 in split.shares else None
        feature = features.setdefault(split.feature, len(features))
        tests.append(Fork(feature, limits, ways, shares, gap))

    return Plan(
        schema,
        [columns[feature] if isinstance(feature, str) else feature for feature in features],
        tests,
        _answers(packed, np.array(ends), output),
        schema.classes if output == "label" else (),
        blends=output != "leaf" and any(test.gap is None for test in tests),
    )


def _answers(packed: Packed[Y], ends: Ints, output: Output[Y]) -> list[End]:
    """Return what some nodes answer. The leaves come first, in branch order."""
    classes, targets = packed.schema.classes, packed.statistics.target[ends]
    if output == "leaf":
        return [End(i if i < len(packed.leaves) else None, ()) for i in range(len(ends))]
    if isinstance(output, Probability):
        wanted = np.full(len(ends), place_of_class(classes, output.label), np.float64)
        targets = packed.statistics.distribution.take(ends).sums(wanted)
    elif classes:
        bounds, places, merits, _ = packed.node_merits.take(ends)
        parts = list(zip(places.tolist(), merits.tolist(), strict=True))
        spans = zip(packed.labels_of(targets), pairwise(bounds.tolist()), strict=True)
        return [End(label, tuple(parts[start:stop])) for label, (start, stop) in spans]
    return [End(value, ((0, value),)) for value in targets.tolist()]


def is_coded(feature: Column | Linear) -> bool:
    """Return whether a feature's cells are the positions of categories."""
    return isinstance(feature, Column) and feature.kind in ("categorical", "ordinal")


def stand_in(value: object) -> object:
    """Return a value as it is known outside this program: an enum member by its value."""
    value = value.value if isinstance(value, Enum) else value
    return value if type(value) is float else plain(value)


def _check_output(schema: Schema[object], output: object) -> None:
    if not isinstance(output, Probability):
        if output not in ("label", "leaf"):
            raise OptionError(
                f"output must be 'label', 'leaf' or Probability(a_class); got {show(output)}."
            )
    elif schema.task == "regression":
        raise TreeError("A probability needs classes, but this is a regression tree.")


def _ranges(
    split: Split[Y] | ThresholdSplit[Y],
    codes: Mapping[Hashable, int],
    children: Sequence[int],
    stop: int,
) -> tuple[tuple[float, ...], tuple[int, ...]]:
    """Return the limits and targets of a split on coded cells, with neighbours joined."""
    if isinstance(split, ThresholdSplit):
        return (UNSEEN, max(split.threshold, UNSEEN), inf), (stop, *children)
    pairs = zip(split.groups, children, strict=True)
    limits, targets = [UNSEEN], [stop]

    def extend(limit: float, target: int) -> None:
        if target == targets[-1]:
            limits[-1] = limit
        elif limit > limits[-1]:
            limits.append(limit)
            targets.append(target)

    for code, child in sorted((codes[each], child) for group, child in pairs for each in group):
        extend(code - 1.0, stop)
        extend(float(code), child)
    extend(inf, stop)
    return tuple(limits), tuple(targets)


@contextmanager
def in_column(name: str) -> Iterator[None]:
    """Add the name of a column to a refusal of one of its categories."""
    try:
        yield
    except (FormatError, TreeError) as error:
        raise type(error)(f"Column {show(name)}: {error}") from None


def check_distinct(stand_ins: Sequence[object], title: str) -> None:
    """Refuse values that generated code could not tell apart."""
    if len(set(stand_ins)) < len(stand_ins):
        raise TreeError(
            f"The {title} would not all be distinct once exported: {show(list(stand_ins))}. "
            "Convert them to one kind, and grow the tree again."
        )
