"""The walk behind pessimistic pruning: judge each split against a leaf and its largest branch.

Weights here are in cases. The entries of a node are a span of one stack, and are sorted by branch
in place, so only shared rows and trials take more room.
"""

import math
from typing import NamedTuple

import numpy as np

from melon_fp.arrays import Flags, Floats, Indices, Ints
from melon_fp.growth.gain import impurity_of
from melon_fp.tiers import Kernel, helper
from melon_fp.tree.routing import GAP, NO_BRANCH, Tests, branch_for
from melon_fp.tree.voting import PROBABILITY_TOLERANCE

# The smaller tree wins unless it is expected to make more than this many further errors.
_MARGIN = 0.1 + 1e-6
_ROUNDING = 1e-12
_ARRIVING = -1
# What a trial returns in place of a number of errors.
_NO_ROOM, _NOT_ADDITIVE = -1.0, -2.0


class Task(NamedTuple):
    """The tree as it was, the table, and the options."""

    tests: Tests
    first: Ints
    share: Floats
    gap_branch: Ints  # by node: the branch that has learnt to take the gaps, or GAP
    cells: Floats  # columns × rows
    labels: Indices
    confidence: float
    deviate: float  # the normal deviate that is exceeded with that chance
    raising: bool
    entropy: bool


class Nodes(NamedTuple):
    """The tree as it now stands. A node keeps its number when a branch is raised into its place."""

    source: Ints  # the node whose test and children this one has
    width: Ints  # 0 once it is cut
    share: Floats
    between: Floats  # by source
    counts: Floats  # nodes × classes
    impurity: Floats


class Stack(NamedTuple):
    """Entries: a row each, with the weight that it has at its node."""

    rows: Indices
    weights: Floats


class _Desk(NamedTuple):
    """Working space, by node up to `share`."""

    start: Ints  # the span of a node's entries: those that stop there come first, then the gaps
    stop: Ints
    gaps_start: Ints
    gaps_stop: Ints
    top: Ints  # where the stack is free while the walk is at the node
    turn: Ints  # the next branch to visit
    judged: Ints  # how many entries it had when it was last judged
    errors: Floats  # those expected of its subtree
    mixed: Flags  # whether a row is shared, or stops at a split, within its subtree
    share: Floats
    path: Ints  # by depth
    fill: Ints  # by branch, after NO_BRANCH and GAP
    bins: Indices  # by entry of the node in hand: its place in `fill`
    spare: Stack
    tally: Floats  # by class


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


@Kernel
def prune(task: Task, nodes: Nodes, stack: Stack, size: int) -> Ints:
    """Prune `nodes` on the first `size` entries, and return those that are left, breadth first.

    Return none if the stack turns out too small.
    """
    count = len(task.first)
    ints, floats = np.zeros((9, count + 2), np.int64), np.zeros((2, count))
    desk = _Desk(
        *(ints[0], ints[1], ints[2], ints[3], ints[4], ints[5], ints[6], floats[0]),
        *(np.zeros(count, np.bool_), floats[1], ints[7], ints[8], np.empty(size, np.uint32)),
        *(Stack(np.empty(size, np.uint32), np.empty(size)), np.empty(nodes.counts.shape[1])),
    )
    for node in range(count):
        desk.judged[node] = -1
    depth, desk.stop[0], desk.top[0], desk.turn[0] = 0, size, size, _ARRIVING
    while depth >= 0:
        node = desk.path[depth]
        if desk.turn[node] == _ARRIVING and not _arrive(task, nodes, stack, desk, node):
            depth -= 1
        elif desk.turn[node] < nodes.width[node]:
            if not _descend(task, nodes, stack, desk, depth):
                return desk.path[:0]
            depth += 1
        else:
            largest = _largest_child(task, nodes, node)
            raised = _if_raised(task, nodes, stack, desk, depth, largest)
            if raised == _NO_ROOM:
                return desk.path[:0]
            depth -= int(_decide(task, nodes, stack, desk, node, largest, raised))

    kept, done, listed = desk.path, 0, 1
    while done < listed:
        node, done = kept[done], done + 1
        nodes.impurity[node] = impurity_of(nodes.counts[node], task.entropy)
        for branch in range(nodes.width[node]):
            kept[listed], listed = task.first[nodes.source[node]] + branch, listed + 1
    return kept[:listed]


@helper
def _arrive(task: Task, nodes: Nodes, stack: Stack, desk: _Desk, node: int) -> bool:
    """Count and sort a node's entries, and say whether it is a split that needs judging."""
    _tally(task, stack, desk.tally, desk.start[node], desk.stop[node])
    size, counts = desk.stop[node] - desk.start[node], nodes.counts[node]
    settled = size == desk.judged[node]  # A raise above it has brought it no rows.
    for k in range(len(counts)):
        settled &= abs(counts[k] - desk.tally[k]) <= _ROUNDING * counts[k]
        counts[k] = desk.tally[k]
    desk.judged[node] = size
    if settled:
        return False
    if not nodes.width[node]:
        desk.errors[node] = _as_leaf(task, counts)
        return False
    _sort(task, nodes, stack, desk, node, True)
    return True


@helper
def _decide(
    task: Task, nodes: Nodes, stack: Stack, desk: _Desk, node: int, largest: int, raised: float
) -> bool:
    """Cut a split, keep it, or raise its largest branch. Say if it is finished."""
    leaf, kept = _as_leaf(task, nodes.counts[node]), _stopped(task, stack, desk, node)
    mixed, first = desk.gaps_stop[node] > desk.start[node], task.first[nodes.source[node]]
    for child in range(first, first + nodes.width[node]):
        kept, mixed = kept + desk.errors[child], mixed or desk.mixed[child]
    if leaf <= min(kept, raised) + _MARGIN:
        nodes.width[node], desk.errors[node], desk.mixed[node] = 0, leaf, False
    elif raised <= kept + _MARGIN:
        nodes.source[node], nodes.width[node] = nodes.source[largest], nodes.width[largest]
        desk.turn[node], desk.judged[node] = _ARRIVING, -1  # It is pruned again on its new rows.
        return False
    else:
        desk.errors[node], desk.mixed[node] = kept, mixed
    return True


@helper
def _largest_child(task: Task, nodes: Nodes, node: int) -> int:
    """Return the heaviest child, and of equal ones the last, as Weka does."""
    first, largest, most = task.first[nodes.source[node]], 0, 0.0
    for child in range(first, first + nodes.width[node]):
        weight = _total(nodes.counts[child])
        if weight >= most * (1 - PROBABILITY_TOLERANCE):
            largest, most = child, weight
    return largest


@helper
def _if_raised(
    task: Task, nodes: Nodes, stack: Stack, desk: _Desk, depth: int, child: int
) -> float:
    """Return the errors expected of a child's subtree if it got all the entries of its parent.

    As long as every row goes whole to one leaf, the child's own stay where they are, and only the
    others need to be sent down and added.
    """
    if not (task.raising and nodes.width[child]):
        return np.inf
    node = desk.path[depth]
    additive = not desk.mixed[child] and desk.gaps_start[node] == desk.gaps_stop[node]
    while True:
        start, stop, top = desk.start[node], desk.stop[node], desk.top[node]
        if top + stop - start > len(stack.rows):
            return _NO_ROOM
        top = _push(stack, start, desk.start[child] if additive else stop, 1.0, top)
        top = _push(stack, desk.stop[child] if additive else stop, stop, 1.0, top)
        desk.start[child], desk.stop[child], desk.top[child] = desk.top[node], top, top
        desk.path[depth + 1], desk.turn[child] = child, _ARRIVING
        errors = _trial(task, nodes, stack, desk, depth + 1, additive)
        if errors != _NOT_ADDITIVE:
            return errors
        additive = False


@helper
def _trial(task: Task, nodes: Nodes, stack: Stack, desk: _Desk, base: int, additive: bool) -> float:
    """Send entries through the subtree at depth `base`, changing none of it. Return its errors."""
    errors, depth = desk.errors[desk.path[base]] if additive else 0.0, base
    while depth >= base:
        node = desk.path[depth]
        if desk.turn[node] != _ARRIVING:
            if desk.turn[node] == nodes.width[node]:
                depth -= 1
            elif _descend(task, nodes, stack, desk, depth):
                depth += 1
            else:
                return _NO_ROOM
        elif desk.start[node] == desk.stop[node]:
            depth -= 1
        elif nodes.width[node]:
            _sort(task, nodes, stack, desk, node, False)
            if additive and desk.gaps_stop[node] > desk.start[node]:
                return _NOT_ADDITIVE
            errors += _stopped(task, stack, desk, node)
        else:
            _tally(task, stack, desk.tally, desk.start[node], desk.stop[node])
            for k in range(len(desk.tally) if additive else 0):
                desk.tally[k] += nodes.counts[node, k]
            errors += _as_leaf(task, desk.tally) - (desk.errors[node] if additive else 0.0)
            depth -= 1
    return errors


@helper
def _sort(task: Task, nodes: Nodes, stack: Stack, desk: _Desk, node: int, lasting: bool) -> None:
    """Put a split's entries in the order of their branches, and set the children's shares."""
    source, start, width = nodes.source[node], desk.start[node], nodes.width[node]
    rows, weights = stack.rows[start : desk.stop[node]], stack.weights[start : desk.stop[node]]
    first, fill, values = task.first[source], desk.fill, desk.spare.weights
    column, threshold = task.cells[task.tests.column[source]], task.tests.threshold[source]
    for i in range(len(rows)):  # In a loop of their own, the reads from memory overlap.
        values[i] = column[rows[i]]
    for i in range(len(rows) if lasting else 0):
        if nodes.between[source, 0] < values[i] < nodes.between[source, 1]:
            nodes.between[source, int(values[i] > threshold)] = values[i]
    for place in range(width - NO_BRANCH):
        fill[place] = 0
    for i in range(len(rows)):
        branch = branch_for(task.tests, source, values[i])
        desk.bins[i] = (task.gap_branch[source] if branch == GAP else branch) - NO_BRANCH
        fill[desk.bins[i]] += 1
    at = 0
    for place in range(width - NO_BRANCH):
        fill[place], at = at, at + fill[place]
    for i in range(len(rows)):
        to = np.uint64(fill[desk.bins[i]])
        desk.spare.rows[to], desk.spare.weights[to] = rows[i], weights[i]
        fill[desk.bins[i]] += 1
    for i in range(len(rows)):
        rows[i], weights[i] = desk.spare.rows[i], desk.spare.weights[i]

    desk.gaps_start[node], desk.gaps_stop[node] = start + fill[0], start + fill[1]
    known, needs_shares = 0.0, task.gap_branch[source] == GAP and (lasting or fill[1] > fill[0])
    for branch in range(width):
        child, low, high = first + branch, fill[branch + 1], fill[branch + 2]
        desk.start[child], desk.stop[child] = start + low, start + high
        desk.share[child] = _total(weights[low:high]) if needs_shares else 0.0
        known += desk.share[child]
    for child in range(first, first + width):
        desk.share[child] = desk.share[child] / known if known else task.share[child]
        if lasting:
            nodes.share[child] = desk.share[child]
    desk.turn[node] = 0


@helper
def _descend(task: Task, nodes: Nodes, stack: Stack, desk: _Desk, depth: int) -> bool:
    """Go to a node's next child with its part of the gaps, and say whether there was room."""
    node = desk.path[depth]
    child, top = task.first[nodes.source[node]] + desk.turn[node], desk.top[node]
    if desk.gaps_start[node] < desk.gaps_stop[node] and desk.share[child] > 0:
        if top + desk.stop[node] - desk.start[node] > len(stack.rows):
            return False
        top = _push(stack, desk.start[child], desk.stop[child], 1.0, top)
        top = _push(stack, desk.gaps_start[node], desk.gaps_stop[node], desk.share[child], top)
        desk.start[child], desk.stop[child] = desk.top[node], top
    desk.turn[node] += 1
    desk.path[depth + 1], desk.top[child], desk.turn[child] = child, top, _ARRIVING
    return True


@helper
def _push(stack: Stack, start: int, stop: int, share: float, top: int) -> int:
    """Copy entries to the top of the stack, and return the new top."""
    rows, weights = stack.rows[top:], stack.weights[top:]
    for i in range(stop - start):
        rows[i], weights[i] = stack.rows[start + i], stack.weights[start + i] * share
    return top + stop - start


@helper
def _tally(task: Task, stack: Stack, tally: Floats, start: int, stop: int) -> None:
    rows, weights = stack.rows[start:stop], stack.weights[start:stop]
    for k in range(len(tally)):
        tally[k] = 0.0
    for i in range(len(rows)):
        tally[task.labels[rows[i]]] += weights[i]


@helper
def _total(weights: Floats) -> float:
    total = 0.0
    for i in range(len(weights)):
        total += weights[i]
    return total


@helper
def _majority(tally: Floats) -> int:
    best, margin = 0, PROBABILITY_TOLERANCE * _total(tally)
    for k in range(len(tally)):
        best = k if tally[k] > tally[best] + margin else best
    return best


@helper
def _errors_of(task: Task, tally: Floats, label: int) -> float:
    cases = _total(tally)
    return expected_errors(cases, cases - tally[label], task.confidence, task.deviate)


@helper
def _as_leaf(task: Task, tally: Floats) -> float:
    return _errors_of(task, tally, _majority(tally))


@helper
def _stopped(task: Task, stack: Stack, desk: _Desk, node: int) -> float:
    """Return the errors expected of the rows that a split has no branch for, and labels itself."""
    if desk.start[node] == desk.gaps_start[node]:
        return 0.0
    _tally(task, stack, desk.tally, desk.start[node], desk.stop[node])
    label = _majority(desk.tally)
    _tally(task, stack, desk.tally, desk.start[node], desk.gaps_start[node])
    return _errors_of(task, desk.tally, label)
