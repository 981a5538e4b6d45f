"""What a tree's counts can be trusted to say."""

from typing import NamedTuple

import numpy as np

from melon_fp.arrays import Flags
from melon_fp.tree.nodes import Tree
from melon_fp.tree.packing import pack
from melon_fp.tree.unpacking import is_unpacked

_RARE = 0.25


def counted_nodes(tree: Tree[object]) -> Flags:
    """Return for each packed node whether its weight and counts stand for rows.

    A leaf written by hand weighs 1 unless told otherwise. So nodes written by hand have no counts,
    unless some leaf among them was given a weight other than 0 or 1.
    """
    packed = pack(tree)
    if is_unpacked(tree):
        if packed.by_position:
            return np.ones(len(packed.first), bool)
        by_hand = np.ones(len(packed.first), bool)
    else:
        nodes = [tree]
        for node in nodes:  # In the order of packing.
            nodes += node.children
        by_hand = np.array([node.schema is None for node in nodes])
    weights = set(packed.statistics.weight[by_hand & (packed.tests.width == 0)].tolist())
    return ~by_hand if weights - {0} == {1} else np.ones_like(by_hand)


class Rarity(NamedTuple):
    """A rare class, by its position, and its share of all the rows."""

    position: int
    rate: float


def rarity_of(tree: Tree[object], counted: Flags) -> Rarity | None:
    """Return the class that has under a quarter of the rows, if there are two.

    Most leaves then name the other class, and what tells them apart is this one's rate.
    """
    counts = pack(tree).statistics.counts[0].tolist()
    if len(counts) == 2 and counted[0] and 0 < min(counts) < _RARE * sum(counts):
        return Rarity(counts.index(min(counts)), min(counts) / sum(counts))
    return None
