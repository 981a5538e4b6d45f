"""The one descent: rows down a tree that is held in arrays (section 4.4.2).

Blending, recounting, pruning on validation rows, explaining and forcing are all sums over `route`.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from melon_fp.arrays import Flags, Floats, Indices, Ints, gather
from melon_fp.tiers import InPlaceKernel, helper

# What `branch_for` returns in place of a branch.
GAP = -1
NO_BRANCH = -2

_LEAST_ROOM = 1 << 16
_NO_WEIGHTS = np.empty(0)


class Tests(NamedTuple):
    """The test at each node of a batch or a tree.

    A split on categories lists the sorted `codes[start:stop]` with their `branches`. Any other
    category of the schema goes down the branch `otherwise`, which keeps the lists short.
    """

    column: Ints  # -1 at a leaf
    threshold: Floats  # NaN unless the node is a threshold split
    coded: Flags  # whether the column holds category codes, -1 for one that was never seen
    width: Ints  # the number of children
    start: Ints
    stop: Ints
    otherwise: Ints
    codes: Ints
    branches: Ints

    @staticmethod
    def stack(parts: Iterable["Tests"]) -> "Tests":
        """Return the tests of several batches of nodes, end to end."""
        tests = Tests._make(map(np.concatenate, zip(*parts, strict=True)))
        listed = tests.stop - tests.start
        tests.stop[:] = listed.cumsum()
        tests.start[:] = tests.stop - listed
        return tests

    @staticmethod
    def of_leaves(count: int) -> "Tests":
        """Return so many nodes with no test."""
        none, no_branch = np.zeros(count, np.int64), np.full(count, NO_BRANCH)
        no_cut, no_codes = np.full(count, np.nan), none[:0]
        return Tests(none - 1, no_cut, none > 0, none, none, none, no_branch, no_codes, no_codes)

    def at(self, nodes: Ints, splits: Flags) -> "Tests":
        """Return the tests of some nodes, of which those not marked in `splits` become leaves."""
        starts = self.start[nodes]
        listed, bounds = gather(starts, np.where(splits, self.stop[nodes], starts))
        return Tests(
            column=np.where(splits, self.column[nodes], -1),
            threshold=np.where(splits, self.threshold[nodes], np.nan),
            coded=self.coded[nodes] & splits,
            width=self.width[nodes] * splits,
            start=bounds[:-1],
            stop=bounds[1:],
            otherwise=np.where(splits, self.otherwise[nodes], NO_BRANCH),
            codes=self.codes[listed],
            branches=self.branches[listed],
        )


class Wiring(NamedTuple):
    """All that it takes to send a row down a tree."""

    tests: Tests
    first: Ints  # by node: its first child
    share: Floats  # the part that it gets of a row with a gap at its parent
    gap_branch: Ints  # the branch that takes the whole of a row with a gap, or GAP


class Entries(NamedTuple):
    """The rows at each node. A row with a gap may be at several, with a fraction at each."""

    rows: Indices
    fractions: Floats
    bounds: Ints  # node i holds the entries from bounds[i] up to bounds[i + 1]


class Sorter(NamedTuple):
    """Working space for sorting one node's entries by branch."""

    rows: Indices
    fractions: Floats
    bins: Indices
    # Afterwards, where each bin ends: the entries that stop, the gaps, then the branches backwards.
    ends: Ints
    weights: Floats  # by branch

    @staticmethod
    def blank(tests: Tests, size: int) -> "Sorter":
        """Return room for `size` entries at any of the tests."""
        (rows, bins), width = np.empty((2, size), np.uint32), tests.width.max()
        return Sorter(rows, np.empty(size), bins, np.empty(width + 2, np.int64), np.empty(width))


def route(
    tree: Wiring,
    cells: Floats,
    rows: Ints | Indices | None = None,
    fractions: Floats | float = 1.0,
    *,
    root: int = 0,
    passing: bool = False,
    weights: Floats = _NO_WEIGHTS,
    most_nodes: int = _LEAST_ROOM,
) -> Iterator[tuple[Ints, Entries]]:
    """Yield in blocks the nodes at which rows end, depth first in branch order, with those entries.

    With `passing`, a split also lists the entries that go on. With a weight for each row, the
    tree's shares are first overwritten with those of the known rows.
    """
    size, count = len(cells if rows is None else rows), len(tree.first)
    stack = Entries(np.empty(2 * size, np.uint32), np.empty(2 * size), np.empty(0, np.int64))
    stack.rows[:size], stack.fractions[:size] = np.arange(size) if rows is None else rows, fractions
    pending, waiting = np.empty((count, 5), np.int64), int(size > 0)
    pending[0] = root, 0, size, 0, 0
    sorter, room = Sorter.blank(tree.tests, size), max(size, min(size * count, _LEAST_ROOM))
    advance = _advance[size * (3 + count // 100)]
    while waiting:
        nodes = np.empty(min(count, room, most_nodes), np.int64)
        found = Entries(np.empty(room, np.uint32), np.empty(room), np.zeros(len(nodes) + 1, int))
        waiting, listed = advance(
            tree, cells, weights, passing, sorter, stack, pending, waiting, nodes, found
        )
        if listed:
            end, bounds = found.bounds[listed], found.bounds[: listed + 1]
            yield nodes[:listed], Entries(found.rows[:end], found.fractions[:end], bounds)
        else:  # Shared rows have filled the stack.
            stack = Entries(np.tile(stack.rows, 2), np.tile(stack.fractions, 2), stack.bounds)


def visits(blocks: Iterator[tuple[Ints, Entries]]) -> tuple[Indices, Ints, Floats]:
    """Return the row, the node and the fraction of every entry on a route."""
    parts = [(rows, nodes.repeat(np.diff(at)), parts) for nodes, (rows, parts, at) in blocks]
    empty = np.empty(0, np.uint32), np.empty(0, np.int64), np.empty(0)
    rows, nodes, fractions = map(np.concatenate, zip(empty, *parts, strict=True))
    return rows, nodes, fractions


@InPlaceKernel
def _advance(
    tree: Wiring,
    cells: Floats,
    weights: Floats,
    passing: bool,
    sorter: Sorter,
    stack: Entries,
    pending: Ints,
    waiting: int,
    nodes: Ints,
    found: Entries,
) -> tuple[int, int]:
    """Visit nodes while there is room, and return how many still wait and how many were listed.

    A waiting node has its own entries, and its parent's gaps. The next one's entries are at the top
    of the stack, so only gaps are ever copied, and memory does not grow with depth.
    """
    listed = 0
    while waiting and listed < len(nodes):
        node, start, stop = (
            pending[waiting - 1, 0],
            pending[waiting - 1, 1],
            pending[waiting - 1, 2],
        )
        gaps, after_gaps, at = (
            pending[waiting - 1, 3],
            pending[waiting - 1, 4],
            found.bounds[listed],
        )
        top = stop + after_gaps - gaps
        if top > len(stack.rows) or at + top - start > len(found.rows):
            break
        copy_entries(stack, gaps, after_gaps, tree.share[node], stack, stop)
        waiting, width, stopped = waiting - 1, tree.tests.width[node], top
        if width:
            rows, fractions = stack.rows[start:top], stack.fractions[start:top]
            sort_entries(tree, node, cells, rows, fractions, sorter)
            stopped, after_gaps = start + sorter.ends[0], start + sorter.ends[1]
            # Shares stay if they were learnt, or if the rows take one branch and so say nothing.
            recounts = len(weights) > 0 and tree.gap_branch[node] == GAP
            recounts = recounts and weigh_branches(width, rows, fractions, weights, sorter) > 1
            for branch in range(width - 1, -1, -1):
                child, bin = tree.first[node] + branch, width - branch
                if recounts:
                    tree.share[child] = sorter.weights[branch]
                pending[waiting, 0], pending[waiting, 1] = child, start + sorter.ends[bin]
                pending[waiting, 2], pending[waiting, 3] = start + sorter.ends[bin + 1], stopped
                pending[waiting, 4] = after_gaps if tree.share[child] > 0 else stopped
                waiting += int(
                    sorter.ends[bin] < sorter.ends[bin + 1] or stopped < pending[waiting, 4]
                )
        end = copy_entries(stack, start, top if passing else stopped, 1.0, found, at)
        nodes[listed], found.bounds[listed + 1] = node, end
        listed += int(end > at)
    return waiting, listed


@helper
def copy_entries(source: Entries, start: int, stop: int, share: float, to: Entries, at: int) -> int:
    """Copy a share of some entries to a place, and return where the copies end."""
    rows, fractions = source.rows[start:stop], source.fractions[start:stop]
    new_rows, new_fractions = to.rows[at:], to.fractions[at:]
    for i in range(len(rows)):
        new_rows[i], new_fractions[i] = rows[i], fractions[i] * share
    return at + len(rows)


@helper
def sort_entries(
    tree: Wiring, node: int, cells: Floats, rows: Indices, fractions: Floats, sorter: Sorter
) -> None:
    """Put a split's entries in the order that `Sorter.ends` describes."""
    width, column, ends = tree.tests.width[node], tree.tests.column[node], sorter.ends
    values, gap_branch = sorter.fractions, tree.gap_branch[node]
    for i in range(len(rows)):  # In a loop of their own, the reads from memory overlap.
        values[i] = cells[rows[i], np.uint64(column)]
    for bin in range(width + 2):
        ends[bin] = 0
    for i in range(len(rows)):
        branch = branch_for(tree.tests, node, values[i])
        branch = gap_branch if branch == GAP else branch
        sorter.bins[i] = branch - NO_BRANCH if branch < 0 else width + 1 - branch
        ends[sorter.bins[i]] += 1
    at = 0
    for bin in range(width + 2):
        ends[bin], at = at, at + ends[bin]
    for i in range(len(rows)):
        to = np.uint64(ends[sorter.bins[i]])
        sorter.rows[to], sorter.fractions[to] = rows[i], fractions[i]
        ends[sorter.bins[i]] += 1
    for i in range(len(rows)):
        rows[i], fractions[i] = sorter.rows[i], sorter.fractions[i]


@helper
def weigh_branches(
    width: int, rows: Indices, fractions: Floats, weights: Floats, sorter: Sorter
) -> int:
    """Find each branch's share of the sorted entries' known weight. Return how many have any."""
    known, taken = 0.0, 0
    for branch in range(width):
        weight = 0.0
        for i in range(sorter.ends[width - branch], sorter.ends[width - branch + 1]):
            weight += fractions[np.uint64(i)] * weights[rows[np.uint64(i)]]
        sorter.weights[branch], known, taken = weight, known + weight, taken + int(weight > 0)
    for branch in range(width if taken else 0):
        sorter.weights[branch] /= known
    return taken


@helper
def branch_for(tests: Tests, node: int, value: float) -> int:
    """Return the branch of `node` that a value takes, or `GAP`, or `NO_BRANCH`."""
    threshold = tests.threshold[node]
    if tests.coded[node]:
        if value < 0:
            return NO_BRANCH
        if threshold != threshold and value == value:
            return _branch_for_category(tests, node, int(value))
    return int(value > threshold) + GAP * int(value != value)  # An `if` would be mispredicted.


@helper
def _branch_for_category(tests: Tests, node: int, code: int) -> int:
    at, count = tests.start[node], tests.stop[node] - tests.start[node]
    while count > 1:
        half = count // 2
        at += half * (tests.codes[at + half] <= code)
        count -= half
    return int(tests.branches[at] if count and tests.codes[at] == code else tests.otherwise[node])
