"""Scoring single cuts of an ordered column, and the working space of the threshold search."""

from typing import NamedTuple

import numpy as np

from melon_fp.arrays import Floats, Indices, Ints
from melon_fp.growth.frontier import Entries
from melon_fp.growth.gain import (
    CLASSES,
    COUNT,
    MASS,
    Least,
    leaves_enough,
    quick_term,
    two_way_gain,
)
from melon_fp.growth.job import Rules
from melon_fp.growth.ranks import MISSING
from melon_fp.growth.summary import Loads
from melon_fp.tiers import helper

# An item is an entry with its rank in the high half, so items are in the order of their values.
HALF = 32
ENTRY = (1 << HALF) - 1

# Entries are fetched this many at a time, at least.
AHEAD = 96
MOST_BUCKETS = 1030
# Opening a bucket divides a span of 32-bit ranks by at least 8.
_MOST_ROUNDS = 12
# This many items are looked at to see whether most have one value, as in a sparse column.
_PROBES = 8


class Desk(NamedTuple):
    """Working space, reused for every node and column."""

    items: Ints
    spare: Ints
    sums: Floats  # tally rows × buckets: all that lies left of each bucket
    score: Floats  # by bucket
    fill: Ints  # by bucket
    spans: Ints  # a stack of the runs of items still to search
    bases: Floats  # and for each, the tally of all that lies left of it
    left: Floats  # the tally of all that lies left of the cut in hand
    end: Floats  # and of the cut after every rank
    gaps: Floats  # the tally of the entries with no value
    total: Floats  # the tally of the entries that the gain is taken over
    share: Floats  # and each class's share of it


class Rows(NamedTuple):
    """What each entry adds to a tally. Helpers compile faster with no more than they need."""

    fractions: Floats
    mass: Floats
    amount: Floats
    slot: Indices


class Best(NamedTuple):
    """The best cut so far."""

    gain: float
    cut: int
    left_mass: float
    bar: float  # a cut that gains no more than this does not matter


class Task(NamedTuple):
    """What stays the same while one column is searched at one node."""

    rules: Rules
    height: int  # the rows of a tally
    tolerance: float
    least: Least
    # Gini's terms for two classes are equal, so a quick score takes the first one twice.
    scored: int  # the tally row at which it stops
    times: float


def blank_desk(entries: Entries, loads: Loads) -> Desk:
    """Return the working space of one thread."""
    size, height = len(entries.rows), loads.totals.shape[1]
    stack, buckets = min(size, _MOST_ROUNDS * MOST_BUCKETS), min(size, MOST_BUCKETS) + 1
    items, tallies = np.empty((2, size + AHEAD), np.int64), np.zeros((5, height))
    return Desk(
        items=items[0],
        spare=items[1],
        sums=np.zeros((height, buckets)),
        score=np.empty(buckets),
        fill=np.empty(buckets, np.int64),
        spans=np.empty((stack, 2), np.int64),
        bases=np.empty((stack, height)),
        left=tallies[0],
        end=tallies[1],
        gaps=tallies[2],
        total=tallies[3],
        share=tallies[4],
    )


@helper
def add_item(tally: Floats, rows: Rows, item: int) -> None:
    """Add an item's entry to a tally."""
    entry = np.uint32(item & ENTRY)
    tally[COUNT] += rows.fractions[entry]
    tally[MASS] += rows.mass[entry]
    tally[CLASSES + rows.slot[entry]] += rows.amount[entry]


@helper
def offer(left: Floats, total: Floats, task: Task, cut: int, best: Best) -> Best:
    """Return the better of `best` and the cut that `left` describes; the lower if equal."""
    if not leaves_enough(left, left, total, task.least):
        return best
    gain = two_way_gain(left, total, task.height, task.rules.entropy)
    if gain > best.bar and (gain > best.gain + task.tolerance or cut < best.cut):
        return Best(gain, cut, left[MASS], max(best.bar, gain - task.tolerance))
    return best


@helper
def try_each(desk: Desk, rows: Rows, task: Task, items: Ints, base: Floats, best: Best) -> Best:
    """Put a few items in order, and try the cut after each value."""
    ordered, left = desk.spare, desk.left
    for i in range(len(items)):
        below = 0  # Counting has no branches to guess wrong, so it beats a sort.
        for j in range(len(items)):
            below += int(items[j] < items[i])
        ordered[np.uint64(below)] = items[i]
    for k in range(task.height):
        left[k] = base[k]
    for i in range(len(items) - 1):
        add_item(left, rows, ordered[i])
        score, k = 0.0, CLASSES
        while k < task.scored:
            score += quick_term(
                left[k], left[MASS], desk.total[MASS], desk.share[k], task.rules.entropy
            )
            k += 1
        if task.times * score > best.bar and ordered[i] >> HALF != ordered[i + 1] >> HALF:
            best = offer(desk.left, desk.total, task, ordered[i] >> HALF, best)
    return best


@helper
def crowded_rank(items: Ints) -> int:
    """Return the rank that most of many items seem to have, or `MISSING`."""
    rank, votes = int(items[len(items) // 2] >> HALF), 0
    for i in range(_PROBES if len(items) > 2 * _PROBES else 0):
        votes += int(items[i * len(items) // _PROBES] >> HALF == rank)
    return rank if 4 * votes >= 3 * _PROBES else MISSING


@helper
def cut_around(
    desk: Desk, rows: Rows, task: Task, start: int, known: int, rank: int, best: Best
) -> tuple[Best, int]:
    """Try the cuts on both sides of a crowded rank, whose own items are never added up.

    Leave the items below and above it on the stack, and return its height too.
    """
    items, left = desk.items[start : start + known], desk.left
    others = below = pending = 0
    for i in range(known):
        desk.spare[np.uint64(others)] = items[i]
        others += int(items[i] >> HALF != rank)
    for i in range(others):
        items[np.uint64(below)] = items[np.uint64(others - 1 - i + below)] = desk.spare[i]
        below += int(desk.spare[i] >> HALF < rank)
    for above in range(2):
        low, high = (below, others) if above else (0, below)
        if low == high:
            continue
        for k in range(task.height):
            left[k] = 0.0
        for i in range(low, high):
            add_item(left, rows, items[i])
        for k in range(task.height):
            left[k] = desk.end[k] - left[k] if above else desk.bases[0, k] + left[k]
            desk.bases[pending, k] = left[k] if above else desk.bases[0, k]
        desk.spans[pending, 0], desk.spans[pending, 1] = start + low, start + high
        best, pending = offer(left, desk.total, task, rank - 1 + above, best), pending + 1
    return best, pending
