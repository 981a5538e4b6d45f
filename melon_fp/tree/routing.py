"""Tests held in arrays, and the branch that an encoded value takes at one."""

from typing import NamedTuple

import numpy as np

from melon_fp.arrays import Flags, Floats, Ints
from melon_fp.tiers import Kernel, helper

# What `branch_for` returns in place of a branch.
GAP = -1
NO_BRANCH = -2
# Where `find_stops` says a row ends when it is shared among branches.
SHARED = -1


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
    threshold = tests.threshold[node]
    if tests.coded[node]:
        if value < 0:
            return NO_BRANCH
        if threshold != threshold and value == value:
            return _branch_for_category(tests, node, int(value))
    return int(value > threshold) + GAP * int(value != value)  # A sum is never guessed wrong.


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
