"""Post-pruning on a validation table (section 4.3.2)."""

from collections.abc import Sequence
from typing import Literal, TypeAlias, get_args

import numpy as np

from melon_fp.arrays import Flags, Floats, Ints
from melon_fp.checks import one_of
from melon_fp.data.schema import Y
from melon_fp.data.table import Table
from melon_fp.pruning.cutting import cut_all
from melon_fp.tree.judge import IF_BETTER, IF_NO_WORSE, Judge, judge_cuts, score
from melon_fp.tree.nodes import Tree
from melon_fp.tree.packed import Packed
from melon_fp.tree.packing import pack
from melon_fp.tree.shortcuts import SHARED
from melon_fp.tree.trace import Decision, Trace

Ties: TypeAlias = Literal["keep", "cut"]


def post_prune(tree: Tree[Y], validation: Table[object], *, ties: Ties = "keep") -> Tree[Y]:
    """Cut each subtree whose root, as a leaf, does better on the validation rows.

    The validation loss never rises: mistakes, weighted by the tree's class weights, cut-off or
    costs, or else its regression criterion. Nodes are judged depth first in branch order.
    `ties="cut"` also cuts where the loss stays the same, as for a subtree that no row reaches.

    >>> from melon_fp import ID3, accuracy, datasets, grow
    >>> train, validation = datasets.watermelon_split()
    >>> accuracy(post_prune(grow(train, ID3()), validation), validation) == 5 / 7
    True
    """
    _, _, cuts, _ = _judge_all(pack(tree), validation, ties)
    return cut_all(tree, cuts)


def post_pruning_trace(
    tree: Tree[object], validation: Table[object], *, ties: Ties = "keep"
) -> Sequence[Decision]:
    """Return what `post_prune` decides at each split, deepest first as in the book.

    If validation rows are shared among branches, one cut bears on another, so the decisions keep
    the order in which they were made.

    >>> from melon_fp import ID3, datasets, grow
    >>> train, validation = datasets.watermelon_split()
    >>> first = post_pruning_trace(grow(train, ID3()), validation)[0]
    >>> first.feature, round(first.before, 3), round(first.after, 3), first.made
    ('纹理', 0.429, 0.571, True)
    """
    packed = pack(tree)
    judge, loss, cuts, changes = _judge_all(packed, validation, ties)
    order, paths = _splits_upwards(packed).tolist(), {0: tuple[int, ...]()}
    for node in sorted(order):
        first, branches = packed.first.item(node), range(packed.tests.width[node])
        paths.update((first + branch, (*paths[node], branch)) for branch in branches)
    if not (packed.stops(packed.encode(validation)) == SHARED).any():
        order.sort(key=lambda node: -len(paths[node]))
    names, decisions = list(map(str, packed.features)), []
    for node in order:
        before, after, made = loss, loss + changes.item(node), cuts.item(node)
        scores = score(judge, before), score(judge, after)
        decisions.append(Decision(paths[node], names[packed.tests.column[node]], *scores, made))
        loss = after if made else before
    return Trace(tuple(decisions), tree, "cut")


def _splits_upwards(packed: Packed[object]) -> Ints:
    """Return the splits depth first in branch order, each after those below it."""
    splits = packed.tests.width.nonzero()[0]
    return splits[np.lexsort((-splits, packed.spans[1, splits]))]


def _judge_all(
    packed: Packed[object], validation: Table[object], ties: Ties
) -> tuple[Judge, float, Flags, Floats]:
    one_of(get_args(Ties)).check(ties=ties)
    when = IF_NO_WORSE if ties == "cut" else IF_BETTER
    return judge_cuts(packed, validation, _splits_upwards(packed), when)
