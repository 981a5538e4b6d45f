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
    """What lets a row descend quickly, by node."""

    gap_child: Ints  # the child that gets the whole of a row with a gap, or SHARED
    column: Indices  # these three describe a test on numbers; at other nodes they keep a row there
    limit: Floats
    left: Indices
    rounds: int  # how many tests on numbers are worth trying between two general steps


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
                    value = cells[rows[i], quick.column[node]]
                    if value == value:
                        nodes[i] = quick.left[node] + (value > quick.limit[node])
            kept = 0
            for i in range(count):
                row, node = rows[i], int(np.int64(nodes[i]))
                value = cells[row, quick.column[node]]
                branch = branch_for(tests, node, value) if tests.width[node] else NO_BRANCH
                if branch != NO_BRANCH:
                    node = quick.gap_child[node] if branch == GAP else first[node] + branch
                stops[row], rows[np.uint64(kept)], nodes[np.uint64(kept)] = node, row, max(node, 0)
                kept += int((branch != NO_BRANCH) & (node != SHARED) & (tests.width[node] > 0))
            count = kept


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
