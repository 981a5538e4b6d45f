"""The losses of gradient boosting: squared error, Poisson deviance, and log loss for classes.

Scores are an array of columns × rows. Regression has one column, two classes have one for the log
odds of the second, and any other number of classes have one each.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from melon_fp.arrays import Floats
from melon_fp.data.schema import Schema
from melon_fp.ensemble.members import softmax
from melon_fp.tree.criteria import divergences
from melon_fp.tree.purpose import Purpose, criterion_of

_LEAST_CHANCE = 1e-15
# Keeps a row that is wrong with great confidence from asking for an endless step.
_LEAST_CURVATURE = 1e-6


class Loss(NamedTuple):
    """A loss, by its link between scores and the means that they stand for."""

    means: Callable[[Floats], Floats]
    scores: Callable[[Floats], Floats]
    curvature: Callable[[Floats], Floats]  # from the means
    outputs: Callable[[Floats], Floats]  # from the scores: a probability for every class
    step: Callable[[Floats], Floats] = np.asarray  # from a node's Newton step


def _logistic(scores: Floats) -> Floats:
    with np.errstate(over="ignore"):
        return np.asarray(1 / (1 + np.exp(-scores)))


def _log(means: Floats) -> Floats:
    return np.asarray(np.log(np.maximum(means, _LEAST_CHANCE)))


def _variance(chances: Floats) -> Floats:
    return np.maximum(chances * (1 - chances), _LEAST_CURVATURE)


def _both_chances(scores: Floats) -> Floats:
    return np.vstack([1 - (second := _logistic(scores)), second])


_SQUARED = Loss(np.asarray, np.asarray, np.ones_like, np.asarray)
_TWO_CLASSES = Loss(_logistic, lambda p: _log(p) - _log(1 - p), _variance, _both_chances)
_MANY_CLASSES = Loss(softmax, _log, _variance, softmax)
# One plus Newton's step is a node's observed over its expected total, whose log is the exact step.
_POISSON = Loss(np.exp, _log, lambda means: means + 1e-100, np.exp, lambda step: _log(1 + step))


def loss_for(schema: Schema[object], purpose: Purpose) -> Loss:
    """Return the loss that boosting lowers."""
    if schema.classes:
        return _TWO_CLASSES if len(schema.classes) == 2 else _MANY_CLASSES
    return _POISSON if purpose.criterion == "poisson" else _SQUARED


def ideal_outputs(schema: Schema[object], targets: Floats) -> Floats:
    """Return for each score what a perfect model would give: the value, or a chance of 0 or 1."""
    if not schema.classes:
        return targets[None]
    scored = np.arange(len(schema.classes) == 2, len(schema.classes))
    return np.equal.outer(scored, targets).astype(np.float64)


def newton_steps(loss: Loss, scores: Floats, ideal: Floats) -> tuple[Floats, Floats]:
    """Return the step that each score asks for, and the loss's curvature there.

    A regression tree on the steps, weighted by the curvature, splits by the second-order gain and
    has Newton's value in every node. So the one grower serves as it is.
    """
    curvature = loss.curvature(means := loss.means(scores))
    return (ideal - means) / curvature, curvature


def mean_loss(
    schema: Schema[object], purpose: Purpose, scores: Floats, targets: Floats, weights: Floats
) -> float:
    """Return the log loss, the mean squared error, or half the mean Poisson deviance."""
    outputs = loss_for(schema, purpose).outputs(scores)
    if not schema.classes:
        losses = divergences(criterion_of(purpose, ()), targets, outputs[0])
    else:  # A class that training never met has no chance.
        losses = -_log(outputs[targets.astype(np.int64), np.arange(len(targets))] * (targets >= 0))
    return float(np.average(losses, weights=weights))
