"""The walk behind pessimistic pruning: judge each split against a leaf and its largest branch.

Weights here are in cases. The entries of a node are a span of one stack, and are sorted by branch
in place, so only shared rows and trials take more room.
"""

import math
from typing import NamedTuple

import numpy as np

from melon_fp.arrays import Floats, Indices, Ints
from melon_fp.tiers import InPlaceKernel, helper
from melon_fp.tree.packed import Packed
from melon_fp.tree.purpose import PROBABILITY_TOLERANCE, earliest_best
from melon_fp.tree.routing import (
    Entries,
    Sorter,
    Wiring,
    copy_entries,
    sort_entries,
    weigh_branches,
)

# The smaller tree wins unless it is expected to make more than this many further errors.
_MARGIN = 0.1 + 1e-6
_ROUNDING = 1e-12
_ARRIVING = -1
# What a trial returns in place of a number of errors.
_NO_ROOM, _NOT_ADDITIVE = -1.0, -2.0


class Training(NamedTuple):
    """The tree as it was, its training rows, and the options."""

    tree: Wiring
    cells: Floats
    labels: Indices
    cases: Floats  # the weight of each row
    confidence: float
    deviate: float  # the normal deviate that is exceeded with that chance
    raising: bool


class Nodes(NamedTuple):
    """The tree as it now stands. A node keeps its number when a branch is raised into its place."""

    source: Ints  # the node whose test and children this one has
    width: Ints  # 0 once it is cut
    start: Ints  # the span of its entries: those that stop there come first, then the gaps
    stop: Ints
    gaps_start: Ints
    gaps_stop: Ints
    top: Ints  # where the stack is free while the walk is at the node
    turn: Ints  # the next branch to visit
    judged: Ints  # 1 more than the entries that it had when it was last judged, or 0
    mixed: Ints  # whether a row is shared, or stops at a split, within its subtree
    path: Ints  # by depth
    errors: Floats  # those expected of its subtree
    share: Floats
    between: Floats  # by source: the values beside its threshold
    counts: Floats  # nodes × classes
    tally: Floats  # by class, for the entries in hand

    @staticmethod
    def of(packed: Packed[object], classes: int) -> "Nodes":
        """Return the state of a tree that is not yet pruned."""
        count = len(packed.first)
        zeros = [*np.zeros((9, count + 1), np.int64), *np.zeros((2, count))]
        figures = packed.between.copy(), np.zeros((count, classes)), np.zeros(classes)
        return Nodes._make([np.arange(count), packed.tests.width.copy(), *zeros, *figures])


@helper
def expected_errors(cases: float, errors: float, confidence: float, deviate: float) -> float:
    """Return `cases` times the upper confidence limit of a binomial error rate (Quinlan, 1993).

    The limit is exact for no errors. From one error up it is the normal approximation with a
    continuity correction, and in between it is interpolated.
    """
    if cases <= 0:
        return 0.0
    seen = max(errors, 1.0)
    limit = max(cases, seen)
    if seen + 0.5 < cases:
        middle, square = seen + 0.5, deviate * deviate
        spread = deviate * math.sqrt(middle * (1 - middle / cases) + square / 4)
        limit = (middle + square / 2 + spread) / (1 + square / cases)
    if errors >= 1:
        return limit
    flawless = -cases * math.expm1(math.log(confidence) / cases)
    return flawless + errors * (limit - flawless)


@InPlaceKernel
def prune(training: Training, nodes: Nodes, stack: Entries, sorter: Sorter, size: int) -> bool:
    """Prune `nodes` on the first `size` entries, unless the stack turns out too small."""
    depth, nodes.stop[0], nodes.top[0], nodes.turn[0] = 0, size, size, _ARRIVING
    while depth >= 0:
        node = nodes.path[depth]
        if nodes.turn[node] == _ARRIVING and not _arrive(training, nodes, stack, sorter, node):
            depth -= 1
        elif nodes.turn[node] < nodes.width[node]:
            if not _descend(training, nodes, stack, depth):
                return False
            depth += 1
        else:
            largest = _largest_child(training, nodes, node)
            raised = _if_raised(training, nodes, stack, sorter, depth, largest)
            if raised == _NO_ROOM:
                return False
            depth -= int(_decide(training, nodes, stack, node, largest, raised))
    return True


@helper
def _arrive(training: Training, nodes: Nodes, stack: Entries, sorter: Sorter, node: int) -> bool:
    """Count and sort a node's entries, and say whether it is a split that needs judging."""
    _tally(training, stack, nodes.tally, nodes.start[node], nodes.stop[node])
    size, counts = 1 + nodes.stop[node] - nodes.start[node], nodes.counts[node]
    settled = size == nodes.judged[node]  # A raise above it has brought it no rows.
    for k in range(len(counts)):
        settled &= abs(counts[k] - nodes.tally[k]) <= _ROUNDING * counts[k]
        counts[k] = nodes.tally[k]
    nodes.judged[node] = size
    if settled:
        return False
    if not nodes.width[node]:
        nodes.errors[node] = _as_leaf(training, counts)
        return False
    source, tests = nodes.source[node], training.tree.tests
    for row in stack.rows[nodes.start[node] : nodes.stop[node]]:  # A raise may bring closer ones.
        value = training.cells[row, tests.column[source]]
        if nodes.between[source, 0] < value < nodes.between[source, 1]:
            nodes.between[source, int(value > tests.threshold[source])] = value
    _sort(training, nodes, stack, sorter, node)
    return True


@helper
def _decide(
    training: Training, nodes: Nodes, stack: Entries, node: int, largest: int, raised: float
) -> bool:
    """Cut a split, keep it, or raise its largest branch. Say if it is finished."""
    leaf, kept = _as_leaf(training, nodes.counts[node]), _stopped(training, nodes, stack, node)
    mixed = nodes.gaps_stop[node] > nodes.start[node]
    first = training.tree.first[nodes.source[node]]
    for child in range(first, first + nodes.width[node]):
        kept, mixed = kept + nodes.errors[child], mixed or nodes.mixed[child]
    if leaf <= min(kept, raised) + _MARGIN:
        nodes.width[node], nodes.errors[node], nodes.mixed[node] = 0, leaf, False
    elif raised <= kept + _MARGIN:
        nodes.source[node], nodes.width[node] = nodes.source[largest], nodes.width[largest]
        nodes.turn[node], nodes.judged[node] = _ARRIVING, 0  # It is pruned again on its new rows.
        return False
    else:
        nodes.errors[node], nodes.mixed[node] = kept, mixed
    return True


@helper
def _largest_child(training: Training, nodes: Nodes, node: int) -> int:
    """Return the heaviest child, and of equal ones the last, as Weka does."""
    first, largest, most = training.tree.first[nodes.source[node]], 0, 0.0
    for child in range(first, first + nodes.width[node]):
        weight = _total(nodes.counts[child])
        if weight >= most * (1 - PROBABILITY_TOLERANCE):
            largest, most = child, weight
    return largest


@helper
def _if_raised(
    training: Training, nodes: Nodes, stack: Entries, sorter: Sorter, depth: int, child: int
) -> float:
    """Return the errors expected of a child's subtree if it got all the entries of its parent.

    As long as every row goes whole to one leaf, the child's own stay where they are, and only the
    others need to be sent down and added.
    """
    if not (training.raising and nodes.width[child]):
        return np.inf
    node = nodes.path[depth]
    additive = not nodes.mixed[child] and nodes.gaps_start[node] == nodes.gaps_stop[node]
    while True:
        start, stop, top = nodes.start[node], nodes.stop[node], nodes.top[node]
        if top + stop - start > len(stack.rows):
            return _NO_ROOM
        top = copy_entries(stack, start, nodes.start[child] if additive else stop, 1.0, stack, top)
        top = copy_entries(stack, nodes.stop[child] if additive else stop, stop, 1.0, stack, top)
        nodes.start[child], nodes.stop[child], nodes.top[child] = nodes.top[node], top, top
        nodes.path[depth + 1], nodes.turn[child] = child, _ARRIVING
        errors = _trial(training, nodes, stack, sorter, depth + 1, additive)
        if errors != _NOT_ADDITIVE:
            return errors
        additive = False


@helper
def _trial(
    training: Training, nodes: Nodes, stack: Entries, sorter: Sorter, base: int, additive: bool
) -> float:
    """Send entries through the subtree at depth `base`, changing none of it. Return its errors."""
    errors, depth = nodes.errors[nodes.path[base]] if additive else 0.0, base
    while depth >= base:
        node = nodes.path[depth]
        if nodes.turn[node] != _ARRIVING:
            if nodes.turn[node] == nodes.width[node]:
                depth -= 1
            elif _descend(training, nodes, stack, depth):
                depth += 1
            else:
                return _NO_ROOM
        elif nodes.start[node] == nodes.stop[node]:
            depth -= 1
        elif nodes.width[node]:
            _sort(training, nodes, stack, sorter, node)
            if additive and nodes.gaps_stop[node] > nodes.start[node]:
                return _NOT_ADDITIVE
            errors += _stopped(training, nodes, stack, node)
        else:
            _tally(training, stack, nodes.tally, nodes.start[node], nodes.stop[node])
            for k in range(len(nodes.tally) if additive else 0):
                nodes.tally[k] += nodes.counts[node, k]
            errors += _as_leaf(training, nodes.tally) - (nodes.errors[node] if additive else 0.0)
            depth -= 1
    return errors


@helper
def _sort(training: Training, nodes: Nodes, stack: Entries, sorter: Sorter, node: int) -> None:
    """Put a split's entries in the order of their branches, and set the children's shares."""
    source = nodes.source[node]
    start = nodes.start[node]
    width = nodes.width[node]
    ends = sorter.ends
    rows = stack.rows[start : nodes.stop[node]]
    fractions = stack.fractions[start : nodes.stop[node]]
    sort_entries(training.tree, source, training.cells, rows, fractions, sorter)
    nodes.gaps_start[node], nodes.gaps_stop[node] = start + ends[0], start + ends[1]
    known = ends[0] < ends[1] and weigh_branches(width, rows, fractions, training.cases, sorter) > 0
    for branch in range(width):
        child, bin = training.tree.first[source] + branch, width - branch
        nodes.start[child], nodes.stop[child] = start + ends[bin], start + ends[bin + 1]
        nodes.share[child] = sorter.weights[branch] if known else training.tree.share[child]
    nodes.turn[node] = 0


@helper
def _descend(training: Training, nodes: Nodes, stack: Entries, depth: int) -> bool:
    """Go to a node's next child with its part of the gaps, and say whether there was room."""
    node = nodes.path[depth]
    child, top = training.tree.first[nodes.source[node]] + nodes.turn[node], nodes.top[node]
    if nodes.gaps_start[node] < nodes.gaps_stop[node] and nodes.share[child] > 0:
        if top + nodes.stop[node] - nodes.start[node] > len(stack.rows):
            return False
        top = copy_entries(stack, nodes.start[child], nodes.stop[child], 1.0, stack, top)
        top = copy_entries(
            stack, nodes.gaps_start[node], nodes.gaps_stop[node], nodes.share[child], stack, top
        )
        nodes.start[child], nodes.stop[child] = nodes.top[node], top
    nodes.turn[node] += 1
    nodes.path[depth + 1], nodes.top[child], nodes.turn[child] = child, top, _ARRIVING
    return True


@helper
def _tally(training: Training, stack: Entries, tally: Floats, start: int, stop: int) -> None:
    rows, fractions = stack.rows[start:stop], stack.fractions[start:stop]
    for k in range(len(tally)):
        tally[k] = 0.0
    for i in range(len(rows)):
        tally[training.labels[rows[i]]] += fractions[i] * training.cases[rows[i]]


@helper
def _total(weights: Floats) -> float:
    total = 0.0
    for i in range(len(weights)):
        total += weights[i]
    return total


@helper
def _majority(tally: Floats) -> int:
    return earliest_best(tally, PROBABILITY_TOLERANCE * _total(tally))


@helper
def _errors_of(training: Training, tally: Floats, label: int) -> float:
    cases = _total(tally)
    return expected_errors(cases, cases - tally[label], training.confidence, training.deviate)


@helper
def _as_leaf(training: Training, tally: Floats) -> float:
    return _errors_of(training, tally, _majority(tally))


@helper
def _stopped(training: Training, nodes: Nodes, stack: Entries, node: int) -> float:
    """Return the errors expected of the rows that a split has no branch for, and labels itself."""
    if nodes.start[node] == nodes.gaps_start[node]:
        return 0.0
    _tally(training, stack, nodes.tally, nodes.start[node], nodes.stop[node])
    label = _majority(nodes.tally)
    _tally(training, stack, nodes.tally, nodes.start[node], nodes.gaps_start[node])
    return _errors_of(training, nodes.tally, label)
