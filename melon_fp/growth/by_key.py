"""Sorting and summing by key, for kernels. numba's own sort takes seconds to compile."""

import numpy as np
from numpy.typing import NDArray

from melon_fp.arrays import F, Floats, Ints, read_only
from melon_fp.tiers import InPlaceKernel, helper


@helper
def sort_by(items: Ints, keys: Floats) -> None:
    """Sort `items` in place by `keys[item]`, then by item (Shell's method)."""
    gap = len(items)
    while gap > 1:
        gap = max(1, gap * 3 // 8) | 1
        for i in range(gap, len(items)):
            item, at = items[i], i
            while at >= gap and (keys[items[at - gap]], items[at - gap]) > (keys[item], item):
                items[at] = items[at - gap]
                at -= gap
            items[at] = item


@helper
def add_exactly(total: tuple[F, F], value: F) -> tuple[F, F]:
    """Add to a sum that carries its rounding error, so that the order of rows never shows."""
    rounded = total[0] + value
    added = rounded - total[0]
    return rounded, total[1] + ((total[0] - (rounded - added)) + (value - added))


@helper
def sum_by(
    keys: NDArray[np.integer], values: Floats, sums: Floats, errors: Floats, sizes: Ints | None
) -> None:
    """Sum the values of each key, and perhaps count them, from 0. Negative keys are left out.

    `errors` is set to what the sums miss by rounding.
    """
    for key in range(len(sums)):
        errors[key] = 0.0
    if len(sums) == 2:  # Sums that stay out of memory are several times as quick.
        first, second, firsts, seconds = (0.0, 0.0), (0.0, 0.0), 0, 0
        for i in range(len(keys)):
            first = add_exactly(first, values[i] * (keys[i] == 0))
            second = add_exactly(second, values[i] * (keys[i] == 1))
            firsts, seconds = firsts + int(keys[i] == 0), seconds + int(keys[i] == 1)
        (sums[0], errors[0]), (sums[1], errors[1]) = first, second
        if sizes is not None:
            sizes[0], sizes[1] = firsts, seconds
    for i in range(0 if len(sums) == 2 else len(keys)):
        if keys[i] >= 0:
            at = np.uint32(keys[i])
            sums[at], errors[at] = add_exactly((sums[at], errors[at]), values[i])
            if sizes is not None:
                sizes[at] += 1
    for key in range(len(sums)):
        sums[key], errors[key] = add_exactly((sums[key], 0.0), errors[key])


def exact_sums(keys: Ints, values: Floats, count: int) -> Floats:
    """Return the sum of the values of each of `count` keys, above what it misses by rounding."""
    sums = np.zeros((2, count))
    _sum_by[len(keys) // 4](keys, read_only(values.view()), *sums)
    return sums


@InPlaceKernel
def _sum_by(keys: Ints, values: Floats, sums: Floats, errors: Floats) -> None:
    sum_by(keys, values, sums, errors, None)
