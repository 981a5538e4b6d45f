"""What a tree's counts can be trusted to say."""

from typing import NamedTuple

import numpy as np

from melon_fp.arrays import Flags, Floats
from melon_fp.tree.packed import Packed
from melon_fp.tree.positive import chosen_positive


def counted_nodes(packed: Packed[object]) -> Flags:
    """Return for each node whether its weight and counts stand for rows.

    A leaf written by hand weighs 1 unless told otherwise. So nodes written by hand have no counts,
    unless some leaf among them was given a weight other than 0 or 1.
    """
    counted, by_hand = np.ones(len(packed.first), bool), np.array(packed.by_hand, np.int64)
    weights = packed.statistics.weight[by_hand[packed.tests.width[by_hand] == 0]]
    counted[by_hand] = set(weights.tolist()) - {0} != {1}
    return counted


def counts_rows(packed: Packed[object]) -> bool:
    """Say whether counts may be called rows. A fraction anywhere shows that they are weights."""
    counts = packed.statistics.counts.values if packed.schema.classes else packed.statistics.weight
    return bool(np.allclose(counts, counts.round(), rtol=1e-9, atol=0))


def sizes_of(packed: Packed[object]) -> Floats:
    """Return the weight of each node's rows, before class weights."""
    return packed.statistics.counts.sums() if packed.schema.classes else packed.statistics.weight


def rates_of(packed: Packed[object], positions: Floats | int) -> Floats:
    """Return the observed rate at each node of one class, or of its own. It is NaN without rows."""
    counts = packed.statistics.counts
    with np.errstate(invalid="ignore"):
        return counts.sums(np.zeros(len(packed.first)) + positions) / counts.sums()


def overruled_nodes(packed: Packed[object]) -> Flags:
    """Return for each node whether another class has more of its rows than its label has."""
    counts, overruled = packed.statistics.counts, np.zeros(len(packed.first), bool)
    own, nodes = counts.sums(packed.statistics.target), counts.rows
    overruled[nodes[counts.values > own[nodes] * (1 + 1e-6)]] = True
    return overruled


class Focus(NamedTuple):
    """The class whose rate is shown, by its position, and its share of all the rows."""

    position: int
    rate: float


def focus_of(packed: Packed[object], positive: object) -> Focus | None:
    """Return the class that `positive=` means, if the tree has counts.

    Unless it is named here or by a cut-off, only a tree of two classes has one.
    """
    classes, counts = packed.schema.classes, packed.statistics.counts.row(0).tolist()
    chosen = chosen_positive(positive, classes, packed.purpose, counts)
    is_named = positive is not None or packed.purpose.cutoff is not None
    if (is_named or len(classes) == 2) and counted_nodes(packed)[0] and sum(counts):
        return Focus(position := classes.index(chosen), counts[position] / sum(counts))
    return None
