"""Cuts lines into columns of bytes. Any line that is not plain goes to Python's `csv` instead.

`numpy.loadtxt` would do the cutting, but by itself takes longer than all of `pandas.read_csv`.
"""

from bisect import bisect_left
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from melon_fp.arrays import Flags, Ints
from melon_fp.errors import DataError
from melon_fp.parallel import mapping
from melon_fp.readers.csv_layout import LINE_FEED, Lines, extent, record_at

# UTF-8 bytes, at a fixed width of whole 64-bit words unless some are long.
Cells: TypeAlias = NDArray[Any]

_BLOCK_CELLS, _FEWEST_ROWS = 125_000, 2048
_WIDEST = 48
_QUOTE, _SPACE = b'" '
_MASKS = {
    size: np.array([b"\xff" * length for length in range(size + 1)], f"S{size}")
    for size in range(8, _WIDEST + 1, 8)
}


def cut_columns(
    lines: Lines, start: int, separator: str, header: Sequence[str]
) -> tuple[list[Cells], Ints]:
    """Return the columns from line index `start` on, less empty rows, and each row's line."""
    columns: list[Cells] = [np.empty(len(lines) - start, "S8") for _ in header]
    numbers, done = np.empty(len(lines) - start, np.int64), 0
    step = max(_BLOCK_CELLS // len(header), _FEWEST_ROWS)
    spans = [range(at, min(at + step, len(lines))) for at in range(start, len(lines), step)]
    cut = partial(_cut_block, lines, separator, header)
    with mapping(cut, spans, work=len(numbers) * len(header)) as results:
        for span, result in zip(spans, results, strict=True):
            if start >= span.stop:
                continue
            # A block that began inside a quoted cell was cut wrongly.
            block = result() if start == span.start else cut(range(start, span.stop))
            rows = slice(done, done + len(block.numbers))
            for place, cells in enumerate(block.columns):
                columns[place] = _with_room(columns[place], done, cells)
                columns[place][rows] = cells
            numbers[rows], start, done = block.numbers, block.stop, rows.stop
    return [column[:done] for column in columns], numbers[:done]


class _Block(NamedTuple):
    columns: list[Cells]
    numbers: Ints
    stop: int


def _cut_block(lines: Lines, separator: str, header: Sequence[str], span: range) -> _Block:
    """Return the rows that begin in a span of lines. The last may run past it."""
    width, named, resume = len(header), extent(header), span.start
    data, is_end, doubtful = _unquoted(lines.between(span.start, span.stop), separator)
    begins, lengths, kept, indices = _plain_cells(data, is_end, doubtful, width, len(span))
    indices += span.start
    for row in np.flatnonzero(~kept).tolist():
        if (index := int(indices[row])) < resume:
            continue
        record, height = record_at(lines, index, separator)
        resume = index + height
        kept[row : bisect_left(indices, resume, row, min(row + height, len(indices)))] = False
        if filled := extent(record):
            if len(record) < named or filled > width:
                raise _ragged(index + 1, len(record), named, separator)
            encoded = [cell.encode() for cell in record[:width]] + [b""] * (width - len(record))
            kept[row], lengths[:, row] = True, list(map(len, encoded))
            begins[:, row] = len(data) + lengths[:, row].cumsum() - lengths[:, row]
            data += b"".join(encoded)
    if not kept.all():
        begins, lengths = begins[:, kept], lengths[:, kept]
    data += bytes(_WIDEST)
    columns = list(map(partial(_gather, data), begins, lengths))
    return _Block(columns, indices[kept] + 1, max(span.stop, resume))


def _with_room(column: Cells, done: int, cells: Cells) -> Cells:
    """Return the column, or a wider one with its first `done` rows if `cells` would not fit."""
    kind = np.promote_types(column.dtype, cells.dtype)
    if kind == column.dtype:
        return column
    wider = np.empty(len(column), kind)
    wider[:done] = column[:done]
    return wider


def _unquoted(data: bytearray, separator: str) -> tuple[bytearray, Flags, Ints]:
    """Return the text less its quoting, which letters end a cell, and places left in doubt.

    Quotes pair up only if all stand at the edge of a cell or are doubled. If not, all are in doubt.
    """
    letters = np.frombuffer(data, np.uint8)
    is_end = (letters == ord(separator)) | (letters == LINE_FEED)
    if _QUOTE not in data:
        return data, is_end, np.empty(0, np.int64)
    is_quote = letters == _QUOTE
    quotes, is_edge = np.flatnonzero(is_quote), is_end | is_quote
    opening, closing = quotes[::2], quotes[1::2]
    if not (is_edge[opening - 1].all() and is_edge[closing + 1].all()):
        return data, is_end, quotes
    is_end &= ~np.logical_xor.accumulate(is_quote)
    is_text, left_open = ~is_quote, len(quotes) % 2
    is_text[opening], is_end[-1] = is_quote[opening - 1], True
    data = bytearray(letters[is_text].data)
    return data, is_end[is_text], np.full(left_open, len(data) - 1)


def _plain_cells(
    data: bytearray, is_end: Flags, doubtful: Ints, width: int, height: int
) -> tuple[Ints, Ints, Flags, Ints]:
    """Return the cells' starts and lengths as columns × rows, the plain rows, and each row's line.

    A plain row has `width` cells, no place in doubt, and is surely not empty.
    """
    letters, ends = np.frombuffer(data, np.uint8), np.flatnonzero(is_end)
    lasts = np.flatnonzero(letters.take(ends) == LINE_FEED)
    starts = np.concatenate(([0], ends[lasts[:-1]] + 1))
    plain = np.diff(lasts, prepend=-1) == width
    plain[np.searchsorted(ends[lasts], doubtful)] = False
    indices = np.arange(len(lasts))
    if len(lasts) < height:
        indices = np.searchsorted(np.flatnonzero(letters == LINE_FEED), starts)
    if not plain.all():
        ends = ends.take(lasts[:, None] - np.arange(width)[::-1], mode="clip")
    edges = np.empty((width + 1, len(lasts)), np.int64)
    edges[0] = starts
    np.add(ends.reshape(-1, width).T, 1, out=edges[1:])
    begins, lengths = edges[:-1], np.diff(edges, axis=0)
    lengths -= 1
    unsure = np.flatnonzero(plain)
    for begin, length in zip(begins, lengths, strict=True):
        if not len(unsure):
            break
        unsure = unsure[(length[unsure] == 0) | (letters[begin[unsure]] <= _SPACE)]
    plain[unsure] = False
    return begins, lengths, plain, indices


def _gather(data: bytearray, begins: Ints, lengths: Ints) -> Cells:
    longest = int(lengths.max(initial=1))
    if longest > _WIDEST:
        spans = zip(begins.tolist(), (begins + lengths).tolist(), strict=True)
        return np.array([bytes(data[begin:end]) for begin, end in spans], object)
    size = -(-longest // 8) * 8
    windows: Cells = np.ndarray(len(data) - size + 1, f"S{size}", data, strides=(1,))
    cells = windows[begins]
    words = cells.view(np.uint64)
    words &= _MASKS[size].take(lengths).view(np.uint64)
    return cells


def _ragged(line: int, cells: int, named: int, separator: str) -> DataError:
    return DataError(
        f"Line {line} has {cells} cells, but the header has {named}. Leave missing cells blank "
        f"and quote those that hold {separator!r}, or pass separator= or header_line=."
    )
