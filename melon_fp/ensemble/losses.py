"""The losses of gradient boosting: squared error for regression, and log loss for classes.

Scores are an array of columns × rows. Regression has one column, two classes have one for the log
odds of the second, and any other number of classes have one each.
"""

import numpy as np

from melon_fp.arrays import Floats
from melon_fp.data.schema import Schema
from melon_fp.ensemble.members import softmax

_LEAST_CHANCE = 1e-15
# Keeps a row that is wrong with great confidence from asking for an endless step.
_LEAST_CURVATURE = 1e-6


def score_columns(schema: Schema[object]) -> int:
    """Return how many scores a row has, which is how many trees a round grows."""
    return len(schema.classes) if len(schema.classes) > 2 else 1


def ideal_outputs(schema: Schema[object], targets: Floats) -> Floats:
    """Return for each score what a perfect model would give: the value, or a chance of 0 or 1."""
    if not schema.classes:
        return targets[None]
    scored = np.arange(len(schema.classes))[-score_columns(schema) :]
    return np.equal.outer(scored, targets).astype(np.float64)


def best_constant(schema: Schema[object], ideal: Floats, weights: Floats) -> Floats:
    """Return the scores with the least loss when all rows get the same."""
    means: Floats = (ideal * (weights / weights.sum())).sum(axis=1)
    if not schema.classes:
        return means
    means = means.clip(_LEAST_CHANCE, 1 - _LEAST_CHANCE)
    return np.log(means / (1 - means) if len(schema.classes) == 2 else means)


def outputs_of(schema: Schema[object], scores: Floats) -> Floats:
    """Return classes × rows of probabilities, or the values as they are."""
    if len(schema.classes) == 2:
        second = _logistic(scores)
        return np.vstack([1 - second, second])
    return softmax(scores) if schema.classes else scores


def newton_steps(schema: Schema[object], scores: Floats, ideal: Floats) -> tuple[Floats, Floats]:
    """Return the step that each score asks for, and the loss's curvature there.

    A regression tree on the steps, weighted by the curvature, splits by the second-order gain and
    has Newton's value in every node. So the one grower serves as it is.
    """
    if not schema.classes:
        return ideal - scores, np.ones_like(scores)
    chances = _logistic(scores) if len(schema.classes) == 2 else softmax(scores)
    curvature = np.maximum(chances * (1 - chances), _LEAST_CURVATURE)
    return (ideal - chances) / curvature, curvature


def mean_loss(schema: Schema[object], scores: Floats, targets: Floats, weights: Floats) -> float:
    """Return the log loss, or the mean squared error."""
    outputs = outputs_of(schema, scores)
    if not schema.classes:
        return float(np.average((outputs[0] - targets) ** 2, weights=weights))
    chances = outputs[targets.astype(np.int64), np.arange(len(targets))]
    # A class that training never met has no chance.
    chances = np.maximum(chances * (targets >= 0), _LEAST_CHANCE)
    return float(np.average(-np.log(chances), weights=weights))


def _logistic(scores: Floats) -> Floats:
    with np.errstate(over="ignore"):
        chances: Floats = 1 / (1 + np.exp(-scores))
    return chances
