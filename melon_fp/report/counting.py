"""What a tree's counts can be trusted to say."""

from typing import NamedTuple

import numpy as np

from melon_fp.arrays import Flags
from melon_fp.tree.packed import Packed

_RARE = 0.25


def counted_nodes(packed: Packed[object]) -> Flags:
    """Return for each node whether its weight and counts stand for rows.

    A leaf written by hand weighs 1 unless told otherwise. So nodes written by hand have no counts,
    unless some leaf among them was given a weight other than 0 or 1.
    """
    counted, by_hand = np.ones(len(packed.first), bool), np.array(packed.by_hand, np.int64)
    weights = packed.statistics.weight[by_hand[packed.tests.width[by_hand] == 0]]
    counted[by_hand] = set(weights.tolist()) - {0} != {1}
    return counted


class Rarity(NamedTuple):
    """A rare class, by its position, and its share of all the rows."""

    position: int
    rate: float


def rarity_of(packed: Packed[object], counted: Flags) -> Rarity | None:
    """Return the class that has under a quarter of the rows, if there are two.

    Most leaves then name the other class, and what tells them apart is this one's rate.
    """
    counts = packed.statistics.counts.row(0).tolist()
    if len(counts) == 2 and counted[0] and 0 < min(counts) < _RARE * sum(counts):
        return Rarity(counts.index(min(counts)), min(counts) / sum(counts))
    return None
