"""The best threshold on an ordered column (section 4.4.1), found without sorting the node.

A node's entries are tallied in buckets of neighbouring ranks, and the cuts between buckets are
scored. A class's term of the gain is convex, so no cut inside a bucket beats the case that all of
the bucket's amount of that class goes one way and the rest the other. Only buckets that could
still win are opened and searched in the same way, until few enough entries are left to try one
by one. The result is that of trying every cut.
"""

import math
from typing import NamedTuple

import numpy as np

from melon_fp.arrays import Floats, Indices, Ints
from melon_fp.growth.findings import Findings, Query
from melon_fp.growth.frontier import Entries
from melon_fp.growth.gain import (
    CLASSES,
    COUNT,
    MASS,
    NOISE,
    Least,
    information,
    leaves_enough,
    quick_term,
    two_way_gain,
)
from melon_fp.growth.job import Rules
from melon_fp.growth.ranks import MISSING
from melon_fp.growth.release8 import least_side
from melon_fp.growth.summary import Loads
from melon_fp.tiers import InPlaceKernel, helper
from melon_fp.tree.routing import GAP

# Up to this many items are tried one by one.
_FEW = 64
# Entries are fetched this many at a time, at least.
_AHEAD = 96
_MOST_BUCKETS = 1030
# This many items are looked at to see whether most have one value, as in a sparse column.
_PROBES = 8
# Opening a bucket divides a span of 32-bit ranks by at least 8.
_MOST_ROUNDS = 12

# An item is an entry with its rank in the high half, so items are in the order of their values.
_HALF = 32
_ENTRY = (1 << _HALF) - 1


class _Desk(NamedTuple):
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


class _Rows(NamedTuple):
    """What each entry adds to a tally. Helpers compile faster with no more than they need."""

    fractions: Floats
    mass: Floats
    amount: Floats
    slot: Indices


class _Best(NamedTuple):
    """The best cut so far."""

    gain: float
    cut: int
    left_mass: float
    bar: float  # a cut that gains no more than this does not matter


class _Task(NamedTuple):
    """What stays the same while one column is searched at one node."""

    rules: Rules
    height: int  # the rows of a tally
    tolerance: float
    least: Least


def threshold_desk(entries: Entries, loads: Loads) -> _Desk:
    """Return the working space of one thread."""
    size, height = len(entries.rows), loads.totals.shape[1]
    stack, buckets = min(size, _MOST_ROUNDS * _MOST_BUCKETS), min(size, _MOST_BUCKETS) + 1
    items, tallies = np.empty((2, size + _AHEAD), np.int64), np.zeros((5, height))
    return _Desk(
        *(items[0], items[1], np.zeros((height, buckets)), np.empty(buckets)),
        *(np.empty(buckets, np.int64), np.empty((stack, 2), np.int64), np.empty((stack, height))),
        *(tallies[0], tallies[1], tallies[2], tallies[3], tallies[4]),
    )


@InPlaceKernel
def scan_thresholds(
    ranks: Indices,
    columns: Ints,
    entries: Entries,
    loads: Loads,
    rules: Rules,
    query: Query,
    found: Findings,
    desk: _Desk,
) -> None:
    """Find the best cut of each column at each node."""
    rows = _Rows(entries.fractions, loads.mass, loads.amount, loads.slot)
    floor = query.floor
    for column in columns:
        start = stop = 0  # The entries that are fetched.
        for i in range(len(query.nodes)):
            node = query.nodes[i]
            tolerance, height = loads.tolerance[node], CLASSES + loads.slots[node]
            ceiling = loads.ceiling[node] if rules.learn else loads.cost[node]
            if not (query.wanted[column, i] and floor[i] < ceiling - tolerance / 2):
                continue
            best = _Best(-np.inf, 0, 0.0, floor[i] + tolerance / 2)
            # Gaps that learn are tried on the right, then on the left.
            for gap_branch in range(1, -1, -1):
                first, last = entries.bounds[node], entries.bounds[node + 1]
                if last > stop or not gap_branch:
                    ahead = i + 1 < len(query.nodes) and query.wanted[column, i + 1]
                    start, stop = first, max(last, first + _AHEAD * ahead)
                    _fetch(desk.items, ranks[column], entries.rows[start:stop], start)
                known = _set_gaps_aside(desk, rows, desk.items[first - start : last - start])
                learning = rules.learn and desk.gaps[COUNT] > 0
                side = least_side(
                    rules, loads.scale[node], loads.totals[node, MASS] - desk.gaps[MASS]
                )
                least = Least(rules.min_leaf, 0.0 if learning else desk.gaps[COUNT], side)
                task = _Task(rules, height, tolerance, least)
                before = best
                if known:
                    _begin(desk, loads.totals[node], height, learning, gap_branch)
                    best = _search(desk, rows, task, first - start, known, best)
                if known and learning and gap_branch:  # Part the known values from the gaps.
                    best = _offer(desk.end, desk.total, task, _ENTRY >> 1, best)
                if best.gain != before.gain or best.cut != before.cut:
                    found.gain[column, i], found.cut[column, i] = best.gain, best.cut
                    found.gap_branch[column, i] = gap_branch if learning else GAP
                if not learning:
                    break
            if rules.by_ratio and best.gain > -np.inf:
                left, total = best.left_mass, desk.total[MASS]
                whole = loads.totals[node, MASS] if rules.release8 else total
                spread = information(left, whole) + information(total - left, whole)
                found.intrinsic_value[column, i] = spread + information(whole - total, whole)
            if query.winner_only:
                floor[i] = max(floor[i], best.gain)


@helper
def _fetch(items: Ints, ranks: Indices, rows: Indices, first: int) -> None:
    """Make the items of a run of entries. In a loop of their own, the reads from memory overlap."""
    for i in range(len(rows)):
        items[i] = np.int64(ranks[rows[i]]) << _HALF | (first + i)


@helper
def _set_gaps_aside(desk: _Desk, rows: _Rows, items: Ints) -> int:
    """Tally the items with no value, move the others to the front, and return their number."""
    if desk.gaps[COUNT]:
        for k in range(len(desk.gaps)):
            desk.gaps[k] = 0.0
    gaps = known = 0
    for i in range(len(items)):
        gaps += int(items[i] >> _HALF == MISSING)
    if not gaps:
        return len(items)
    for i in range(len(items)):
        item = items[np.uint64(known)] = desk.spare[np.uint64(i - known)] = items[i]
        known += int(item >> _HALF != MISSING)
    for i in range(gaps):
        _add(desk.gaps, rows, desk.spare[i])
    return known


@helper
def _add(tally: Floats, rows: _Rows, item: int) -> None:
    entry = np.uint32(item & _ENTRY)
    tally[COUNT] += rows.fractions[entry]
    tally[MASS] += rows.mass[entry]
    tally[CLASSES + rows.slot[entry]] += rows.amount[entry]


@helper
def _begin(desk: _Desk, totals: Floats, height: int, learning: bool, side: int) -> None:
    """Set the total, which leaves out gaps that are shared, and the tallies at both ends."""
    mass = max(totals[MASS] - (0.0 if learning else desk.gaps[MASS]), NOISE)
    for k in range(height):
        desk.total[k] = max(totals[k] - (0.0 if learning else desk.gaps[k]), 0.0)
        desk.share[k] = desk.total[k] / mass
        desk.bases[0, k] = 0.0 if side else desk.gaps[k]
        desk.end[k] = desk.total[k] - (desk.gaps[k] if learning and side else 0.0)
    desk.total[MASS] = mass


@helper
def _offer(left: Floats, total: Floats, task: _Task, cut: int, best: _Best) -> _Best:
    """Return the better of `best` and the cut that `left` describes; the lower if equal."""
    if not leaves_enough(left, left, total, task.least):
        return best
    gain = two_way_gain(left, total, task.height, task.rules.entropy)
    if gain > best.bar and (gain > best.gain + task.tolerance or cut < best.cut):
        return _Best(gain, cut, left[MASS], max(best.bar, gain - task.tolerance))
    return best


@helper
def _search(desk: _Desk, rows: _Rows, task: _Task, start: int, known: int, best: _Best) -> _Best:
    """Return the best cut between the items, or `best` if that is no worse."""
    desk.spans[0, 0], desk.spans[0, 1], pending = start, start + known, 1
    crowded = _crowded_rank(desk.items[start : start + known])
    if crowded != MISSING:
        best, pending = _cut_around(desk, rows, task, start, known, crowded, best)
    while pending:
        pending -= 1
        first = desk.spans[pending, 0]
        items, base = desk.items[first : desk.spans[pending, 1]], desk.bases[pending]
        low = high = items[0]
        for i in range(len(items)):
            low, high = min(low, items[i]), max(high, items[i])
        low, span = low >> _HALF, (high >> _HALF) - (low >> _HALF)
        if span == 0:
            continue
        if len(items) <= _FEW and 2 * span >= len(items):
            best = _try_each(desk, rows, task, items, base, best)
            continue
        shift = _bucket_bits(span, len(items))
        buckets = (span >> shift) + 1
        _tally(desk, rows, task, items, base, low, shift, buckets)
        best = _try_edges(desk, task, low, shift, buckets, best)
        if shift and _mark_promising(desk, task, buckets, best.bar):
            pending = _open_marked(desk, task, items, first, low, shift, buckets, pending)
    return best


@helper
def _crowded_rank(items: Ints) -> int:
    """Return the rank that most of many items seem to have, or `MISSING`."""
    rank, votes = int(items[len(items) // 2] >> _HALF), 0
    for i in range(_PROBES if len(items) > 2 * _PROBES else 0):
        votes += int(items[i * len(items) // _PROBES] >> _HALF == rank)
    return rank if 4 * votes >= 3 * _PROBES else MISSING


@helper
def _cut_around(
    desk: _Desk, rows: _Rows, task: _Task, start: int, known: int, rank: int, best: _Best
) -> tuple[_Best, int]:
    """Try the cuts on both sides of a crowded rank, whose own items are never added up.

    Leave the items below and above it on the stack, and return its height too.
    """
    items, left = desk.items[start : start + known], desk.left
    others = below = pending = 0
    for i in range(known):
        desk.spare[np.uint64(others)] = items[i]
        others += int(items[i] >> _HALF != rank)
    for i in range(others):
        items[np.uint64(below)] = items[np.uint64(others - 1 - i + below)] = desk.spare[i]
        below += int(desk.spare[i] >> _HALF < rank)
    for above in range(2):
        low, high = (below, others) if above else (0, below)
        if low == high:
            continue
        for k in range(task.height):
            left[k] = 0.0
        for i in range(low, high):
            _add(left, rows, items[i])
        for k in range(task.height):
            left[k] = desk.end[k] - left[k] if above else desk.bases[0, k] + left[k]
            desk.bases[pending, k] = left[k] if above else desk.bases[0, k]
        desk.spans[pending, 0], desk.spans[pending, 1] = start + low, start + high
        best, pending = _offer(left, desk.total, task, rank - 1 + above, best), pending + 1
    return best, pending


@helper
def _try_each(
    desk: _Desk, rows: _Rows, task: _Task, items: Ints, base: Floats, best: _Best
) -> _Best:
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
        _add(left, rows, ordered[i])
        score, k = 0.0, CLASSES
        while k < task.height:
            score += quick_term(
                left[k], left[MASS], desk.total[MASS], desk.share[k], task.rules.entropy
            )
            k += 1
        if score > best.bar and ordered[i] >> _HALF != ordered[i + 1] >> _HALF:
            best = _offer(desk.left, desk.total, task, ordered[i] >> _HALF, best)
    return best


@helper
def _bucket_bits(span: int, size: int) -> int:
    """Return how many low bits of a rank a bucket ignores: none if there are few values.

    By chance alone gains vary as the root of the size, so buckets narrower than that rarely open.
    """
    most, shift = min(int(2 * math.sqrt(size)), _MOST_BUCKETS // 2), 0
    while span >= min(max(2 * most, size // 2), _MOST_BUCKETS) and span >> shift >= most:
        shift += 1
    return shift


@helper
def _tally(
    desk: _Desk,
    rows: _Rows,
    task: _Task,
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
        entry, edge = np.uint32(items[i] & _ENTRY), _bucket(items[i], low, shift) + np.uint64(1)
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
    return np.uint64(((item >> _HALF) - low) >> shift)


@helper
def _try_edges(desk: _Desk, task: _Task, low: int, shift: int, buckets: int, best: _Best) -> _Best:
    """Try the cuts between the buckets."""
    sums, score, mass, entropy = desk.sums, desk.score, desk.total[MASS], task.rules.entropy
    for b in range(buckets):
        score[b] = 0.0
    for k in range(CLASSES, task.height):
        share = desk.share[k]
        for b in range(buckets):
            score[b] += quick_term(sums[k, b], sums[MASS, b], mass, share, entropy)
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
            best = _offer(desk.left, desk.total, task, low + (b << shift) - 1, best)
    return best


@helper
def _mark_promising(desk: _Desk, task: _Task, buckets: int, bar: float) -> bool:
    """Set `fill` to 0 for the buckets that may hide a cut over the bar, and -1 for the others."""
    sums, score, mass, entropy = desk.sums, desk.score, desk.total[MASS], task.rules.entropy
    for b in range(buckets):
        score[b] = 0.0
    for k in range(CLASSES, task.height):
        share = desk.share[k]
        for b in range(buckets):
            before, after = sums[k, b], sums[k, b + 1]
            low, high = sums[MASS, b], sums[MASS, b + 1]
            score[b] += max(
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
    desk: _Desk,
    task: _Task,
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
