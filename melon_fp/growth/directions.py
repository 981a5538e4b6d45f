"""The directions that a multivariate split may take at one node, by stepwise regression."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from melon_fp.arrays import Floats, Indices, Ints

# The penalty on squared standardised coefficients, in cases. It keeps separable classes finite.
_RIDGE = 0.5
_MOST_STEPS, _SETTLED, _LONGEST_STEP = 12, 0.02, 4.0
# A column with less of its variance unexplained than this only repeats the terms before it.
_NOVEL = 1e-6
_TIE = 1e-9
# A fit that errs on no more than this share may err only because of the penalty.
_FEW_ERRORS = 0.05


class Direction(NamedTuple):
    """A sum of columns whose first coefficient is positive."""

    columns: Ints  # rising
    coefficients: Floats  # in the columns' own units
    projection: Floats  # of each entry, in standard units; NaN where a term is missing


def directions(
    cells: Floats, shares: Floats, labels: Indices | Floats, cases: float, most_terms: int
) -> Iterator[Direction]:
    """Yield sums of two terms and up. Whole `labels` are classes, and `shares` sum to 1.

    A column that is constant or holds an infinity takes no part. A gap counts as the mean.
    """
    low, high = np.fmin.reduce(cells, axis=1) / 2, np.fmax.reduce(cells, axis=1) / 2
    usable = np.flatnonzero(np.isfinite(high - low) & (low < high))
    if len(usable) < 2:
        return
    extent, gaps = (high - low)[usable], np.isnan(cells[usable])
    # Halved and brought between 0 and 1 first, so that no difference or square overflows.
    units = np.where(gaps, 0.0, (cells[usable] / 2 - low[usable, None]) / extent[:, None])
    units = np.where(gaps, 0.0, units - (units @ shares / (~gaps @ shares))[:, None])
    spread = np.maximum(np.sqrt(units**2 @ shares), _TIE)
    standard, logistic = units / spread[:, None], labels.dtype.kind != "f"
    targets = (
        _two_groups(standard, shares, labels.astype(int)) if logistic else [labels.astype(float)]
    )
    for target in targets:
        used = ~np.isnan(target)
        part = shares[used].sum()
        ridge = _RIDGE / (cases * part)
        fits = _stepwise(standard[:, used], shares[used] / part, target[used], ridge, logistic)
        for _, (terms, slopes) in zip(range(most_terms - 1), fits, strict=False):
            slopes = slopes / np.copysign(np.abs(slopes).max(), slopes[0])
            projection = np.where(gaps[terms].any(axis=0), np.nan, slopes @ standard[terms])
            yield Direction(usable[terms], slopes / spread[terms] / extent[terms], projection)


def _two_groups(standard: Floats, shares: Floats, labels: Ints) -> list[Floats]:
    """Return ways to part the classes into 0 and 1, with NaN for those left out.

    They set the heaviest class against the rest, and against the next heaviest, and they cut
    across the main axis of the classes' means.
    """
    weights = np.bincount(labels, shares).astype(float)
    heaviest = _earliest_best(weights)
    if len(weights) < 3:
        return [1.0 * (labels == heaviest)]
    second = _earliest_best(weights * (np.arange(len(weights)) != heaviest))
    pair = np.select([labels == heaviest, labels == second], [1.0, 0.0], np.nan)
    sums = np.array([np.bincount(labels, column) for column in standard * shares])
    places = np.linalg.svd(sums / np.sqrt(weights), full_matrices=False)[2][0]
    beside = places * np.copysign(1, places[np.abs(places) > _TIE][0]) > _TIE
    is_new = 1 < np.count_nonzero(beside == beside[heaviest]) < len(weights)
    return [1.0 * (labels == heaviest), pair, 1.0 * beside[labels]][: 2 + is_new]


def _stepwise(
    standard: Floats, shares: Floats, target: Floats, ridge: float, logistic: bool
) -> Iterator[tuple[Ints, Floats]]:
    """Add the column with the best score test and fit again. Yield each fit from the second on."""
    terms: list[int] = []
    design, mean = np.ones((1, len(target))), float(np.clip(shares @ target, _TIE, 1 - _TIE))
    slopes = np.array([np.log(mean / (1 - mean)) if logistic else mean])
    while True:
        errors, weights = _errors(slopes @ design, shares, target, logistic)
        weighed = design * weights
        explained = np.linalg.lstsq(weighed @ design.T, weighed @ standard.T, rcond=None)[0]
        rest = standard - explained.T @ design
        variance = rest**2 @ weights
        is_novel = variance > _NOVEL * (standard**2 @ weights)
        is_novel[terms] = False
        scores = is_novel * (rest @ errors) ** 2 / (variance + ridge)
        if not scores.max() > _TIE**2:
            return
        terms.append(_earliest_best(scores))
        design = np.vstack([design, standard[terms[-1]]])
        slopes = _fit(design, np.append(slopes, 0.0), shares, target, ridge, logistic)
        if len(terms) > 1:
            final = _separating(design, slopes, shares, target, ridge) if logistic else slopes
            yield np.sort(terms), final[1:][np.argsort(terms)]


def _separating(
    design: Floats, slopes: Floats, shares: Floats, target: Floats, ridge: float
) -> Floats:
    """Return a fit with less penalty if that parts the two groups cleanly, or else `slopes`."""
    steeper = slopes
    for _ in range(5):
        wrong = (steeper @ design > 0) != target
        if not wrong.any():
            return steeper
        if shares @ wrong > _FEW_ERRORS + _TIE:
            break
        ridge, before = ridge / 100, np.abs(steeper).max()
        steeper = _fit(design, steeper, shares, target, ridge, True)
        if np.abs(steeper).max() < 1.2 * before:  # Only overlapping groups hold the slopes back.
            break
    return slopes


def _fit(
    design: Floats, slopes: Floats, shares: Floats, target: Floats, ridge: float, logistic: bool
) -> Floats:
    """Improve `slopes` by Newton's method. The first is the intercept, which has no penalty."""
    penalty = np.diag([0.0] + [ridge] * (len(slopes) - 1))
    for _ in range(_MOST_STEPS):
        errors, weights = _errors(slopes @ design, shares, target, logistic)
        curvature = (design * weights) @ design.T + penalty
        change = np.linalg.lstsq(curvature, design @ errors - penalty @ slopes, rcond=None)[0]
        length = np.abs(change).max()
        slopes = slopes + change / max(1.0, length / max(_LONGEST_STEP, np.abs(slopes).max()))
        if length < _SETTLED * np.abs(slopes[1:]).max():
            break
    return slopes


def _errors(sums: Floats, shares: Floats, target: Floats, logistic: bool) -> tuple[Floats, Floats]:
    """Return each entry's part in the slope of the loss, and in its curvature."""
    if not logistic:
        return shares * (target - sums), shares
    chances = 0.5 + 0.5 * np.tanh(sums / 2)
    return shares * (target - chances), shares * (chances * (1 - chances) + _NOVEL**2)


def _earliest_best(scores: Floats) -> int:
    return int((scores >= scores.max() * (1 - _TIE)).argmax())
