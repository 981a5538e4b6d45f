"""All that prediction and reports know of an ensemble. The kinds are in `ensemble/`."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import ClassVar, Generic

from attrs import field, frozen

from melon_fp.arrays import Floats
from melon_fp.data.schema import Schema, Y_co
from melon_fp.errors import TreeError
from melon_fp.tree.nodes import NO_PURPOSE, Tree
from melon_fp.tree.packed import Packed
from melon_fp.tree.packing import pack, unpack
from melon_fp.tree.predictor import Predictor
from melon_fp.tree.purpose import Purpose, check_classes


class Members:
    """An ensemble's trees in arrays. A forest has millions of nodes, so they wait to be read."""

    def __init__(self, packed: Iterable[Packed[object]]) -> None:
        self.packed = tuple(packed)

    @cached_property
    def trees(self) -> tuple[Tree[object], ...]:
        """The trees, with their nodes."""
        return tuple(map(unpack, self.packed))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Members) and self.trees == other.trees

    def __hash__(self) -> int:
        return hash(tuple(len(tree.first) for tree in self.packed))


def _members(trees: Iterable[Tree[object]] | Members) -> Members:
    if isinstance(trees, Members):
        return trees
    members = Members(map(pack, trees := tuple(trees)))
    members.trees = trees
    return members


@frozen(repr=False)
class Ensemble(ABC, Generic[Y_co]):
    """Ordinary trees that predict together: a frozen value, equal by its fields.

    >>> from melon_fp import datasets, random_forest
    >>> random_forest(datasets.watermelon("2.0"), trees=3)
    <Forest: 3 trees, classification>
    """

    schema: Schema[Y_co]
    _trees: Members = field(converter=_members)
    purpose: Purpose = field(default=NO_PURPOSE, kw_only=True)

    method: ClassVar[str]

    def __attrs_post_init__(self) -> None:
        check_classes(self.purpose, self.schema.classes)
        wanted, trees = self._tree_schema(), self._trees.packed
        if not trees or any(t.schema is not wanted and t.schema != wanted for t in trees):
            raise TreeError(
                "An ensemble needs at least one tree, and each must have its columns and classes. "
                "Grow them on the same table."
            )

    @property
    def trees(self) -> tuple[Tree[object], ...]:
        """The trees. Their nodes are made on first use."""
        return self._trees.trees

    @abstractmethod
    def _outputs(self, cells: Floats) -> Floats:
        """Return class probabilities, or one column of values, for encoded rows."""

    def _influence(self) -> Sequence[float]:
        """Return how much each tree's importances count."""
        return [1.0] * len(self._trees.packed)

    def _tree_schema(self) -> Schema[object]:
        return self.schema

    @property
    def _packed(self) -> "Committee[Y_co]":
        return Committee(self)

    def __repr__(self) -> str:
        count = len(self._trees.packed)
        return f"<{type(self).__name__}: {count} tree{'s' * (count > 1)}, {self.schema.task}>"


class Committee(Predictor[Y_co]):
    """An ensemble as a predictor, which keeps arrays out of its public face."""

    def __init__(self, model: Ensemble[Y_co]) -> None:
        self.model, self.schema, self.purpose = model, model.schema, model.purpose

    @cached_property
    def needed(self) -> frozenset[str]:
        return frozenset[str]().union(*(tree.needed for tree in self.model._trees.packed))

    @property
    def members(self) -> Sequence[tuple[Packed[object], float]]:
        """The model's trees, each with how much its importances count."""
        return list(zip(self.model._trees.packed, self.model._influence(), strict=True))

    def outputs(self, cells: Floats) -> Floats:
        return self.model._outputs(cells)
