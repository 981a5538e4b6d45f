"""All that prediction, reports and saving know of an ensemble. The kinds are in `ensemble/`."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import ClassVar, Generic, TypeAlias

from attrs import field, fields, frozen

from melon_fp.arrays import Floats
from melon_fp.data.encoding import Row, Rows, encode_rows, row_encoder
from melon_fp.data.schema import Schema, Y_co
from melon_fp.errors import TreeError
from melon_fp.tree.nodes import Tree
from melon_fp.tree.packing import pack

Figure: TypeAlias = float | tuple[float, ...] | None


def _as_tuple(trees: Iterable[Tree[object]]) -> tuple[Tree[object], ...]:
    return tuple(trees)


@frozen(repr=False)
class Ensemble(ABC, Generic[Y_co]):
    """Ordinary trees that predict together: a frozen value, equal by its fields.

    >>> from melon_fp import datasets, random_forest
    >>> random_forest(datasets.watermelon("2.0"), trees=3)
    <Forest: 3 trees, classification>
    """

    schema: Schema[Y_co]
    trees: tuple[Tree[object], ...] = field(converter=_as_tuple)

    method: ClassVar[str]

    def __attrs_post_init__(self) -> None:
        wanted = self._tree_schema()
        if not self.trees or any(pack(tree).schema != wanted for tree in self.trees):
            raise TreeError(
                "An ensemble needs at least one tree, and each must have its columns and classes. "
                "Grow them on the same table."
            )

    @abstractmethod
    def _outputs(self, cells: Floats) -> Floats:
        """Return class probabilities, or one column of values, for encoded rows."""

    def _influence(self) -> tuple[float, ...]:
        """Return how much each tree's importances count."""
        return (1.0,) * len(self.trees)

    def _tree_schema(self) -> Schema[object]:
        return self.schema

    def _figures(self) -> Mapping[str, Figure]:
        """Return the fields that its kind adds."""
        return {each.name: getattr(self, each.name) for each in fields(type(self))[2:]}

    @cached_property
    def _needed(self) -> frozenset[str]:
        return frozenset[str]().union(*(pack(tree).needed for tree in self.trees))

    def _encode(self, rows: Rows) -> Floats:
        return encode_rows(self.schema, rows, self._needed, by_position=True)

    @cached_property
    def _encode_row(self) -> Callable[[Row], Sequence[float]]:
        return row_encoder(self.schema, self._needed, by_position=True)

    def __repr__(self) -> str:
        count = len(self.trees)
        return f"<{type(self).__name__}: {count} tree{'s' * (count > 1)}, {self.schema.task}>"
