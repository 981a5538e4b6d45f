"""A quicker descent for many rows through two-way splits on categories.

A group of up to 62 categories is the bits of one number, so a step needs no search. A row that
meets anything else is left where it is, for `routing.py` to settle.
"""

from typing import NamedTuple

import numpy as np

from melon_fp.arrays import Floats, Indices, Ints
from melon_fp.tiers import Kernel
from melon_fp.tree.packed import Packed
from melon_fp.tree.routing import SHARED

_BLOCK = 128
# Bit 0 stands for a category that was never seen, and the others for the codes from 0.
_LAST_BIT = 62


class _Masks(NamedTuple):
    """The step at each node."""

    column: Indices
    limit: Floats
    moves: Ints  # the categories that have a branch; all bits at a test on numbers
    right: Ints  # those that take the second one
    left: Indices
    gap: Indices


def descend(packed: Packed[object], cells: Floats) -> Ints:
    """Return for each row a node on its path: nearly always the leaf at its end."""
    stops = np.empty(len(cells), np.int64)
    _descend[3 * len(cells)](_masks(packed), cells, stops)
    return stops


def _masks(packed: Packed[object]) -> _Masks:
    tests, nodes = packed.tests, np.arange(len(packed.first))
    levels = np.array([len(column.categories) for column in packed.schema.columns])
    by_order = ~np.isnan(tests.threshold)
    usable = (tests.width == 2) & (by_order | (levels[tests.column] <= _LAST_BIT))
    bits = 1 << np.minimum(tests.codes + 1, _LAST_BIT)

    def listed(branch: int) -> Ints:
        # Sums may wrap around, but their differences are right.
        sums: Ints = np.append(0, (bits * (tests.branches == branch)).cumsum())
        return sums[tests.stop] - sums[tests.start]

    first, second = listed(0), listed(1)
    others = np.where(tests.otherwise >= 0, ~(first | second | 1), 0)
    moves = np.where(by_order, ~tests.coded.astype(np.int64), first | second | others)
    return _Masks(
        column=np.maximum(tests.column, 0).astype(np.uint32),
        limit=np.where(by_order, tests.threshold, np.inf),
        moves=moves * usable,
        right=np.where(by_order, 0, second | others * (tests.otherwise == 1)),
        left=packed.first.astype(np.uint32),
        gap=np.where(packed.gap_child == SHARED, nodes, packed.gap_child).astype(np.uint32),
    )


@Kernel
def _descend(masks: _Masks, cells: Floats, stops: Ints) -> None:
    """Move a block of rows together, as `find_stops` does, until none can move."""
    rows, nodes = np.empty(_BLOCK, np.uint64), np.empty(_BLOCK, np.uint32)
    for begin in range(0, len(stops), _BLOCK):
        count = min(_BLOCK, len(stops) - begin)
        for i in range(count):
            rows[i], nodes[i] = begin + i, 0
        while count:
            kept = 0
            for i in range(count):
                row, node = rows[i], nodes[i]
                value = cells[row, masks.column[node]]
                if value == value:
                    bit = int(min(max(value + 1, 0.0), _LAST_BIT))
                    branch = (value > masks.limit[node]) | (masks.right[node] >> bit & 1)
                    step = np.int64(masks.left[node]) + branch - np.int64(node)
                    after = np.int64(node) + step * (masks.moves[node] >> bit & 1)
                else:
                    after = np.int64(masks.gap[node])
                stops[row], rows[np.uint64(kept)], nodes[np.uint64(kept)] = after, row, after
                kept += int(after != node)
            count = kept
