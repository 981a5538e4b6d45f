"""A few texts that stand for a long column, from which the reader decides as it would from all.

They are the first distinct texts, and then a few of each shape, which is a text with its
digits hidden. A shape shows the decimal mark, the unit and a leading zero. A date keeps its day.
"""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from melon_fp.arrays import Ints, bounds_of
from melon_fp.data.numerals import amount
from melon_fp.data.vectors import factorize_array
from melon_fp.readers.bulk import hidden_digits
from melon_fp.readers.cells import Cells, bytes_of, from_bytes, text_of, values_of
from melon_fp.readers.written_dates import DATE_ORDERS, moment

_VERBATIM, _OF_A_SHAPE, _MOST, _MOST_DATES, _DAY_BYTES = 256, 8, 10_000, 100_000, 10


class Witnesses(NamedTuple):
    """Distinct texts, how many rows each stands for, and the row in which each is first."""

    cells: Cells
    repeats: Ints
    rows: Ints
    are_all: bool = True


def witnesses_of(cells: Cells) -> Witnesses:
    """Return all the distinct texts of a column."""
    every = Witnesses(cells, np.ones(len(cells), np.int64), np.arange(len(cells)))
    return _one_of_each(every, _codes(cells))


def joined(upper: Witnesses, lower: Witnesses, rows_above: int) -> Witnesses:
    """Return the witnesses of two pieces."""
    both = Witnesses(
        pa.concat_arrays([upper.cells, lower.cells]),
        np.append(upper.repeats, lower.repeats),
        np.append(upper.rows, lower.rows + rows_above),
        upper.are_all and lower.are_all,
    )
    return _one_of_each(both, _codes(both.cells))


def thinned(every: Witnesses) -> Witnesses:
    """Return a bounded number of the witnesses."""
    if len(cells := every.cells) <= _VERBATIM:
        return every
    some = [text_of(text) for text in cells[:_VERBATIM:16].to_pylist()]
    bounds, letters = bytes_of(cells)
    shapes, alike, most = hidden_digits(bounds, letters), _OF_A_SHAPE, _MOST
    if any(moment(text, order) for text in some for order in DATE_ORDERS):
        days = (bounds[:-1, None] + np.arange(_DAY_BYTES)).ravel().clip(max=len(letters) - 1)
        shapes[days], alike, most = letters[days], 1, _MOST_DATES
    codes = _codes(from_bytes(bounds, shapes))
    codes = _VERBATIM + codes * alike + _turns(codes).clip(max=alike - 1)
    codes[:_VERBATIM] = np.arange(_VERBATIM)
    codes = factorize_array(codes).codes.clip(max=_VERBATIM + most)
    order = None
    if any((found := amount(text) or amount(text, ",")) and found.unit for text in some):
        order = values_of(pc.array_sort_indices(cells), "i8", 0)  # A model records the largest.
    return _one_of_each(every._replace(are_all=False), codes, order)


def _codes(cells: Cells) -> Ints:
    return values_of(cells.dictionary_encode("encode").indices, "i4", 0).astype(np.int64)


def _turns(codes: Ints) -> Ints:
    """Return how often each code has come before."""
    order = codes.astype(np.min_scalar_type(codes.max())).argsort(kind="stable")
    turns = np.empty_like(codes)
    turns[order] = np.arange(len(codes)) - bounds_of(np.bincount(codes))[codes[order]]
    return turns


def _one_of_each(every: Witnesses, codes: Ints, order: Ints | None = None) -> Witnesses:
    """Return for each code the witness that is last in an order, and by default the first."""
    repeats = np.bincount(codes, every.repeats).astype(np.int64)
    order = np.arange(len(codes))[::-1] if order is None else order
    latest = np.zeros(len(repeats), np.int64)
    np.maximum.at(latest, codes[order], np.arange(len(codes)))
    kept = order[latest]
    places = pa.Array.from_buffers(pa.int64(), len(kept), [None, pa.py_buffer(kept)])
    return Witnesses(every.cells.take(places), repeats, every.rows[kept], every.are_all)
