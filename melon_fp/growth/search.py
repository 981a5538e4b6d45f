"""Try the features at a batch of nodes, and choose among them by the recipe's criterion."""

from collections.abc import Iterator
from functools import partial
from typing import cast

import numpy as np

from melon_fp.arrays import Flags, Ints
from melon_fp.growth.categories import category_desk, scan_categories
from melon_fp.growth.findings import Findings, Groups, Query, room_for_groups
from melon_fp.growth.frontier import Entries, Frontier
from melon_fp.growth.job import Job
from melon_fp.growth.release8 import charge_for_cuts, contenders
from melon_fp.growth.sampling import draw_features, feature_orders
from melon_fp.growth.summary import Loads
from melon_fp.growth.thresholds import scan_thresholds, threshold_desk
from melon_fp.tiers import in_threads, threads_for

_CELLS_PER_PART = 50_000
_NO_GROUPS = Groups(np.empty(0, np.uint32), np.empty(0, np.int64))


def search(
    job: Job[object], frontier: Frontier, loads: Loads, nodes: Ints, *, winner_only: bool
) -> tuple[Findings, Groups]:
    """Return the best split on each feature that each of `nodes` may use."""
    entries, width = frontier.entries, len(job.cells)
    is_grouping = job.rules.binary and len(job.categorical)
    groups = room_for_groups(entries, job.levels) if is_grouping else _NO_GROUPS
    scan = partial(_scan, job, entries, loads, groups)
    if frontier.seeds is None:
        return scan(nodes, np.ones((width, len(nodes)), bool), winner_only), groups

    orders = feature_orders(frontier.seeds[nodes], width)
    drawn, count = np.zeros((width, len(nodes)), bool), job.features_per_node
    draw = draw_features[len(nodes) * count]
    draw(job.ranks, entries.rows, entries.bounds, nodes, orders, count, drawn)
    found = scan(nodes, drawn, winner_only)
    # A size limit may forbid all of those. Then, as in scikit-learn, the node draws on.
    stuck = (drawn.any(axis=0) & (found.gain.max(axis=0) == -np.inf)).nonzero()[0]
    if len(stuck):
        more = scan(nodes[stuck], ~drawn.take(stuck, axis=1), False)
        usable = np.take_along_axis((more.gain > -np.inf).T, orders[stuck].astype(int), axis=1)
        first_usable = orders[stuck, usable.argmax(axis=1)]
        for whole, part in zip(found, more, strict=True):
            whole[first_usable, stuck] = part[first_usable, np.arange(len(stuck))]
    return found, groups


def best_features(
    job: Job[object], frontier: Frontier, loads: Loads, nodes: Ints, found: Findings
) -> Flags:
    """Return columns × nodes, true where a feature's score is as good as the best."""
    gain, tolerance = found.gain, loads.tolerance[nodes]
    usable = gain > -np.inf
    if not job.rules.by_ratio:
        return cast(Flags, usable & (gain >= gain.max(axis=0) - tolerance))
    if job.rules.release8:
        usable = contenders(job, frontier, loads, nodes, gain)
    elif job.recipe.criterion == "c45":
        mean = gain.sum(axis=0, where=usable) / np.maximum(usable.sum(axis=0), 1)
        usable &= gain >= mean - tolerance
    spread = np.maximum(found.intrinsic_value, 1e-150)
    # A gain that is only rounding must not be blown up by a small intrinsic value.
    ratio = np.where(usable & (gain > tolerance), gain / spread, 0.0)  # Equation 4.3.
    return cast(Flags, usable & (gain >= ratio.max(axis=0) * spread - tolerance))


def _scan(
    job: Job[object],
    entries: Entries,
    loads: Loads,
    groups: Groups,
    nodes: Ints,
    wanted: Flags,
    winner_only: bool,
) -> Findings:
    shape = wanted.shape
    found = Findings(
        gain=np.full(shape, -np.inf),
        intrinsic_value=np.ones(shape) if job.rules.by_ratio else np.empty(shape),
        cut=np.empty(shape, np.int64),
        gap_branch=np.empty(shape, np.int64),
    )
    if not len(nodes):
        return found
    size, rules = len(entries.rows), job.rules
    by_thresholds = scan_thresholds[size * len(job.ordered)] if len(job.ordered) else None
    charge = charge_for_cuts[size * len(job.ordered)] if by_thresholds and rules.release8 else None
    by_categories = scan_categories[size * len(job.categorical)] if len(job.categorical) else None

    def scan_parts(parts: Iterator[slice]) -> None:
        # Each kind of column has its own query, since only an earlier column wins a tie.
        if by_thresholds:
            on_order = entries, loads, rules, _query(nodes, wanted, winner_only), found
            order_desk = threshold_desk(entries, loads)
        if by_categories:
            on_groups = entries, loads, rules, _query(nodes, wanted, winner_only), found
            group_desk = category_desk(entries, loads, job.levels)
        for part in parts:
            if by_thresholds and len(columns := job.ordered[part]):
                by_thresholds(job.ranks, columns, *on_order, order_desk)
                if charge:
                    charge(job.ranks, columns, *on_order)
            if by_categories and len(columns := job.categorical[part]):
                kind = (groups, None) if rules.binary else (None, True)
                by_categories(job.ranks, columns, *on_groups, group_desk, job.levels, *kind)

    threads, width = threads_for(size * job.features_per_node, job.threads), len(job.cells)
    step = width if threads == 1 else 1 + _CELLS_PER_PART // size
    in_threads(scan_parts, [slice(at, at + step) for at in range(0, width, step)], threads)
    return found


def _query(nodes: Ints, wanted: Flags, winner_only: bool) -> Query:
    return Query(nodes, wanted, winner_only, np.full(len(nodes), -np.inf))
