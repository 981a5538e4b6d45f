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
_DIGITS = 12


class Observations(NamedTuple):
    """The rows that have a category in one column."""

    codes: Ints
    weights: Floats  # in cases of the mean weight
    cases: Floats
    categories: int

    @property
    def unit(self) -> Floats:
        """The weight of one case of each row."""
        return self.weights / self.cases

    def by_category(self, values: Floats) -> Floats:
        """Add up one value per row."""
        return np.asarray(np.bincount(self.codes, values, self.categories), np.float64)


class Bands(NamedTuple):
    """Band numbers, which rise with the effect."""

    of_category: Ints
    of_row: Ints  # the band of its category had the row not been there


def effects_on(seen: Observations, residuals: Floats, contexts: Floats) -> list[Bands]:
    """Return bands for each row of residuals that the categories foretell.

    Residuals lie between -1 and 1. Categories may also differ only in how another column acts, so
    the context under which the first residuals agree most is tried too.
    """
    found = [_bands(seen, each, len(residuals)) for each in residuals]
    if len(contexts):
        context = max(contexts, key=lambda context: _agreement(seen, residuals[0] * context))
        found.append(_bands(seen, residuals[0] * context, len(contexts)))
    return [bands for bands in found if bands]


def share_foretold(seen: Observations, residuals: Floats) -> float:
    """Return how much of all the residuals' variance the other rows of each category explain."""
    others = np.maximum(seen.by_category(seen.weights)[seen.codes] - seen.unit, seen.unit)
    missed = 0.0
    for each in residuals:
        said = (seen.by_category(seen.weights * each)[seen.codes] - seen.unit * each) / others
        missed += float(seen.weights @ (each - said) ** 2)
    total = float((residuals**2).sum(axis=0) @ seen.weights)
    return 1 - missed / total if total else 0.0


def _bands(seen: Observations, residuals: Floats, tries: int) -> Bands | None:
    """Return the bands, unless there is only one. `tries` is how many residuals are on trial."""
    residuals = residuals - np.average(residuals, weights=seen.weights)
    sums, sizes = seen.by_category(seen.weights * residuals), seen.by_category(seen.weights)
    within, between = _variances(seen, residuals, sums, sizes)
    prior = np.clip(within / between if between > 0 else np.inf, _LEAST_PRIOR, _MOST_PRIOR)
    others = np.maximum(sizes[seen.codes] - seen.unit, 0)
    # Unrounded, the last digits of a score would betray the row that was left out.
    scores = ((sums[seen.codes] - seen.unit * residuals) / (others + prior)).round(_DIGITS)
    errors = np.sqrt(within * others) / (others + prior) + 10.0**-_DIGITS
    rows = np.array([scores, errors, residuals, seen.weights, seen.unit])[
        :, scores.argsort(kind="stable")
    ]
    edges = _edges(rows, _MARGIN + 2 * math.log(tries * np.count_nonzero(sizes)))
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


def _variances(
    seen: Observations, residuals: Floats, sums: Floats, sizes: Floats
) -> tuple[float, float]:
    """Return the variance within categories and that between them, by the method of moments."""
    held = sizes > 0
    products = sums**2 - seen.by_category(seen.weights * seen.unit * residuals**2)
    pairs = sizes**2 - seen.by_category(seen.weights * seen.unit)
    between = (products[held] / sizes[held]).sum() / max((pairs[held] / sizes[held]).sum(), 1)
    return max(0.0, float(np.average(residuals**2, weights=seen.weights) - between)), between


class _Rows(NamedTuple):
    """A run of rows in the order of their scores."""

    scores: Floats
    errors: Floats  # the standard error of each score
    residuals: Floats
    weights: Floats
    unit: Floats


def _edges(table: Floats, bar: float) -> Floats:
    """Cut the fields of `_Rows` again and again, wherever the residuals rise beyond the bar."""
    edges, pending = [], [table]
    while pending:
        rows = _Rows(*(part := pending.pop()))
        if rows.scores[0] == rows.scores[-1]:
            continue
        residuals = rows.residuals - rows.residuals[0]  # So that equal ones give exactly 0.
        rows = rows._replace(residuals=residuals - np.average(residuals, weights=rows.weights))
        cut = _steepest(rows)
        edge = (rows.scores[cut - 1] + rows.scores[cut]) / 2
        if _evidence(rows, edge) > bar:
            edges.append(edge)
            pending += [part[:, :cut], part[:, cut:]]
    return np.sort(edges)


def _steepest(rows: _Rows) -> int:
    """Return the cut between two scores at which the mean rises most surely."""
    below, above = rows.weights.cumsum()[:-1], rows.weights[::-1].cumsum()[-2::-1]
    rises = -(rows.weights * rows.residuals).cumsum()[:-1] * np.sqrt(1 / below + 1 / above)
    return 1 + int(np.where(np.diff(rows.scores) > 0, rises, -np.inf).argmax())


def _evidence(rows: _Rows, edge: float) -> float:
    """Return the squared z-score of the rise at an edge, and 0 for a fall.

    A score within its error of the edge counts on both sides. A sharp edge could be slipped
    between two categories, and leaving a row out would then change nothing.
    """
    sides = ((rows.scores - edge) / rows.errors).clip(-1, 1)
    sides -= np.average(sides, weights=rows.weights)
    rise = max(0.0, float((rows.weights * sides) @ rows.residuals))
    # The pooled variance alone would trust two rows of a rare class, and each row's own would
    # trust a side that has none.
    squares = rows.residuals**2
    squares = (squares + np.average(squares, weights=rows.weights)) / 2
    return rise and rise**2 / float((rows.weights * rows.unit * sides**2) @ squares)
