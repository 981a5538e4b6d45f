"""A table's outcomes, added up by where its rows end and by what is predicted for them."""

from typing import NamedTuple

import numpy as np

from melon_fp.arrays import Floats, Ints, read_only
from melon_fp.data.encoding import truth_of
from melon_fp.data.mismatch import Unseen
from melon_fp.data.table import Table
from melon_fp.review.rates import Sums
from melon_fp.tiers import InPlaceKernel
from melon_fp.tree.packed import Packed
from melon_fp.tree.routing import Entries
from melon_fp.tree.shortcuts import SHARED

_WIDTH = len(Sums._fields)


class Scored(NamedTuple):
    """Matrices with a column for each field of `Sums`. An outcome is measured from `centre`."""

    by_node: Floats  # shared rows count by their fractions
    by_score: Floats  # the whole rows at each node, then each shared row
    scores: Floats
    centre: float
    is_amount: bool  # whether no outcome is negative, so that parts of their total mean something


def scored(
    packed: Packed[object], table: Table[object], place: int, are_counts: bool, unseen: Unseen
) -> Scored:
    """Add up a table. The outcome is the value, or whether a row has the class at `place`."""
    targets, weights = truth_of(packed.schema, table, unseen)
    cells, count = packed.with_combinations(packed.encode(table, unseen)), len(packed.first)
    stops, classifies = packed.stops(cells), bool(packed.schema.classes)
    shared = (stops == SHARED).nonzero()[0]
    # Squares about a typical value keep their digits.
    centre = 0.0 if classifies else packed.statistics.target.item(0)
    sums, scores = np.zeros((count + len(shared), _WIDTH)), np.zeros(count + len(shared))
    _add_rows[len(stops)](
        stops, targets, weights, classifies, place, centre, are_counts, count, sums
    )
    scores[:count] = packed.node_scores[place]
    by_node = sums[:count].copy()
    for block, nodes, ends in packed.shared_ends(cells, shared):
        own = sums[count:][block], scores[count:][block]
        _add_entries[len(ends.rows)](nodes, ends, scores, *own, by_node)
    is_amount = classifies or bool(targets.min() >= 0)
    return Scored(read_only(by_node), read_only(sums), read_only(scores), centre, is_amount)


def pooled(sums: Floats, groups: Ints) -> Floats:
    """Return the sums of numbered groups."""
    return np.transpose([np.bincount(groups, part) for part in sums.T])


def ranked(sums: Floats, scores: Floats) -> tuple[Floats, Floats, Ints]:
    """Return the distinct scores from the highest down, their sums, and the rank of each given."""
    distinct, ranks = np.unique(-scores, return_inverse=True)
    return -distinct, pooled(sums, ranks), ranks


@InPlaceKernel
def _add_rows(
    stops: Ints,
    targets: Floats,
    weights: Floats,
    classifies: bool,
    place: int,
    centre: float,
    are_counts: bool,
    spare: int,
    sums: Floats,
) -> None:
    """Add each row to its node's sums, or a shared one to the next that are `spare`."""
    for i in range(len(stops)):
        to = sums[np.uint64(spare if stops[i] == SHARED else stops[i])]
        spare += int(stops[i] == SHARED)
        w, y = weights[i], float(int(targets[i] == place)) if classifies else targets[i] - centre
        ww = w if are_counts else w * w
        to[0] += w if are_counts else float(int(w > 0))
        to[1] += w
        to[2] += w * y
        to[3] += ww
        to[4] += ww * y
        to[5] += ww * y * y


@InPlaceKernel
def _add_entries(
    nodes: Ints, ends: Entries, predicted: Floats, sums: Floats, scores: Floats, by_node: Floats
) -> None:
    """Give each node its fraction of a shared row's sums, and the row that of the node's score."""
    for i in range(len(nodes)):
        for entry in range(np.uint64(ends.bounds[i]), np.uint64(ends.bounds[i + 1])):
            row, fraction = ends.rows[entry], ends.fractions[entry]
            scores[row] += fraction * predicted[nodes[i]]
            for k in range(_WIDTH):
                by_node[nodes[i], k] += fraction * sums[row, k]
