"""The best threshold on an ordered column (section 4.4.1), found without sorting.

A node's entries are tallied in buckets of neighbouring ranks, and the cuts between buckets are
scored. A class's term of the gain is convex, so no cut inside a bucket beats the case that all of
the bucket's amount of that class goes one way and the rest the other. Only buckets that could
still win are opened, and searched in the same way. The result is that of trying every cut.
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
    holds_enough,
    information,
    quick_term,
    two_way_gain,
)
from melon_fp.growth.job import Rules
from melon_fp.growth.ranks import MISSING
from melon_fp.growth.summary import Loads
from melon_fp.tiers import Kernel, helper
from melon_fp.tree.routing import GAP

_MOST_BUCKETS = 1030
# Up to this many entries are put in order by comparing every pair.
_FEW = 32
# Opening a bucket divides the span of 32-bit ranks by at least 5.
_MOST_ROUNDS = 15


class _Desk(NamedTuple):
    """Working space, reused for every node and column."""

    rank: Indices  # by known entry, as are the next four
    entry: Indices
    bucket: Indices
    spare_rank: Indices
    spare_entry: Indices
    sums: Floats  # tally rows × edges: all that lies left of each bucket
    score: Floats  # by edge or bucket, as are the next two
    highest: Ints
    fill: Ints
    spans: Ints  # a stack of the buckets to open: where their entries are
    bases: Floats  # and the tally of all that lies left of them
    gaps: Floats  # the tally of the entries with no value
    total: Floats  # the tally of the entries that the gain is taken over


@Kernel
def scan_thresholds(
    ranks: Indices,
    columns: Ints,
    entries: Entries,
    loads: Loads,
    rules: Rules,
    query: Query,
    floor: Floats,
    found: Findings,
) -> None:
    """Find the best cut of each column at each node. `floor` is the gain to beat at each."""
    size = height = 0
    for node in query.nodes:
        size = max(size, entries.bounds[node + 1] - entries.bounds[node])
        height = max(height, CLASSES + loads.slots[node])
    items, edges = np.empty((5, size), np.uint32), _MOST_BUCKETS + 1
    stack = min(size, _MOST_ROUNDS * _MOST_BUCKETS)
    sums, marks = np.empty((height + 1, edges)), np.empty((2, edges), np.int64)
    bases = np.empty((stack + 2, height))
    desk = _Desk(
        *(items[0], items[1], items[2], items[3], items[4]),
        *(sums, sums[height], marks[0], marks[1], np.empty((stack, 2), np.int64)),
        *(bases, bases[stack], bases[stack + 1]),
    )
    for column in columns:
        for i in range(len(query.nodes)):
            node = query.nodes[i]
            if query.wanted[column, i] and floor[i] < loads.cost[node] - loads.tolerance[node] / 2:
                _scan(desk, ranks, entries, loads, rules, node, floor[i], found, column, i)
                if query.winner_only:
                    floor[i] = max(floor[i], found.gain[column, i])


@helper
def _scan(
    desk: _Desk,
    ranks: Indices,
    entries: Entries,
    loads: Loads,
    rules: Rules,
    node: int,
    floor: float,
    found: Findings,
    column: int,
    i: int,
) -> None:
    """Search one column at one node: with the gaps on the right, then if they learn, the left."""
    slots, tolerance = loads.slots[node], loads.tolerance[node]
    best, best_cut = -np.inf, 0
    for gap_branch in range(1, -1, -1):
        known = _gather(desk, ranks[column], entries, loads, node)
        learning = rules.learn and desk.gaps[MASS] > 0
        shared = 0.0 if learning else desk.gaps[COUNT]
        for k in range(CLASSES + slots):
            desk.bases[0, k] = 0.0 if gap_branch else desk.gaps[k]
        desk.spans[0, 0], desk.spans[0, 1] = 0, known
        pending, whole = int(known > 0), True
        while pending:
            pending -= 1
            start, stop = desk.spans[pending, 0], desk.spans[pending, 1]
            buckets, exact = _fill_buckets(desk, start, stop)
            # The cut after the last known value parts it from the gaps.
            edges = buckets + int(whole and learning and gap_branch == 1)
            if edges == 1:
                continue
            _tally(desk, entries, loads, rules, slots, start, stop, buckets, pending)
            if whole:
                for k in range(CLASSES + slots):
                    desk.total[k] = desk.sums[k, buckets] + (edges - buckets) * desk.gaps[k]
                whole = False

            bar = max(best, floor) - tolerance
            gain, edge = _best_edge(desk, rules, slots, edges, shared, bar, tolerance)
            if edge and (gain > best + tolerance or desk.highest[edge - 1] < best_cut):
                best, best_cut = gain, desk.highest[edge - 1]
                found.gain[column, i], found.cut[column, i] = best, best_cut
                found.gap_branch[column, i] = gap_branch if learning else GAP
                if rules.by_ratio:
                    left, total = desk.sums[MASS, edge], desk.total[MASS]
                    spread = information(left, total) + information(total - left, total)
                    found.intrinsic_value[column, i] = spread
            if not exact:
                bar = max(best, floor) - tolerance
                if _mark_promising(desk, rules, slots, buckets, shared, bar):
                    pending = _open_marked(desk, slots, start, stop, buckets, pending)
        if not learning:
            break


@helper
def _gather(desk: _Desk, ranks: Indices, entries: Entries, loads: Loads, node: int) -> int:
    """Fetch the ranks of a node's known entries, and return how many. Tally the others."""
    first = entries.bounds[node]
    rows, known = entries.rows[first : entries.bounds[node + 1]], 0
    for k in range(CLASSES + loads.slots[node]):
        desk.gaps[k] = 0.0
    for i in range(len(rows)):
        rank, entry = ranks[rows[i]], first + i
        if rank == MISSING:
            desk.gaps[COUNT] += entries.fractions[entry]
            desk.gaps[MASS] += loads.mass[entry]
            desk.gaps[CLASSES + loads.slot[entry]] += loads.amount[entry]
        else:
            desk.rank[np.uint64(known)], desk.entry[np.uint64(known)] = rank, entry
            known += 1
    return known


@helper
def _fill_buckets(desk: _Desk, start: int, stop: int) -> tuple[int, bool]:
    """Give each entry a bucket. Return how many there are, and if each holds one rank only."""
    ranks, bucket = desk.rank[start:stop], desk.bucket
    low = high = ranks[0]
    for i in range(len(ranks)):
        low, high = min(low, ranks[i]), max(high, ranks[i])
    # By chance alone gains vary as the root of the node's size, so narrower buckets rarely open.
    span, most = int(high) - int(low), min(int(2 * math.sqrt(len(ranks))), _MOST_BUCKETS // 2)
    if span >= 2 * most and len(ranks) <= _FEW:
        buckets = 0
        for i in range(len(ranks)):
            below = 0
            for j in range(len(ranks)):
                below += int(ranks[j] < ranks[i])
            bucket[i], desk.highest[below], buckets = below, ranks[i], max(buckets, below + 1)
        return buckets, True
    shift = 0
    while span >= 2 * most and span >> shift >= most:
        shift += 1
    for i in range(len(ranks)):
        bucket[i] = (ranks[i] - low) >> shift
    for b in range((span >> shift) + 1):
        desk.highest[b] = int(low) + ((b + 1) << shift) - 1
    return (span >> shift) + 1, shift == 0


@helper
def _tally(
    desk: _Desk,
    entries: Entries,
    loads: Loads,
    rules: Rules,
    slots: int,
    start: int,
    stop: int,
    buckets: int,
    base: int,
) -> None:
    """Sum the entries by bucket, then from left to right."""
    sums, bucket, members = desk.sums, desk.bucket, desk.entry[start:stop]
    rows = range(COUNT if rules.min_leaf else MASS, CLASSES + slots)
    for k in rows:
        for b in range(buckets):
            sums[k, b + 1] = 0.0
    for i in range(len(members)):
        entry, edge = members[i], bucket[i] + np.uint32(1)
        sums[MASS, edge] += loads.mass[entry]
        sums[CLASSES + loads.slot[entry], edge] += loads.amount[entry]
    for i in range(len(members) if rules.min_leaf else 0):
        sums[COUNT, bucket[i] + np.uint32(1)] += entries.fractions[members[i]]
    for k in rows:
        sums[k, 0] = running = desk.bases[base, k]
        for b in range(buckets):
            running += sums[k, b + 1]
            sums[k, b + 1] = running


@helper
def _best_edge(
    desk: _Desk, rules: Rules, slots: int, edges: int, shared: float, bar: float, tolerance: float
) -> tuple[float, int]:
    """Return the first of the best cuts between buckets, or edge 0 if none gets over the bar."""
    sums, score, total = desk.sums, desk.score, desk.total
    for edge in range(edges):
        score[edge] = 0.0
    for k in range(CLASSES, CLASSES + slots):
        mass, share = total[MASS], total[k] / total[MASS]
        for edge in range(edges):
            score[edge] += quick_term(sums[k, edge], sums[MASS, edge], mass, share, rules.entropy)
    best, best_edge = -np.inf, 0
    for edge in range(1, edges):
        if score[edge] > bar and _leaves_enough(desk, rules, shared, edge, edge):
            gain = two_way_gain(sums[:, edge], total, slots, True) if rules.entropy else score[edge]
            if gain > bar:
                best, best_edge, bar = gain, edge, gain + tolerance
    return best, best_edge


@helper
def _leaves_enough(desk: _Desk, rules: Rules, shared: float, left: int, right: int) -> bool:
    """Say whether enough rows lie left of one edge, and enough right of another."""
    sums, total, least = desk.sums, desk.total, rules.min_leaf
    return not least or (
        holds_enough(sums[COUNT, left], sums[MASS, left], total, shared, least)
        and holds_enough(
            total[COUNT] - sums[COUNT, right], total[MASS] - sums[MASS, right], total, shared, least
        )
    )


@helper
def _mark_promising(
    desk: _Desk, rules: Rules, slots: int, buckets: int, shared: float, bar: float
) -> bool:
    """Set `fill` to 0 for the buckets that may hide a cut over the bar, and -1 for the others."""
    sums, score, total = desk.sums, desk.score, desk.total
    for b in range(buckets):
        score[b] = 0.0
    for k in range(CLASSES, CLASSES + slots):
        mass, share = total[MASS], total[k] / total[MASS]
        for b in range(buckets):
            before, after = sums[k, b], sums[k, b + 1]
            low, high = sums[MASS, b], sums[MASS, b + 1]
            score[b] += max(
                quick_term(before, low, mass, share, rules.entropy),
                quick_term(after, high, mass, share, rules.entropy),
                quick_term(after, low + (after - before), mass, share, rules.entropy),
                quick_term(before, high - (after - before), mass, share, rules.entropy),
            )
    promising = False
    for b in range(buckets):
        desk.fill[b] = -1
        if score[b] > bar and _leaves_enough(desk, rules, shared, b + 1, b):
            desk.fill[b], promising = 0, True
    return promising


@helper
def _open_marked(desk: _Desk, slots: int, start: int, stop: int, buckets: int, pending: int) -> int:
    """Regroup the entries of the marked buckets, push those buckets, and return the new height."""
    ranks, members, bucket, fill = (
        desk.rank[start:stop],
        desk.entry[start:stop],
        desk.bucket,
        desk.fill,
    )
    kept = 0
    for i in range(len(ranks)):
        if fill[bucket[i]] >= 0:
            fill[bucket[i]] += 1
            desk.spare_rank[kept], desk.spare_entry[kept] = ranks[i], members[i]
            bucket[kept] = bucket[i]
            kept += 1
    at = 0
    for b in range(buckets):
        size, fill[b] = max(fill[b], 0), at
        if size > 1:
            desk.spans[pending, 0], desk.spans[pending, 1] = start + at, start + at + size
            for k in range(CLASSES + slots):
                desk.bases[pending, k] = desk.sums[k, b]
            pending += 1
        at += size
    for i in range(kept):
        at = fill[bucket[i]]
        ranks[at], members[at], fill[bucket[i]] = desk.spare_rank[i], desk.spare_entry[i], at + 1
    return pending
