"""Sending many encoded rows down a whole tree."""

import numpy as np
from numpy.typing import NDArray

from melon_fp.arrays import Floats, Indices, Ints
from melon_fp.tiers import InPlaceKernel
from melon_fp.tree.packed import Packed
from melon_fp.tree.routing import GAP, SHARED, Tests, branch_for
from melon_fp.tree.shortcuts import Shortcuts, shortcut

_BLOCK = 128


def find_stops(packed: Packed[object], cells: Floats) -> Ints:
    """Return the node at which each row stops, or `SHARED` if a gap spreads it over several."""
    stops = np.zeros(len(cells), np.int64)
    if packed.tests.width[0]:
        block = np.empty(_BLOCK, np.uint64), np.empty(_BLOCK, np.uint32)
        _descend[3 * len(cells)](packed.tests, packed.first, packed.shortcuts, cells, stops, *block)
    return stops


@InPlaceKernel
def _descend(
    tests: Tests,
    first: Ints,
    quick: Shortcuts,
    cells: Floats,
    stops: Ints,
    rows: NDArray[np.uint64],
    nodes: Indices,
) -> None:
    """Move a block of rows together, so that the processor has work while it waits for memory."""
    for begin in range(0, len(stops), _BLOCK):
        count = min(_BLOCK, len(stops) - begin)
        for i in range(count):
            rows[i], nodes[i] = begin + i, 0
        while count:
            for _ in range(quick.rounds):
                for i in range(count):
                    node = nodes[i]
                    nodes[i] = shortcut(quick, node, cells[rows[i], quick.column[node]])
            kept = 0
            for i in range(count):
                row, node = rows[i], nodes[i]
                value = cells[row, quick.column[node]]
                after = shortcut(quick, node, value)
                if (after == node) & (tests.width[node] > 0):
                    branch = branch_for(tests, node, value)
                    if branch < 0:
                        stops[row] = SHARED if branch == GAP else node
                        continue
                    after = np.uint32(first[node] + branch)
                stops[row], rows[np.uint64(kept)], nodes[np.uint64(kept)] = after, row, after
                kept += int(tests.width[after] > 0)
            count = kept
