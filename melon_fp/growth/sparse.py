"""Columns that mostly hold one value. The search lists their other cells, and reads no more."""

from typing import NamedTuple

import numpy as np

from melon_fp.arrays import Indices, Ints, bounds_of
from melon_fp.growth.buckets import ENTRY, HALF
from melon_fp.growth.ranks import MISSING
from melon_fp.tiers import InPlaceKernel
from melon_fp.tree.routing import Entries

# Fewer cells are searched in less time than it takes to list any.
_FEWEST_CELLS = 20_000
_PROBES = 128
# A column is sparse if at most one cell in so many is unusual. A frontier has twice the leeway.
_RARITY = 8
# Cells are listed once so many have been met, and each row writes at least so many.
_MET, _SPARE = 1024, 6


class Unusual(NamedTuple):
    """The cells of sparse columns that differ from the usual one, row by row."""

    ranks: Indices  # the ranks that these were taken from
    usual: Ints  # by column: its usual rank, or MISSING if it is not sparse
    line: Ints  # by column: its place among the sparse ones
    bounds: Ints  # row i has the cells from bounds[i] up to bounds[i + 1]
    cells: Ints  # each with its rank in the high half, and its line in the low one

    def serves(self, ranks: Indices, drawn: int) -> bool:
        """Say whether these cells are from `ranks`, and quicker to read than `drawn` columns."""
        return ranks is self.ranks and 4 * len(self.cells) < drawn * len(self.bounds)


class Lists(NamedTuple):
    """The items of a frontier's unusual cells, column by column, in the order of their entries."""

    usual: Ints  # by column: the rank that is left out, or MISSING if it has no list
    starts: Ints  # by column
    stops: Ints
    items: Ints


NO_LISTS = Lists(*np.empty((4, 0), np.int64))


def unusual_cells(ranks: Indices, columns: Ints) -> Unusual | None:
    """Return the unusual cells of those `columns` that are sparse, if any is."""
    width, height = ranks.shape
    if len(columns) * height < _FEWEST_CELLS:
        return None
    probes = np.sort(ranks[:, :: 1 + height // _PROBES][columns])
    middles = probes[:, probes.shape[1] // 2]
    likely = _RARITY * (probes != middles[:, None]).mean(axis=1) < 1.5
    usual, found = np.full(width, MISSING), list[tuple[Ints, Ints]]()
    for column, rank in zip(columns[likely].tolist(), middles[likely].tolist(), strict=True):
        rows = (ranks[column] != rank).nonzero()[0]
        if rank != MISSING and _RARITY * len(rows) <= height:
            usual[column] = rank
            found.append((rows, ranks[column, rows].astype(np.int64) << HALF | len(found)))
    if not found:
        return None
    rows, cells = map(np.concatenate, zip(*found, strict=True))
    order = np.sort(rows << HALF | np.arange(len(rows))) & ENTRY  # Quicker than `argsort`.
    bounds = bounds_of(np.bincount(rows, minlength=height))
    return Unusual(ranks, usual, (usual != MISSING).cumsum() - 1, bounds, cells[order])


def lists_of(unusual: Unusual, entries: Entries, nodes: Ints) -> Lists:
    """Return the unusual items of some nodes. A column with too many of them gets no list."""
    room = 2 * min(len(entries.rows), len(unusual.bounds)) // _RARITY + _PROBES
    starts = np.arange(unusual.line.item(-1) + 1) * (room + 1)
    stops, items = starts.copy(), np.empty(len(starts) * (room + 1), np.int64)
    cells, met = (unusual.bounds, unusual.cells), np.empty(_MET + _SPARE + len(starts), np.int64)
    _list[len(entries.rows)](*cells, entries.rows, entries.bounds, nodes, room, stops, items, met)
    usual = np.where((stops - starts < room)[unusual.line], unusual.usual, MISSING)
    return Lists(usual, starts[unusual.line], stops[unusual.line], items)


@InPlaceKernel
def _list(
    firsts: Ints,
    cells: Ints,
    rows: Indices,
    bounds: Ints,
    nodes: Ints,
    room: int,
    stops: Ints,
    items: Ints,
    met: Ints,  # each a cell's place in the high half, and its entry in the low one
) -> None:
    for node in nodes:
        count, last = 0, bounds[node + 1] - 1
        for entry in range(bounds[node], last + 1):
            row = rows[np.uint64(entry)]
            first, size = firsts[row] << HALF | entry, firsts[row + 1] - firsts[row]
            for at in range(_SPARE):  # A loop of just the row's length would be mispredicted.
                met[np.uint64(count + at)] = first + (at << HALF)
            for at in range(_SPARE, size):
                met[np.uint64(count + at)] = first + (at << HALF)
            count += size
            if count < _MET and entry < last:
                continue
            for at in range(count):
                cell = cells[np.uint64(met[at] >> HALF)]
                line = np.uint32(cell & ENTRY)
                stop = stops[line]
                items[np.uint64(stop)] = cell & ~ENTRY | met[at] & ENTRY
                stops[line] = min(stop + 1, np.int64(line) * (room + 1) + room)
            count = 0
