"""A packed tree with fewer splits."""

from typing import TypeVar

import numpy as np
from attrs import evolve

from melon_fp.arrays import Flags, Ints
from melon_fp.tree.packed import Packed, Statistics, without_spare_combinations
from melon_fp.tree.routing import NO_BRANCH, Tests

Y = TypeVar("Y")


def keep_splits(packed: Packed[Y], splits: Flags) -> Packed[Y]:
    """Return the tree with only the marked splits, which must include their ancestors."""
    tests, statistics = packed.tests, packed.statistics
    kept = np.append(True, splits[packed.parent[1:]]).nonzero()[0]
    smaller = evolve(
        packed,
        tests=tests_at(tests, kept, splits[kept]),
        first=kept.searchsorted(packed.first[kept]),
        share=packed.share[kept],
        between=packed.between[kept],
        statistics=Statistics._make(part[kept] for part in statistics),
    )
    return without_spare_combinations(smaller)


def tests_at(tests: Tests, nodes: Ints, splits: Flags) -> Tests:
    """Return the tests of some nodes, of which those not marked in `splits` become leaves."""
    return tests._replace(
        column=np.where(splits, tests.column[nodes], -1),
        threshold=np.where(splits, tests.threshold[nodes], np.nan),
        coded=tests.coded[nodes] & splits,
        width=tests.width[nodes] * splits,
        start=tests.start[nodes],
        stop=np.where(splits, tests.stop[nodes], tests.start[nodes]),
        otherwise=np.where(splits, tests.otherwise[nodes], NO_BRANCH),
    )
