"""Try the features at a batch of nodes, and choose among them by the recipe's criterion."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import cast

import numpy as np

from melon_fp.arrays import Flags, Floats, Ints, filled
from melon_fp.growth.categories import category_scanner
from melon_fp.growth.findings import (
    Choice,
    Findings,
    Groups,
    Query,
    Scan,
    blank_findings,
    room_for_groups,
)
from melon_fp.growth.frontier import Frontier
from melon_fp.growth.job import Job
from melon_fp.growth.release8 import contenders
from melon_fp.growth.sampling import Seeds, draw_features, feature_orders
from melon_fp.growth.shortlist import shorten
from melon_fp.growth.sparse import NO_LISTS, lists_of
from melon_fp.growth.summary import Loads
from melon_fp.growth.thresholds import threshold_scanner
from melon_fp.parallel import in_threads, threads_for
from melon_fp.tiers import InPlaceKernel
from melon_fp.tree.criteria import is_own
from melon_fp.tree.purpose import earliest_best

_CELLS_PER_PART = 50_000
_NO_GROUPS = Groups(np.empty(0, np.uint32), np.empty(0, np.int64))


def choose(job: Job[object], frontier: Frontier, loads: Loads, nodes: Ints) -> Choice:
    """Return the best feature at each of `nodes`, and the earliest of equals (section 4.2)."""
    needs_all = job.settings.by_ratio or is_own(job.settings.criterion)  # Its gain has no ceiling.
    found, groups = search(job, frontier, loads, nodes, winner_only=not needs_all)
    if not len(nodes):
        return Choice(nodes, nodes, found, groups)
    gain, columns = found.gain, np.empty(len(nodes), np.int64)
    if job.settings.by_ratio:
        gain = np.where(best_features(job, frontier, loads, nodes, found), 0.0, -np.inf)
    _find_winners[gain.size // 8](gain, loads.tolerance, nodes, columns)
    return Choice(nodes, columns, found, groups)


@InPlaceKernel
def _find_winners(gain: Floats, tolerance: Floats, nodes: Ints, columns: Ints) -> None:
    for i in range(len(nodes)):
        column = earliest_best(gain[:, i], tolerance[nodes[i]])
        columns[i] = column if gain[column, i] > -np.inf else -1


def best_features(
    job: Job[object], frontier: Frontier, loads: Loads, nodes: Ints, found: Findings
) -> Flags:
    """Return columns × nodes, true where a feature's score is as good as the best."""
    gain, tolerance = found.gain, loads.tolerance[nodes]
    usable = gain > -np.inf
    if not job.settings.by_ratio:
        return cast(Flags, usable & (gain >= gain.max(axis=0) - tolerance))
    if job.settings.release8:
        usable = contenders(job, frontier, loads, nodes, gain)
    elif job.recipe.criterion == "c45":
        mean = gain.sum(axis=0, where=usable) / np.maximum(usable.sum(axis=0), 1)
        usable &= gain >= mean - tolerance
    spread = np.maximum(found.intrinsic_value, 1e-150)
    # A gain that is only rounding must not be blown up by a small intrinsic value.
    ratio = np.where(usable & (gain > tolerance), gain / spread, 0.0)  # Equation 4.3.
    return cast(Flags, usable & (gain >= ratio.max(axis=0) * spread - tolerance))


def search(
    job: Job[object], frontier: Frontier, loads: Loads, nodes: Ints, *, winner_only: bool
) -> tuple[Findings, Groups]:
    """Return the best split on each feature that each of `nodes` may use."""
    entries, width = frontier.entries, len(job.cells)
    is_grouping = job.settings.binary and len(job.categorical)
    groups = room_for_groups(entries, job.levels) if is_grouping else _NO_GROUPS
    answer = partial(_answer, job, frontier, loads, groups)
    if frontier.seeds is None:
        query = Query(nodes, filled((width, len(nodes)), True, np.bool_), winner_only)
        if winner_only:
            shorten(job, entries, loads, query)
        return answer(query), groups

    orders = feature_orders(frontier.seeds[nodes], width)
    drawn, count = np.zeros((width, len(nodes)), bool), job.features_per_node
    draw = draw_features[len(nodes) * count]
    draw(job.ranks, entries.rows, entries.bounds, nodes, orders, count, drawn)
    query, settings = Query(nodes, drawn, winner_only), job.settings
    has_limits = settings.min_leaf or settings.min_cases or settings.criterion.positive
    may_stick = has_limits or job.recipe.monotone or settings.release8 or not settings.learn
    return _drawing_on(answer, query, orders) if may_stick else answer(query), groups


def _drawing_on(answer: Callable[[Query], Findings], query: Query, orders: Seeds) -> Findings:
    """Answer a query. Where no drawn feature may split, though it varies, add the next that may."""
    found, (nodes, drawn, _) = answer(query), query
    stuck = (drawn.any(axis=0) & (found.gain.max(axis=0) == -np.inf)).nonzero()[0]
    if len(stuck):
        more = answer(Query(nodes[stuck], ~drawn.take(stuck, axis=1), winner_only=False))
        usable = np.take_along_axis((more.gain > -np.inf).T, orders[stuck].astype(int), axis=1)
        first_usable = orders[stuck, usable.argmax(axis=1)]
        for whole, part in zip(found, more, strict=True):
            whole[first_usable, stuck] = part[first_usable, np.arange(len(stuck))]
    return found


def _answer(
    job: Job[object], frontier: Frontier, loads: Loads, groups: Groups, query: Query
) -> Findings:
    """Scan the columns that a query wants, a few at a time if threads help."""
    entries = frontier.entries
    scan = Scan(job.ranks, entries, loads, job.settings, query, blank_findings(query, job.settings))
    if not len(query.nodes):
        return scan.found
    size, width, lists = len(entries.rows), len(job.cells), NO_LISTS
    if job.unusual and job.unusual.serves(job.ranks, job.features_per_node):
        lists = lists_of(job.unusual, entries, query.nodes)
    threads = threads_for(size * job.features_per_node, job.threads)

    def scan_parts(parts: Iterable[slice]) -> None:
        kept = frontier.workspace if threads == 1 else []
        by_threshold = threshold_scanner(job, scan, lists, kept) if len(job.ordered) else None
        by_category = category_scanner(job, scan, groups) if len(job.categorical) else None
        for part in parts:
            if by_threshold and len(columns := job.ordered[part]):
                by_threshold(columns)
            if by_category and len(columns := job.categorical[part]):
                by_category(columns)

    if threads == 1:
        scan_parts([slice(None)])
    else:
        step = 1 + _CELLS_PER_PART // size
        in_threads(scan_parts, [slice(at, at + step) for at in range(0, width, step)], threads)
    return scan.found
