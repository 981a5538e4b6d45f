"""Sending encoded rows through tests held in arrays. Growth and prediction both route here."""

from typing import NamedTuple

import numpy as np

from melon_fp.arrays import Flags, Floats, Indices, Ints
from melon_fp.tiers import Kernel, helper

# What `branch_for` returns in place of a branch.
GAP = -1
NO_BRANCH = -2
# Where `find_stops` says a row ends when it is shared among branches.
SHARED = -1

_BLOCK = 128
_MOST_ROUNDS = 7
# A group of up to this many categories is the bits of one number.
_BITS = 63
_SIGN = -(1 << _BITS)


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


@helper
def branch_for(tests: Tests, node: int, value: float) -> int:
    """Return the branch of `node` that a value takes, or `GAP`, or `NO_BRANCH`."""
    if value != value:
        return GAP
    threshold = tests.threshold[node]
    if tests.coded[node]:
        if value < 0:
            return NO_BRANCH
        if threshold != threshold:
            return _branch_for_category(tests, node, int(value))
    return int(value > threshold)


@helper
def _branch_for_category(tests: Tests, node: int, code: int) -> int:
    at, count = tests.start[node], tests.stop[node] - tests.start[node]
    while count > 1:
        half = count // 2
        at += half * (tests.codes[at + half] <= code)
        count -= half
    return int(tests.branches[at] if count and tests.codes[at] == code else tests.otherwise[node])


@Kernel
def branches_at(tests: Tests, nodes: Ints, cells: Floats, rows: Ints) -> Ints:
    """Return the branch that each of `rows` takes at its one of `nodes`; none at a leaf."""
    branches = np.full(len(rows), NO_BRANCH)
    for i in range(len(rows)):
        if tests.width[nodes[i]]:
            branches[i] = branch_for(tests, nodes[i], cells[rows[i], tests.column[nodes[i]]])
    return branches


def parts_in(branches: Ints, branch: int, share: float) -> Floats:
    """Return how much of each row goes down `branch`, which has `share` of a row with a gap."""
    return np.where(branches == GAP, share, branches == branch)


class Shortcuts(NamedTuple):
    """The common two-way tests, by node, as a few sums with nothing for the processor to guess.

    At any other node, and for any value that they do not settle, they keep a row where it is.
    """

    column: Indices
    limit: Floats
    members: Ints  # a bit for each category that goes right; negative on a column of codes
    left: Indices
    gap: Indices  # where a row with a gap goes
    coded: bool  # whether any shortcut is on codes
    rounds: int  # how many are worth trying between two general steps


def shortcuts_of(
    tests: Tests, first: Ints, gap_child: Ints, levels: Ints, weight: Floats
) -> Shortcuts:
    """Return a tree's shortcuts, given each column's count of categories and each node's weight."""
    column, left, gap = np.empty((3, len(first)), np.uint32)
    limit, members = np.empty(len(first)), np.empty(len(first), np.int64)
    blank = Shortcuts(column, limit, members, left, gap, False, 0)
    coded, quick, slow = _fill_shortcuts[len(first)](tests, first, gap_child, levels, weight, blank)
    rounds = min(quick / max(weight.item(0), 4 * slow, 1e-300), _MOST_ROUNDS)
    return blank._replace(coded=coded, rounds=round(rounds))


@Kernel
def _fill_shortcuts(
    tests: Tests, first: Ints, gap_child: Ints, levels: Ints, weight: Floats, to: Shortcuts
) -> tuple[bool, float, float]:
    """Also say if any is on codes, and what the splits with and without a shortcut weigh."""
    coded, quick, slow = False, 0.0, 0.0
    for node in range(len(first)):
        column, threshold = max(tests.column[node], 0), tests.threshold[node]
        listed, otherwise = range(tests.start[node], tests.stop[node]), tests.otherwise[node]
        usable, members = tests.width[node] == 2, 0
        if usable and threshold != threshold:
            usable = levels[column] <= _BITS and (otherwise >= 0 or len(listed) == levels[column])
            threshold, members = np.inf, -int(otherwise == 1)
            for at in range(listed.start, listed.stop if usable else 0):
                members ^= int(tests.branches[at] != (otherwise == 1)) << tests.codes[at]
        to.column[node], to.limit[node] = column, threshold if usable else np.inf
        to.members[node] = members | _SIGN if usable and tests.coded[node] else 0
        to.left[node] = first[node] if usable else node
        to.gap[node] = node if gap_child[node] == SHARED else gap_child[node]
        coded |= to.members[node] < 0
        quick += weight[node] * usable
        slow += weight[node] * (tests.width[node] > 0 and not usable)
    return coded, quick, slow


@Kernel
def find_stops(tests: Tests, first: Ints, quick: Shortcuts, cells: Floats, stops: Ints) -> None:
    """Write the node at which each row stops, or `SHARED` if a gap spreads it over several.

    A block of rows descends together, one test each per round, so that the processor has other
    rows to work on while it waits for memory.
    """
    rows, nodes = np.empty(_BLOCK, np.uint64), np.empty(_BLOCK, np.uint32)
    stops[:] = 0
    for begin in range(0, len(stops) if tests.width[0] else 0, _BLOCK):
        count = min(_BLOCK, len(stops) - begin)
        for i in range(count):
            rows[i], nodes[i] = begin + i, 0
        while count:
            for _ in range(quick.rounds):
                for i in range(count):
                    node = nodes[i]
                    nodes[i] = _shortcut(quick, node, cells[rows[i], quick.column[node]])
            kept = 0
            for i in range(count):
                row, node = rows[i], nodes[i]
                value = cells[row, quick.column[node]]
                after = _shortcut(quick, node, value)
                if (after == node) & (tests.width[node] > 0):
                    branch = branch_for(tests, node, value)
                    if branch < 0:
                        stops[row] = SHARED if branch == GAP else node
                        continue
                    after = np.uint32(first[node] + branch)
                stops[row], rows[np.uint64(kept)], nodes[np.uint64(kept)] = after, row, after
                kept += int(tests.width[after] > 0)
            count = kept


@helper
def _shortcut(quick: Shortcuts, node: np.uint32, value: float) -> np.uint32:
    after, gap = np.uint32(quick.left[node] + (value > quick.limit[node])), quick.gap[node]
    if quick.coded:
        members, code = quick.members[node], int(min(_BITS - 1.0, max(0.0, value)))
        after = np.uint32(after + (members >> code & 1))
        after = node if (members < 0) & (value < 0) else after  # A category that was never seen.
    return after if value == value else np.uint32(gap)


@Kernel
def blend(
    tests: Tests, first: Ints, share: Floats, outputs: Floats, cells: Floats, rows: Ints
) -> Floats:
    """Return for each of `rows` the outputs of the nodes it stops at, weighted by its fractions."""
    blended = np.zeros((len(rows), outputs.shape[1]))
    nodes, fractions = np.empty(len(first), np.int64), np.empty(len(first))
    for i in range(len(rows)):
        nodes[0], fractions[0], pending = 0, 1.0, 1
        while pending:
            pending -= 1
            node, fraction = nodes[pending], fractions[pending]
            branch = 0
            while tests.width[node] and branch >= 0:
                branch = branch_for(tests, node, cells[rows[i], tests.column[node]])
                if branch >= 0:
                    node = first[node] + branch
            if branch == GAP:
                for child in range(first[node] + tests.width[node] - 1, first[node] - 1, -1):
                    if share[child] > 0:
                        nodes[pending], fractions[pending] = child, fraction * share[child]
                        pending += 1
            else:
                for k in range(outputs.shape[1]):
                    blended[i, k] += fraction * outputs[node, k]
    return blended
