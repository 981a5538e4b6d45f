"""Nodes from the packed form, each made when its parent's children are first read."""

from collections.abc import Callable, Mapping, Sequence
from typing import Generic, TypeVar

import numpy as np
from attrs import define, evolve
from numpy.typing import NDArray

from melon_fp.tree.nodes import DRAFTS, Leaf, Origin, Split, ThresholdSplit, Tree, whole_origin
from melon_fp.tree.packed import Packed
from melon_fp.tree.routing import Tests

Y = TypeVar("Y")

_leaf, _split, _threshold_split = DRAFTS[Leaf], DRAFTS[Split], DRAFTS[ThresholdSplit]


def unpack(packed: Packed[Y]) -> Tree[Y]:
    """Return the root of a packed tree."""
    root = _Source(packed, {}).node(0)
    object.__setattr__(root, "_packed", packed)
    return root


def unpack_over(packed: Packed[Y], children: tuple[Tree[Y], ...]) -> Tree[Y]:
    """Return the root of a packed tree, given nodes that already equal its children."""
    root = unpack(packed)
    object.__setattr__(root, "children", children)
    return root


def is_unpacked(tree: Tree[object]) -> bool:
    """Say whether a tree came from `unpack`, and so holds nothing that its arrays lack."""
    return whole_origin(tree) is not None


@define(eq=False)
class _Source(Generic[Y]):
    """A packed tree, with the codes that can still reach some of its nodes in each column."""

    packed: Packed[Y]
    reachable: Mapping[int, Sequence[int]]

    def node(self, index: int) -> Tree[Y]:
        packed = self.packed
        tests, statistics, schema = packed.tests, packed.statistics, packed.schema
        kind: type
        if not (width := tests.width.item(index)):
            kind, node = Leaf, _leaf()
            node.children = ()
        else:
            if (threshold := tests.threshold.item(index)) != threshold:
                kind, node = Split, _split()
            else:
                kind, node = ThresholdSplit, _threshold_split()
                low, high = packed.between.item(index, 0), packed.between.item(index, 1)
                node.threshold, node.between = threshold, (low, high) if high == high else None
            first = packed.first.item(index)
            node.feature = packed.features[tests.column.item(index)]
            node.shares = tuple(packed.share[first : first + width].tolist())
        target = statistics.target.item(index)
        node.label = schema.classes[int(target)] if schema.classes else target
        node.weight, node.impurity = statistics.weight.item(index), statistics.impurity.item(index)
        node.schema, node._origin, node._index, node._packed = schema, self, index, None
        node.__class__ = kind
        made: Tree[Y] = node
        return made

    def read(self, name: str, index: int) -> object:
        packed, tests = self.packed, self.packed.tests
        if name == "children":
            first = packed.first.item(index)
            if tests.otherwise.item(index) < 0:
                return tuple(map(self.node, range(first, first + tests.width.item(index))))
            column = tests.column.item(index)
            return tuple(
                _Source(packed, {**self.reachable, column: codes}).node(child)
                for child, codes in enumerate(self._groups(index), first)
            )
        if name == "groups":
            category = packed.schema.columns[tests.column.item(index)].categories.__getitem__
            return tuple([tuple(map(category, codes)) for codes in self._groups(index)])
        return packed.by_class(getattr(packed.statistics, name)[index])

    def is_alike(self, other: Origin) -> bool:
        """Say whether two trees are laid out alike. Others may be equal all the same."""
        one, two = self.packed, other.packed
        return (one.schema, one.combinations) == (two.schema, two.combinations) and all(
            mine.shape == theirs.shape and bool((mine == theirs).all())
            for mine, theirs in zip(_telling(one), _telling(two), strict=True)
        )

    def pickled(self) -> tuple[Callable[..., object], tuple[object, ...]]:
        return unpack, (evolve(self.packed),)  # `evolve` leaves the caches behind.

    def _groups(self, index: int) -> list[list[int]]:
        column = self.packed.tests.column.item(index)
        every = range(len(self.packed.schema.columns[column].categories))
        return code_groups(self.packed.tests, index, self.reachable.get(column, every))


def _telling(packed: Packed[object]) -> list[NDArray[np.generic]]:
    """Return the figures that nodes are made of. What a leaf has for a test is left out."""
    tests, splits = packed.tests, packed.tests.width > 0
    of_splits = packed.first, tests.column, tests.start, tests.stop, tests.otherwise
    limits = np.column_stack([tests.threshold, packed.between])[splits]
    unknown = np.isnan(limits)
    return [
        *(tests.width, tests.codes, tests.branches, packed.share, *packed.statistics),
        *(unknown, limits[~unknown], *(part[splits] for part in of_splits)),
    ]


def code_groups(tests: Tests, node: int, reachable: Sequence[int]) -> list[list[int]]:
    """Return the codes that go down each branch, of those that can reach the node."""
    listed, otherwise = slice(tests.start[node], tests.stop[node]), tests.otherwise.item(node)
    branch_of = dict(
        zip(tests.codes[listed].tolist(), tests.branches[listed].tolist(), strict=True)
    )
    groups: list[list[int]] = [[] for _ in range(tests.width[node])]
    for code in reachable if otherwise >= 0 else branch_of:
        groups[branch_of.get(code, otherwise)].append(code)
    return groups
