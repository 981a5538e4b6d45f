"""Metrics that are ratios, and their pooling over folds where one of them would be 0/0."""

import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from contextvars import ContextVar
from typing import NamedTuple, TypeVar

import numpy as np

from melon_fp.arrays import Floats
from melon_fp.errors import DataError

M = TypeVar("M")
T = TypeVar("T")


class Ratio(NamedTuple):
    """One class's part in a metric. Each field adds up over folds."""

    hits: float
    whole: float
    evidence: float  # without any, the ratio says nothing of the model
    vote: float = 1.0


class Ratios(NamedTuple):
    """A metric's value, as a mean of ratios by their votes."""

    value: float
    by_class: Mapping[Hashable, Ratio]
    needs: str  # what it takes to be defined
    votes_are_equal: bool


class Reading(NamedTuple):
    """What a metric gave on one fold, and the ratios that it worked out on the way."""

    score: float
    ratios: tuple[Ratios, ...]
    is_ratio: bool


# It is kept beside the call, so that a user's function around one of our metrics is heard too.
_heard: ContextVar[list[Ratios] | None] = ContextVar("heard", default=None)


def mean_of(
    by_class: Mapping[Hashable, Ratio],
    needs: str,
    *,
    votes_are_equal: bool = False,
    undefined: float | None = 0.0,
) -> float:
    """Return a mean of ratios. One that is 0/0 counts as `undefined`, or is refused."""
    hits, whole, _, votes = np.array([*by_class.values()], np.float64).T
    heard, known = _heard.get(), whole > 0
    if undefined is None and heard is None and not known.any():
        raise DataError(f"{needs}.")
    rates = np.where(known, hits / np.where(known, whole, 1.0), undefined or 0.0)
    votes = np.sign(votes) if votes_are_equal else votes
    value = float(np.average(rates, weights=votes)) if votes.any() else 0.0
    if heard is not None:
        heard.append(Ratios(value, by_class, needs, votes_are_equal))
    return value


def reading(metric: Callable[[M, T], float], model: M, table: T) -> Reading:
    """Apply a metric to a fold."""
    token = _heard.set(heard := list[Ratios]())
    try:
        score = metric(model, table)
    finally:
        _heard.reset(token)
    return Reading(score, tuple(heard), len(heard) == 1 and score is heard[0].value)


def undefined_folds(readings: Sequence[Reading]) -> list[bool]:
    """Return where a metric is undefined. One that cannot be pooled may be so nowhere."""
    gaps = [False] * len(readings)
    for folds in zip(*(each.ratios for each in readings), strict=False):
        _, whole, evidence, _ = _fields(folds)
        if not evidence.any():
            raise DataError(f"{folds[0].needs}, which no fold has. Use fewer or other folds.")
        gaps = ((whole == 0) | (evidence == 0)).any(axis=0).tolist()
        if any(gaps) and not all(each.is_ratio for each in readings):
            raise DataError(
                f"{folds[0].needs}, which fold {gaps.index(True)} lacks. Use fewer folds, or a "
                "metric that returns that score as it is, so that the folds can be pooled."
            )
    return gaps


def pooled(readings: Sequence[Reading]) -> tuple[float, ...]:
    """Return a term for each fold. Their mean is the metric of all the folds' counts added up.

    They are its linearisation, so that their spread gives a ratio's usual standard error.
    """
    folds = [each.ratios[0] for each in readings]
    hits, whole, _, votes = _fields(folds)
    size = whole.mean(axis=1, keepdims=True)
    size[size == 0] = math.inf
    rates = hits.mean(axis=1, keepdims=True) / size
    weights = None if folds[0].votes_are_equal else votes.sum(axis=1)
    return tuple(np.average(rates + (hits - rates * whole) / size, 0, weights).tolist())


def _fields(folds: Sequence[Ratios]) -> Floats:
    """Return a ratio's fields × the classes that have a vote in some fold × folds."""
    voters = dict.fromkeys(y for fold in folds for y, ratio in fold.by_class.items() if ratio.vote)
    nothing = Ratio(0.0, 0.0, 0.0, 0.0)
    ratios = [[fold.by_class.get(label, nothing) for label in voters] for fold in folds]
    return np.array(ratios, np.float64).reshape(len(folds), len(voters), len(nothing)).T
