"""Turning chosen nodes into leaves, which is what most pruners come down to."""

from typing import TypeVar

import numpy as np
from attrs import evolve

from melon_fp.arrays import Flags, Floats
from melon_fp.tree.nodes import Tree, as_leaf, with_children
from melon_fp.tree.packed import ancestors_among
from melon_fp.tree.packing import pack
from melon_fp.tree.trimming import keep_splits
from melon_fp.tree.unpacking import is_unpacked, unpack_over
from melon_fp.tree.voting import labels_of

Y = TypeVar("Y")


def cut_all(tree: Tree[Y], cuts: Flags, targets: Floats | None = None) -> Tree[Y]:
    """Replace the splits marked in `cuts`, by their place in `pack(tree)`, with leaves.

    `targets` may give those leaves other labels. Only the nodes above a cut are made anew.
    """
    packed = pack(tree)
    splits, own = packed.tests.width > 0, packed.statistics.target
    if not (cuts := cuts & splits).any():
        return tree
    below = ancestors_among(packed, cuts) > 0
    cuts &= ~below
    targets = own if targets is None else np.where(cuts, targets, own)

    above, parents = set[int](), packed.parent.tolist()
    for index in packed.parent[cuts].tolist():
        while index >= 0 and index not in above:
            above.add(index)
            index = parents[index]
    first, nodes = packed.first.tolist(), {0: tree}
    for index in (downwards := sorted(above)):
        nodes.update(enumerate(nodes[index].children, first[index]))
    for index in cuts.nonzero()[0].tolist():
        nodes[index] = as_leaf(nodes[index])
    for index in (cuts & (targets != own)).nonzero()[0].tolist():
        nodes[index] = evolve(nodes[index], label=labels_of(packed.schema, targets[[index]])[0])
    for index in reversed(downwards):
        places = range(first[index], first[index] + len(nodes[index].children))
        nodes[index] = with_children(nodes[index], tuple(map(nodes.__getitem__, places)))
    if not is_unpacked(tree):
        return nodes[0]
    # With its arrays at hand, the result predicts, saves and is pruned again as fast as its source.
    relabelled = evolve(packed, statistics=packed.statistics._replace(target=targets))
    return unpack_over(keep_splits(relabelled, splits & ~cuts & ~below), nodes[0].children)
