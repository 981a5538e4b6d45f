"""`read_sheet`: a file as a header and columns of text, with no meaning given to any cell."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress, repeat
from os import PathLike
from typing import Any, NamedTuple, TypeAlias, cast

import numpy as np
from numpy.typing import NDArray

from melon_fp.arrays import Ints
from melon_fp.data.csv_layout import extent, find_layout, read_lines, record_at, text_of
from melon_fp.data.limits import COLUMNS
from melon_fp.data.values import show
from melon_fp.data.vectors import factorize, factorize_array
from melon_fp.errors import DataError

# UTF-8 bytes, at a fixed width unless some are long.
Cells: TypeAlias = NDArray[Any]

_CHUNK_CELLS = 100_000
_WIDER = {"S8": "S16", "S16": "S24", "S24": "S48", "S48": "O"}
_MIXER = np.uint64(0x9E3779B97F4A7C15)


class Texts(NamedTuple):
    """A column's distinct texts in order of first appearance, and each row's place among them."""

    texts: list[str]
    codes: Ints


class Sheet(NamedTuple):
    """The header's names, which may be blank, their columns, and the line of each row."""

    names: tuple[str, ...]
    columns: tuple[Cells, ...]
    lines: Ints
    separator: str

    def rows(self) -> Iterator[tuple[str, ...]]:
        """Return the texts of each row, without the spaces around them."""
        return zip(*(map(text_of, cells) for cells in self.columns), strict=True)

    def locate(self, row: int) -> str:
        """Name a row by its line."""
        return f"Line {self.lines[row]}"


def read_sheet(
    path: str | PathLike[str],
    *,
    expected: Iterable[str] = (),
    encoding: str | None = None,
    separator: str | None = None,
    header_line: int | None = None,
) -> Sheet:
    """Return a file's table, less titles and empty rows. `expected` names help find the header."""
    lines = read_lines(path, encoding)
    separator, top = find_layout(lines, expected, separator, header_line)
    header, height = record_at(lines, top, separator)
    width = extent(header)
    COLUMNS.check(width, "The file")
    records, numbers = _records(lines, top + height, separator, len(header), width)
    if width > 1 and lines[top] in records:
        line = numbers[records.index(lines[top])]
        raise DataError(f"Line {line} repeats the header. Delete it.")
    names, columns = list(map(text_of, header)), _columns(records, separator, len(header))
    kept = [bool(name or any(distinct(columns[place]).texts)) for place, name in enumerate(names)]
    if True in kept[width:]:
        texts, codes = distinct(columns[place := kept.index(True, width)])
        row = int(np.argmax(np.array(list(map(bool, texts)))[codes]))
        raise DataError(
            f"Line {numbers[row]} has {show(texts[codes[row]])} in column {place + 1}, past the "
            f"header's last name. Name the column, or quote the cells that hold {separator!r}."
        )
    return Sheet(tuple(compress(names, kept)), tuple(compress(columns, kept)), numbers, separator)


def _records(
    lines: list[str], start: int, separator: str, width: int, named: int
) -> tuple[list[str], Ints]:
    """Return the rows as lines of `width` cells that NumPy cannot misread, and their numbers."""
    body, mark = lines[start:], re.escape(separator)
    filled = map(str.lstrip, body, repeat(separator + ' \t"'))
    kept = np.fromiter(map(bool, filled), bool, len(body))
    odd = np.fromiter(map(str.count, body, repeat(separator)), np.int64, len(body)) != width - 1
    plain = re.compile(rf'(?:[^"]*+(?<![^{mark}])"[^"{mark}]*+"(?![^{mark}]))*+[^"]*+').fullmatch
    odd[[index for index, line in enumerate(body) if '"' in line and not plain(line)]] = True
    for index in np.flatnonzero(odd).tolist():
        if not kept[index]:
            continue
        cells, height = record_at(lines, start + index, separator)
        kept[index + 1 : index + height] = False
        if len(cells) < named or extent(cells) > width:
            raise DataError(
                f"Line {start + index + 1} has {len(cells)} cells, but the header has {named}. "
                f"Leave missing cells blank and quote those that hold {separator!r}, "
                "or pass separator= or header_line=."
            )
        cells = [cell.replace('"', '""') for cell in cells[:width]] + [""] * (width - len(cells))
        body[index] = '"' + f'"{separator}"'.join(cells) + '"'
    return list(compress(body, kept.tolist())), np.flatnonzero(kept) + start + 1


def _columns(records: Sequence[str], separator: str, width: int) -> list[Cells]:
    parts: list[list[Cells]] = [[np.empty(0, "S8")] for _ in range(width)]
    types, step = ["S8"] * width, max(_CHUNK_CELLS // width, 256)
    for start in range(0, len(records), step):
        for part, cells in zip(
            parts, _chunk(records[start : start + step], separator, types), strict=True
        ):
            part.append(cells)
    return [np.concatenate(parts.pop()) for _ in range(width)][::-1]


def _chunk(records: Sequence[str], separator: str, types: list[str]) -> list[Cells]:
    """Return the records' columns, widening `types` until no cell is cut short."""
    while True:
        fields = np.dtype([("", each) for each in types])
        block = np.loadtxt(
            records, fields, comments=None, delimiter=separator, quotechar='"', ndmin=1
        )
        columns = [block[name].copy() for name in fields.names or ()]
        full = [place for place, cells in enumerate(columns) if _is_full(cells)]
        if not full:
            return [
                np.array([cell.encode("latin-1") for cell in cells], object)
                if cells.dtype == object
                else cells
                for cells in columns
            ]
        for place in full:
            types[place] = _WIDER[types[place]]


def _is_full(cells: Cells) -> bool:
    size = cells.itemsize
    return cells.dtype != object and bool(cells.view(np.uint8)[size - 1 :: size].any())


def distinct(cells: Cells) -> Texts:
    """Return a column's distinct texts, without the spaces around them."""
    values, codes = _by_hash(cells) or factorize(cells.tolist())
    texts, places = factorize(list(map(text_of, cast("list[bytes]", values))))
    return Texts(cast("list[str]", texts), codes if len(texts) == len(values) else places[codes])


def _by_hash(cells: Cells) -> tuple[list[bytes], Ints] | None:
    """Factorize without a Python object for each cell, unless two values collide."""
    if cells.dtype == object or not len(cells):
        return None
    words = cells.view(np.uint64).reshape(len(cells), -1)
    keys = np.zeros(len(cells), np.uint64)
    for word in words.T:
        keys ^= (keys >> 29) ^ word
        keys *= _MIXER
    slots, codes = factorize_array(((keys >> 32) * len(cells) >> 32).view(np.int64))
    rows = np.empty(len(slots), np.int64)
    rows[codes] = np.arange(len(cells))
    same = np.array_equal(words[rows].take(codes, axis=0), words)
    return (cells[rows].tolist(), codes) if same else None
