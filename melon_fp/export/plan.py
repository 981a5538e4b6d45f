"""A tree as the flat lists of tests and ends that generated code is written from."""

from collections.abc import Hashable, Mapping, Sequence
from enum import Enum
from math import inf
from typing import Generic, Literal, NamedTuple, TypeAlias, TypeVar, cast

from attrs import frozen

from melon_fp.data.codebook import UNSEEN
from melon_fp.data.schema import Column, Schema, Y_co
from melon_fp.data.values import plain, show
from melon_fp.errors import OptionError, TreeError
from melon_fp.tree.linear import Linear
from melon_fp.tree.nodes import Leaf, Split, ThresholdSplit, Tree
from melon_fp.tree.packing import pack

Y = TypeVar("Y")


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
    parts: tuple[tuple[int, float], ...]  # what is blended: each class's share, or one value at 0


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
    schema = pack(tree).schema
    _check_output(schema, output)
    columns = {column.name: column for column in schema.columns}
    codes = {c.name: _positions(c.categories) for c in schema.columns if is_coded(c)}
    votes = output == "label" and schema.task == "classification"
    classes = _positions(schema.classes if votes else ())
    features: dict[str | Linear, int] = {}
    splits, branches, ends = _numbered(tree)

    tests = []
    for split, children in zip(splits, branches, strict=True):
        limits: tuple[float, ...]
        if split.feature in codes:
            stop = ~len(ends)
            ends.append(split)
            limits, targets = _ranges(split, codes[split.feature], children, stop)
        else:
            limits, targets = (cast("ThresholdSplit[Y]", split).threshold, inf), tuple(children)
        shares = tuple((c, float(s)) for c, s in zip(children, split.shares, strict=True) if s > 0)
        gap = children[split.shares.index(1)] if 1 in split.shares else None
        feature = features.setdefault(split.feature, len(features))
        tests.append(Fork(feature, limits, targets, shares, gap))

    def end(position: int, node: Tree[Y]) -> End:
        if output == "leaf":
            return End(position if isinstance(node, Leaf) else None, ())
        if schema.task == "regression":
            value = float(cast(float, node.label))
        else:
            distribution = _known_classes(node)
            if not isinstance(output, Probability):
                parts = tuple((classes[y], float(p)) for y, p in distribution.items())
                return End(schema.classes[classes[node.label]], parts)
            value = float(distribution.get(output.label, 0.0))
        return End(value, ((0, value),))

    return Plan(
        schema,
        [columns[feature] if isinstance(feature, str) else feature for feature in features],
        tests,
        [end(position, node) for position, node in enumerate(ends)],
        list(classes),
        blends=output != "leaf" and any(test.gap is None for test in tests),
    )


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
    elif output.label not in schema.classes:
        raise OptionError(
            f"There is no class {show(output.label)}. Choose from {show(list(schema.classes))}."
        )


def _known_classes(node: Tree[Y]) -> dict[object, float]:
    """Return the shares that are above 0. Of many classes, a leaf has few."""
    if origin := node._origin:
        shares, classes = (
            origin.packed.statistics.distribution[node._index],
            origin.packed.schema.classes,
        )
        return {classes[k]: shares.item(k) for k in shares.nonzero()[0].tolist()}
    return {y: p for y, p in (node.distribution or {node.label: 1.0}).items() if p}


def _positions(values: Sequence[object]) -> dict[object, int]:
    return {value: position for position, value in enumerate(values)}


def _numbered(
    tree: Tree[Y],
) -> tuple[list[Split[Y] | ThresholdSplit[Y]], list[list[int]], list[Tree[Y]]]:
    """Return the splits, the targets of each one's children, and the leaves in branch order."""
    splits: list[Split[Y] | ThresholdSplit[Y]] = []
    branches: list[list[int]] = []
    leaves: list[Tree[Y]] = []
    pending: list[tuple[Tree[Y], list[int]]] = [(tree, [])]
    while pending:
        node, siblings = pending.pop()
        if isinstance(node, Leaf):
            siblings.append(~len(leaves))
            leaves.append(node)
        else:
            siblings.append(len(splits))
            splits.append(node)
            branches.append([])
            pending += [(child, branches[-1]) for child in reversed(node.children)]
    return splits, branches, leaves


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
