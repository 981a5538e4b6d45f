"""Sorting and summing by key, for kernels. numba's own sort takes seconds to compile."""

import numpy as np
from numpy.typing import NDArray

from melon_fp.arrays import Floats, Ints
from melon_fp.tiers import helper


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
def sum_by(keys: NDArray[np.integer], values: Floats, sums: Floats, sizes: Ints | None) -> None:
    """Sum the values of each key, and perhaps count them, from 0. Negative keys are left out."""
    if len(sums) == 2:  # Sums that stay out of memory are several times as quick.
        first, second, firsts, seconds = 0.0, 0.0, 0, 0
        for i in range(len(keys)):
            first, firsts = first + values[i] * (keys[i] == 0), firsts + int(keys[i] == 0)
            second, seconds = second + values[i] * (keys[i] == 1), seconds + int(keys[i] == 1)
        sums[0], sums[1] = first, second
        if sizes is not None:
            sizes[0], sizes[1] = firsts, seconds
        return
    for i in range(len(keys)):
        if keys[i] >= 0:
            sums[np.uint32(keys[i])] += values[i]
            if sizes is not None:
                sizes[np.uint32(keys[i])] += 1
