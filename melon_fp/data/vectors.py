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
    """Do as `factorize` does, for an array of numbers, bools or times, without a loop."""
    length, keys = len(values), _small_keys(values)
    first = np.full(length, length)
    np.minimum.at(first, keys, np.arange(length))
    rows = np.sort(first[first < length])
    places = np.empty(length, np.int64)
    places[keys[rows]] = np.arange(len(rows))
    return Coded(values[rows], places.take(keys))


def _small_keys(values: Array) -> Ints:
    """Return numbers below the array's length that are equal just where its values are."""
    if values.dtype.kind in "iub" and len(values):
        keys = values.astype(np.int64, copy=False)
        if keys.min() >= 0 and keys.max() < len(values):
            return keys
    return np.searchsorted(np.unique(values), values)
