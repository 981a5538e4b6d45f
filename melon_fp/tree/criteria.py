"""The criteria that trees are grown by: each one's impurity, gain and bound (section 4.2).

Every impurity here is a mean divergence: of the targets from their mean, or of each class's
indicator from that class's share. The fall in impurity from a node to its children is then a sum of
one term per child and class. Written so, it is exact near zero, and each term is convex, which lets
the search bound it. A regression target counts as one class.
"""

import math
from collections.abc import Mapping
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from melon_fp.arrays import F, Floats
from melon_fp.tiers import InPlaceKernel, compiled_as, helper

CriterionName: TypeAlias = Literal["gini", "entropy", "squared_error", "poisson"]

_SQUARED, _LOGARITHMIC, OWN = range(3)
# A side's mass comes from a subtraction, so below this it is only rounding.
NOISE = 1e-15
_TINY = 1e-300


class Criterion(NamedTuple):
    """A criterion as kernels read it. The functions below are its methods."""

    divergence: int
    classifies: bool
    unit: float = 1.0  # turns a divergence into the impurity's customary unit
    positive: bool = False  # whether targets count from 0, and no branch may have a mean of 0


GINI = Criterion(_SQUARED, classifies=True)
ENTROPY = Criterion(_LOGARITHMIC, classifies=True, unit=1 / math.log(2))
SQUARED_ERROR = Criterion(_SQUARED, classifies=False)
POISSON = Criterion(_LOGARITHMIC, classifies=False, positive=True)
CRITERIA: Mapping[CriterionName, Criterion] = {
    "gini": GINI,
    "entropy": ENTROPY,
    "squared_error": SQUARED_ERROR,
    "poisson": POISSON,
}


@compiled_as(lambda criterion: False)  # So compiled code drops every branch that asks.
def is_own(criterion: Criterion) -> bool:
    """Say whether the impurity is the caller's function, as in `own_criterion.py`."""
    return criterion.divergence == OWN


@helper
def information(part: float, whole: float) -> float:
    """Return -p log2 p for p = part / whole: one term of an entropy or an intrinsic value."""
    return part / whole * math.log2(whole / part) if part > _TINY else 0.0


@helper
def impurity_of(criterion: Criterion, weights: Floats) -> float:
    """Return the entropy in bits (equation 4.1) or the Gini value (4.5) of class weights."""
    total = impurity = 0.0
    for k in range(len(weights)):
        total += weights[k]
    for k in range(len(weights) if total else 0):
        share = weights[k] / total
        is_squared = criterion.divergence == _SQUARED
        impurity += share * (1 - share) if is_squared else information(share, 1.0)
    return impurity


@helper
def divergence(criterion: Criterion, value: float, mean: float) -> float:
    """Return what one target adds to a regression impurity: for Poisson, half its deviance."""
    if criterion.divergence == _SQUARED:
        return (value - mean) * (value - mean)
    surprise = value * math.log(value / max(mean, _TINY)) if value > 0 else 0.0
    return max(surprise - value + mean, 0.0)


def divergences(criterion: Criterion, values: Floats | float, means: Floats | float) -> Floats:
    """Return the divergence of each value from its mean."""
    pairs = np.array(np.broadcast_arrays(values, means), np.float64)
    _diverge[pairs.size // 4](criterion, *pairs.reshape(2, -1))
    return np.asarray(pairs[0])


@InPlaceKernel
def _diverge(criterion: Criterion, values: Floats, means: Floats) -> None:
    for i in range(len(values)):
        values[i] = divergence(criterion, values[i], means[i])


@helper
def rescaled(criterion: Criterion, impurity: F, divisor: F) -> F:
    """Return what a regression impurity becomes when the targets are divided by a number."""
    return impurity / divisor / (divisor if criterion.divergence == _SQUARED else 1.0)


@helper
def gain_term(criterion: Criterion, amount: float, mass: float, share: float) -> float:
    """Return what one class in one child adds to the gain (equations 4.2 and 4.6).

    The child has `amount` of the class in `mass`, where the node has `share`.
    """
    expected = mass * share
    if criterion.divergence == _SQUARED:
        return (amount - expected) * (amount - expected) / max(mass, NOISE)
    return amount * math.log(amount / expected) if amount > 0 and expected > _TINY else 0.0


@helper
def bound(criterion: Criterion, amount: float, mass: float, total: float, share: float) -> float:
    """Return one class's part of the gain of cutting `mass` off `total`, or a little more.

    A logarithm is slow, so it gives way to ln r ≤ (r - 1)(r + 5) / (4r + 2).
    """
    if is_own(criterion):  # It need not be convex, so every cut is tried.
        return math.inf
    excess, rest = amount - mass * share, max(total - mass, NOISE)
    if criterion.divergence == _SQUARED:
        return excess * excess * (total / max(mass * rest, _TINY))
    left, right = mass * share, rest * share
    other = max(total * share - amount, 0.0)
    on_left = (amount + 2 * left) / max(left * (4 * amount + 2 * left), _TINY)
    on_right = (other + 2 * right) / max(right * (4 * other + 2 * right), _TINY)
    return excess * excess * (on_left + on_right)


@helper
def is_symmetric(criterion: Criterion) -> bool:
    """Say whether two classes always have the same bound, so that one need not be worked out."""
    return criterion.divergence == _SQUARED
