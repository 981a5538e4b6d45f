"""Putting a tree's own subtrees back into a recounted and pruned form of it."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

import numpy as np
from attrs import evolve
from numpy.typing import NDArray

from melon_fp.arrays import Flags, Floats, Ints
from melon_fp.growth.job import ROW_TOLERANCE
from melon_fp.tree.nodes import Tree, with_children
from melon_fp.tree.packed import Packed, Statistics, ancestors_among
from melon_fp.tree.packing import pack
from melon_fp.tree.traversal import Pending, unfold_tree
from melon_fp.tree.unpacking import is_unpacked, unpack, unpack_over

Y = TypeVar("Y")
S = TypeVar("S", bound=np.generic)


def share_subtrees(
    tree: Tree[Y], packed: Packed[Y], pruned: Packed[Y], source: Ints, raised: Flags
) -> Tree[Y]:
    """Unpack `pruned`, with the old tree's own subtrees wherever they came out the same.

    `source` holds each node's number in `packed`, and `raised` marks those that have moved up.
    """
    if pruned.schema.classes != packed.schema.classes:
        return unpack(pruned)
    parents, whole = pruned.parent.tolist(), _same_nodes(packed, pruned, source).tolist()
    partly = [False] * len(parents)  # Whether a subtree holds one that is wholly the same.
    for node in range(len(parents) - 1, 0, -1):
        whole[parents[node]] &= whole[node]
        partly[parents[node]] |= partly[node] or whole[node]
    old_node = _finder(tree, packed)

    def expand(place: tuple[int, Tree[Y]]) -> Tree[Y] | Pending[Tree[Y], tuple[int, Tree[Y]]]:
        index, node = place
        if whole[index]:
            return old_node(source.item(index))
        if not partly[index]:
            return node
        return partial(with_children, node), enumerate(node.children, pruned.first.item(index))

    shared, is_old = unfold_tree((0, unpack(pruned)), expand), np.array(whole)
    # An old split lists the categories that could reach it before, which arrays cannot say.
    moved = raised | (ancestors_among(pruned, raised) > 0)
    if whole[0] or not is_unpacked(tree) or (is_old & moved & (pruned.tests.otherwise >= 0)).any():
        return shared
    return unpack_over(_with_old_figures(pack(tree), pruned, source, is_old), shared.children)


def _with_old_figures(
    packed: Packed[Y], pruned: Packed[Y], source: Ints, is_old: Flags
) -> Packed[Y]:
    """Return the pruned tree with the old nodes' figures, which may differ in their last bits."""

    def mixed(old: NDArray[S], new: NDArray[S], places: Flags = is_old) -> NDArray[S]:
        both = new.copy()
        both[places] = old[source[places]]
        return both

    return evolve(
        pruned,
        tests=pruned.tests._replace(
            otherwise=mixed(packed.tests.otherwise, pruned.tests.otherwise)
        ),
        share=mixed(packed.share, pruned.share, np.append(False, is_old[pruned.parent[1:]])),
        between=mixed(packed.between, pruned.between),
        statistics=Statistics._make(map(mixed, packed.statistics, pruned.statistics)),
    )


def _same_nodes(packed: Packed[Y], pruned: Packed[Y], source: Ints) -> Flags:
    """Mark the nodes that have the branches, shares and figures of their source."""
    old, new, parent = packed.statistics, pruned.statistics, pruned.parent[1:]
    same = (pruned.tests.width == packed.tests.width[source]) & (new.target == old.target[source])
    same &= _close(new.counts, old.counts[source]).all(axis=1)
    same &= _close(new.distribution, old.distribution[source]).all(axis=1)
    old_children = (packed.first[source] - pruned.first)[parent] + np.arange(1, len(source))
    moved = (source[1:] != old_children) | ~_close(pruned.share[1:], packed.share[old_children])
    same[parent[moved]] = False
    return np.asarray(same)


def _finder(tree: Tree[Y], packed: Packed[Y]) -> Callable[[int], Tree[Y]]:
    """Return a function from a number in `packed` to that node, which unpacks only its path."""
    found = {0: tree}

    def find(index: int) -> Tree[Y]:
        path = [index]
        while path[-1] not in found:
            path.append(packed.parent.item(path[-1]))
        for above in path[:0:-1]:
            found.update(enumerate(found[above].children, packed.first.item(above)))
        return found[index]

    return find


def _close(one: Floats, other: Floats) -> Flags:
    return np.abs(one - other) <= ROW_TOLERANCE * other
