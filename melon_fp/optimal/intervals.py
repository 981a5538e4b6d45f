"""Branch and bound over a node's cuts (Briţa, van der Linden and Demirović, 2025).

More rows never lower the least cost, and one row raises it by at most its stake. So the costs of
both sides at two cuts bound those at every cut between them, and most cuts are never tried. A least
leaf size would break that, so every bound here is of the problem without it.
"""

from typing import NamedTuple

import numpy as np

from melon_fp.arrays import Floats, Ints
from melon_fp.optimal.problem import Subset
from melon_fp.tiers import helper

LANES = 64  # the most cuts that are tried together
LEFT, RIGHT = 0, 1
# The places in `Queue.marks`, and in `Queue.costs`.
HEAD, TAIL, CHAIN, CUT = range(4)
BAR, BOUND = range(2)


class Queue(NamedTuple):
    """The intervals between the cuts that were tried, oldest first, and the best cut so far."""

    spans: Ints  # intervals × (chain, first cut, last cut)
    bounds: Floats  # intervals × (first cut, last cut) × side: no subtree there costs less
    marks: Ints
    costs: Floats  # what a tree must beat; and the least bound of a cut that was tried
    open: Ints  # working space: intervals × (its position, its first and last hopeful cuts)
    picks: Ints  # the intervals whose last cuts are being tried


def blank_queue(subset: Subset) -> Queue:
    """Return room for a subset's intervals. Each cut that is tried makes at most two."""
    room, marks = 2 * subset.cuts.size, np.empty(4 + 4 * LANES, np.int64)
    spans, bounds = np.empty((room, 3), np.int64), np.empty((room, 2, 2))
    return Queue(
        spans,
        bounds,
        marks[:4],
        np.empty(2),
        marks[4 + LANES :].reshape(-1, 3),
        marks[4 : 4 + LANES],
    )


@helper
def begin(queue: Queue, ends: Ints, of_none: float, of_all: float, bar: float) -> None:
    """Queue every chain whole, given bounds for a subtree of no rows and of all of them."""
    for chain in range(len(ends)):
        queue.spans[chain, 0], queue.spans[chain, 1], queue.spans[chain, 2] = chain, 0, ends[chain]
        queue.bounds[chain, 0, LEFT] = queue.bounds[chain, 1, RIGHT] = of_none
        queue.bounds[chain, 0, RIGHT] = queue.bounds[chain, 1, LEFT] = of_all
    queue.marks[HEAD], queue.marks[TAIL], queue.marks[CHAIN] = 0, len(ends), -1
    queue.costs[BAR] = queue.costs[BOUND] = bar


@helper
def propose(queue: Queue, stakes: Floats, tolerance: float, intervals: int, most: int) -> int:
    """Pick up to `most` cuts, spread over some intervals that can still win. Return how many."""
    spans, bounds, marks, bar, count = (
        queue.spans,
        queue.bounds,
        queue.marks,
        queue.costs[BAR] - tolerance,
        0,
    )
    while count < intervals and marks[HEAD] < marks[TAIL]:
        at = marks[HEAD]
        marks[HEAD], stake, first, last = at + 1, stakes[spans[at, 0]], spans[at, 1], spans[at, 2]
        at_first, at_last = (
            bounds[at, 0, LEFT] + bounds[at, 0, RIGHT],
            bounds[at, 1, LEFT] + bounds[at, 1, RIGHT],
        )
        across = bounds[at, 1, LEFT] + bounds[at, 0, RIGHT] - (stake[last] - stake[first])
        low, high = first + 1, last - 1
        if max(across, bounds[at, 0, LEFT] + bounds[at, 1, RIGHT]) < bar:
            while low <= high and at_first - (stake[low] - stake[first]) >= bar:
                low += 1
            while low <= high and at_last - (stake[last] - stake[high]) >= bar:
                high -= 1
            queue.open[count, 0], queue.open[count, 1], queue.open[count, 2] = at, low, high
            count += int(low <= high)
    picked = 0
    for i in range(count):
        at, low, high = queue.open[i, 0], queue.open[i, 1], queue.open[i, 2]
        cuts, first = min(high - low + 1, (most - picked) // (count - i)), spans[at, 1]
        for k in range(cuts + 1):
            to, last = marks[TAIL], low - 1 + (k + 1) * (high - low + 2) // (cuts + 1)
            spans[to, 0], spans[to, 1], spans[to, 2] = (
                spans[at, 0],
                first,
                last if k < cuts else spans[at, 2],
            )
            bounds[to, 0, LEFT], bounds[to, 1, RIGHT] = bounds[at, 0, LEFT], bounds[at, 1, RIGHT]
            bounds[to, 0, RIGHT] = bounds[at, 0 if k == 0 else 1, RIGHT]
            bounds[to, 1, LEFT] = bounds[at, 1 if k == cuts else 0, LEFT]
            marks[TAIL], first = to + 1, last
            if k < cuts:
                queue.picks[picked], picked = to, picked + 1
    return picked


@helper
def record(
    queue: Queue, pick: int, left: float, right: float, cost: float, tolerance: float
) -> bool:
    """Note the bounds on both sides of a picked cut, and its cost. Say if it is the best so far."""
    at, bounds = queue.picks[pick], queue.bounds
    bounds[at, 1, LEFT] = bounds[at + 1, 0, LEFT] = left = max(left, bounds[at, 0, LEFT])
    bounds[at, 1, RIGHT] = bounds[at + 1, 0, RIGHT] = right = max(right, bounds[at + 1, 1, RIGHT])
    queue.costs[BOUND] = min(queue.costs[BOUND], left + right)
    if cost >= queue.costs[BAR] - tolerance:
        return False
    queue.costs[BAR], queue.marks[CHAIN], queue.marks[CUT] = (
        cost,
        queue.spans[at, 0],
        queue.spans[at, 2],
    )
    return True


def least_cost(queue: Queue) -> float:
    """Return a cost that no cut beats, whether it was tried, ruled out or still waits."""
    waiting = queue.bounds[queue.marks[HEAD] : queue.marks[TAIL]]
    return float((waiting[:, 0, LEFT] + waiting[:, 1, RIGHT]).min(initial=queue.costs.min()))


def cuts_left(queue: Queue) -> int:
    """Return how many cuts are still inside intervals."""
    waiting = queue.spans[queue.marks[HEAD] : queue.marks[TAIL]]
    return int((waiting[:, 2] - waiting[:, 1] - 1).sum())
