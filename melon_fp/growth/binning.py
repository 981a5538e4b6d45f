"""A table's cells as a few bins a column, for the many trees of boosting."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from melon_fp.arrays import Flags, Floats, Ints, bounds_of
from melon_fp.growth.job import Job
from melon_fp.growth.ranks import MISSING

MOST_BINS = 255
# A budget of leaves keeps a histogram for each.
_MOST_KEPT = 1 << 24
_WEIGHT_STEPS = 1 << 20


class Binned(NamedTuple):
    """Each cell's bin. In every column, bin `MISSING` holds the gaps."""

    by_row: NDArray[np.uint8]  # rows × columns
    by_column: NDArray[np.uint8]
    starts: Ints  # by column: where its bins start among all
    low: Floats  # the least value in each bin
    high: Floats


def binned(job: Job[object], max_bins: int) -> Binned | None:
    """Return the table in bins, or None if the recipe needs more than histograms."""
    recipe, (width, size) = job.recipe, job.cells.shape
    is_plain = job.settings.binary and job.settings.learn and recipe.thresholds == "midpoint"
    is_small = (
        job.levels.max(initial=0) <= MOST_BINS
        and (recipe.max_leaf_nodes or 1) * width * MOST_BINS <= _MOST_KEPT
    )
    if (
        not (width and is_plain and is_small)
        or recipe.min_cases
        or recipe.collapse
        or recipe.max_terms > 1
    ):
        return None
    codes, lows, highs = np.empty((width, size), np.uint8), [], []
    # Whole numbers add up alike in any order of the rows.
    weights = np.ceil(job.weights / job.weights.max() * _WEIGHT_STEPS)
    for column, (ranks, cells) in enumerate(zip(job.ranks, job.cells, strict=True)):
        masses = np.bincount(ranks, weights, 1 + job.levels[column]).astype(float, copy=False)
        value_of, masses[MISSING] = np.full(len(masses), np.nan), 0
        value_of[ranks] = cells
        held = np.arange(1, len(masses)) if job.levels[column] else (masses > 0).nonzero()[0]
        is_first, is_last = np.ones((2, len(held)), bool)
        if not job.levels[column] and len(held) > max_bins:
            is_first[1:] = is_last[:-1] = _bin_ends(masses[held], max_bins)
        bin_of = np.full(len(masses), MISSING, np.uint8)
        bin_of[held] = is_first.cumsum()
        bin_of.take(ranks, out=codes[column])
        lows.append(np.append(np.nan, value_of[held[is_first]] + 0.0))
        highs.append(np.append(np.nan, value_of[held[is_last]] + 0.0))
    starts = bounds_of(np.array([*map(len, lows)]))
    return Binned(codes.T.copy(), codes, starts, np.concatenate(lows), np.concatenate(highs))


def _bin_ends(masses: Floats, max_bins: int) -> Flags:
    """Say after which of the values, but for the last, a bin ends.

    Bins narrow towards both ends, by the cosine, since a tail's few rows differ most. A common
    value counts for only two of the widest bins: enough to be alone in one, and the other values
    get the rest.
    """
    while masses.max() > 1.05 * (enough := masses.sum() * np.pi / max_bins):
        masses = np.minimum(masses, enough)
    middles = masses.cumsum() - masses / 2
    shares = (1 - np.cos(np.arange(1, max_bins) * np.pi / max_bins)) / 2
    is_first = np.zeros(len(masses) + 1, bool)
    is_first[middles.searchsorted(shares * masses.sum())] = True
    return is_first[1:-1]
