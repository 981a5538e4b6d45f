"""Collapsing (Quinlan, 1993): a subtree that makes no fewer training errors than a leaf is one."""

from typing import TypeVar

import numpy as np

from melon_fp.arrays import Flags, Floats, Ints
from melon_fp.tiers import Kernel
from melon_fp.tree.packed import Packed
from melon_fp.tree.trimming import keep_splits

Y = TypeVar("Y")

_CASES_SAVED = 1e-3


def collapse(packed: Packed[Y], case: float) -> Packed[Y]:
    """Return the tree without such subtrees. A regression tree counts no errors, and stays."""
    tests, statistics = packed.tests, packed.statistics
    if not packed.schema.classes:
        return packed
    errors = statistics.weight / case * (1 - statistics.distribution.max(axis=1))
    return keep_splits(packed, _useful_splits[len(errors)](packed.parent, tests.width, errors))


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
