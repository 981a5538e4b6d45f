"""The best split on a categorical column: a branch for each category, or two groups."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from melon_fp.arrays import Floats, Indices, Ints
from melon_fp.growth.by_key import sort_by
from melon_fp.growth.findings import Findings, Groups, Query, Scan, blank_floor, first_member
from melon_fp.growth.gain import (
    CLASSES,
    COUNT,
    MASS,
    Least,
    Scoring,
    at_node,
    child_gain,
    holds_enough,
    least_amount,
    leaves_enough,
    two_way_gain,
)
from melon_fp.growth.job import Job, Settings
from melon_fp.growth.ranks import MISSING
from melon_fp.growth.release8 import least_branch
from melon_fp.growth.summary import Loads
from melon_fp.tiers import InPlaceKernel, helper
from melon_fp.tree.criteria import information, is_own
from melon_fp.tree.routing import GAP, Entries

# Every grouping is tried for this many categories, and the gaps.
_FEW_LEVELS = 10
# Beyond that, how many classes the heuristic starts from, and how often it refines the best.
_STARTS, _REFINEMENTS = 8, 4
# Orders come from keys on this grid, so that rounding in a sum cannot change them.
_GRID = 2.0**36


class _Levels(NamedTuple):
    """Working space. A level is a rank that the node holds; the gaps, if they learn, come last."""

    fetched: Indices  # the ranks of the node's entries
    heap_of: Ints  # by rank; between uses 0 for the gaps, and -1 for all others
    heaps: Floats  # tallies, in the order that their ranks were met; 0 between uses
    rank: Ints  # by level, as are the next four
    order: Ints
    branch: Ints
    key: Floats
    sums: Floats  # levels × tally rows
    total: Floats  # tallies, as are the rest
    left: Floats
    best_left: Floats
    direction: Floats


def category_scanner(job: Job[object], scan: Scan, groups: Groups) -> Callable[[Ints], None]:
    """Return what one thread calls with each run of categorical columns, in rising order."""
    cells = len(scan.entries.rows) * len(job.categorical)
    kernel = _scan_categories[None if is_own(job.settings.criterion) else cells]
    floor, work = blank_floor(scan.query), _blank_levels(scan.entries, scan.loads, job.levels)
    branching = (groups, None) if job.settings.binary else (None, True)
    return partial(kernel, *scan, floor, work, job.levels, *branching)


def _blank_levels(entries: Entries, loads: Loads, levels: Ints) -> _Levels:
    ranks, height = levels.item(levels.argmax()) + 1, loads.totals.shape[1]
    size = min(len(entries.rows) + 1, ranks)
    marks, sums = np.empty((4, ranks), np.int64), np.zeros((2 * size + 4, height))
    marks[0], marks[0, MISSING] = -1, 0
    return _Levels(
        fetched=np.empty(len(entries.rows), np.uint32),
        heap_of=marks[0],
        heaps=sums[size + 4 :],
        rank=marks[1],
        order=marks[2],
        branch=marks[3],
        key=np.empty(size),
        sums=sums,
        total=sums[size],
        left=sums[size + 1],
        best_left=sums[size + 2],
        direction=sums[size + 3],
    )


@InPlaceKernel
def _scan_categories(
    ranks: Indices,
    entries: Entries,
    loads: Loads,
    settings: Settings,
    query: Query,
    found: Findings,
    floor: Floats,
    work: _Levels,
    levels: Ints,
    groups: Groups | None,
    multiway: bool | None,
    columns: Ints,
) -> None:
    """Find the best split of each column at each node.

    Either `groups` or `multiway` is `None`, so that numba compiles only the half that is used.
    """
    for column in columns:
        for i in range(len(query.nodes)):
            node = query.nodes[i]
            height, tolerance = CLASSES + loads.slots[node], loads.tolerance[node]
            if not (query.wanted[column, i] and floor[i] < loads.cost[node] - tolerance / 2):
                continue
            known = _tally(work, ranks[column], entries, loads, node, settings.min_leaf > 0)
            learning = settings.learn and work.sums[known, MASS] > 0
            count, shared = known + int(learning), 0.0 if learning else work.sums[known, COUNT]
            if count < 2:
                continue
            for k in range(height):
                work.total[k] = 0.0
            for level in range(count):
                _add(work.total, work.sums[level], 1.0, height)
            scale, mass = loads.scale[node], least_branch(settings, loads.scale[node])
            criterion = at_node(settings.criterion, loads.counts, node, loads.totals[node], scale)
            least = Least(settings.min_leaf, shared, mass, least_amount(criterion, work.total))
            scoring = Scoring(criterion, height, tolerance, least, height, 1.0, 0, 0)
            if groups is not None:
                gain, listed = _two_groups(work, scoring, count), known
            if multiway is not None:
                gain, apart = _every_category(work, scoring, known, count)
                listed = 0 if apart else levels[column]
            if gain == -np.inf:
                continue
            found.gain[column, i], found.cut[column, i] = gain, listed
            gap_branch = work.branch[known]
            if multiway is not None and listed and learning:
                gap_branch = work.rank[gap_branch] - 1
            found.gap_branch[column, i] = gap_branch if learning else GAP
            if settings.by_ratio:
                whole = loads.totals[node, MASS] if settings.release8 else work.total[MASS]
                found.intrinsic_value[column, i] = _intrinsic_value(work, count, whole)
            if query.winner_only:
                floor[i] = max(floor[i], gain)
            if groups is not None:
                at = first_member(groups, entries.bounds, levels[column], column, node)
                for level in range(known):
                    groups.members[at + level] = 2 * (work.rank[level] - 1) + work.branch[level]


@helper
def _add(tally: Floats, other: Floats, sign: float, height: int) -> None:
    for k in range(height):
        tally[k] += sign * other[k]


@helper
def _tally(
    work: _Levels, ranks: Indices, entries: Entries, loads: Loads, node: int, counting: bool
) -> int:
    """Sum a node's entries by level, with the gaps last, and return the number of known levels."""
    span = slice(entries.bounds[node], entries.bounds[node + 1])
    rows, fractions = entries.rows[span], entries.fractions[span]
    mass, amount, slot = loads.mass[span], loads.amount[span], loads.slot[span]
    known, heap_of, heaps = 0, work.heap_of, work.heaps
    for i in range(len(rows)):  # In a loop of their own, the reads from memory overlap.
        work.fetched[i] = ranks[rows[i]]
    for i in range(len(rows)):
        rank = work.fetched[i]
        if heap_of[rank] < 0:
            work.order[known], work.key[known] = known, rank
            known = heap_of[rank] = known + 1
        heap = np.uint64(heap_of[rank])
        if counting:
            heaps[heap, COUNT] += fractions[i]
        heaps[heap, MASS] += mass[i]
        heaps[heap, CLASSES + slot[i]] += amount[i]
    sort_by(work.order[:known], work.key)
    for level in range(known + 1):
        work.rank[level] = work.key[work.order[level]] if level < known else MISSING
        heap = np.uint64(heap_of[work.rank[level]])
        heap_of[work.rank[level]] = -1 if level < known else 0
        for k in range(CLASSES + loads.slots[node]):
            work.sums[level, k], heaps[heap, k] = heaps[heap, k], 0.0
    return known


@helper
def _intrinsic_value(work: _Levels, count: int, whole: float) -> float:
    """Return the entropy of the branches' masses (equation 4.4) and of the rest of `whole`."""
    for level in range(count):
        work.key[level] = 0.0
    for level in range(count):
        work.key[work.branch[level]] += work.sums[level, MASS]
    value = information(whole - work.total[MASS], whole)
    for branch in range(count):
        value += information(work.key[branch], whole)
    return value


@helper
def _every_category(work: _Levels, scoring: Scoring, known: int, count: int) -> tuple[float, bool]:
    """Score a branch per category, with learning gaps in the best of them.

    Also say whether it is better still to part just the gaps from the known values.
    """
    sums, total, joined = work.sums, work.total, work.left
    criterion, height, tolerance, least = scoring[:4]
    gain, small, heavy = 0.0, 0, 0  # No branch may be small, and two must be heavy.
    for level in range(known):
        work.branch[level] = level
        work.key[level] = child_gain(criterion, sums[level], total, height)
        gain += work.key[level]
        small += int(not _is_large(total, sums[level], least))
        heavy += int(sums[level, MASS] >= least.mass)
    if count == known:
        return -np.inf if small or heavy < 2 else gain, False

    best = -np.inf
    for level in range(known if known > 1 else 0):
        for k in range(height):
            joined[k] = sums[level, k] + sums[known, k]
        others_small = small - int(not _is_large(total, sums[level], least))
        made_heavy = int(sums[level, MASS] < least.mass <= joined[MASS])
        if not others_small and heavy + made_heavy > 1 and _is_large(total, joined, least):
            with_gaps = gain - work.key[level] + child_gain(criterion, joined, total, height)
            if with_gaps > best + tolerance:
                best, work.branch[known] = with_gaps, level
    apart = _score(work.total, sums[known], scoring)
    if apart <= best + tolerance:
        return best, False
    for level in range(count):
        work.branch[level] = int(level == known)
    return apart, True


@helper
def _is_large(total: Floats, child: Floats, least: Least) -> bool:
    return child[CLASSES] >= least.amount and holds_enough(child[COUNT], child[MASS], total, least)


@helper
def _score(total: Floats, left: Floats, scoring: Scoring) -> float:
    """Return the gain of parting `left` from the rest, or -inf if either side is too small."""
    if not leaves_enough(left, left, total, scoring.least):
        return -np.inf
    return two_way_gain(scoring.criterion, left, total, scoring.height)


@helper
def _two_groups(work: _Levels, scoring: Scoring, count: int) -> float:
    """Put the levels in two groups, the first level in the first, and return the gain.

    With two classes or a regression target, the best groups are a cut in the order of the levels'
    means (Breiman et al., 1984), unless a size limit forbids that cut or the impurity, being the
    caller's own, is not concave.
    """
    height, least, classes = scoring.height, scoring.least, scoring.height - CLASSES
    if count <= _FEW_LEVELS + 1 and (classes > 2 or least.rows or least.mass or least.amount):
        return _try_every_grouping(work, scoring, count, -np.inf)
    best, total, direction = -np.inf, work.total, work.direction
    starts, previous = 1 if classes <= 2 else min(classes, _STARTS), -1
    for attempt in range(starts + (_REFINEMENTS if classes > 2 else 0)):
        if attempt < starts:  # One class against the rest, the heaviest first.
            previous = _next_heaviest(total, height, previous)
        for k in range(CLASSES, height):
            if attempt < starts:
                direction[k] = k == previous
            else:  # What tells the two best groups so far apart.
                direction[k] = work.best_left[k] / work.best_left[MASS] - total[k] / total[MASS]
        gain = _cut_along(work, scoring, count, best + scoring.tolerance)
        best = max(best, gain)
        if attempt >= starts - 1 and (best == -np.inf or (attempt >= starts and gain < best)):
            break
    if is_own(scoring.criterion) and count <= _FEW_LEVELS + 1:
        return _try_every_grouping(work, scoring, count, best)
    return best


@helper
def _next_heaviest(total: Floats, height: int, previous: int) -> int:
    """Return the tally row of the class after `previous`, by falling amount and then by order."""
    heaviest = -1
    for k in range(CLASSES, height):
        comes_later = previous < 0 or (-total[k], k) > (-total[previous], previous)
        if comes_later and (heaviest < 0 or total[k] > total[heaviest]):
            heaviest = k
    return heaviest


@helper
def _cut_along(work: _Levels, scoring: Scoring, count: int, bar: float) -> float:
    """Order the levels along `direction` and keep the best cut, if it gets over the bar."""
    height, tolerance = scoring.height, scoring.tolerance
    for level in range(count):
        along = 0.0
        for k in range(CLASSES, height):
            along += work.direction[k] * work.sums[level, k]
        work.order[level], work.key[level] = level, np.rint(along / work.sums[level, MASS] * _GRID)
    sort_by(work.order[:count], work.key)
    for k in range(height):
        work.left[k] = 0.0
    best, cut = -np.inf, 0
    for i in range(count - 1):
        _add(work.left, work.sums[work.order[i]], 1.0, height)
        gain = _score(work.total, work.left, scoring)
        if gain > bar:
            best, cut, bar = gain, i + 1, gain + tolerance
            for k in range(height):
                work.best_left[k] = work.left[k]
    if cut:
        for i in range(count):
            work.branch[work.order[i]] = int(i >= cut)
        for level in range(count - 1, -1, -1):
            work.branch[level] ^= work.branch[0]
    return best


@helper
def _try_every_grouping(work: _Levels, scoring: Scoring, count: int, best: float) -> float:
    """Seek a grouping that beats `best` in Gray code order, which moves one level at each step."""
    height, tolerance = scoring.height, scoring.tolerance
    for k in range(height):
        work.left[k] = 0.0
    best_members = members = 0
    for step in range(1, 1 << (count - 1)):
        level = 1
        while not step >> (level - 1) & 1:
            level += 1
        members ^= 1 << level
        _add(work.left, work.sums[level], 1.0 if members >> level & 1 else -1.0, height)
        gain = _score(work.total, work.left, scoring)
        if gain > best + tolerance:
            best, best_members = gain, members
    for level in range(count if best_members else 0):
        work.branch[level] = best_members >> level & 1
    return best
