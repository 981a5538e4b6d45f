"""A column as it arrives, before it is encoded, and how to find its distinct values."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import count
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from melon_fp.arrays import Flags, Ints

Array: TypeAlias = NDArray[np.generic]

# From here on, a 64-bit float no longer holds every whole number.
EXACT_UP_TO = 2.0**53
# Whole numbers below this are looked up in a table, however few of them there are.
SMALL = 2**16


class Coded(NamedTuple):
    """A column whose row `i` holds `values[codes[i]]`, or nothing where the code is -1.

    The values stand in order of first appearance.
    """

    values: Sequence[object] | Array
    codes: Ints


Vector: TypeAlias = Coded | Sequence[object] | Array


class Numbers(NamedTuple):
    """Columns whose values are cells as they stand: rows × columns, and where each place is."""

    in_block: range | Mapping[int, int]
    block: Array


def are_exact(numbers: Array) -> bool:
    """Return whether some numbers are all too small to be rounded by a 64-bit float."""
    low, high = np.fmin.reduce(numbers, axis=None), np.fmax.reduce(numbers, axis=None)
    return not (low <= -EXACT_UP_TO or high >= EXACT_UP_TO)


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
    length, (keys, size) = len(values), _small_keys(values)
    first = np.full(size, length)
    np.minimum.at(first, keys, np.arange(length))
    rows = np.sort(first[first < length])
    places = np.empty(size, np.int64)
    places[keys[rows]] = np.arange(len(rows))
    return Coded(values[rows], places.take(keys))


def _small_keys(values: Array) -> tuple[Ints, int]:
    """Return small numbers that are equal just where the values are, and a bound on them."""
    if values.dtype.kind in "fiub" and len(values):
        low, high = float(np.fmin.reduce(values)), float(np.fmax.reduce(values))
        if low >= 0 and high < max(len(values), SMALL):
            size = int(high) + 2  # The last key is for gaps.
            if values.dtype.kind != "f":
                return values.astype(np.int64, copy=False), size
            filled = np.fmin(values, size - 1, dtype=np.float64)
            if ((keys := filled.astype(np.int64)) == filled).all():
                return keys, size
    distinct = np.unique(values)
    return np.searchsorted(distinct, values), len(distinct)


def values_at(vector: Vector, rows: Ints) -> Sequence[object]:
    """Return the values in some rows, none of which is a gap."""
    if isinstance(vector, Coded):
        return values_at(vector.values, vector.codes[rows])
    return [vector[row] for row in rows.tolist()]
