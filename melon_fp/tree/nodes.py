"""The three kinds of node. A tree is its root, and every subtree is a tree."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import accumulate, chain, compress, islice, repeat, starmap
from numbers import Real
from operator import attrgetter
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, Self, TypeAlias, TypeVar, cast, final

import numpy as np
from attrs import field, frozen

from melon_fp.collector import uncollected
from melon_fp.data.schema import Schema, Y, Y_co
from melon_fp.display import as_printed, shown_by
from melon_fp.errors import TreeError
from melon_fp.frozen_map import by_class
from melon_fp.tree.linear import Linear
from melon_fp.tree.purpose import Purpose, check_classes, decide

T = TypeVar("T")


class _Derived:
    """The default of a field that follows from the other fields."""

    def __repr__(self) -> str:
        return "<derived>"


_DERIVED: Any = _Derived()
NO_PURPOSE = Purpose()
_HASHED_NODES = 16


class _Remembering:
    """A root keeps its packed form outside its fields. Shared slots can be filled in bulk."""

    __slots__ = ("_packed", "children")


@frozen(eq=False, repr=False, getstate_setstate=False, kw_only=True, weakref_slot=False)
class _Node(_Remembering, Generic[Y_co]):
    """What all nodes hold. Nothing here recurses, so trees may be of any depth."""

    label: Y_co = _DERIVED
    weight: float = _DERIVED
    distribution: Mapping[Y_co, float] = _DERIVED
    counts: Mapping[Y_co, float] = _DERIVED
    impurity: float = 0.0
    schema: Schema[Y_co] | None = None
    purpose: Purpose = _DERIVED

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Leaf | Split | ThresholdSplit):
            return NotImplemented
        if self is other or (self.label, self.weight) != (other.label, other.weight):
            return self is other
        one, two = flatten(cast("Tree[Y_co]", self)), flatten(other)
        # A schema is slow to compare, and nearly all nodes have the same one.
        pairs = zip(one.fields.pop("schema"), two.fields.pop("schema"), strict=False)
        return one == two and all(
            a == b for a, b in {(id(a), id(b)): (a, b) for a, b in pairs}.values()
        )

    def __hash__(self) -> int:
        nodes = islice(preorder(cast("Tree[Y_co]", self)), _HASHED_NODES)
        return hash(tuple([(node.label, node.weight) for node in nodes]))

    def __reduce__(self) -> tuple[object, ...]:
        return inflate, (flatten(cast("Tree[Y_co]", self)),)

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __repr__(self) -> str:
        """Show the tests and labels as they would be written by hand."""
        parts: list[str] = []
        pending: list[Tree[Y_co] | str] = [cast("Tree[Y_co]", self)]
        while pending:
            match item := pending.pop():
                case str():
                    parts.append(item)
                case Leaf(label):
                    parts.append(f"Leaf({label!r})")
                case Split(feature, test, children) | ThresholdSplit(feature, test, children):
                    parts.append(f"{type(item).__name__}({feature!r}, {test!r}, (")
                    pending += [",))" if len(children) == 1 else "))", children[-1]]
                    pending += chain.from_iterable((", ", child) for child in children[-2::-1])
        return "".join(parts)

    _repr_svg_, _repr_html_, _repr_pretty_ = shown_by("tree_svg"), shown_by("tree_html"), as_printed


class _Branching(_Node[Y_co]):
    __slots__ = ("_whole", "feature", "shares")

    if not TYPE_CHECKING:  # Type checkers would then allow any name.

        def __getattr__(self, name: str) -> object:
            """Fill in a root that was `deferred`. Python asks only for what it cannot find."""
            if name in _OWN_FIELDS[type(self)] or name == "children":
                whole = self._whole()
                for each in (*_OWN_FIELDS[type(self)], "children"):
                    _set(self, each, getattr(whole, each))
            return object.__getattribute__(self, name)


@final
@frozen(eq=False, repr=False, getstate_setstate=False)
class Leaf(_Node[Y_co]):
    """A node that predicts its label.

    Unless told otherwise it weighs 1 and is sure of its label; a float label is a regression value.

    >>> Leaf("是").distribution
    {'是': 1.0}
    """

    label: Y_co
    children: tuple[()] = field(default=(), init=False)

    def __attrs_post_init__(self) -> None:
        is_value = not self.schema.classes if self.schema else isinstance(self.label, float)
        mix = _settle(self, "distribution", lambda: {} if is_value else {self.label: 1.0}, by_class)
        _settle(self, "weight", lambda: 1.0)
        _settle(self, "counts", lambda: {y: self.weight * p for y, p in mix.items()}, by_class)
        _settle(self, "purpose", lambda: NO_PURPOSE)
        _check_label(self)


@final
@frozen(eq=False, repr=False, getstate_setstate=False)
class Split(_Branching[Y_co]):
    """A test of a categorical column, with one group of categories for each child.

    `shares` is the part of a row with a missing value that each child gets. Whatever is not given
    follows from the children.

    >>> Split("touch", (("hard",), ("soft",)), (Leaf("no", weight=3), Leaf("yes"))).shares
    (0.75, 0.25)
    """

    feature: str
    groups: tuple[tuple[Hashable, ...], ...]
    children: tuple[Tree[Y_co], ...]
    shares: tuple[float, ...] = field(default=_DERIVED, kw_only=True)

    def __attrs_post_init__(self) -> None:
        groups = tuple(self.groups)
        if any(isinstance(group, str) or not isinstance(group, Iterable) for group in groups):
            raise TreeError(
                f"The groups of the split on {self.feature!r} must be tuples of categories, "
                f"such as (('a',), ('b', 'c')); got {groups!r}."
            )
        _set(self, "groups", tuple(map(tuple, groups)))
        _settle_split(self)


@final
@frozen(eq=False, repr=False, getstate_setstate=False)
class ThresholdSplit(_Branching[Y_co]):
    """A test of an ordered column, whose children are (`≤ threshold`, `> threshold`).

    Ordinal levels count from 0 and dates are POSIX seconds. `between` holds the training values
    on either side of the threshold, so that it can be printed short.

    >>> ThresholdSplit("density", 0.3815, (Leaf("no", weight=2), Leaf("yes", weight=7))).label
    'yes'
    """

    feature: str | Linear
    threshold: float
    children: tuple[Tree[Y_co], Tree[Y_co]]
    shares: tuple[float, ...] = field(default=_DERIVED, kw_only=True)
    between: tuple[float, float] | None = field(default=None, kw_only=True)

    def __attrs_post_init__(self) -> None:
        if not hasattr(self.threshold, "__float__") or math.isnan(self.threshold):
            raise TreeError(
                f"The threshold on {self.feature!r} must be a number; got {self.threshold!r}."
            )
        _set(self, "threshold", float(self.threshold))
        if self.between is not None:  # It says nothing of a threshold that was moved out of it.
            low, high = map(float, self.between)
            _set(self, "between", (low, high) if low <= self.threshold < high else None)
        _settle_split(self)


Tree: TypeAlias = Leaf[Y] | Split[Y] | ThresholdSplit[Y]
_set = object.__setattr__


def checked(tree: Tree[Y]) -> Tree[Y]:
    """Return the argument if it is a tree."""
    if not isinstance(tree, _Node):
        advice = "An ensemble has many: pass one of model.trees."
        advice = advice if hasattr(type(tree), "trees") else "Pass the tree first."
        raise TreeError(
            f"Expected a tree, such as grow returns, but got {type(tree).__name__}. {advice}"
        )
    return tree


def check_branches(split: Split[Y] | ThresholdSplit[Y], children: Sequence[object]) -> None:
    """Refuse children that do not suit a split's test."""
    width = len(split.groups) if isinstance(split, Split) else 2
    if not width or len(children) != width or not all(map(isinstance, children, repeat(_Node))):
        raise TreeError(
            f"The split on {split.feature!r} has {width} branches and needs a Leaf, Split or "
            f"ThresholdSplit for each; got {[type(child).__name__ for child in children]}."
        )


def check_test(split: Split[Y] | ThresholdSplit[Y]) -> None:
    """Refuse a split that would not send each row down exactly once."""
    shares, width = split.shares, len(split.children)
    if len(shares) != width or min(shares) < 0 or not math.isclose(sum(shares), 1, rel_tol=1e-6):
        raise TreeError(
            f"The split on {split.feature!r} needs {width} shares from 0 up that sum to 1; "
            f"got {shares!r}."
        )
    groups = split.groups if isinstance(split, Split) else ()
    if groups and len(set().union(*groups)) < sum(map(len, groups)):
        raise TreeError(f"The split on {split.feature!r} must list each category only once.")


def _check_label(node: _Node[Y]) -> None:
    """A row with a gap is predicted from distributions, which would not know a stranger."""
    if node.distribution and node.label not in node.distribution:
        raise TreeError(
            f"The label {node.label!r} is not among the node's classes, {list(node.distribution)}. "
            "To rename classes, use map_labels; for a new one, put in a Leaf."
        )
    if not node.distribution and node.schema and not isinstance(node.label, Real):
        raise TreeError(f"The labels of a regression tree are numbers, but one is {node.label!r}.")


def _settle(
    node: _Node[Y], name: str, derive: Callable[[], T], freeze: Callable[[T], T] = lambda x: x
) -> T:
    """Derive a field that was not given, and freeze one that was."""
    given = getattr(node, name)
    _set(node, name, value := freeze(derive() if given is _DERIVED else given))
    return value


def _settle_split(split: Split[Y] | ThresholdSplit[Y]) -> None:
    _set(split, "children", children := tuple(split.children))
    check_branches(split, children)
    total, ones = sum(child.weight for child in children), [1.0] * len(children)
    parts = [child.weight / total if total else 1 / len(children) for child in children]
    _settle(split, "shares", lambda: tuple(parts), lambda x: tuple(map(float, x)))
    check_test(split)
    _settle(split, "weight", lambda: total)
    _settle(split, "counts", lambda: _mix([c.counts for c in children], ones), by_class)
    distributions = [child.distribution for child in children]
    own = [] if split.label is _DERIVED or not any(distributions) else [{split.label: 0.0}]
    weights = parts + [0.0] * len(own)
    mix = _settle(split, "distribution", lambda: _mix(distributions + own, weights), by_class)
    learnt = (child.purpose for child in children if child.purpose != NO_PURPOSE)
    purpose = _settle(split, "purpose", lambda: next(learnt, NO_PURPOSE))

    def label() -> object:
        if not (classes := list(mix)):
            return sum(part * cast(float, c.label) for part, c in zip(parts, children, strict=True))
        check_classes(purpose, classes)
        return classes[int(decide(purpose, classes, np.array([[*mix.values()]]))[0])]

    _settle(split, "label", label)
    _check_label(split)


def _mix(mappings: Iterable[Mapping[Y, float]], parts: Iterable[float]) -> Mapping[Y, float]:
    mixed: dict[Y, float] = {}
    for mapping, part in zip(mappings, parts, strict=True):
        for label, value in mapping.items():
            mixed[label] = mixed.get(label, 0.0) + part * value
    return mixed


def preorder(tree: Tree[Y]) -> Iterator[Tree[Y]]:
    """Yield every node, each before its children, in branch order."""
    pending = [tree]
    while pending:
        node = pending.pop()
        yield node
        pending += node.children[::-1]


def breadth_first(tree: Tree[Y]) -> list[Tree[Y]]:
    """Return every node, level by level, which puts each node's children in a row."""
    nodes = [checked(tree)]
    for node in nodes:
        nodes += node.children
    return nodes


class Flat(NamedTuple):
    """A tree field by field. Each list runs over the nodes that have that field, in order."""

    kinds: Sequence[type]
    starts: Sequence[int]  # by split: where its children stand
    stops: Sequence[int]
    fields: dict[str, Any]


_COMMON = ("label", "weight", "distribution", "counts", "impurity", "schema", "purpose")
_FIELDS: Mapping[tuple[type, ...], tuple[str, ...]] = {
    (Leaf, Split, ThresholdSplit): _COMMON,
    (Split, ThresholdSplit): ("feature", "shares"),
    (Split,): ("groups",),
    (ThresholdSplit,): ("threshold", "between"),
}


def _owners(nodes: Sequence[T], kinds: Sequence[type], wanted: tuple[type, ...]) -> Sequence[T]:
    return nodes if Leaf in wanted else list(compress(nodes, map(set(wanted).__contains__, kinds)))


def flatten(tree: Tree[Y]) -> Flat:
    """Return a tree's fields, breadth first."""
    nodes, fields = breadth_first(tree), dict[str, Any]()
    kinds = list(map(type, nodes))
    for wanted, names in _FIELDS.items():
        owners = _owners(nodes, kinds, wanted)
        fields |= {name: list(map(attrgetter(name), owners)) for name in names}
    bounds = list(accumulate(map(len, fields["shares"]), initial=1))
    return Flat(kinds, bounds[:-1], bounds[1:], fields)


@uncollected()
def inflate(flat: Flat) -> Tree[Any]:
    """Return the tree with these fields, unchecked and so far quicker than the constructors."""
    nodes: tuple[Any, ...] = tuple(map(object.__new__, flat.kinds))

    def fill(kind: type, name: str, owners: Sequence[object], values: Iterable[object]) -> None:
        deque(starmap(getattr(kind, name).__set__, zip(owners, values, strict=False)), 0)

    fill(Leaf, "children", nodes, repeat(()))
    for wanted, names in _FIELDS.items():
        owners = _owners(nodes, flat.kinds, wanted)
        for name in names:
            fill(wanted[0], name, owners, flat.fields[name])
        if "shares" in names:
            spans = zip(flat.starts, flat.stops, strict=True)
            fill(Leaf, "children", owners, [nodes[start:stop] for start, stop in spans])
    return cast("Tree[Any]", nodes[0])


_OWN_FIELDS: Mapping[type, list[str]] = {
    kind: [name for kinds, names in _FIELDS.items() if kind in kinds for name in names]
    for kind in (Leaf, Split, ThresholdSplit)
}


def deferred(kind: type, flat: Callable[[], Flat], **known: object) -> Tree[Any]:
    """Return the split at a root. Its tree is inflated when a field that is not `known` is read.

    Predicting reads only the packed form, and making the nodes can take as long as growing them.
    """
    made: list[Tree[Any]] = []

    def whole() -> Tree[Any]:
        if not made:
            made.append(inflate(flat()))
        return made[0]  # Threads that come together all get the first.

    root: Tree[Any] = cast(Any, object).__new__(kind)
    for name, value in {**known, "_whole": whole}.items():
        _set(root, name, value)
    return root


def recast(node: Tree[Y], children: tuple[Tree[Y], ...]) -> Tree[Y]:
    """Return a node with as many other children, unchecked, or as a leaf if there are none."""
    copy: Tree[Y] = cast(Any, object).__new__(kind := type(node) if children else Leaf)
    for name in _OWN_FIELDS[kind]:
        _set(copy, name, getattr(node, name))
    _set(copy, "children", children)
    return copy
