"""Each cell as a whole number in the order of its column. The split search sees only these."""

from collections.abc import Iterator
from typing import cast

import numpy as np

from melon_fp.arrays import Flags, Floats, Indices, Ints, read_only
from melon_fp.data.table import Table, arrays, memo
from melon_fp.growth.by_key import sort_by
from melon_fp.parallel import in_threads, threads_for
from melon_fp.tiers import InPlaceKernel, helper

MISSING = 0

_CELLS_PER_BLOCK = 1 << 16
_ALL_BUT_SIGN = (1 << 63) - 1


def ranks_of(table: Table[object], threads: int) -> Indices:
    """Return columns × rows of ranks, made once and kept with the table.

    A gap is `MISSING`, and a category is its code plus 1. Other ranks may skip numbers.
    """
    kept = memo(table)
    if "ranks" not in kept:
        kept["ranks"] = _rank(table, threads)
    return read_only(cast(Indices, kept["ranks"]))


def _rank(table: Table[object], threads: int) -> Indices:
    cells = arrays(table).cells
    width, height = cells.shape
    ranks = np.empty(cells.shape, np.uint32)
    coded = np.array([bool(column.categories) for column in table.schema.columns], bool)
    row_mask = (1 << height.bit_length()) - 1
    step = max(1, _CELLS_PER_BLOCK // height)
    count_or_key, rank_sorted = _count_or_key[cells.size // 2], _rank_sorted[cells.size // 2]

    def rank_blocks(starts: Iterator[int]) -> None:
        keys = np.empty((min(step, width), height), np.int64)
        unsorted = np.empty(len(keys), np.int64)
        for block in (slice(start, start + step) for start in starts):
            values = cells[block]
            bits = values.view(np.int64)
            count = count_or_key(values, bits, coded[block], row_mask, ranks[block], keys, unsorted)
            keys[:count].sort()
            rank_sorted(values, unsorted[:count], row_mask, keys, ranks[block])

    in_threads(rank_blocks, range(0, width, step), threads_for(cells.size, threads))
    return ranks


@InPlaceKernel
def _count_or_key(
    cells: Floats,
    bits: Ints,
    coded: Flags,
    row_mask: int,
    ranks: Indices,
    keys: Ints,
    unsorted: Ints,
) -> int:
    """Rank the columns of close whole numbers outright. List the rest, with their sort keys.

    A key is a value's leading bits followed by its row, since numpy sorts plain integers several
    times as fast as it finds the order of floats.
    """
    count = 0
    for column in range(len(cells)):
        values = cells[column]
        base = -1.0 if coded[column] else _below_whole_numbers(values)
        if base == base:
            for row in range(len(values)):
                ranks[column, row] = int(values[row] - base) if values[row] > base else MISSING
            continue
        for row in range(len(values)):
            key = bits[column, row] ^ ((bits[column, row] >> 63) & _ALL_BUT_SIGN)
            key = 0 if values[row] == 0 else key if values[row] == values[row] else _ALL_BUT_SIGN
            keys[count, row] = (key & ~row_mask) | row
        unsorted[count] = column
        count += 1
    return count


@helper
def _below_whole_numbers(values: Floats) -> float:
    """Return one less than the least value if all are whole and close together, else NaN."""
    low, high = np.inf, -np.inf
    for row in range(len(values)):
        value = values[row]
        if value == value:
            if abs(value) > 1e15 or value != int(value):
                return np.nan
            low, high = min(low, value), max(high, value)
    return low - 1 if high - low <= len(values) else np.nan


@InPlaceKernel
def _rank_sorted(cells: Floats, columns: Ints, row_mask: int, keys: Ints, ranks: Indices) -> None:
    """Number the distinct values of each column, given its sorted keys."""
    for i in range(len(columns)):
        values, order, ranked = cells[columns[i]], keys[i], ranks[columns[i]]
        rank = start = 0
        for stop in range(1, len(order) + 1):
            leading = order[start] | row_mask
            if stop < len(order) and order[stop] <= leading:
                continue
            if stop == start + 1 and leading != _ALL_BUT_SIGN:
                rank += 1
                ranked[order[start] & row_mask] = rank
            else:
                rank = _rank_run(values, order[start:stop], row_mask, rank, ranked)
            start = stop


@helper
def _rank_run(values: Floats, run: Ints, row_mask: int, rank: int, ranked: Indices) -> int:
    """Rank rows whose leading bits agree by their whole values, and return the last rank."""
    in_order = True
    for i in range(len(run)):
        run[i] &= row_mask
        in_order &= not (i > 0 and values[run[i]] < values[run[i - 1]])
    if not in_order:
        sort_by(run, values)
    previous = np.nan
    for i in range(len(run)):
        value = values[run[i]]
        rank += int(value == value and value != previous)
        ranked[run[i]] = rank if value == value else MISSING
        previous = value
    return rank
