"""Nodes from the packed form, each made when its parent's children are first read."""

import math
from collections.abc import Mapping, Sequence
from typing import Generic, TypeVar

from attrs import define

from melon_fp.tree.nodes import Leaf, Split, ThresholdSplit, Tree, maker
from melon_fp.tree.packed import Packed
from melon_fp.tree.routing import Tests

Y = TypeVar("Y")

_COMMON = ("label", "weight", "impurity", "schema")
_leaf = maker(Leaf, (*_COMMON, "children"))
_split = maker(Split, (*_COMMON, "feature", "shares", "groups"))
_threshold_split = maker(ThresholdSplit, (*_COMMON, "feature", "shares", "threshold", "between"))


def unpack(packed: Packed[Y]) -> Tree[Y]:
    """Return the root of a packed tree."""
    root = _Place(packed, 0, {}).node()
    object.__setattr__(root, "_packed", packed)
    return root


def is_unpacked(tree: Tree[object]) -> bool:
    """Say whether a tree came from `unpack`, and so holds nothing that its arrays lack."""
    return isinstance(tree._origin, _Place) and tree._origin.index == 0


@define
class _Place(Generic[Y]):
    """A node of a packed tree, with the codes that can still reach it in each column."""

    packed: Packed[Y]
    index: int
    reachable: Mapping[int, Sequence[int]]

    def node(self) -> Tree[Y]:
        packed, index = self.packed, self.index
        tests, statistics, schema = packed.tests, packed.statistics, packed.schema
        target = statistics.target.item(index)
        label = schema.classes[int(target)] if schema.classes else target
        common = (
            self,
            label,
            statistics.weight.item(index),
            statistics.impurity.item(index),
            schema,
        )
        if not (width := tests.width.item(index)):
            return _leaf(*common, ())
        first, threshold = packed.first.item(index), tests.threshold.item(index)
        shares = tuple(packed.share[first : first + width].tolist())
        position = tests.column.item(index)
        if math.isnan(threshold):
            column = schema.columns[position]
            groups = tuple(
                [tuple([column.categories[c] for c in group]) for group in self._groups()]
            )
            return _split(*common, column.name, shares, groups)
        low, high = packed.between[index].tolist()
        between = None if math.isnan(high) else (low, high)
        return _threshold_split(*common, packed.features[position], shares, threshold, between)

    def read(self, name: str) -> object:
        packed, index, tests = self.packed, self.index, self.packed.tests
        if name != "children":
            return packed.by_class(getattr(packed.statistics, name)[index])
        reachable = [self.reachable] * tests.width.item(index)
        if tests.otherwise.item(index) >= 0:
            column = tests.column.item(index)
            reachable = [{**self.reachable, column: codes} for codes in self._groups()]
        places = enumerate(reachable, packed.first.item(index))
        return tuple([_Place(packed, child, codes).node() for child, codes in places])

    def _groups(self) -> list[list[int]]:
        column = self.packed.tests.column.item(self.index)
        every = range(len(self.packed.schema.columns[column].categories))
        return code_groups(self.packed.tests, self.index, self.reachable.get(column, every))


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
