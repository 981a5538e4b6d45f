"""The order in which a node tries features under `max_features`.

A node's seed follows from its path alone, so batches, threads and row order cannot change it.
"""

from collections.abc import Iterable
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from melon_fp.arrays import Flags, Indices, Ints
from melon_fp.tiers import InPlaceKernel

Seeds: TypeAlias = NDArray[np.uint64]


def root_seeds(seeds: Iterable[int]) -> Seeds:
    """Return the seed of each tree's root."""
    return _draw(np.array([seed % 2**64 for seed in seeds], np.uint64), np.zeros(1, np.int64))


def child_seeds(parents: Seeds, branches: Ints) -> Seeds:
    """Return the seed of each child, from its parent's seed and its branch."""
    return _draw(~parents, branches)


def feature_orders(seeds: Seeds, width: int) -> Seeds:
    """Return nodes × turns: the columns, shuffled by each node's seed."""
    # Numbers that end in their own column sort far faster than their order can be found.
    column_bits = np.uint64(2 ** width.bit_length() - 1)
    keys = _draw(seeds[:, None], np.arange(width))
    keys &= ~column_bits
    keys |= np.arange(width, dtype=np.uint64)
    keys.sort()
    keys &= column_bits
    return keys


@InPlaceKernel
def draw_features(
    ranks: Indices,
    rows: Indices,
    bounds: Ints,
    nodes: Ints,
    orders: Seeds,
    count: int,
    drawn: Flags,
) -> None:
    """Mark each node's first `count` features if they vary there, or else the next that does."""
    for i in range(len(nodes)):
        own, varying = rows[bounds[nodes[i]] : bounds[nodes[i] + 1]], False
        for turn in range(len(ranks)):
            if turn >= count and varying:
                break
            column = orders[i, turn]
            for row in own:
                if ranks[column, row] != ranks[column, own[0]]:
                    drawn[column, i] = varying = True
                    break


def _draw(seeds: Seeds, positions: Ints) -> Seeds:
    """Return the output at each position of a SplitMix64 stream."""
    state = seeds + (positions.astype(np.uint64) + 1) * np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        state ^= state >> shift
        state *= factor
    state ^= state >> 31
    return state
