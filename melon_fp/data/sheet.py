"""`read_sheet`: a file as a header and columns of text, with no meaning given to any cell."""

from collections.abc import Iterable, Iterator
from itertools import compress
from os import PathLike
from typing import NamedTuple, cast

import numpy as np

from melon_fp.arrays import Ints
from melon_fp.data.csv_cells import Cells, cut_columns
from melon_fp.data.csv_layout import extent, find_layout, read_lines, record_at, text_of
from melon_fp.data.limits import COLUMNS
from melon_fp.data.values import show
from melon_fp.data.vectors import factorize, factorize_array
from melon_fp.errors import DataError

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
    names = list(map(text_of, header))
    columns, numbers = cut_columns(lines, top + height, separator, header)
    again = np.flatnonzero(columns[0] == header[0].encode())
    for cells, name in zip(columns, header, strict=True):
        again = again[cells[again] == name.encode()]
    if width > 1 and len(again):
        raise DataError(f"Line {numbers[again[0]]} repeats the header. Delete it.")
    kept = [bool(name or any(distinct(columns[place]).texts)) for place, name in enumerate(names)]
    if True in kept[width:]:
        texts, codes = distinct(columns[place := kept.index(True, width)])
        row = int(np.argmax(np.array(list(map(bool, texts)))[codes]))
        raise DataError(
            f"Line {numbers[row]} has {show(texts[codes[row]])} in column {place + 1}, past the "
            f"header's last name. Name the column, or quote the cells that hold {separator!r}."
        )
    return Sheet(tuple(compress(names, kept)), tuple(compress(columns, kept)), numbers, separator)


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
