"""Ordering a column's many categories by their effect, in bands that differ beyond chance.

Given hundreds of categories, a split can fit any labels. So each row is scored by the *other*
rows of its category, and only what those scores foretell is kept.
"""

import math
from typing import NamedTuple

import numpy as np

from melon_fp.arrays import Floats, Ints

# How many cases of no effect a category's mean is blended with.
_LEAST_PRIOR, _MOST_PRIOR = 1.0, 50.0
# What a cut's squared z-score must reach, beyond the best that chance gives in so many tries.
_MARGIN = 6.0


class Observations(NamedTuple):
    """The rows that have a category in one column."""

    codes: Ints
    weights: Floats  # in cases of the mean weight
    cases: Floats
    categories: int

    def by_category(self, values: Floats) -> Floats:
        """Add up one value per row."""
        return np.asarray(np.bincount(self.codes, values, self.categories), np.float64)


class Bands(NamedTuple):
    """Band numbers, which rise with the effect."""

    of_category: Ints
    of_row: Ints  # the band of its category had the row not been there


def effects_on(seen: Observations, residuals: Floats, contexts: Floats) -> list[Bands]:
    """Return bands for each row of residuals that the categories foretell.

    Categories may also differ only in how another column acts. The context under which the first
    residuals agree most is tried too.
    """
    found = [_bands(seen, each, len(residuals)) for each in residuals]
    if len(contexts):
        context = max(contexts, key=lambda context: _agreement(seen, residuals[0] * context))
        found.append(_bands(seen, residuals[0] * context, len(contexts)))
    return [bands for bands in found if bands]


def _bands(seen: Observations, residuals: Floats, tries: int) -> Bands | None:
    """Return the bands, unless there is only one. `tries` is how many residuals are on trial."""
    residuals = residuals - np.average(residuals, weights=seen.weights)
    sums, sizes = seen.by_category(seen.weights * residuals), seen.by_category(seen.weights)
    unit = seen.weights / seen.cases
    prior = _prior(seen, residuals, sums, sizes)
    scores = (sums[seen.codes] - unit * residuals) / (sizes[seen.codes] - unit + prior)
    order = scores.argsort(kind="stable")
    bar = _MARGIN + 2 * math.log(tries * np.count_nonzero(sizes))
    edges = _edges(scores[order], residuals[order], seen.weights[order], unit[order], bar)
    if not len(edges):
        return None
    return Bands(edges.searchsorted(sums / (sizes + prior)), edges.searchsorted(scores))


def _agreement(seen: Observations, residuals: Floats) -> float:
    """Return a quick measure of how alike the residuals are within categories, 0 by chance."""
    weighed = seen.weights * (residuals - np.average(residuals, weights=seen.weights))
    sizes = np.maximum(seen.by_category(seen.weights), 1)
    squares = seen.by_category(weighed**2 / seen.cases)
    pairs = (seen.by_category(weighed) ** 2 - squares) / sizes
    return float(pairs.sum() / (squares.sum() or 1))


def _prior(seen: Observations, residuals: Floats, sums: Floats, sizes: Floats) -> float:
    """Return the variance within categories over that between them, by the method of moments."""
    unit, held = seen.weights / seen.cases, sizes > 0
    products = sums**2 - seen.by_category(seen.weights * unit * residuals**2)
    pairs = sizes**2 - seen.by_category(seen.weights * unit)
    between = (products[held] / sizes[held]).sum() / max((pairs[held] / sizes[held]).sum(), 1)
    within = np.average(residuals**2, weights=seen.weights) - between
    ratio = within / between if between > 0 else np.inf
    return float(np.clip(ratio, _LEAST_PRIOR, _MOST_PRIOR))


def _edges(scores: Floats, residuals: Floats, weights: Floats, unit: Floats, bar: float) -> Floats:
    """Cut sorted scores again and again, wherever the residuals rise by more than the bar."""
    edges, pending = [], [(0, len(scores))]
    while pending:
        start, stop = pending.pop()
        span = slice(start, stop)
        if scores[start] == scores[stop - 1]:
            continue
        rises = _rises(residuals[span], weights[span], unit[span]) * (np.diff(scores[span]) > 0)
        if rises.max() > bar:
            cut = start + 1 + int(rises.argmax())
            edges.append((scores[cut - 1] + scores[cut]) / 2)
            pending += [(start, cut), (cut, stop)]
    return np.sort(edges)


def _rises(residuals: Floats, weights: Floats, unit: Floats) -> Floats:
    """Return at each cut the squared z-score of the rise in the mean, and 0 for a fall.

    A fall is only the echo of leaving a row out: that lowers the score of a high one.
    """
    residuals = residuals - residuals[0]  # So that equal ones give exactly 0.
    residuals -= np.average(residuals, weights=weights)
    below = weights.cumsum()[:-1] / weights.sum()
    squares = (weights * unit * residuals**2).cumsum()
    # The pooled variance alone would trust two rows of a rare class, and each side's own
    # variance alone would trust a side with none.
    pooled = below * (1 - below) * squares[-1]
    own = (1 - below) ** 2 * squares[:-1] + below**2 * (squares[-1] - squares[:-1])
    shortfall = np.minimum((weights * residuals).cumsum()[:-1], 0)
    return np.asarray(2 * shortfall**2 / np.maximum(pooled + own, np.finfo(float).tiny))
