"""The three kinds of node. A tree is its root, and every subtree is a tree."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from itertools import chain, islice
from operator import attrgetter, eq
from typing import (
    TYPE_CHECKING,
    Any,
    ClassVar,
    Generic,
    Protocol,
    Self,
    TypeAlias,
    TypeVar,
    cast,
    final,
)

from attrs import field, frozen

from melon_fp.data.schema import Schema
from melon_fp.errors import TreeError
from melon_fp.frozen_map import FrozenMap
from melon_fp.tree.linear import Linear
from melon_fp.tree.packed import Packed
from melon_fp.tree.voting import likeliest

Y = TypeVar("Y")
Y_co = TypeVar("Y_co", covariant=True)
T = TypeVar("T")


class _Derived:
    """The default of a field that follows from the other fields."""

    def __repr__(self) -> str:
        return "<derived>"


_DERIVED: object = _Derived()
_STATISTICS = ("label", "weight", "distribution", "counts", "impurity", "schema")
_READ_ON_USE = ("children", "distribution", "counts", "groups")
_HASHED_NODES = 16


class Origin(Protocol):
    """The arrays that a grown node reads its larger fields from, on first use."""

    @property
    def packed(self) -> Packed[object]: ...

    def read(self, name: str, index: int) -> object: ...

    def is_alike(self, other: Origin) -> bool: ...

    def pickled(self) -> tuple[Callable[..., object], tuple[object, ...]]: ...


@frozen(eq=False, repr=False, getstate_setstate=False, kw_only=True)
class _Node(Generic[Y_co]):
    """What all nodes hold. Nothing here recurses, so trees may be of any depth."""

    label: Y_co = field(default=cast(Y_co, _DERIVED))
    weight: float = field(default=cast(float, _DERIVED))
    distribution: Mapping[Y_co, float] = field(default=cast("Mapping[Y_co, float]", _DERIVED))
    counts: Mapping[Y_co, float] = field(default=cast("Mapping[Y_co, float]", _DERIVED))
    impurity: float = 0.0
    schema: Schema[Y_co] | None = None
    _origin: Origin | None = field(default=None, init=False)
    _index: int = field(default=0, init=False)  # its place in the origin
    _packed: object = field(default=None, init=False)

    # Every field but `children`.
    _own_fields: ClassVar[tuple[str, ...]]
    __match_args__: ClassVar[tuple[str, ...]]

    if not TYPE_CHECKING:  # A checker that saw this would accept any attribute.

        def __getattr__(self, name):
            if name not in _READ_ON_USE or (name == "groups" and type(self) is not Split):
                raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
            object.__setattr__(self, name, value := self._origin.read(name, self._index))
            return value

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, _Node):
            return NotImplemented
        if self is other:
            return True
        mine, theirs = whole_origin(self), whole_origin(other)
        if mine and theirs and mine.is_alike(theirs):
            return True
        # Each record says how many children follow, so equal runs end together.
        return all(map(eq, _records(self), _records(other)))

    def __hash__(self) -> int:
        nodes = preorder(cast("Tree[Y_co]", self))
        top = tuple([(node.label, node.weight) for node in islice(nodes, _HASHED_NODES)])
        origin = whole_origin(self)
        return hash((top, len(origin.packed.first) if origin else len(top) + sum(1 for _ in nodes)))

    def __reduce__(self) -> tuple[Callable[..., object], tuple[object, ...]]:
        origin = whole_origin(self)
        return origin.pickled() if origin else (_from_records, (tuple(_records(self)),))

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def _repr_svg_(self) -> str:
        from melon_fp.drawing.notebook import tree_svg

        return tree_svg(cast("Tree[Y_co]", self))

    def _repr_html_(self) -> str:
        from melon_fp.drawing.notebook import tree_html

        return tree_html(cast("Tree[Y_co]", self))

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

    _own_fields: ClassVar[tuple[str, ...]] = _STATISTICS

    def __attrs_post_init__(self) -> None:
        is_value = (
            self.schema.task == "regression" if self.schema else isinstance(self.label, float)
        )
        distribution = _settle(self, "distribution", lambda: {} if is_value else {self.label: 1.0})
        _settle(self, "weight", lambda: 1.0)
        _settle(self, "counts", lambda: {y: self.weight * p for y, p in distribution.items()})


@final
@frozen(eq=False, repr=False, getstate_setstate=False)
class Split(_Node[Y_co]):
    """A test of a categorical column, with one group of categories for each child.

    `shares` is the part of a row with a missing value that each child gets. Whatever is not given
    follows from the children.

    >>> Split("touch", (("hard",), ("soft",)), (Leaf("no", weight=3), Leaf("yes"))).shares
    (0.75, 0.25)
    """

    feature: str
    groups: tuple[tuple[Hashable, ...], ...]
    children: tuple[Tree[Y_co], ...]
    shares: tuple[float, ...] = field(default=cast("tuple[float, ...]", _DERIVED), kw_only=True)

    _own_fields: ClassVar[tuple[str, ...]] = (*_STATISTICS, "feature", "groups", "shares")

    def __attrs_post_init__(self) -> None:
        if any(isinstance(group, str) or not isinstance(group, Iterable) for group in self.groups):
            raise TreeError(
                f"The groups of the split on {self.feature!r} must be tuples of categories, "
                f"such as (('a',), ('b', 'c')); got {self.groups!r}."
            )
        object.__setattr__(self, "groups", tuple(map(tuple, self.groups)))
        categories = list(chain.from_iterable(self.groups))
        if len(set(categories)) < len(categories):
            raise TreeError(f"The split on {self.feature!r} must list each category only once.")
        _settle_split(self, len(self.groups))


@final
@frozen(eq=False, repr=False, getstate_setstate=False)
class ThresholdSplit(_Node[Y_co]):
    """A test of an ordered column, whose children are (`≤ threshold`, `> threshold`).

    Ordinal levels count from 0 and dates are POSIX seconds. `between` holds the training values
    on either side of the threshold, so that it can be printed short.

    >>> ThresholdSplit("density", 0.3815, (Leaf("no", weight=2), Leaf("yes", weight=7))).label
    'yes'
    """

    feature: str | Linear
    threshold: float
    children: tuple[Tree[Y_co], Tree[Y_co]]
    shares: tuple[float, ...] = field(default=cast("tuple[float, ...]", _DERIVED), kw_only=True)
    between: tuple[float, float] | None = field(default=None, kw_only=True)

    _own_fields: ClassVar[tuple[str, ...]] = (
        *_STATISTICS,
        *("feature", "threshold", "shares", "between"),
    )

    def __attrs_post_init__(self) -> None:
        if not hasattr(self.threshold, "__float__") or math.isnan(self.threshold):
            raise TreeError(
                f"The threshold on {self.feature!r} must be a number; got {self.threshold!r}."
            )
        object.__setattr__(self, "threshold", float(self.threshold))
        if self.between and not self.between[0] <= self.threshold < self.between[1]:
            object.__setattr__(self, "between", None)  # The threshold was moved.
        _settle_split(self, 2)


Tree: TypeAlias = Leaf[Y] | Split[Y] | ThresholdSplit[Y]


def preorder(tree: Tree[Y]) -> Iterator[Tree[Y]]:
    """Yield every node, each before its children, in branch order."""
    pending = [tree]
    while pending:
        node = pending.pop()
        yield node
        pending += node.children[::-1]


def whole_origin(tree: _Node[object]) -> Origin | None:
    """Return the origin of a tree that is just what its arrays say, and None for any other."""
    origin = tree._origin
    return origin if origin and origin.packed is tree._packed else None


def _settle(node: _Node[object], name: str, derive: Callable[[], T]) -> T:
    """Derive a field that was not given, and freeze one that was."""
    value = getattr(node, name)
    if value is _DERIVED:
        value = derive()
    if name in ("distribution", "counts") and type(value) is not FrozenMap:
        value = FrozenMap(value)
    object.__setattr__(node, name, value)
    return cast(T, value)


def _settle_split(split: Split[Y] | ThresholdSplit[Y], width: int) -> None:
    children = tuple(split.children)
    if not width or len(children) != width or not all(isinstance(c, _Node) for c in children):
        raise TreeError(
            f"The split on {split.feature!r} has {width} branches and needs a Leaf, Split or "
            f"ThresholdSplit for each; got {[type(child).__name__ for child in children]}."
        )
    object.__setattr__(split, "children", children)
    total = sum(child.weight for child in children)
    parts = [child.weight / total if total else 1 / width for child in children]

    shares = tuple(_settle(split, "shares", lambda: tuple(parts)))
    if len(shares) != width or min(shares) < 0 or not math.isclose(sum(shares), 1, rel_tol=1e-6):
        raise TreeError(
            f"The split on {split.feature!r} needs {width} shares from 0 up that sum to 1; "
            f"got {shares!r}."
        )
    object.__setattr__(split, "shares", shares)
    _settle(split, "weight", lambda: total)
    _settle(split, "counts", lambda: _mix((child.counts for child in children), [1.0] * width))
    mix = _settle(split, "distribution", lambda: _mix((c.distribution for c in children), parts))

    def label() -> object:
        if mix:
            return list(mix)[likeliest(list(mix.values()))]
        return sum(part * cast(float, c.label) for part, c in zip(parts, children, strict=True))

    _settle(split, "label", label)


def _mix(mappings: Iterable[Mapping[Y, float]], parts: Iterable[float]) -> dict[Y, float]:
    mixed: dict[Y, float] = {}
    for mapping, part in zip(mappings, parts, strict=True):
        for label, value in mapping.items():
            mixed[label] = mixed.get(label, 0.0) + part * value
    return mixed


_KINDS: tuple[type[_Node[object]], ...] = (Leaf, Split, ThresholdSplit)
_Record: TypeAlias = tuple[type[_Node[object]], int, tuple[object, ...]]
_READERS = {kind: attrgetter(*kind._own_fields) for kind in _KINDS}


def _records(tree: _Node[object]) -> Iterator[_Record]:
    """Yield the tree as flat records: a node's class, its number of children, its other fields."""
    for node in preorder(cast("Tree[object]", tree)):
        yield type(node), len(node.children), _READERS[type(node)](node)


def _from_records(records: tuple[_Record, ...]) -> object:
    built: list[object] = []
    for kind, width, values in reversed(records):
        node = DRAFTS[kind]()
        for name, value in zip(kind._own_fields, values, strict=True):
            setattr(node, name, value)
        node.children = tuple([built.pop() for _ in range(width)])
        node._origin, node._index, node._packed, node.__class__ = None, 0, None, kind
        built.append(node)
    return built[0]


# A draft is a node that is still writable and checks nothing, which is ten times as quick to fill.
# Setting its `__class__` to the kind freezes it.
_WRITABLE = {name: getattr(object, name) for name in ("__init__", "__setattr__", "__delattr__")}
DRAFTS: Mapping[type, Callable[[], Any]] = {
    kind: type("Draft", (kind,), {"__slots__": (), **_WRITABLE}) for kind in _KINDS
}


def as_leaf(node: Tree[Y]) -> Leaf[Y]:
    """Return the leaf that predicts as a node would if its subtree were cut."""
    return cast("Leaf[Y]", _recast(node, Leaf, ()))


def with_children(node: Tree[Y], children: tuple[Tree[Y], ...]) -> Tree[Y]:
    """Return a split with as many other children, and all else the same."""
    return _recast(node, type(node), children)


def _recast(node: Tree[Y], kind: type[_Node[object]], children: tuple[Tree[Y], ...]) -> Tree[Y]:
    copy, origin = DRAFTS[kind](), node._origin
    for name in kind._own_fields:
        if not (origin and name in _READ_ON_USE):
            setattr(copy, name, getattr(node, name))
    copy.children, copy._origin, copy._index, copy._packed = children, origin, node._index, None
    copy.__class__ = kind
    return cast("Tree[Y]", copy)
