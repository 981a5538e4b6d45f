"""Labelling nodes by something other than their likeliest class."""

import math
from collections.abc import Hashable, Iterable, Mapping
from numbers import Real
from typing import Protocol, TypeVar

import numpy as np
from attrs import evolve

from melon_fp.arrays import Floats, Ints
from melon_fp.data.schema import Schema
from melon_fp.errors import OptionError, TreeError
from melon_fp.tree.nodes import Tree
from melon_fp.tree.packed import Packed
from melon_fp.tree.packing import pack
from melon_fp.tree.unpacking import unpack
from melon_fp.tree.voting import PROBABILITY_TOLERANCE, verdicts_of

Y = TypeVar("Y")


class Costs(Protocol):
    """A mapping from (true class, predicted class) to what that mistake costs."""

    def items(self) -> Iterable[tuple[tuple[Hashable, Hashable], float]]: ...


def relabel(tree: Tree[Y], *, positive: Y, cutoff: float) -> Tree[Y]:
    """Return a tree that predicts `positive` exactly where its probability is at least `cutoff`.

    Elsewhere it predicts the likeliest other class. A blend of leaves has no label of its own, so
    a row with a gap goes whole down the branch that had the largest share of it.

    >>> from melon_fp import ID3, datasets, grow, leaves
    >>> stump = grow(datasets.watermelon("2.0"), ID3(max_depth=1))
    >>> [leaf.label for leaf in leaves(relabel(stump, positive="是", cutoff=0.2))]
    ['是', '是', '否']
    """
    packed = pack(tree)
    classes, chances = packed.schema.classes, packed.statistics.distribution.copy()
    if not classes:
        raise TreeError("relabel needs classes, but this is a regression tree.")
    if positive not in classes:
        raise OptionError(f"positive is {positive!r}, but the classes are {list(classes)}.")
    if not isinstance(cutoff, Real) or not 0 <= float(cutoff) <= 1:
        raise OptionError(f"cutoff must be a probability from 0 to 1; got {cutoff!r}.")
    column = classes.index(positive)
    chances[:, column] = np.where(chances[:, column] >= cutoff - PROBABILITY_TOLERANCE, 2, -1)
    return unpack(with_labels(packed, verdicts_of(packed.schema, chances)))


def with_labels(packed: Packed[Y], targets: Floats) -> Packed[Y]:
    """Return the tree with other labels, and with every row stopping whole at one of them."""
    by_share: Ints = np.lexsort((-packed.share, packed.parent))  # Stable: the earliest wins a tie.
    share = np.zeros(len(by_share))
    share[by_share[np.diff(packed.parent[by_share], prepend=-2) > 0]] = 1.0
    return evolve(packed, share=share, statistics=packed.statistics._replace(target=targets))


def cost_matrix(schema: Schema[object], costs: Costs | None) -> Floats:
    """Return true × predicted classes of costs. A mistake that is not named costs 1."""
    classes = schema.classes
    matrix = 1 - np.eye(len(classes))
    if costs is None:
        return matrix
    if not classes or not isinstance(costs, Mapping):
        raise OptionError(
            "costs needs classes, and maps (true class, predicted class) to a number."
        )
    for pair, cost in costs.items():
        is_pair = isinstance(pair, tuple) and len(pair) == 2 and pair[0] != pair[1]
        if not (is_pair and all(label in classes for label in pair)):
            raise OptionError(
                f"costs names {pair!r}, but needs (true, predicted): two of {list(classes)}."
            )
        if not (isinstance(cost, Real) and 0 < float(cost) < math.inf):
            raise OptionError(f"The cost of {pair!r} must be a number above 0; got {cost!r}.")
        matrix[classes.index(pair[0]), classes.index(pair[1])] = cost
    return matrix
