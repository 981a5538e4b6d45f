"""The one sort that kernels need. numba's own takes seconds to compile."""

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
