"""The best cut among a node's known values, found without sorting them.

A node's entries are tallied in buckets of neighbouring ranks, and the cuts between buckets are
scored. A class's term of the gain is convex, so no cut inside a bucket beats the case that all of
the bucket's amount of that class goes one way and the rest the other. Only buckets that could
still win are opened and searched in the same way, until few enough entries are left to try one
by one. The result is that of trying every cut.
"""

import math

import numpy as np

from melon_fp.arrays import Floats, Ints
from melon_fp.growth.cuts import (
    ENTRY,
    HALF,
    MOST_BUCKETS,
    Best,
    Desk,
    Rows,
    Task,
    crowded_rank,
    cut_around,
    offer,
    try_each,
)
from melon_fp.growth.gain import (
    CLASSES,
    COUNT,
    MASS,
    leaves_enough,
    quick_term,
)
from melon_fp.growth.ranks import MISSING
from melon_fp.tiers import helper

# Up to this many items are tried one by one.
_FEW = 64


@helper
def best_cut(desk: Desk, rows: Rows, task: Task, start: int, known: int, best: Best) -> Best:
    """Return the best cut between the items, or `best` if that is no worse."""
    desk.spans[0, 0], desk.spans[0, 1], pending = start, start + known, 1
    crowded = crowded_rank(desk.items[start : start + known])
    if crowded != MISSING:
        best, pending = cut_around(desk, rows, task, start, known, crowded, best)
    while pending:
        pending -= 1
        first = desk.spans[pending, 0]
        items, base = desk.items[first : desk.spans[pending, 1]], desk.bases[pending]
        low = high = items[0]
        for i in range(len(items)):
            low, high = min(low, items[i]), max(high, items[i])
        low, span = low >> HALF, (high >> HALF) - (low >> HALF)
        if span == 0:
            continue
        if len(items) <= _FEW and 2 * span >= len(items):
            best = try_each(desk, rows, task, items, base, best)
            continue
        shift = _bucket_bits(span, len(items))
        buckets = (span >> shift) + 1
        _tally(desk, rows, task, items, base, low, shift, buckets)
        best = _try_edges(desk, task, low, shift, buckets, best)
        if shift and _mark_promising(desk, task, buckets, best.bar):
            pending = _open_marked(desk, task, items, first, low, shift, buckets, pending)
    return best


@helper
def _bucket_bits(span: int, size: int) -> int:
    """Return how many low bits of a rank a bucket ignores: none if there are few values.

    By chance alone gains vary as the root of the size, so buckets narrower than that rarely open.
    """
    most, shift = min(int(2 * math.sqrt(size)), MOST_BUCKETS // 2), 0
    while span >= min(max(2 * most, size // 2), MOST_BUCKETS) and span >> shift >= most:
        shift += 1
    return shift


@helper
def _tally(
    desk: Desk,
    rows: Rows,
    task: Task,
    items: Ints,
    base: Floats,
    low: int,
    shift: int,
    buckets: int,
) -> None:
    """Sum the items by bucket, then from left to right."""
    sums, tallied = desk.sums, range(COUNT if task.rules.min_leaf else MASS, task.height)
    regression = task.height == CLASSES + 1
    for k in tallied:
        for b in range(buckets):
            sums[np.uint64(k), b + 1] = 0.0
    for i in range(len(items)):
        entry, edge = np.uint32(items[i] & ENTRY), _bucket(items[i], low, shift) + np.uint64(1)
        sums[CLASSES + rows.slot[entry], edge] += rows.amount[entry]
        if regression:
            sums[MASS, edge] += rows.mass[entry]
        if task.rules.min_leaf:
            sums[COUNT, edge] += rows.fractions[entry]
    for k in range(CLASSES, CLASSES if regression else task.height):
        for b in range(buckets):
            sums[MASS, b + 1] += sums[k, b + 1]
    for k in tallied:
        sums[k, 0] = running = base[k]
        for b in range(buckets):
            running += sums[k, b + 1]
            sums[k, b + 1] = running


@helper
def _bucket(item: int, low: int, shift: int) -> np.uint64:
    return np.uint64(((item >> HALF) - low) >> shift)


@helper
def _try_edges(desk: Desk, task: Task, low: int, shift: int, buckets: int, best: Best) -> Best:
    """Try the cuts between the buckets."""
    sums, score, mass, entropy = desk.sums, desk.score, desk.total[MASS], task.rules.entropy
    for b in range(buckets):
        score[b] = 0.0
    for k in range(CLASSES, task.scored):
        share = desk.share[k]
        for b in range(buckets):
            score[b] += task.times * quick_term(sums[k, b], sums[MASS, b], mass, share, entropy)
    # The likely winner goes first, to raise the bar for the others.
    top, highest = 0, best.bar
    for b in range(1, buckets):
        if score[b] > highest:
            top, highest = b, score[b]
    for turn in range(buckets if top else 0):
        b = turn if turn else top
        if score[b] > best.bar and turn != top:
            for k in range(task.height):
                desk.left[k] = sums[k, b]
            best = offer(desk.left, desk.total, task, low + (b << shift) - 1, best)
    return best


@helper
def _mark_promising(desk: Desk, task: Task, buckets: int, bar: float) -> bool:
    """Set `fill` to 0 for the buckets that may hide a cut over the bar, and -1 for the others."""
    sums, score, mass, entropy = desk.sums, desk.score, desk.total[MASS], task.rules.entropy
    for b in range(buckets):
        score[b] = 0.0
    for k in range(CLASSES, task.scored):
        share = desk.share[k]
        for b in range(buckets):
            before, after = sums[k, b], sums[k, b + 1]
            low, high = sums[MASS, b], sums[MASS, b + 1]
            score[b] += task.times * max(
                quick_term(before, low, mass, share, entropy),
                quick_term(after, high, mass, share, entropy),
                quick_term(after, low + (after - before), mass, share, entropy),
                quick_term(before, high - (after - before), mass, share, entropy),
            )
    over = 0
    for b in range(buckets):
        over += int(score[b] > bar)
    promising = False
    for b in range(buckets if over else 0):
        desk.fill[b] = -1
        if score[b] > bar and leaves_enough(sums[:, b + 1], sums[:, b], desk.total, task.least):
            desk.fill[b], promising = 0, True
    return promising


@helper
def _open_marked(
    desk: Desk,
    task: Task,
    items: Ints,
    start: int,
    low: int,
    shift: int,
    buckets: int,
    pending: int,
) -> int:
    """Regroup the items of the marked buckets, push those runs, and return the stack's height."""
    fill, kept, at = desk.fill, 0, 0
    for i in range(len(items)):
        bucket = _bucket(items[i], low, shift)
        if fill[bucket] >= 0:
            fill[bucket] += 1
            desk.spare[np.uint64(kept)] = items[i]
            kept += 1
    for b in range(buckets):
        size, fill[b] = max(fill[b], 0), at
        if size > 1:
            desk.spans[pending, 0], desk.spans[pending, 1] = start + at, start + at + size
            for k in range(task.height):
                desk.bases[pending, k] = desk.sums[k, b]
            pending += 1
        at += size
    for i in range(kept):
        bucket = _bucket(desk.spare[i], low, shift)
        items[np.uint64(fill[bucket])] = desk.spare[i]
        fill[bucket] += 1
    return pending
