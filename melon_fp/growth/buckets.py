"""The best cut among a node's known values, found without sorting them.

A node's entries are tallied in buckets of neighbouring ranks, and the cuts between buckets are
scored. A class's term of the gain is convex, so no cut inside a bucket beats the case that all of
the bucket's amount of that class goes one way and the rest the other. Only buckets that could
still win are opened and searched in the same way, until few enough entries are left to try one
by one. The result is that of trying every cut.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from melon_fp.arrays import Floats, Indices, Ints
from melon_fp.growth.gain import CLASSES, COUNT, MASS, Scoring, leaves_enough, two_way_gain
from melon_fp.growth.ranks import MISSING
from melon_fp.tiers import compiled_as, helper
from melon_fp.tree.criteria import bound

# An item is an entry with its rank in the high half, so items are in the order of their values.
HALF = 32
ENTRY = (1 << HALF) - 1
AFTER_ALL = ENTRY >> 1  # The cut that parts the known values from the gaps.

# Entries are fetched this many at a time, at least.
AHEAD = 96
MOST_BUCKETS = 1030
# Opening a bucket divides a span of 32-bit ranks by at least 8.
_MOST_ROUNDS = 12
# This many items are looked at to see whether most have one value, as in a sparse column.
_PROBES = 8
# Up to this many items are tried one by one, if their places and ranks fit in a key of 31 bits.
_FEW, _NARROW = 240, (1 << 23) - 1
_FEWER = 64  # Buckets of classes seldom open once there is a cut to beat.
_LANES = 16


class Workspace(NamedTuple):
    """Working space, reused for every node and column."""

    items: Ints
    spare: Ints
    keys: NDArray[np.int32]  # two lines, for putting a few items in order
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


class Addends(NamedTuple):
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


def blank_workspace(size: int, height: int, buckets: int) -> Workspace:
    """Return the working space of one thread, for so many entries, tally rows and buckets."""
    stack = min(size, _MOST_ROUNDS * 2 * (math.isqrt(size) + 1))  # See `_bucket_bits`.
    items, tallies = np.empty((2, size + AHEAD), np.int64), np.zeros((5, height))
    return Workspace(
        items=items[0],
        spare=items[1],
        keys=np.empty((2, _FEW + _LANES), np.int32),
        sums=np.zeros((height, buckets + 1)),
        score=np.empty(buckets + 1),
        fill=np.empty(buckets + 1, np.int64),
        spans=np.empty((stack, 2), np.int64),
        bases=np.empty((stack, height)),
        left=tallies[0],
        end=tallies[1],
        gaps=tallies[2],
        total=tallies[3],
        share=tallies[4],
    )


@helper
def tally_items(tally: Floats, addends: Addends, items: Ints, height: int) -> None:
    """Sum some items' entries. Sums that stay out of memory are several times as quick."""
    for k in range(height):
        tally[k] = 0.0
    count = mass = first = second = 0.0
    for i in range(len(items)):
        entry = np.uint32(items[i] & ENTRY)
        slot, amount = addends.slot[entry], addends.amount[entry]
        count, mass = count + addends.fractions[entry], mass + addends.mass[entry]
        first, second = first + (0.0 if slot else amount), second + (amount if slot else 0.0)
        if height > CLASSES + 2:
            tally[CLASSES + slot] += amount
    tally[COUNT], tally[MASS], tally[CLASSES] = count, mass, first
    if height == CLASSES + 2:
        tally[CLASSES + 1] = second


@helper
def offer(left: Floats, total: Floats, scoring: Scoring, cut: int, best: Best) -> Best:
    """Return the better of `best` and the cut that `left` describes; the lower if equal."""
    if not leaves_enough(left, left, total, scoring.least):
        return best
    if scoring.direction and cut != AFTER_ALL:
        excess = left[scoring.watched] - left[MASS] * total[scoring.watched] / total[MASS]
        if scoring.direction * excess > 1e-14:
            return best
    gain = two_way_gain(scoring.criterion, left, total, scoring.height)
    if gain > best.bar and (gain > best.gain + scoring.tolerance or cut < best.cut):
        return Best(gain, cut, left[MASS], max(best.bar, gain - scoring.tolerance))
    return best


@compiled_as(lambda items, ordered: False)
def _sorted_by_numpy(items: Ints, ordered: Ints) -> bool:
    ordered[: len(items)] = np.sort(items)
    return True


@helper
def _order(work: Workspace, items: Ints, low: int) -> None:
    """Put a few items in order, in `spare`, by counting the smaller ones.

    That has no branch to mispredict. A key is a rank above `low`, and then the item's place.
    """
    if _sorted_by_numpy(items, work.spare):
        return
    keys, places, count = work.keys[0], work.keys[1], len(items)
    for i in range(count):
        keys[i], places[i] = ((items[i] >> HALF) - low) << 8 | i, 0
    keys[count] = keys[count + 1] = keys[count + 2] = _NARROW << 8 | 255
    for four in range((count + 3) >> 2):
        a, b, c, d = keys[4 * four], keys[4 * four + 1], keys[4 * four + 2], keys[4 * four + 3]
        for i in range((count + _LANES - 1) & -_LANES):  # Whole vectors are the quickest.
            places[i] += (a < keys[i]) + (b < keys[i]) + (c < keys[i]) + (d < keys[i])
    for i in range(count):
        work.spare[np.uint32(places[i])] = items[i]


@helper
def _tally_each(
    work: Workspace, addends: Addends, scoring: Scoring, count: int, base: Floats
) -> None:
    """Do as `_tally` does, with a bucket for each of the ordered items."""
    sums, ordered = work.sums, work.spare
    for k in range(CLASSES, scoring.height, 2):  # Two slots at a time, for they often are all.
        slot, next_k = np.uint32(k - CLASSES), np.uint64(min(k + 1, scoring.height - 1))
        mass, first, second = base[MASS], base[k], base[next_k]
        for i in range(count):
            entry = np.uint32(ordered[i] & ENTRY)
            sums[MASS, i], sums[next_k, i], sums[np.uint64(k), i] = mass, second, first
            mass, amount = mass + addends.mass[entry], addends.amount[entry]
            if scoring.height == CLASSES + 1:
                first += amount
            else:
                first += amount if addends.slot[entry] == slot else 0.0
                second += amount if addends.slot[entry] == slot + 1 else 0.0
    rows = base[COUNT]
    for i in range(count if scoring.least.rows else 0):
        sums[COUNT, i] = rows
        rows += addends.fractions[np.uint32(ordered[i] & ENTRY)]


@helper
def crowded_rank(items: Ints) -> int:
    """Return the rank that most of many items seem to have, or `MISSING`."""
    rank, votes = int(items[len(items) // 2] >> HALF), 0
    for i in range(_PROBES if len(items) > 2 * _PROBES else 0):
        votes += int(items[i * len(items) // _PROBES] >> HALF == rank)
    return rank if 4 * votes >= 3 * _PROBES else MISSING


@helper
def cut_around(
    work: Workspace,
    addends: Addends,
    scoring: Scoring,
    start: int,
    known: int,
    rank: int,
    apart: bool,
    best: Best,
) -> tuple[Best, int]:
    """Try the cuts on both sides of a crowded rank, whose own items are never added up.

    Leave the items below and above it on the stack, and return its height too. With `apart`, also
    try the cut after all ranks: each call of `offer` is compiled anew, so they share one.
    """
    items, left = work.items[start : start + known], work.left
    others, below, pending = 0, 0, int(rank == MISSING)
    for i in range(known if rank != MISSING else 0):
        work.spare[np.uint64(others)] = items[i]
        others += int(items[i] >> HALF != rank)
    for i in range(others):
        items[np.uint64(below)] = items[np.uint64(others - 1 - i + below)] = work.spare[i]
        below += int(work.spare[i] >> HALF < rank)
    for side in range(0 if rank != MISSING else 2, 3 if apart else 2):  # Below, above and after.
        low, high = (below, others) if side == 1 else (0, 0 if side else below)
        if low == high and side < 2:
            continue
        tally_items(left, addends, items[low:high], scoring.height)
        for k in range(scoring.height):
            left[k] = work.end[k] - left[k] if side else work.bases[0, k] + left[k]
        best = offer(left, work.total, scoring, rank - 1 + side if side < 2 else AFTER_ALL, best)
        if side < 2:
            for k in range(scoring.height):
                work.bases[pending, k] = left[k] if side else work.bases[0, k]
            work.spans[pending, 0], work.spans[pending, 1] = start + low, start + high
            pending += 1
    return best, pending


@helper
def best_cut(
    work: Workspace,
    addends: Addends,
    scoring: Scoring,
    start: int,
    known: int,
    usual: int,
    apart: bool,
    best: Best,
) -> Best:
    """Return the best cut between the items, or `best` if that is no worse.

    Unless `usual` is `MISSING`, further entries have that rank, and have no items. With `apart`,
    the known values may also be parted from the gaps.
    """
    work.spans[0, 0], work.spans[0, 1] = start, start + known
    crowded = crowded_rank(work.items[start : start + known]) if usual == MISSING else usual
    best, pending = cut_around(work, addends, scoring, start, known, crowded, apart, best)
    while pending:
        pending -= 1
        first = work.spans[pending, 0]
        items, base = work.items[first : work.spans[pending, 1]], work.bases[pending]
        low = high = items[0]
        for i in range(len(items)):
            low, high = min(low, items[i]), max(high, items[i])
        low, span = low >> HALF, (high >> HALF) - (low >> HALF)
        if span == 0:
            continue
        few = _FEW if best.bar == -np.inf or scoring.height == CLASSES + 1 else _FEWER
        one_by_one = len(items) <= min(few, 2 * span) and span < _NARROW
        if one_by_one:
            shift, buckets = 0, len(items)
            _order(work, items, low)
            _tally_each(work, addends, scoring, buckets, base)
        else:
            shift = _bucket_bits(span, len(items))
            buckets = (span >> shift) + 1
            _tally(work, addends, scoring, items, base, low, shift, buckets)
        best = _try_edges(work, scoring, one_by_one, low, shift, buckets, best)
        if shift and mark_promising(work, scoring, buckets, best.bar):
            pending = _open_marked(work, scoring, items, first, low, shift, buckets, pending)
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
    work: Workspace,
    addends: Addends,
    scoring: Scoring,
    items: Ints,
    base: Floats,
    low: int,
    shift: int,
    buckets: int,
) -> None:
    """Sum the items by bucket, then from left to right."""
    sums, tallied = work.sums, range(COUNT if scoring.least.rows else MASS, scoring.height)
    regression = scoring.height == CLASSES + 1
    for k in tallied:
        for b in range(buckets):
            sums[np.uint64(k), b + 1] = 0.0
    for i in range(len(items)):
        entry, edge = np.uint32(items[i] & ENTRY), _bucket(items[i], low, shift) + np.uint64(1)
        sums[CLASSES + addends.slot[entry], edge] += addends.amount[entry]
        if regression:
            sums[MASS, edge] += addends.mass[entry]
        if scoring.least.rows:
            sums[COUNT, edge] += addends.fractions[entry]
    for k in range(CLASSES, CLASSES if regression else scoring.height):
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
def _try_edges(
    work: Workspace,
    scoring: Scoring,
    one_by_one: bool,
    low: int,
    shift: int,
    buckets: int,
    best: Best,
) -> Best:
    """Try the cuts between the buckets, which `one_by_one` are the items in `spare`."""
    sums, score, mass, criterion = work.sums, work.score, work.total[MASS], scoring.criterion
    for b in range(buckets):
        score[b] = 0.0
    for k in range(CLASSES, scoring.bounded):
        share = work.share[k]
        for b in range(buckets):
            score[b] += scoring.repeats * bound(criterion, sums[k, b], sums[MASS, b], mass, share)
    # The likely winner goes first, to raise the bar for the others.
    top, highest = 0, best.bar
    for b in range(1, buckets):
        if score[b] > highest:
            top, highest = b, score[b]
    for turn in range(buckets if top else 0):
        b = turn if turn else top
        if score[b] > best.bar and turn != top:
            cut = work.spare[b - 1] >> HALF if one_by_one else low + (b << shift) - 1
            if one_by_one and cut == work.spare[b] >> HALF:
                continue
            for k in range(scoring.height):
                work.left[k] = sums[k, b]
            best = offer(work.left, work.total, scoring, cut, best)
    return best


@helper
def mark_promising(work: Workspace, scoring: Scoring, buckets: int, bar: float) -> bool:
    """Set `fill` to 0 for the buckets that may hide a cut over the bar, and -1 for the others."""
    sums, score, mass, criterion = work.sums, work.score, work.total[MASS], scoring.criterion
    for b in range(buckets):
        score[b] = 0.0
    for k in range(CLASSES, scoring.bounded):
        share = work.share[k]
        for b in range(buckets):
            before, after = sums[k, b], sums[k, b + 1]
            low, high = sums[MASS, b], sums[MASS, b + 1]
            score[b] += scoring.repeats * max(
                bound(criterion, before, low, mass, share),
                bound(criterion, after, high, mass, share),
                bound(criterion, after, low + (after - before), mass, share),
                bound(criterion, before, high - (after - before), mass, share),
            )
    over = 0
    for b in range(buckets):
        over += int(score[b] > bar)
    promising = False
    for b in range(buckets if over else 0):
        work.fill[b] = -1
        if score[b] > bar and leaves_enough(sums[:, b + 1], sums[:, b], work.total, scoring.least):
            work.fill[b], promising = 0, True
    return promising


@helper
def _open_marked(
    work: Workspace,
    scoring: Scoring,
    items: Ints,
    start: int,
    low: int,
    shift: int,
    buckets: int,
    pending: int,
) -> int:
    """Regroup the items of the marked buckets, push those runs, and return the stack's height."""
    fill, kept, at = work.fill, 0, 0
    for i in range(len(items)):
        item = work.spare[np.uint64(kept)] = items[i]
        kept += int(fill[_bucket(item, low, shift)] >= 0)
    for i in range(kept):
        fill[_bucket(work.spare[i], low, shift)] += 1
    for b in range(buckets):
        size, fill[b] = max(fill[b], 0), at
        if size > 1:
            work.spans[pending, 0], work.spans[pending, 1] = start + at, start + at + size
            for k in range(scoring.height):
                work.bases[pending, k] = work.sums[k, b]
            pending += 1
        at += size
    for i in range(kept):
        bucket = _bucket(work.spare[i], low, shift)
        items[np.uint64(fill[bucket])] = work.spare[i]
        fill[bucket] += 1
    return pending
