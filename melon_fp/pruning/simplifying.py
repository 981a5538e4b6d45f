"""Merging subtrees whose leaves agree."""

from typing import TypeVar

import numpy as np

from melon_fp.pruning.cutting import cut_all
from melon_fp.tree.nodes import Tree
from melon_fp.tree.packing import pack

Y = TypeVar("Y")


def simplify(tree: Tree[Y]) -> Tree[Y]:
    """Replace each subtree whose leaves all have one label with a leaf of that label.

    Complete rows with known categories keep their predictions. Probabilities get coarser, so a row
    with a gap may change its label, which is why nothing calls this for you.

    >>> from melon_fp import Leaf, ThresholdSplit
    >>> simplify(ThresholdSplit("x", 0.5, (Leaf("yes"), Leaf("yes"))))
    Leaf('yes')
    """
    packed = pack(tree)
    agreed = packed.statistics.target.tolist()
    first, widths = packed.first.tolist(), packed.tests.width.tolist()
    for node in packed.tests.width.nonzero()[0][::-1].tolist():  # Children come after parents.
        below = agreed[first[node] : first[node] + widths[node]]
        agreed[node] = below[0] if below.count(below[0]) == len(below) else None
    labels = np.array(agreed, float)  # After an edit, they need not be the splits' own.
    return cut_all(tree, ~np.isnan(labels), labels)
