"""The order in which a node tries features under `max_features`.

A node's seed follows from its path alone, so batches, threads and row order cannot change it.
"""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from melon_fp.arrays import Ints

Seeds: TypeAlias = NDArray[np.uint64]


def root_seed(seed: int) -> Seeds:
    """Return the seed of the root."""
    return _draw(np.array([int(seed) % 2**64], np.uint64), np.zeros(1, np.int64))


def child_seeds(parents: Seeds, branches: Ints) -> Seeds:
    """Return the seed of each child, from its parent's seed and its branch."""
    return _draw(~parents, branches)


def turns(seeds: Seeds, width: int) -> Seeds:
    """Return columns × nodes of numbers, distinct at each node. The lowest is tried first."""
    return _draw(seeds, np.arange(width)[:, None])


def _draw(seeds: Seeds, positions: Ints) -> Seeds:
    """Return the output at each position of a SplitMix64 stream."""
    state = seeds + (positions.astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        state = (state ^ (state >> np.uint64(shift))) * np.uint64(factor)
    return state
