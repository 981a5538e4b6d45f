"""The record of what pre- or post-pruning decided."""

from collections.abc import Sequence
from typing import Literal, overload

from attrs import frozen

from melon_fp.display import shown_by
from melon_fp.tree.nodes import Tree


@frozen
class Decision:
    """One step of pruning: the validation score before a change, and with it.

    The score is accuracy, weighted as the tree's purpose asks, or else the root mean squared error
    or the mean Poisson deviance. The change is a split in pre-pruning and a cut in post-pruning.
    """

    path: tuple[int, ...]  # the branches from the root to the node
    feature: str
    before: float
    after: float
    made: bool


@frozen(repr=False)
class Trace(Sequence[Decision]):
    """Decisions that show themselves as a table. Their paths lead through `tree`."""

    decisions: tuple[Decision, ...]
    tree: Tree[object]
    change: Literal["split", "cut"]

    @overload
    def __getitem__(self, place: int) -> Decision: ...
    @overload
    def __getitem__(self, place: slice) -> "Trace": ...
    def __getitem__(self, place: int | slice) -> "Decision | Trace":
        if isinstance(place, slice):
            return Trace(self.decisions[place], self.tree, self.change)
        return self.decisions[place]

    def __len__(self) -> int:
        return len(self.decisions)

    __repr__ = _repr_markdown_ = shown_by("trace_table")
