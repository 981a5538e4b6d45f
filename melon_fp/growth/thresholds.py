"""The best threshold on an ordered column (section 4.4.1), and the side that its gaps take."""

from collections.abc import Callable
from functools import partial

import numpy as np

from melon_fp.arrays import Floats, Indices, Ints, bare
from melon_fp.growth.buckets import (
    AHEAD,
    ENTRY,
    HALF,
    MOST_BUCKETS,
    Addends,
    Best,
    Workspace,
    best_cut,
    blank_workspace,
    tally_items,
)
from melon_fp.growth.findings import Findings, Query, Scan, blank_floor
from melon_fp.growth.gain import CLASSES, COUNT, MASS, Least, Scoring, at_node, least_amount
from melon_fp.growth.job import Job, Settings
from melon_fp.growth.ranks import MISSING
from melon_fp.growth.release8 import charge_for_cuts, least_side
from melon_fp.growth.sparse import Lists
from melon_fp.growth.summary import Loads
from melon_fp.tiers import InPlaceKernel, helper
from melon_fp.tree.criteria import NOISE, information, is_own, is_symmetric
from melon_fp.tree.routing import GAP, Entries

_MOST_KEPT = 1 << 17


def threshold_scanner(
    job: Job[object], scan: Scan, lists: Lists, kept: list[Workspace]
) -> Callable[[Ints], None]:
    """Return what one thread calls with each run of ordered columns, in rising order.

    `kept` may hold working space from the level above, and gets any that is small for the next.
    """
    size, height = len(scan.entries.rows), scan.loads.totals.shape[1]
    kernel = _scan_thresholds[None if is_own(job.settings.criterion) else size * len(job.ordered)]
    if kept and size + AHEAD <= len(kept[0].items):
        work = kept[0]
    else:
        work = blank_workspace(size, height, min(size, MOST_BUCKETS))
        kept[:] = [work] * (size <= _MOST_KEPT)
    ranks, entries, loads, settings, query, found = scan
    given = bare(entries), bare(loads), bare(settings), bare(query), bare(found)
    find = partial(kernel, ranks, *given, blank_floor(query), bare(work), bare(lists))
    if not settings.release8:
        return find

    def find_and_charge(columns: Ints) -> None:
        find(columns)
        charge_for_cuts[size * len(columns)](*scan, columns)

    return find_and_charge


@InPlaceKernel
def _scan_thresholds(
    ranks: Indices,
    entries: Entries,
    loads: Loads,
    settings: Settings,
    query: Query,
    found: Findings,
    floor: Floats,
    work: Workspace,
    lists: Lists,
    columns: Ints,
) -> None:
    """Find the cut of each column at each node that gains most (equation 4.8)."""
    entries, loads, settings = Entries(*entries), Loads(*loads), Settings(*settings)
    query, found, work, lists = Query(*query), Findings(*found), Workspace(*work), Lists(*lists)
    addends = Addends(entries.fractions, loads.mass, loads.amount, loads.slot)
    for column in columns:
        start = stop = 0  # The entries that are fetched.
        usual = lists.usual[column] if len(lists.usual) else MISSING
        listed = lists.items[lists.starts[column] : lists.stops[column]] if usual else lists.items
        low = high = 0  # The node's part of that list.
        for i in range(len(query.nodes)):
            node = query.nodes[i]
            first, last = entries.bounds[node], entries.bounds[node + 1]
            if usual:
                low = high
                while high < len(listed) and listed[high] & ENTRY < last:
                    high += 1
            if not query.wanted[column, i] or (usual and low == high):
                continue
            tolerance, height = loads.tolerance[node], CLASSES + loads.slots[node]
            twins = int(height == CLASSES + 2 and is_symmetric(settings.criterion))
            ceiling = loads.ceiling[node] if settings.learn else loads.cost[node]
            if not floor[i] < ceiling - tolerance / 2:
                continue
            best, totals = Best(-np.inf, 0, 0.0, floor[i] + tolerance / 2), loads.totals[node]
            criterion = at_node(settings.criterion, loads.counts, node, totals, loads.scale[node])
            count = high - low if usual else last - first
            left_out = usual if count < last - first else MISSING
            # Gaps that learn are tried on the right, then on the left.
            for gap_branch in range(1, -1, -1):
                if usual:
                    start = first
                    for at in range(count):
                        work.items[at] = listed[np.uint64(low + at)]
                elif last > stop or not gap_branch:
                    ahead = i + 1 < len(query.nodes) and query.wanted[column, i + 1]
                    start, stop = first, max(last, first + AHEAD * ahead)
                    _fetch(work.items, ranks[column], entries.rows[start:stop], start)
                items = work.items[first - start : first - start + count]
                known = _set_gaps_aside(work, addends, items, height)
                learning = settings.learn and work.gaps[COUNT] > 0
                side = least_side(settings, loads.scale[node], totals[MASS] - work.gaps[MASS])
                shared = 0.0 if learning else work.gaps[COUNT]
                least = Least(settings.min_leaf, shared, side, least_amount(criterion, totals))
                bounded, repeats = height - twins, 1.0 + twins
                direction, watched = settings.directions[column], loads.watched[node]
                scoring = Scoring(
                    criterion, height, tolerance, least, bounded, repeats, direction, watched
                )
                before = best
                if known or left_out:
                    begin_cuts(work, totals, height, learning, gap_branch)
                    at, apart = first - start, learning and gap_branch == 1
                    best = best_cut(work, addends, scoring, at, known, left_out, apart, best)
                if best.gain != before.gain or best.cut != before.cut:
                    found.gain[column, i], found.cut[column, i] = best.gain, best.cut
                    found.gap_branch[column, i] = gap_branch if learning else GAP
                if not learning:
                    break
            if settings.by_ratio and best.gain > -np.inf:
                left, total = best.left_mass, work.total[MASS]
                whole = totals[MASS] if settings.release8 else total
                spread = information(left, whole) + information(total - left, whole)
                found.intrinsic_value[column, i] = spread + information(whole - total, whole)
            if query.winner_only:
                floor[i] = max(floor[i], best.gain)


@helper
def _fetch(items: Ints, ranks: Indices, rows: Indices, first: int) -> None:
    """Make the items of a run of entries. In a loop of their own, the reads from memory overlap."""
    for i in range(len(rows)):
        items[i] = np.int64(ranks[rows[i]]) << HALF | (first + i)


@helper
def _set_gaps_aside(work: Workspace, addends: Addends, items: Ints, height: int) -> int:
    """Tally the items with no value, move the others to the front, and return their number."""
    if work.gaps[COUNT]:
        for k in range(len(work.gaps)):
            work.gaps[k] = 0.0
    gaps = known = 0
    for i in range(len(items)):
        gaps += int(items[i] >> HALF == MISSING)
    if not gaps:
        return len(items)
    for i in range(len(items)):
        item = items[np.uint64(known)] = work.spare[np.uint64(i - known)] = items[i]
        known += int(item >> HALF != MISSING)
    tally_items(work.gaps, addends, work.spare[:gaps], height)
    return known


@helper
def begin_cuts(work: Workspace, totals: Floats, height: int, learning: bool, side: int) -> None:
    """Set the total, which leaves out gaps that are shared, and the tallies at both ends."""
    mass = max(totals[MASS] - (0.0 if learning else work.gaps[MASS]), NOISE)
    for k in range(height):
        work.total[k] = max(totals[k] - (0.0 if learning else work.gaps[k]), 0.0)
        work.share[k] = work.total[k] / mass
        work.bases[0, k] = 0.0 if side else work.gaps[k]
        work.end[k] = work.total[k] - (work.gaps[k] if learning and side else 0.0)
    work.total[MASS] = mass
