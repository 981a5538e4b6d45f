"""A column as it arrives, before it is encoded, and how to find its distinct values."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import count
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from melon_fp.arrays import Flags, Ints

Array: TypeAlias = NDArray[np.generic]


class Coded(NamedTuple):
    """A column whose row `i` holds `values[codes[i]]`, or nothing where the code is -1.

    The values stand in order of first appearance.
    """

    values: Sequence[object] | Array
    codes: Ints


Vector: TypeAlias = Coded | Sequence[object] | Array


def with_gaps(known: Array, missing: Flags) -> Coded:
    """Return the column that holds the `known` values in turn, wherever it is not `missing`."""
    return Coded(known, np.where(missing, -1, np.cumsum(~missing) - 1))


def factorize(values: Sequence[object]) -> Coded:
    """Return the distinct values, which must be hashable, and each row's place among them."""
    places: defaultdict[object, int] = defaultdict(count().__next__)
    codes = np.fromiter(map(places.__getitem__, values), np.int64, len(values))
    return Coded(list(places), codes)


def factorize_array(values: Array) -> Coded:
    """Do as `factorize` does, by sorting an array of numbers, bools or times."""
    distinct = np.unique(values)
    ranks = np.searchsorted(distinct, values)
    first = np.full(len(distinct), len(values))
    np.minimum.at(first, ranks, np.arange(len(values)))
    order = np.argsort(first)
    return Coded(list(distinct[order]), np.argsort(order)[ranks])
