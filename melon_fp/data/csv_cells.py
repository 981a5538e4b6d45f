"""Cuts lines into columns of bytes. Any line that is not plain goes to Python's `csv` instead.

`numpy.loadtxt` would do the cutting, but by itself takes longer than all of `pandas.read_csv`.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from melon_fp.arrays import Flags, Ints
from melon_fp.data.csv_layout import Lines, extent, record_at
from melon_fp.data.pool import mapping
from melon_fp.errors import DataError

# UTF-8 bytes, at a fixed width of whole 64-bit words unless some are long.
Cells: TypeAlias = NDArray[Any]

_BLOCK_CELLS, _FEWEST_ROWS = 250_000, 256
_WIDEST = 48
_QUOTE, _LINE_FEED, _SPACE = b'"\n '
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
    width, named, start, resume = len(header), extent(header), span.start, span.start
    data = bytearray(memoryview(lines.data)[lines.starts[start] : lines.starts[span.stop]])
    begins, lengths, kept = _plain_cells(data, separator, width)
    for row in np.flatnonzero(~kept).tolist():
        if start + row < resume:
            continue
        record, height = record_at(lines, start + row, separator)
        kept[row : row + height], resume = False, start + row + height
        if filled := extent(record):
            if len(record) < named or filled > width:
                raise _ragged(start + row + 1, len(record), named, separator)
            encoded = [cell.encode() for cell in record[:width]] + [b""] * (width - len(record))
            kept[row], lengths[:, row] = True, list(map(len, encoded))
            begins[:, row] = len(data) + lengths[:, row].cumsum() - lengths[:, row]
            data += b"".join(encoded)
    if not kept.all():
        begins, lengths = begins[:, kept], lengths[:, kept]
    data += bytes(_WIDEST)
    columns = list(map(partial(_gather, data), begins, lengths))
    return _Block(columns, np.flatnonzero(kept) + start + 1, max(span.stop, resume))


def _with_room(column: Cells, done: int, cells: Cells) -> Cells:
    """Return the column, or a wider one with its first `done` rows if `cells` would not fit."""
    kind = np.promote_types(column.dtype, cells.dtype)
    if kind == column.dtype:
        return column
    wider = np.empty(len(column), kind)
    wider[:done] = column[:done]
    return wider


def _plain_cells(data: bytearray, separator: str, width: int) -> tuple[Ints, Ints, Flags]:
    """Return where the cells begin and their lengths, as columns × lines, and the plain lines.

    A plain line has `width` cells, quotes only around whole cells, and is surely not empty.
    """
    letters = np.frombuffer(data, np.uint8)
    ends = np.flatnonzero((letters == ord(separator)) | (letters == _LINE_FEED))
    begins: Ints = np.zeros_like(ends)
    np.add(ends[:-1], 1, out=begins[1:])
    lasts = np.flatnonzero(letters.take(ends) == _LINE_FEED)
    firsts = np.concatenate(([0], lasts[:-1] + 1))
    plain = lasts - firsts == width - 1
    if _QUOTE in data:
        is_quote = letters == _QUOTE
        quoted = is_quote.take(begins) & is_quote.take(ends - 1) & (ends - begins > 1)
        quotes = np.diff(np.searchsorted(np.flatnonzero(is_quote), ends[lasts]), prepend=0)
        plain &= quotes == 2 * np.add.reduceat(quoted, firsts, dtype=np.int64)
        begins, ends = begins + quoted, ends - quoted
    lengths = ends - begins
    if not plain.all():
        places = firsts[:, None] + np.arange(width)
        begins, lengths = begins.take(places, mode="clip"), lengths.take(places, mode="clip")
    begins, lengths = begins.reshape(-1, width).T, lengths.reshape(-1, width).T
    unsure = np.flatnonzero(plain)
    for begin, length in zip(begins, lengths, strict=True):
        if not len(unsure):
            break
        unsure = unsure[(length[unsure] == 0) | (letters[begin[unsure]] <= _SPACE)]
    plain[unsure] = False
    return begins, lengths, plain


def _gather(data: bytearray, begins: Ints, lengths: Ints) -> Cells:
    lengths = np.ascontiguousarray(lengths)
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
