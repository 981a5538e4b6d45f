"""The judge that pre- and post-pruning share: what a change does to the real predictions.

A validation row with a gap is predicted by a blend of several subtrees, so no subtree can tell by
itself whether the row is right. The judge keeps every row's whole blend, and tries changes on that.
"""

from typing import NamedTuple

import numpy as np

from melon_fp.arrays import Floats, Ints
from melon_fp.data.encoding import encode_targets
from melon_fp.data.schema import Schema
from melon_fp.data.table import Table, arrays
from melon_fp.errors import DataError
from melon_fp.tiers import helper
from melon_fp.tree.voting import PROBABILITY_TOLERANCE

_TIE = 1e-12


class Judge(NamedTuple):
    """The validation rows, and how the tree predicts them as it now stands."""

    classifies: bool
    truth: Floats
    weights: Floats  # as shares of their total
    blends: Floats  # rows × outputs
    losses: Floats


def validation_rows(schema: Schema[object], validation: Table[object]) -> tuple[Floats, Floats]:
    """Check a validation table, and return its targets and its weights as shares."""
    if not isinstance(validation, Table):
        raise DataError(
            f"Expected a Table of validation rows, got {type(validation).__name__}. "
            "Make one with table()."
        )
    weights = arrays(validation).weights
    if not weights.any():
        raise DataError("The validation table has no rows to judge by. Give it at least one.")
    return np.array(encode_targets(schema, validation)), weights / weights.sum()


def judge_of(
    schema: Schema[object], validation: Table[object], blends: Floats, verdicts: Floats
) -> Judge:
    """Return the judge of a tree that gives each row this blend and this verdict."""
    truth, weights = validation_rows(schema, validation)
    classifies = schema.task == "classification"
    errors = verdicts != truth if classifies else (verdicts - truth) ** 2
    return Judge(classifies, truth, weights, blends, weights * errors)


def score(judge: Judge, loss: float) -> float:
    """Return the accuracy or the root mean squared error that a total loss stands for."""
    loss = max(float(loss), 0.0)
    return max(1 - loss, 0.0) if judge.classifies else float(loss**0.5)


@helper
def try_change(
    judge: Judge, rows: Ints, changes: Floats, verdicts: Floats, losses: Floats, on_tie: bool
) -> tuple[bool, float]:
    """Add `changes` to the blends of `rows` if that lowers the loss. Say if so, and by how much.

    `verdicts` holds the label of a row that would stop whole at one node, and NaN for the others.
    `losses` is working space.
    """
    before = after = 0.0
    for i in range(len(rows)):
        row, verdict = rows[i], verdicts[i]
        if verdict != verdict:
            verdict = _verdict(judge, row, changes, i)
        error = verdict - judge.truth[row]
        losses[i] = judge.weights[row] * (1.0 * (error != 0) if judge.classifies else error * error)
        # Rows that stay as they are must not drown a small change in rounding.
        differs = losses[i] != judge.losses[row]
        before, after = before + differs * judge.losses[row], after + differs * losses[i]
    tied = abs(after - before) <= _TIE * before
    made = on_tie if tied else after < before
    for i in range(len(rows) if made else 0):
        judge.losses[rows[i]] = losses[i]
        for k in range(changes.shape[1]):
            judge.blends[rows[i], k] += changes[i, k]
    return made, 0.0 if tied else after - before


@helper
def _verdict(judge: Judge, row: int, changes: Floats, i: int) -> float:
    """Return what a changed blend predicts: its value, or its earliest likeliest class."""
    best = judge.blends[row, 0] + changes[i, 0]
    if not judge.classifies:
        return float(best)
    for k in range(1, changes.shape[1]):
        best = max(best, judge.blends[row, k] + changes[i, k])
    winner = 0
    for k in range(changes.shape[1] - 1, -1, -1):
        is_likeliest = judge.blends[row, k] + changes[i, k] >= best - PROBABILITY_TOLERANCE
        winner = k if is_likeliest else winner
    return float(winner)
