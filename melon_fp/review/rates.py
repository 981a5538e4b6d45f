"""What groups of weighted rows say of a rate or a mean: its interval, and whether it moved."""

from math import erfc, sqrt
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from melon_fp.arrays import Floats

LEVEL = 0.05
_Z = NormalDist().inv_cdf(1 - LEVEL / 2)
# A group may be empty. What cannot be known of it is NaN.
quietly = np.errstate(all="ignore")


class Sums(NamedTuple):
    """For each group, sums over its rows of a weight w and an outcome y."""

    rows: Floats
    w: Floats
    wy: Floats
    ww: Floats
    wwy: Floats
    wwyy: Floats


class Estimate(NamedTuple):
    """A weighted mean, its sampling variance, and the number of unweighted rows it is worth."""

    mean: Floats
    variance: Floats
    size: Floats


@quietly
def mean_of(sums: Sums) -> Estimate:
    """Return each group's mean, with the sandwich variance and Kish's effective size."""
    mean = sums.wy / sums.w
    squares = np.maximum(sums.wwyy - 2 * mean * sums.wwy + mean**2 * sums.ww, 0)
    return Estimate(mean, squares / sums.w**2, sums.w**2 / sums.ww)


@quietly
def rate_of(sums: Sums) -> Estimate:
    """Do as `mean_of` does for outcomes of 0 and 1. Heavy weights on a rare one shrink the size."""
    rate, variance, size = mean_of(sums)
    spread = rate * (1 - rate)
    is_mixed = (spread > 1e-12) & (variance > 0)
    return Estimate(rate, variance, np.where(is_mixed, np.minimum(size, spread / variance), size))


def share_of(sums: Sums) -> Estimate:
    """Return each group's share of the weight, which is the rate of being in it."""
    rows, w, _, ww, _, _ = (np.full_like(part, part.sum()) for part in sums)
    return rate_of(Sums(rows, w, sums.w, ww, sums.ww, sums.ww))


@quietly
def wilson_interval(estimate: Estimate) -> tuple[Floats, Floats]:
    """Return the ends of the score interval of each rate."""
    rate, pull = estimate.mean, _Z**2 / estimate.size
    middle, reach = rate + pull / 2, np.sqrt(pull * rate * (1 - rate) + pull**2 / 4)
    low, high = (middle - reach) / (1 + pull), (middle + reach) / (1 + pull)
    return np.clip(low, 0, rate), np.clip(high, rate, 1)


@quietly
def student_interval(estimate: Estimate) -> tuple[Floats, Floats]:
    """Return the ends of the t interval of each mean, which takes two rows."""
    variance, freedom = _unbiased(estimate)
    reach = np.sqrt(variance * freedom * np.expm1((_Z / _wallace(freedom)) ** 2 / freedom))
    return estimate.mean - reach, estimate.mean + reach


@quietly
def rates_differ(one: Estimate, other: Estimate) -> Floats:
    """Return the p-values of G-tests with Yates's correction, which hold for small counts too."""
    pooled = (one.mean * one.size + other.mean * other.size) / (one.size + other.size)
    excess = (one.mean - pooled) * one.size
    excess = np.sign(excess) * np.maximum(np.abs(excess) - 0.5, 0)
    expected = np.array([size * p for size in (one.size, other.size) for p in (pooled, 1 - pooled)])
    seen = expected + np.outer([1, -1, -1, 1], excess)
    g = 2 * np.where(seen <= 0, 0, seen * np.log(seen / expected)).sum(axis=0)
    return _two_sided(np.sqrt(np.maximum(g, 0)))


@quietly
def means_differ(one: Estimate, other: Estimate) -> Floats:
    """Return the p-values of Welch's t-tests, with the smaller group's degrees of freedom."""
    (first, m), (second, n) = _unbiased(one), _unbiased(other)
    freedom, change = np.minimum(m, n), (one.mean - other.mean) ** 2
    # A group that never varied might have, by one row. Rounding is no change.
    squared = np.fmin(change / (first + second), (freedom + 1) ** 2)
    squared[change <= 1e-18 * one.mean**2] = 0
    return _two_sided(_wallace(freedom) * np.sqrt(freedom * np.log1p(squared / freedom)))


@quietly
def stability_terms(one: Estimate, other: Estimate) -> Floats:
    """Return each share's part of the population stability index. An empty one has half a row."""
    first, second = (
        np.where(own.mean > 0, own.mean, np.minimum(0.5 / own.size, rest.mean))
        for own, rest in [(one, other), (other, one)]
    )
    return np.where(first == second, 0, (second - first) * np.log(second / first))


def _unbiased(estimate: Estimate) -> tuple[Floats, Floats]:
    freedom = np.where(estimate.size > 1.5, estimate.size - 1, np.nan)
    return estimate.variance * estimate.size / freedom, freedom


def _wallace(freedom: Floats) -> Floats:
    """Return the factor in Wallace's normal approximation to t, which spares us SciPy."""
    return (8 * freedom + 1) / (8 * freedom + 3)


def _two_sided(z: Floats) -> Floats:
    return np.array([erfc(each / sqrt(2)) for each in z.tolist()])
