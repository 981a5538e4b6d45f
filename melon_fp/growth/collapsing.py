"""Collapsing (Quinlan, 1993): a subtree that makes no fewer training errors than a leaf is one."""

from typing import TypeVar

import numpy as np
from attrs import evolve

from melon_fp.arrays import Flags, Floats, Ints
from melon_fp.tiers import Kernel
from melon_fp.tree.packed import Packed, Statistics, without_spare_combinations
from melon_fp.tree.routing import NO_BRANCH, Tests

Y = TypeVar("Y")

_CASES_SAVED = 1e-3


def collapse(packed: Packed[Y], case: float) -> Packed[Y]:
    """Return the tree without such subtrees. A regression tree counts no errors, and stays."""
    tests, statistics = packed.tests, packed.statistics
    if not packed.schema.classes:
        return packed
    errors = statistics.weight / case * (1 - statistics.distribution.max(axis=1))
    return keep_splits(packed, _useful_splits[len(errors)](packed.parent, tests.width, errors))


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


@Kernel
def _useful_splits(parent: Ints, width: Ints, errors: Floats) -> Flags:
    """Mark the splits whose leaves save errors, as those of all their ancestors do."""
    below, useful = np.zeros(len(parent)), np.zeros(len(parent), np.bool_)
    for node in range(len(parent) - 1, 0, -1):
        below[parent[node]] += below[node] if width[node] else errors[node]
    for node in range(len(parent)):
        saves = width[node] > 0 and below[node] < errors[node] - _CASES_SAVED
        useful[node] = saves and (node == 0 or useful[parent[node]])
    return useful
