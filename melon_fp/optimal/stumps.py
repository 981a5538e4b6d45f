"""The last two levels: many cuts at once, each with the best stump on both of its sides.

Each cut has a lane. One sweep along a chain tallies the rows so far in every lane, and the tallies
of the four leaves follow by subtraction. The processor does the lanes together, 16 at a time.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from melon_fp.optimal.intervals import LANES, Queue, propose, record
from melon_fp.optimal.problem import Amounts, Problem, Subset
from melon_fp.tiers import InPlaceKernel, helper

# Runs of `Lanes.merits`, each for the left side and then for the right.
_BEFORE, _AFTER, _BEST, _ALLOWED, _LEAF, _IDEAL = range(0, 12 * LANES, 2 * LANES)


class Lanes(NamedTuple):
    """One thread's working space."""

    is_left: NDArray[np.uint8]  # rows × lanes
    so_far: Amounts  # slots × lanes, of the left side
    whole: Amounts
    both_so_far: Amounts  # by slot, of both sides
    both_whole: Amounts
    merits: Amounts


def blank_lanes(problem: Problem) -> Lanes:
    """Return the working space of one thread."""
    number, slots = problem.amount.dtype, problem.slots + 1
    is_left = np.empty((len(problem.stake), LANES), np.uint8)
    (so_far, whole), both = np.zeros((2, slots, LANES), number), np.zeros((2, slots), number)
    return Lanes(is_left, so_far, whole, both[0], both[1], np.zeros(12 * LANES, number))


@InPlaceKernel
def search_shallow(
    problem: Problem, subset: Subset, queue: Queue, lanes: Lanes, depth: int, rounds: int
) -> None:
    """Work through the queue for a tree of depth 1 or 2, for at most so many rounds."""
    merits, price, counts = lanes.merits, problem.price, lanes.whole[problem.slots]
    for _ in range(rounds):
        picked = propose(queue, subset.stakes, problem.tolerance, LANES, LANES)
        if not picked:
            return
        _deal(problem, subset, queue, picked, lanes)
        for chain in range(len(subset.order) if depth == 2 else 0):
            if subset.ends[chain] > 1:
                _sweep(problem, subset, chain, lanes)
        for pick in range(picked):
            left = right = cost = 0.0
            for at in range(pick, 2 * LANES, LANES):
                ideal, leaf = float(merits[_IDEAL + at]), float(merits[_LEAF + at]) - price
                left, right = right, ideal - max(leaf, merits[_BEST + at] - 2 * price)
                cost += (
                    ideal - max(leaf, merits[_ALLOWED + at] - 2 * price) if problem.least else right
                )
            if min(counts[pick], lanes.both_whole[problem.slots] - counts[pick]) < problem.least:
                cost = np.inf
            record(queue, pick, left, right, cost, problem.tolerance)


@helper
def _deal(problem: Problem, subset: Subset, queue: Queue, picked: int, lanes: Lanes) -> None:
    """Mark each row's side in each lane, and add up both sides as leaves."""
    rows, merits, is_left = subset.order[0, :-1], lanes.merits, lanes.is_left
    for pick in range(LANES):  # Every row starts on the larger side, and the others are moved.
        span = queue.spans[queue.picks[min(pick, picked - 1)]]
        is_left[rows[0], pick] = 2 * subset.cuts[span[0], span[2]] > len(rows)
    for i in range(1, len(rows)):
        marks, first = is_left[rows[i]], is_left[rows[0]]
        for lane in range(LANES):
            marks[lane] = first[lane]
    for pick in range(picked):
        span = queue.spans[queue.picks[pick]]
        order, left = subset.order[span[0]], subset.cuts[span[0], span[2]]
        is_most = 2 * left > len(rows)
        for row in order[left : len(rows)] if is_most else order[:left]:
            is_left[row, pick] = not is_most
    for at in range(len(merits)):
        merits[at] = 0
    _clear(lanes.whole, lanes.both_whole)
    ideal = 0.0
    for row in rows:
        _add(problem, row, is_left[row], lanes.whole, lanes.both_whole)
        marks, own = is_left[row], problem.ideal[row]
        ideal += own
        for lane in range(LANES):
            merits[_IDEAL + lane] += marks[lane] * own
    _clear(lanes.so_far, lanes.both_so_far)
    _score(problem, lanes)
    for lane in range(LANES):
        merits[_IDEAL + LANES + lane] = ideal - merits[_IDEAL + lane]
    for at in range(2 * LANES):
        merits[_LEAF + at] = merits[_AFTER + at]


@helper
def _sweep(problem: Problem, subset: Subset, chain: int, lanes: Lanes) -> None:
    """Raise the best merit of each side by the stumps on one chain."""
    order, is_last_cut, merits = subset.order[chain], subset.is_last_cut[chain], lanes.merits
    _clear(lanes.so_far, lanes.both_so_far)
    for i in range(subset.cuts[chain, subset.ends[chain] - 1]):
        _add(problem, order[i], lanes.is_left[order[i]], lanes.so_far, lanes.both_so_far)
        if is_last_cut[i + 1]:
            _score(problem, lanes)
            for at in range(2 * LANES):
                merits[_BEFORE + at] += merits[_AFTER + at]
                merits[_BEST + at] = max(merits[_BEST + at], merits[_BEFORE + at])
            if problem.least:
                _allow(problem, lanes)


@helper
def _clear(tallies: Amounts, both: Amounts) -> None:
    for slot in range(len(both)):
        both[slot] = 0
        for lane in range(LANES):
            tallies[slot, lane] = 0


@helper
def _add(
    problem: Problem, row: int, marks: NDArray[np.uint8], tallies: Amounts, both: Amounts
) -> None:
    for at in range(np.uint64(problem.starts[row]), np.uint64(problem.starts[row + np.uint64(1)])):
        tally, amount = tallies[problem.slot[at]], problem.amount[at]
        both[problem.slot[at]] += amount
        for lane in range(LANES):
            tally[lane] += marks[lane] * amount


@helper
def _score(problem: Problem, lanes: Lanes) -> None:
    """Find the merits of the leaves before and after the cut in hand, two slots at a time."""
    merits, number = lanes.merits, lanes.merits.dtype.type
    for k in range(0, problem.slots, 2):
        so_far, next_so_far, whole, next_whole = (
            lanes.so_far[k],
            lanes.so_far[k + 1],
            lanes.whole[k],
            lanes.whole[k + 1],
        )
        before, next_before = lanes.both_so_far[k], lanes.both_so_far[k + 1]
        after, next_after = lanes.both_whole[k] - before, lanes.both_whole[k + 1] - next_before
        if problem.is_regression:
            noise = 1e-13 * lanes.both_whole[0]
            for lane in range(LANES):
                a, b = so_far[lane], next_so_far[lane]
                c, d = whole[lane] - a, next_whole[lane] - b
                merits[_BEFORE + lane] = _explained(a, b, noise)
                merits[_AFTER + lane] = _explained(c, d, noise)
                merits[_BEFORE + LANES + lane] = _explained(before - a, next_before - b, noise)
                merits[_AFTER + LANES + lane] = _explained(after - c, next_after - d, noise)
        elif k == 0:
            for lane in range(LANES):
                a, b = so_far[lane], next_so_far[lane]
                c, d = number(whole[lane] - a), number(next_whole[lane] - b)
                merits[_BEFORE + lane] = max(a, b)
                merits[_AFTER + lane] = max(c, d)
                merits[_BEFORE + LANES + lane] = max(number(before - a), number(next_before - b))
                merits[_AFTER + LANES + lane] = max(number(after - c), number(next_after - d))
        elif lanes.both_whole[k] or lanes.both_whole[k + 1]:
            for lane in range(LANES):
                a, b = so_far[lane], next_so_far[lane]
                c, d = number(whole[lane] - a), number(next_whole[lane] - b)
                left, right = _BEFORE + lane, _BEFORE + LANES + lane
                merits[left] = max(merits[left], a, b)
                merits[right] = max(merits[right], number(before - a), number(next_before - b))
                left, right = _AFTER + lane, _AFTER + LANES + lane
                merits[left] = max(merits[left], c, d)
                merits[right] = max(merits[right], number(after - c), number(next_after - d))


@helper
def _explained(weight: float, total: float, noise: float) -> float:
    """Return what predicting the mean saves. A weight that is only rounding saves nothing."""
    return total * total / weight if weight > noise else 0.0


@helper
def _allow(problem: Problem, lanes: Lanes) -> None:
    """Raise the best merit among the stumps whose leaves both have enough rows."""
    merits, so_far, whole = lanes.merits, lanes.so_far[problem.slots], lanes.whole[problem.slots]
    before, every, least = (
        lanes.both_so_far[problem.slots],
        lanes.both_whole[problem.slots],
        problem.least,
    )
    for lane in range(LANES):
        a, c, right = so_far[lane], whole[lane] - so_far[lane], LANES + lane
        on_left = merits[_BEFORE + lane] * (min(a, c) >= least)
        on_right = merits[_BEFORE + right] * (min(before - a, every - before - c) >= least)
        merits[_ALLOWED + lane] = max(merits[_ALLOWED + lane], on_left)
        merits[_ALLOWED + right] = max(merits[_ALLOWED + right], on_right)
