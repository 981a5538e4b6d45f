"""Tallies by bucket: of whole columns at first, and then of the insides of a few buckets."""

import math
from collections.abc import Sequence
from functools import partial
from operator import add
from typing import NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from melon_fp.arrays import Flags, Floats, Indices, Ints, bounds_of
from melon_fp.data.schema import Column
from melon_fp.data.table import Table, arrays, memo
from melon_fp.folding.part import Ask, Reach
from melon_fp.folding.sums import Units, addends_of
from melon_fp.growth.buckets import ENTRY, HALF, Addends
from melon_fp.growth.gain import CLASSES, COUNT, MASS
from melon_fp.tiers import InPlaceKernel, Kernel, helper

# About how many numbers one answer may hold. This bounds memory and traffic.
ANSWER_SIZE = 1 << 21
_MOST_BUCKETS, _FEWEST_BUCKETS = 1024, 16
_GAP_BUCKET = -1
_BLOCK = 512


class Bins(NamedTuple):
    """Tallies of the entries that lie between two values, in order of column, node and value.

    The gaps come first, with bounds of NaN. A bin whose bounds are equal holds one value.
    """

    column: Ints
    node: Ints
    low: Floats
    high: Floats
    tally: Floats  # bins × tally rows

    def take(self, bins: Ints) -> "Bins":
        """Return some of the bins."""
        return Bins._make(part.take(bins, axis=0) for part in self)


class Grid(NamedTuple):
    """A column's buckets, which cover all values."""

    low: Floats
    high: Floats
    is_ordered: bool


def grids_of(sample: Table[object]) -> list[Grid]:
    """Return buckets that hold about equally many rows, with its own for each common value."""
    return list(map(_grid_of, sample.schema.columns, arrays(sample).cells))


def _grid_of(column: Column, cells: Floats) -> Grid:
    if column.kind == "categorical":
        codes = np.arange(float(len(column.categories)))
        return Grid(codes, codes, is_ordered=False)
    values = np.sort(cells[np.isfinite(cells)]) + 0.0
    quantiles = values[:: 1 + len(values) // _MOST_BUCKETS]
    common = quantiles[1:][quantiles[1:] == quantiles[:-1]]
    edges = np.union1d(quantiles, np.nextafter(common, -np.inf))
    low = np.append(-np.inf, np.nextafter(edges, np.inf))
    return Grid(low + 0.0, np.append(edges, np.inf), is_ordered=True)


def nodes_at_once(grids: Sequence[Grid], height: int) -> int:
    """Return how many nodes' tallies fit in one answer."""
    width = sum(4 * _FEWEST_BUCKETS if grid.is_ordered else len(grid.low) for grid in grids)
    return 1 + ANSWER_SIZE // (1 + width * height)


def tallied(
    ask: Ask, grids: Sequence[Grid], units: Units, nodes: Ints, entries: Ints, height: int
) -> Bins:
    """Return the bins of every column at some nodes.

    By chance alone gains vary as the root of the size, so more buckets than that would add little.
    """
    room = ANSWER_SIZE // int(len(nodes) * len(grids) * height)
    most = max(_FEWEST_BUCKETS, min(room, 2 * math.isqrt(entries[nodes].max())))
    shifts = np.array([((len(g.low) - 2) // most).bit_length() * g.is_ordered for g in grids])
    lows = [np.append(np.nan, g.low[:: 1 << shift]) for g, shift in zip(grids, shifts, strict=True)]
    highs = [
        np.append(np.nan, np.maximum.reduceat(g.high, np.arange(0, len(g.high), 1 << shift)))
        for g, shift in zip(grids, shifts, strict=True)
    ]
    starts = bounds_of(np.array([*map(len, lows)]))
    edges = [grid.high for grid in grids]
    tallies = ask(
        partial(_tallies_of, edges, units, nodes, shifts, starts, height), add, "tallying"
    )
    if len(units.class_weights):
        tallies[:, :, MASS] = tallies[:, :, CLASSES:].sum(axis=2)
    node, bucket = tallies[:, :, MASS].nonzero()
    column = starts.searchsorted(bucket, "right") - 1
    low, high = np.concatenate(lows)[bucket], np.concatenate(highs)[bucket]
    bins = Bins(column, nodes[node], low, high, tallies[node, bucket])
    return bins.take(column.argsort(kind="stable"))


def _tallies_of(
    edges: Sequence[Floats],
    units: Units,
    nodes: Ints,
    shifts: Ints,
    starts: Ints,
    height: int,
    reach: Reach,
) -> Floats:
    cells, kept = arrays(reach.table).cells, memo(reach.table)
    if "buckets" not in kept:
        buckets = kept["buckets"] = np.empty(cells.shape, np.int32)
        for column, highs in enumerate(edges):
            _find_buckets[len(reach.table)](highs, cells[column], buckets[column])
    tallies = np.zeros((len(nodes), starts[-1], height))
    addends = addends_of(reach, units, slice(None))
    _tally[len(reach.rows) * len(edges)](
        cast("NDArray[np.int32]", kept["buckets"]),
        reach.rows,
        reach.bounds,
        addends,
        nodes,
        shifts,
        starts,
        tallies,
    )
    return tallies


@helper
def _bisect(highs: Floats, values: Floats, buckets: NDArray[np.int32]) -> None:
    """Bisect for a block of values at once, so that no step waits for the one before."""
    for start in range(0, len(values), _BLOCK):
        block = values[start : start + _BLOCK]
        found = buckets[start : start + _BLOCK]
        count = len(highs)
        for i in range(len(block)):
            found[i] = 0
        while count > 1:
            half = count // 2
            for i in range(len(block)):
                found[i] += half * (highs[np.uint32(found[i] + half - 1)] < block[i])
            count -= half
        for i in range(len(block)):
            found[i] = found[i] if block[i] == block[i] else _GAP_BUCKET


@InPlaceKernel
def _find_buckets(highs: Floats, values: Floats, buckets: NDArray[np.int32]) -> None:
    _bisect(highs, values, buckets)


@InPlaceKernel
def _tally(
    buckets: NDArray[np.int32],
    rows: Indices,
    bounds: Ints,
    addends: Addends,
    nodes: Ints,
    shifts: Ints,
    starts: Ints,
    tallies: Floats,
) -> None:
    """Add each entry to its bucket in every column. With classes, the masses are left out."""
    is_regression = tallies.shape[2] == CLASSES + 1
    for i in range(len(nodes)):
        span = slice(bounds[nodes[i]], bounds[nodes[i] + 1])
        own, fractions, slot = rows[span], addends.fractions[span], addends.slot[span]
        mass, amount = addends.mass[span], addends.amount[span]
        for column in range(len(buckets)):
            bucket_of, shift, sums = buckets[column], shifts[column], tallies[i, starts[column] :]
            for entry in range(len(own)):
                at = np.uint64((bucket_of[own[entry]] >> shift) - _GAP_BUCKET)
                sums[at, COUNT] += fractions[entry]
                sums[at, np.uint64(CLASSES + slot[entry])] += amount[entry]
                if is_regression:
                    sums[at, MASS] += mass[entry]


class _Pieces(NamedTuple):
    """Tallies of parts of the bins that were opened."""

    bin: Ints
    low: Floats
    high: Floats
    tally: Floats


def opened(ask: Ask, bins: Bins, marked: Flags, units: Units, sharing: Floats) -> Bins:
    """Return the bins with each marked one replaced by its values, or by narrower bins if too many.

    `sharing` is each node's number of entries for one whole row.
    """
    chosen, others = marked.nonzero()[0], (~marked).nonzero()[0]
    wanted, height = bins.take(chosen), bins.tally.shape[1]
    sizes, most = wanted.tally[:, COUNT] * sharing[wanted.node], ANSWER_SIZE // (3 + height)
    bits = most.bit_length()
    while bits > 2 and np.minimum(sizes, 1 << bits).sum() > most:
        bits -= 1
    _, span_bits = np.frexp((_keys(wanted.high) - _keys(wanted.low)).view(np.uint64))
    shifts = np.where(sizes > 1 << bits, np.maximum(span_bits - bits, 0), 0)
    question = partial(_pieces_of, wanted._replace(tally=np.empty((0, height))), shifts, units)
    pieces = _compacted(shifts, ask(question, partial(_joined, shifts, 2 * most), "fetching"))
    source = np.concatenate([others, chosen[pieces.bin]])
    rest = map(np.concatenate, zip(bins.take(others)[2:], pieces[1:], strict=True))
    return Bins(bins.column[source], bins.node[source], *rest).take(source.argsort(kind="stable"))


def _keys(values: Floats) -> Ints:
    """Return whole numbers in the order of the values, one apart where the floats are."""
    bits = (values + 0.0).view(np.int64)
    return np.asarray(bits ^ ((bits >> 63) & ((1 << 63) - 1)))


def _pieces_of(wanted: Bins, shifts: Ints, units: Units, reach: Reach) -> _Pieces:
    cells = arrays(reach.table).cells
    runs = runs_of(wanted.column, wanted.node)
    room = np.diff(reach.bounds)[wanted.node[runs[:-1]]].sum()
    bin, entry = np.empty((2, room), np.int64)
    count = _find_inside[room](cells, reach.rows, reach.bounds, wanted, runs, bin, entry)
    bin, entry = bin[:count], entry[:count]
    fractions, mass, amount, slot = addends_of(reach, units, entry)
    tally = np.zeros((count, wanted.tally.shape[1]))
    tally[:, COUNT] = fractions
    tally[:, MASS] = mass
    tally[np.arange(count), CLASSES + slot] = amount
    values = cells[wanted.column[bin], reach.rows[entry]] + 0.0
    return _compacted(shifts, _Pieces(bin, values, values, tally))


@Kernel
def _find_inside(
    cells: Floats, rows: Indices, bounds: Ints, bins: Bins, runs: Ints, found: Ints, entries: Ints
) -> int:
    """List the entries that lie in any of the bins, each with its bin, and return their number."""
    count, values, nearest = 0, np.empty(len(rows)), np.empty(len(rows), np.int32)
    for run in range(len(runs) - 1):
        first, last, near = runs[run], runs[run + 1] - 1, 0
        column, node, listed = cells[bins.column[first]], bins.node[first], entries[count:]
        for entry in range(bounds[node], bounds[node + 1]):
            listed[np.uint64(near)], value = entry, column[rows[np.uint64(entry)]]
            values[np.uint64(near)] = value
            near += int(bins.low[first] <= value) & int(value <= bins.high[last])
        _bisect(bins.high[first : last + 1], values[:near], nearest[:near])
        for i in range(near):
            found[np.uint64(count)], entries[np.uint64(count)] = first + nearest[i], listed[i]
            count += int(bins.low[first + nearest[i]] <= values[i])
    return count


def _joined(shifts: Ints, most: int, one: _Pieces, other: _Pieces) -> _Pieces:
    both = _Pieces._make(map(np.concatenate, zip(one, other, strict=True)))
    return _compacted(shifts, both) if len(both.bin) > most else both


def _compacted(shifts: Ints, pieces: _Pieces) -> _Pieces:
    """Put pieces in order, and add up those whose values differ only in the bits shifted out."""
    order = pieces.low.argsort()
    order = order[np.sort(pieces.bin[order] << HALF | np.arange(len(order))) & ENTRY]
    bin, low, high, tally = _Pieces._make(part.take(order, axis=0) for part in pieces)
    starts = runs_of(bin, _keys(low) >> shifts[bin])[:-1]
    if len(starts) == len(bin):
        return _Pieces(bin, low, high, tally)
    return _Pieces(
        bin[starts], low[starts], np.maximum.reduceat(high, starts), np.add.reduceat(tally, starts)
    )


def runs_of(*keys: Ints) -> Ints:
    """Return where each run of equal keys starts, and where the last one stops."""
    changes = np.ones(len(keys[0]) + 1, bool)
    changes[1:-1] = np.any([key[1:] != key[:-1] for key in keys], axis=0)
    return changes.nonzero()[0]
