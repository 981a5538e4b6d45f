"""Predicting for rows that gaps spread over several leaves (section 4.4.2)."""

from typing import NamedTuple

import numpy as np

from melon_fp.arrays import Floats, Indices, Ints
from melon_fp.tiers import InPlaceKernel, helper
from melon_fp.tree.packed import Packed
from melon_fp.tree.routing import GAP, NO_BRANCH, Tests, branch_for

_BLOCK, _MOST_ENTRIES = 1 << 13, 1 << 21


class _Entries(NamedTuple):
    """The rows at each node on the way down to the one in hand, one run after another."""

    places: Indices  # among the rows to blend
    fractions: Floats
    branches: Ints


def blend(packed: Packed[object], cells: Floats, rows: Ints) -> Floats:
    """Return for each of `rows` the outputs of the nodes it stops at, weighted by its fractions."""
    nodes, blended = len(packed.first), np.zeros((len(rows), packed.outputs.shape[1]))
    if len(rows):
        block = min(len(rows), _BLOCK, 1 + _MOST_ENTRIES // (packed.depth + 2))
        room = block * (packed.depth + 2) + 1
        entries = _Entries(np.empty(room, np.uint32), np.empty(room), np.empty(room, np.int64))
        tree = packed.tests, packed.first, packed.share, packed.outputs
        run = _blend[len(rows) * (5 + nodes // 100)]
        run(*tree, cells, rows, blended, block, entries, np.empty((nodes, 4), np.int64))
    return blended


@InPlaceKernel
def _blend(
    tests: Tests,
    first: Ints,
    share: Floats,
    outputs: Floats,
    cells: Floats,
    rows: Ints,
    blended: Floats,
    block: int,
    entries: _Entries,
    stack: Ints,
) -> None:
    """Take a block of rows through the tree together, depth first in branch order."""
    places, fractions, branches = entries
    for begin in range(0, len(rows), block):
        count = min(block, len(rows) - begin)
        for i in range(count):
            places[i], fractions[i], branches[i] = begin + i, 1.0, 0
        stack[0, 0], stack[0, 1], stack[0, 2], stack[0, 3], pending = 0, 0, 0, count, 1
        while pending:
            pending -= 1
            node, branch, start = stack[pending, 0], stack[pending, 1], stack[pending, 3]
            stop = _take_branch(entries, stack[pending, 2], start, branch, share[node])
            column, width = tests.column[node], tests.width[node]
            for i in range(start, stop):
                value = cells[rows[places[i]], column] if width else 0.0
                branches[i] = branch_for(tests, node, value) if width else NO_BRANCH
            for i in range(start, stop):
                if branches[i] == NO_BRANCH:
                    for k in range(outputs.shape[1]):
                        blended[places[i], k] += fractions[i] * outputs[node, k]
            for branch in range(width - 1 if stop > start else -1, -1, -1):
                stack[pending, 0], stack[pending, 1] = first[node] + branch, branch
                stack[pending, 2], stack[pending, 3], pending = start, stop, pending + 1


@helper
def _take_branch(entries: _Entries, start: int, stop: int, branch: int, share: float) -> int:
    """After a run of entries, write those that go down a branch, and return where they end."""
    places, fractions, branches = entries
    end = stop
    for i in range(start, stop):
        is_shared = (branches[i] == GAP) & (share > 0)
        places[np.uint64(end)] = places[i]
        fractions[np.uint64(end)] = fractions[i] * (share if is_shared else 1.0)
        end += int(is_shared | (branches[i] == branch))
    return end
