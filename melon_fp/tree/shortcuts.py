"""Batch prediction: the node at which each of many rows ends.

It keeps a descent of its own, which is several times as fast as `route`: the common two-way tests
become a few sums, with no branch for the processor to mispredict.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from melon_fp.arrays import Floats, Indices, Ints, prefetch
from melon_fp.tiers import InPlaceKernel, helper
from melon_fp.tree.routing import GAP, Tests, Wiring, branch_for

# Where a row ends when it is shared among branches.
SHARED = -1

_BLOCK, _MOST_ROUNDS = 64, 11
_CELLS_IN_A_LINE = 8  # of the processor's cache
# A group becomes bits if those take at most this many words for each category that it lists.
_WORDS_PER_CODE = 4
# The first two words are zero, for thresholds on numbers and on levels.
_NUMBERS, _LEVELS = 0, 1
# One record a node, so that a step reads one cache line. `gap` is where a row with a gap goes.
_PLACES = [(name, np.uint32) for name in ("column", "left", "gap", "first_word", "last_code")]
_STEP = np.dtype([("limit", np.float64), *_PLACES], align=True)


class Shortcuts(NamedTuple):
    """A step for each node. Where it cannot settle a row, it keeps the row at that node."""

    steps: NDArray[np.void]
    words: Ints  # a bit for each category that goes right
    coded: bool  # whether any step is on codes
    rounds: int  # how many are worth taking between two general steps


def shortcuts_of(tree: Wiring, levels: Ints, weight: Floats) -> Shortcuts:
    """Return a tree's shortcuts, given each column's number of levels and each node's weight."""
    tests, first, _, _ = tree
    words = np.zeros(2 + len(first) + _WORDS_PER_CODE * len(tests.codes), np.int64)
    to = Shortcuts(np.zeros(len(first), _STEP), words, False, 0)
    used, quick, slow = _fill[len(first)](tree, levels, weight, to)
    # Weights only tune the speed. Written by hand they may be NaN, which `max` drops in this order.
    worth = float(quick) / max(weight.item(0), 4 * float(slow), 1e-300)
    rounds = round(min(_MOST_ROUNDS, max(0, worth - 1)))
    return to._replace(
        words=words[:used].copy(), coded=bool(to.steps["first_word"].any()), rounds=rounds
    )


@InPlaceKernel
def _fill(tree: Wiring, levels: Ints, weight: Floats, to: Shortcuts) -> tuple[int, float, float]:
    """Return the words used, and what the splits with and without a shortcut weigh."""
    tests, first, _, gap_branch = tree
    used, quick, slow = 2, 0.0, 0.0
    for node in range(len(first)):
        step = to.steps[node]
        step["column"], step["left"], step["limit"] = max(tests.column[node], 0), node, np.inf
        step["gap"] = node if gap_branch[node] == GAP else first[node] + gap_branch[node]
        if tests.width[node] == 2 and tests.threshold[node] == tests.threshold[node]:
            step["left"], step["limit"] = first[node], tests.threshold[node]
            step["first_word"] = _LEVELS if tests.coded[node] else _NUMBERS
        elif tests.width[node] == 2:
            count, listed = levels[tests.column[node]], tests.stop[node] - tests.start[node]
            has_every_category = tests.otherwise[node] >= 0 or listed == count
            if count and has_every_category and count >> 6 <= _WORDS_PER_CODE * listed:
                step["left"] = first[node]
                step["first_word"], step["last_code"] = used, count - 1
                used += 1 + (count >> 6)
                _write_bits(tests, node, to.words[step["first_word"] : used])
        quick += weight[node] * (step["left"] != node)
        slow += weight[node] * (step["left"] == node and tests.width[node] > 0)
    return used, quick, slow


@helper
def _write_bits(tests: Tests, node: int, words: Ints) -> None:
    usual = int(tests.otherwise[node] == 1)
    for at in range(len(words)):
        words[at] = -usual
    for at in range(tests.start[node], tests.stop[node]):
        words[tests.codes[at] >> 6] ^= (tests.branches[at] ^ usual) << (tests.codes[at] & 63)


@helper
def _shortcut(quick: Shortcuts, node: np.uint32, value: float) -> np.uint32:
    """Return the node to which a value takes a row."""
    step = quick.steps[node]
    after, gap = np.uint32(step["left"] + (value > step["limit"])), step["gap"]
    if quick.coded:
        first_word, last_code = step["first_word"], float(step["last_code"])
        code = int(min(value if value > 0 else 0.0, last_code))
        bit = quick.words[np.uint32(first_word + (code >> 6))] >> (code & 63) & 1
        is_unseen = (first_word != _NUMBERS) & (value < 0)
        after = node if is_unseen else np.uint32(after + bit)
    return after if value == value else np.uint32(gap)


def find_stops(tree: Wiring, quick: Shortcuts, cells: Floats) -> Ints:
    """Return the node at which each row stops, or `SHARED`. The root must be a split."""
    stops = np.zeros(len(cells), np.int64)
    block = np.empty(_BLOCK, np.uint64), np.empty(_BLOCK, np.uint32)
    _descend[3 * len(cells)](tree.tests, tree.first, quick, cells, stops, *block)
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
        column = 0
        while count:
            for _ in range(quick.rounds):
                if column < cells.shape[1] + _CELLS_IN_A_LINE - 1:  # The next block, bit by bit.
                    for i in range(count):
                        prefetch(cells, begin + _BLOCK + i, column)
                    column += _CELLS_IN_A_LINE
                for i in range(count):
                    node = nodes[i]
                    nodes[i] = _shortcut(
                        quick, node, float(cells[rows[i], quick.steps[node]["column"]])
                    )
            kept = 0
            for i in range(count):
                row, node = rows[i], nodes[i]
                value = float(cells[row, quick.steps[node]["column"]])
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
