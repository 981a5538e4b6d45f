"""From the feature that each node chose to its test, and the branch of each of its entries."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from melon_fp.arrays import Flags, Floats, Indices, Ints, bare
from melon_fp.errors import DataError
from melon_fp.growth.by_key import sum_by
from melon_fp.growth.findings import Choice, Findings, Groups, first_member
from melon_fp.growth.frontier import Routes, over_nodes
from melon_fp.growth.job import ROW_TOLERANCE, Job
from melon_fp.growth.ranks import MISSING
from melon_fp.growth.summary import Loads
from melon_fp.tiers import InPlaceKernel, helper
from melon_fp.tree.packed import MOST_NODES
from melon_fp.tree.routing import GAP, NO_BRANCH, Entries, Tests

_NO_CUT = -1


class Splits(NamedTuple):
    """The tests of a frontier, and where they send its entries."""

    tests: Tests
    between: Floats  # nodes × 2: the values on either side of a threshold
    routes: Routes


class _Cuts(NamedTuple):
    """What the search found for each node's chosen feature."""

    cut: Ints
    gap_branch: Ints


def split(
    job: Job[object], entries: Entries, loads: Loads, choice: Choice, room: float = math.inf
) -> Splits:
    """Split each node as the search chose: write its test, and then route its entries.

    Multiway splits may have `room` children in all.
    """
    count = len(entries.bounds) - 1
    tests, cuts, first = _blank_outline(job, count, choice, room)
    nodes, columns, found, groups = choice
    outline = bare(tests), bare(cuts)
    chosen = nodes, columns, bare(found), bare(groups)
    levels = job.levels if len(job.categorical) else None
    _outline[count](job.coded, levels, entries.bounds, *chosen, *outline, first)
    between, routes = np.zeros((count, 2)), _blank_routes(entries, first)
    splits = Splits(tests, between, routes)
    if children := len(routes.parent):
        most_ranks = 0 if levels is None else 1 + levels.max()
        given = (
            levels,
            job.cells,
            job.ranks,
            bare(entries),
            loads.mass,
            *outline,
            between,
            bare(routes),
        )
        over_nodes(job, entries, _route, most_ranks, *given, np.empty(children))
        if job.observed is not None:
            _lower_thresholds(job.observed, splits)
    return splits


def _blank_outline(
    job: Job[object], count: int, choice: Choice, room: float
) -> tuple[Tests, _Cuts, Ints]:
    """Return room for what `_outline` writes of `count` nodes."""
    listed, columns = 0, choice.columns
    if len(job.categorical):
        on_categories = ((columns >= 0) & (job.levels[columns] > 0)).nonzero()[0]
        listed = choice.found.cut[columns[on_categories], on_categories].sum()
        if listed > room and not job.settings.binary:
            widest = job.schema.columns[job.levels.argmax()]
            raise DataError(
                f"The tree would have more than {MOST_NODES:,} nodes, since a multiway split has a "
                f"branch for every category, and {widest.name!r} has {len(widest.categories):,}. "
                "Use branching='binary' or fit, set max_depth, or leave out such columns."
            )
    by_node, codes = np.empty((7, count), np.int64), np.empty(listed, np.int64)
    tested = by_node[0], np.empty(count), np.empty(count, np.bool_), by_node[1]
    tests = Tests(*tested, by_node[2], by_node[3], by_node[4], codes, codes.copy())
    return tests, _Cuts(by_node[5], by_node[6]), np.empty(count + 1, np.int64)


def _blank_routes(entries: Entries, first: Ints) -> Routes:
    children, branch = first.item(-1), np.empty(len(entries.rows), np.int32)
    parent, size = np.empty(children, np.int64), np.zeros(children, np.int64)
    return Routes(branch, first, parent, np.zeros(children), size)


def _lower_thresholds(observed: Floats, splits: Splits) -> None:
    """Move each midpoint down to the nearest value in the table, which reroutes no entry."""
    tests, between, _ = splits
    movable = (tests.width > 0) & (tests.threshold < between[:, 1])
    for column in set(tests.column[movable].tolist()):
        nodes, values = (movable & (tests.column == column)).nonzero()[0], observed[column]
        # The midpoint of 0.1 and 0.7 falls short of 0.4 only by rounding.
        slack = 2 * np.spacing(np.abs(np.nan_to_num(between[nodes], posinf=0, neginf=0)).max(1) / 2)
        above = np.minimum(
            values.searchsorted(tests.threshold[nodes] + slack, "right"),
            values.searchsorted(between[nodes, 1]),
        )
        tests.threshold[nodes] = between[nodes, 0] = values[above - 1] + 0.0
        between[nodes, 1] = values[above] + 0.0


@helper
def midpoint(low: float, high: float) -> float:
    """Return a threshold t with low ≤ t < high: halfway (equation 4.7) if floats allow it."""
    middle = (low + high) / 2 if math.isfinite(low + high) else low / 2 + high / 2
    return middle if low <= middle < high else low


@InPlaceKernel
def _outline(
    coded: Flags,
    levels: Ints | None,  # None spares numba the part for categories
    bounds: Ints,
    nodes: Ints,
    columns: Ints,
    found: Findings,
    groups: Groups,
    tests: Tests,
    cuts: _Cuts,
    first: Ints,
) -> None:
    """Write the tests but for their thresholds, the cuts, and each node's first child."""
    found, groups, tests, cuts = Findings(*found), Groups(*groups), Tests(*tests), _Cuts(*cuts)
    count, grouped = len(bounds) - 1, len(groups.ends) > 0
    i = listed = first[0] = 0
    for node in range(count):
        column, cut = -1, 0
        if i < len(nodes) and nodes[i] == node:
            column = columns[i]
            cut, cuts.gap_branch[node] = found.cut[column, i], found.gap_branch[column, i]
            i += 1
        tests.column[node], tests.coded[node] = column, column >= 0 and coded[column]
        tests.width[node], tests.start[node] = 2 * int(column >= 0), listed
        tests.threshold[node], tests.otherwise[node], cuts.cut[node] = np.nan, NO_BRANCH, cut
        if levels is not None and column >= 0 and levels[column]:
            cuts.cut[node] = _NO_CUT
            if grouped or not cut:
                tests.otherwise[node] = 0
            else:
                tests.width[node] = cut
            at = first_member(groups, bounds, levels[column], column, node) if grouped else 0
            for level in range(cut):
                tests.codes[listed] = groups.members[at + level] >> 1 if grouped else level
                tests.branches[listed] = groups.members[at + level] & 1 if grouped else level
                listed += 1
        tests.stop[node], first[node + 1] = listed, first[node] + tests.width[node]


@InPlaceKernel
def _route(
    start: int,
    stop: int,
    branch_of: Ints,  # by rank
    levels: Ints | None,
    cells: Floats,
    ranks: Indices,
    entries: Entries,
    mass: Floats,
    tests: Tests,
    cuts: _Cuts,
    between: Floats,
    routes: Routes,
    errors: Floats,  # by child
) -> None:
    """Place the thresholds, send each entry through its node's test, and weigh the branches."""
    entries, tests, cuts, routes = Entries(*entries), Tests(*tests), _Cuts(*cuts), Routes(*routes)
    for node in range(start, stop):
        if not tests.width[node]:
            continue
        span, column = slice(entries.bounds[node], entries.bounds[node + 1]), tests.column[node]
        rows, branches, cut = entries.rows[span], routes.branch[span], cuts.cut[node]
        # In a loop of their own, the reads from memory overlap.
        gaps = 0
        for i in range(len(rows)):
            branches[i] = ranks[column, rows[i]]
            gaps += int(branches[i] == MISSING)
        learnt, listed = cuts.gap_branch[node], range(tests.start[node], tests.stop[node])
        if levels is None or cut != _NO_CUT:
            between[node, 0], between[node, 1] = _rows_beside(branches, rows, cut)
            for i in range(len(rows)):  # Since low ≤ threshold < high, this is the test itself.
                branches[i] = learnt if branches[i] == MISSING else int(branches[i] > cut)
        elif len(listed):
            branch_of[MISSING] = learnt
            for at in listed:
                branch_of[tests.codes[at] + 1] = tests.branches[at]
            for i in range(len(rows)):
                branches[i] = branch_of[np.uint32(branches[i])]
        else:
            for i in range(len(rows)):
                branches[i] = learnt if branches[i] == MISSING else 0
        _weigh_branches(tests, routes, node, branches, mass[span], errors, learnt, gaps)
    for node in range(start, stop):  # From rows to their values. These reads overlap too.
        if tests.width[node] and cuts.cut[node] != _NO_CUT:
            column, below, above = tests.column[node], between[node, 0], between[node, 1]
            # Adding zero turns -0.0 into 0.0, whichever of them came first.
            between[node, 0] = low = cells[column, np.uint32(below)] + 0.0
            between[node, 1] = high = (
                cells[column, np.uint32(above)] + 0.0 if above >= 0 else np.nan
            )
            tests.threshold[node] = midpoint(low, high) if high == high else np.inf


@helper
def _rows_beside(ranks: NDArray[np.int32], rows: Indices, cut: int) -> tuple[float, float]:
    """Return the row with the greatest value up to a rank, and that with the least above or -1."""
    # Each key is a rank's distance from the cut, with the row in its low half, so the least key
    # names the nearest row. On the wrong side of the cut, an unsigned distance is huge.
    below = above = np.uint64(2**64 - 1)
    for i in range(len(rows)):
        rank, row = np.uint64(ranks[i]), np.uint64(rows[i])
        below = min(below, (np.uint64(cut) - rank) << np.uint64(32) | row)
        above = min(above, (rank - np.uint64(cut + 1)) << np.uint64(32) | row)
    is_above = above < np.uint64(2**63)
    low_row, high_row = below & np.uint64(2**32 - 1), above & np.uint64(2**32 - 1)
    return float(low_row), float(high_row) if is_above else -1.0


@helper
def _weigh_branches(
    tests: Tests,
    routes: Routes,
    node: int,
    branches: NDArray[np.int32],
    mass: Floats,
    errors: Floats,
    learnt: int,
    gaps: int,
) -> None:
    """Set a node's shares and sizes, and send the categories it lacks to its heavier group."""
    children = slice(routes.first[node], routes.first[node + 1])
    share, size = routes.share[children], routes.size[children]
    sum_by(branches, mass, share, errors[children], size)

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
