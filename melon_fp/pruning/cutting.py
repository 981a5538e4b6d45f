"""Turning chosen nodes into leaves, which is what most pruners come down to."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

from melon_fp.arrays import Flags
from melon_fp.tree.nodes import Tree, as_leaf, with_children
from melon_fp.tree.packing import pack
from melon_fp.tree.traversal import Pending, unfold_tree

Y = TypeVar("Y")


def cut_all(
    tree: Tree[Y], cuts: Flags, leaf_for: Callable[[Tree[Y]], Tree[Y]] = as_leaf
) -> Tree[Y]:
    """Replace the splits marked in `cuts`, by their place in `pack(tree)`, with leaves.

    Only the nodes above a cut are made anew.
    """
    packed = pack(tree)
    cuts = cuts & (packed.tests.width > 0)
    parents, first = packed.parent.tolist(), packed.first.tolist()
    touched: set[int] = set()
    for index in cuts.nonzero()[0].tolist():
        while index >= 0 and index not in touched:
            touched.add(index)
            index = parents[index]

    def expand(place: tuple[int, Tree[Y]]) -> Tree[Y] | Pending[Tree[Y], tuple[int, Tree[Y]]]:
        index, node = place
        if index not in touched:
            return node
        if cuts[index]:
            return leaf_for(node)
        return partial(with_children, node), enumerate(node.children, first[index])

    return unfold_tree((0, tree), expand)
