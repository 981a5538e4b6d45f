"""From the feature that each node chose to its test, and the branch of each of its entries."""

import math
from typing import NamedTuple

import numpy as np

from melon_fp.arrays import Flags, Floats, Indices, Ints
from melon_fp.growth.categories import Groupings
from melon_fp.growth.findings import Findings
from melon_fp.growth.frontier import Entries, Routes, over_nodes
from melon_fp.growth.job import ROW_TOLERANCE, Job
from melon_fp.growth.search import groupings_of
from melon_fp.growth.summary import Loads
from melon_fp.tiers import Kernel, helper
from melon_fp.tree.routing import GAP, NO_BRANCH, Tests, branch_for


class Splits(NamedTuple):
    """The tests of a frontier, and where they send its entries."""

    tests: Tests
    between: Floats  # nodes × 2: the values on either side of a threshold
    routes: Routes


def split(
    job: Job[object], entries: Entries, loads: Loads, nodes: Ints, columns: Ints, found: Findings
) -> Splits:
    """Split each of `nodes` on its one of `columns` as the search found best; -1 leaves it."""
    groupings = groupings_of(job, entries, loads, nodes, columns, found)
    tests, between, gap_branch, first = _write_tests[len(entries.rows)](
        job.cells, job.ranks, job.coded, job.levels, entries, nodes, columns, found, groupings
    )
    children = first[-1]
    routes = Routes(
        branch=np.empty(len(entries.rows), np.int32),
        first=first,
        parent=np.empty(children, np.int64),
        share=np.zeros(children),
        size=np.zeros(children, np.int64),
    )
    over_nodes(job, entries, _route, job.cells, entries, loads.mass, tests, gap_branch, routes)
    return Splits(tests, between, routes)


@helper
def midpoint(low: float, high: float) -> float:
    """Return a threshold t with low ≤ t < high: halfway (equation 4.7) if floats allow it."""
    middle = (low + high) / 2 if math.isfinite(low + high) else low / 2 + high / 2
    return middle if low <= middle < high else low


@Kernel
def _write_tests(
    cells: Floats,
    ranks: Indices,
    coded: Flags,
    levels: Ints,
    entries: Entries,
    nodes: Ints,
    columns: Ints,
    found: Findings,
    groupings: Groupings,
) -> tuple[Tests, Floats, Ints, Ints]:
    """Return by node: the test, the values beside it, the gaps' branch and the first child."""
    count, listed = len(entries.bounds) - 1, 0
    for i in range(len(nodes)):
        if columns[i] >= 0 and levels[columns[i]]:
            listed += (
                groupings.known[nodes[i]] if len(groupings.known) else found.cut[columns[i], i]
            )
    ints, lists = np.empty((7, count + 1), np.int64), np.empty((2, listed), np.int64)
    between, gap_branch, first = np.empty((count, 2)), ints[5], ints[6]
    tests = Tests(
        *(ints[0, :count], np.empty(count), np.empty(count, np.bool_), ints[1, :count]),
        *(ints[2, :count], ints[3, :count], ints[4, :count], lists[0], lists[1]),
    )
    i = listed = first[0] = 0
    for node in range(count):
        column, width, cut, start = -1, 0, 0, listed
        low = high = threshold = np.nan
        if i < len(nodes) and nodes[i] == node:
            column = columns[i]
            cut, gap_branch[node] = found.cut[column, i], found.gap_branch[column, i]
            i += 1
        tests.otherwise[node] = NO_BRANCH
        if column >= 0 and not levels[column]:
            rows = entries.rows[entries.bounds[node] : entries.bounds[node + 1]]
            low, high = _values_beside(cells[column], ranks[column], rows, cut)
            width, threshold = 2, midpoint(low, high) if high == high else np.inf
        elif column >= 0:
            # With no branch per category, even a multiway split has two: known and missing.
            width = max(cut, 2)
            if len(groupings.known) or not cut:
                tests.otherwise[node] = 0
            for level in range(groupings.known[node] if len(groupings.known) else cut):
                at = entries.bounds[node] + level
                tests.codes[listed] = groupings.codes[at] if len(groupings.known) else level
                tests.branches[listed] = groupings.branches[at] if len(groupings.known) else level
                listed += 1
        tests.column[node], tests.coded[node] = column, column >= 0 and coded[column]
        tests.threshold[node], between[node, 0], between[node, 1] = threshold, low, high
        tests.width[node], tests.start[node], tests.stop[node] = width, start, listed
        first[node + 1] = first[node] + width
    return tests, between, gap_branch, first


@helper
def _values_beside(values: Floats, ranks: Indices, rows: Indices, cut: int) -> tuple[float, float]:
    """Return the greatest value up to a rank, and the least above it or NaN."""
    # A rank with its row behind it, counted from the cut so that the far side wraps around.
    below = above = np.uint64(2**64 - 1)
    for i in range(len(rows)):
        rank, row = np.uint64(ranks[rows[i]]), np.uint64(rows[i])
        below = min(below, (np.uint64(cut) - rank) << np.uint64(32) | row)
        above = min(above, (rank - np.uint64(cut + 1)) << np.uint64(32) | row)
    low_row, high_row = below & np.uint64(2**32 - 1), above & np.uint64(2**32 - 1)
    # Adding zero turns -0.0 into 0.0, whichever of them came first.
    return values[low_row] + 0.0, values[high_row] + 0.0 if ranks[high_row] > cut else np.nan


@Kernel
def _route(
    start: int,
    stop: int,
    cells: Floats,
    entries: Entries,
    mass: Floats,
    tests: Tests,
    gap_branch: Ints,
    routes: Routes,
) -> None:
    """Fill in the routes, and send the categories that a node lacks to its heavier group."""
    # In a loop of their own, the reads from memory overlap.
    for node in range(start, stop):
        values = cells[tests.column[node]]
        for entry in range(
            entries.bounds[node], entries.bounds[node + 1] * (tests.width[node] > 0)
        ):
            at = np.uint64(entry)
            routes.branch[at] = branch_for(tests, node, values[entries.rows[at]])

    for node in range(start, stop):
        if not tests.width[node]:
            continue
        span = slice(entries.bounds[node], entries.bounds[node + 1])
        children = slice(routes.first[node], routes.first[node + 1])
        masses, branches = mass[span], routes.branch[span]
        share, size = routes.share[children], routes.size[children]
        learnt, gaps = gap_branch[node], 0
        for i in range(len(branches)):
            if branches[i] == GAP:
                branches[i] = learnt
                gaps += 1
            if branches[i] != GAP:
                share[np.uint32(branches[i])] += masses[i]
                size[np.uint32(branches[i])] += 1

        if tests.otherwise[node] == 0 and share[1] > share[0] * (1 + ROW_TOLERANCE):
            only_gaps_on_right = learnt == 1 and size[1] == gaps
            tests.otherwise[node] = 0 if only_gaps_on_right else 1
        total = 0.0
        for child in range(len(share)):
            total += share[child]
        for child in range(len(share)):
            routes.parent[routes.first[node] + child] = node
            share[child] = share[child] / total if learnt == GAP else 1.0 * (child == learnt)
            size[child] += gaps if learnt == GAP and share[child] > 0 else 0
