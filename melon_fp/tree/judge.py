"""The judge that all pruning on held-out rows shares: what a change does to the real predictions.

A validation row with a gap is predicted by a blend of several subtrees, so no subtree can tell by
itself whether the row is right. The judge keeps every row's whole blend, and tries changes on that.
"""

import math
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from melon_fp.arrays import Flags, Floats, Indices, Ints, Sparse
from melon_fp.data.encoding import truth_of
from melon_fp.data.schema import Schema
from melon_fp.data.table import Table
from melon_fp.errors import DataError
from melon_fp.tiers import InPlaceKernel, helper
from melon_fp.tree.criteria import SQUARED_ERROR, Criterion, divergence
from melon_fp.tree.packed import Packed, add_output
from melon_fp.tree.purpose import (
    PROBABILITY_TOLERANCE,
    Purpose,
    class_weights_of,
    cost_matrix,
    criterion_of,
    earliest_best,
    has_rule,
)
from melon_fp.tree.routing import route, visits

Loss: TypeAlias = Literal["error", "brier", "log_loss", "squared_error", "poisson"]

# When a change is made.
IF_BETTER, IF_NO_WORSE, ALWAYS = range(3)
# What log loss takes a probability of 0 to be.
LEAST_PROBABILITY = float(np.finfo(np.float64).eps)

_ERROR, _BRIER, _LOG_LOSS, _DIVERGENCE = range(4)
_KINDS = {None: _ERROR, "error": _ERROR, "brier": _BRIER, "log_loss": _LOG_LOSS}
# Sums that are kept by adding and subtracting may be off by this much.
_ROUNDING = 1e-12
_NOWHERE, _SEVERAL = -1, -2


class Judge(NamedTuple):
    """The validation rows, and how the tree predicts them as it now stands."""

    kind: int
    criterion: Criterion  # for regression
    costs: Floats  # true × predicted classes, with a last row for strangers; empty if all are 1
    truth: Floats
    weights: Floats
    blends: Floats  # rows × outputs
    losses: Floats
    # Working space for one change, by row.
    moved: Ints  # the rows that it touches, in any order
    destination: Ints
    fraction: Floats
    new_blends: Floats
    new_losses: Floats


class Moves(NamedTuple):
    """A change: fractions of rows that leave one node for another."""

    rows: Indices
    fractions: Floats
    sources: Ints
    destinations: Ints


def judge_of(
    schema: Schema[object], purpose: Purpose, validation: Table[object], loss: Loss | None = None
) -> Judge:
    """Return a judge by the loss that suits a purpose, with no row yet at any node."""
    (truth, weights), classes = truth_of(schema, validation), schema.classes
    kind, criterion, costs = _DIVERGENCE, criterion_of(purpose, classes), np.empty((0, 0))
    stakes = weights
    if classes:
        kind, places = _KINDS[loss], truth.astype(np.int64)  # A stranger's is -1.
        stakes = weights = weights * np.append(class_weights_of(purpose, classes), 1.0)[places]
        if has_rule(purpose):
            costs = np.vstack([cost_matrix(purpose, classes), np.ones(len(classes))])
            stakes = weights * costs.max(axis=1)[places]
    elif (criterion := SQUARED_ERROR if loss == "squared_error" else criterion).positive:
        check_counts(truth)
    if not stakes.any():
        raise DataError("The tree's class weights or cut-off leave the validation rows no weight.")
    blends, new_blends = np.zeros((2, len(truth), len(classes) or 1))
    losses, fraction, new_losses = np.zeros((3, len(truth)))
    moved, destination = np.full((2, len(truth)), _NOWHERE)
    figures = truth.copy(), weights / stakes.sum(), blends, losses
    return Judge(
        kind, criterion, costs, *figures, moved, destination, fraction, new_blends, new_losses
    )


def check_counts(targets: Floats) -> None:
    """Refuse targets that the Poisson criterion cannot mean."""
    if targets.min() < 0:
        raise DataError(
            f"The Poisson criterion needs counts or rates from 0 up, but row {targets.argmin()} "
            f"has {targets.min()}. Use squared error for amounts that can be negative."
        )


def score(judge: Judge, loss: float) -> float:
    """Return the accuracy, root mean squared error or mean deviance that a loss stands for."""
    loss = max(float(loss), 0.0)
    if judge.kind != _DIVERGENCE:
        return max(1 - loss, 0.0)
    return loss**0.5 if judge.criterion == SQUARED_ERROR else 2 * loss


def start(
    judge: Judge, outputs: Sparse, labels: Floats, rows: Indices, nodes: Ints, fractions: Floats
) -> float:
    """Put the rows at their first nodes, and return the total loss."""
    moves = Moves(rows, fractions, np.full(len(rows), _NOWHERE), nodes)
    return try_moves[2 * len(rows)](judge, outputs, labels, moves, ALWAYS)[1]


def judge_cuts(
    packed: Packed[object],
    validation: Table[object],
    order: Ints,
    when: int,
    loss: Loss | None = None,
) -> tuple[Judge, float, Flags, Floats]:
    """Try cutting some splits in turn, each after those below it.

    Return the judge, the loss before, and by node: whether it is cut, and the change in loss.
    """
    judge = judge_of(packed.schema, packed.purpose, validation, loss)
    outputs = packed.node_merits if judge.kind == _ERROR else packed.node_outputs
    rows, nodes, fractions = visits(route(packed.wiring, packed.features_of(validation)))
    labels = packed.statistics.target.copy()
    before = start(judge, outputs, labels, rows, nodes, fractions)
    # The route is depth first, so the entries of any subtree lie in a row.
    spans = packed.spans[0][nodes].searchsorted(packed.spans)
    cuts, changes = np.zeros(len(labels), bool), np.zeros(len(labels))
    moves = Moves(rows, fractions, nodes, np.empty_like(nodes))
    _try_cuts[8 * len(rows) + len(order)](
        judge, outputs, labels, moves, when, order, spans, cuts, changes
    )
    return judge, before, cuts, changes


@InPlaceKernel
def _try_cuts(
    judge: Judge,
    outputs: Sparse,
    labels: Floats,
    ends: Moves,
    when: int,
    order: Ints,
    spans: Ints,
    cuts: Flags,
    changes: Floats,
) -> None:
    for node in order:
        at = slice(spans[0, node], spans[1, node])
        moves = Moves(ends.rows[at], ends.fractions[at], ends.sources[at], ends.destinations[at])
        for i in range(len(moves.rows)):
            moves.destinations[i] = node
        cuts[node], changes[node] = _try_moves(judge, outputs, labels, moves, when)
        for i in range(len(moves.rows) if cuts[node] else 0):
            moves.sources[i] = node


@InPlaceKernel
def try_moves(
    judge: Judge, outputs: Sparse, labels: Floats, moves: Moves, when: int
) -> tuple[bool, float]:
    """Make the moves if they pay. Say whether they do, and what they add to the loss."""
    return _try_moves(judge, outputs, labels, moves, when)


@helper
def _try_moves(
    judge: Judge, outputs: Sparse, labels: Floats, moves: Moves, when: int
) -> tuple[bool, float]:
    count, width, before, after = 0, judge.blends.shape[1], 0.0, 0.0
    for i in range(len(moves.rows)):
        row, to, fraction = moves.rows[i], moves.destinations[i], moves.fractions[i]
        if judge.destination[row] == _NOWHERE:
            judge.moved[count], judge.destination[row], judge.fraction[row] = row, to, 0.0
            count += 1
            for k in range(width):
                judge.new_blends[row, k] = judge.blends[row, k] if fraction < 1 else 0.0
        judge.destination[row] = to if judge.destination[row] == to else _SEVERAL
        judge.fraction[row] += fraction
        if fraction < 1 and moves.sources[i] != _NOWHERE:
            add_output(judge.new_blends[row], outputs, moves.sources[i], -fraction)
        add_output(judge.new_blends[row], outputs, to, fraction)
    for row in judge.moved[:count]:
        to, judge.destination[row] = judge.destination[row], _NOWHERE
        is_whole = to != _SEVERAL and judge.fraction[row] > 1 - _ROUNDING
        loss = _loss_of(judge, judge.new_blends[row], labels[to] if is_whole else np.nan, row)
        judge.new_losses[row] = loss = loss * judge.weights[row]
        # Rows that stay as they are must not drown a small change in rounding.
        differs = loss != judge.losses[row]
        before, after = before + differs * judge.losses[row], after + differs * loss
    tied = abs(after - before) <= _ROUNDING * before
    made = when == ALWAYS or (when == IF_NO_WORSE if tied else after < before)
    for row in judge.moved[: count if made else 0]:
        judge.losses[row] = judge.new_losses[row]
        for k in range(width):
            judge.blends[row, k] = judge.new_blends[row, k]
    return made, 0.0 if tied else after - before


@helper
def _loss_of(judge: Judge, blend: Floats, label: float, row: int) -> float:
    """Return what a row loses by its blend, or by its label if it ends whole at one node."""
    truth = judge.truth[row]
    if judge.kind == _DIVERGENCE:
        return divergence(judge.criterion, truth, label if label == label else blend[0])
    if judge.kind == _ERROR:
        said = int(label) if label == label else earliest_best(blend, PROBABILITY_TOLERANCE)
        return float(judge.costs[int(truth), said] if len(judge.costs) else said != truth)
    chance, squares = blend[int(truth)], 0.0
    if judge.kind == _LOG_LOSS:
        return -math.log(chance if chance > _ROUNDING else LEAST_PROBABILITY)
    for k in range(len(blend)):
        squares += blend[k] * blend[k]
    return float(squares - 2 * chance + 1)
