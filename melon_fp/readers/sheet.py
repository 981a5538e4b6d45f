"""`read_sheet`: a file as a header and columns of text, with no meaning given to any cell."""

from collections.abc import Collection, Iterable, Iterator
from itertools import compress
from os import PathLike
from typing import NamedTuple, cast

import numpy as np

from melon_fp.arrays import Flags, Ints
from melon_fp.data.values import show
from melon_fp.data.vectors import Coded, factorize, factorize_array
from melon_fp.errors import DataError
from melon_fp.readers.csv_cells import Cells, cut_columns
from melon_fp.readers.csv_layout import (
    extent,
    find_layout,
    read_lines,
    record_at,
    text_of,
    texts_of,
)
from melon_fp.readers.limits import COLUMNS

_WORTH_HASHING = 500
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
    footer_is_given: bool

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
    footer_lines: int | None = None,
) -> Sheet:
    """Return a file's table, less titles and empty rows. `expected` names help find the header."""
    lines = read_lines(path, encoding)
    if footer_lines is not None:
        lines.drop_last(footer_lines)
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
    named, used = tuple(compress(names, kept)), tuple(compress(columns, kept))
    return Sheet(named, used, numbers, separator, footer_is_given=footer_lines is not None)


def distinct(cells: Cells) -> Texts:
    """Return a column's distinct texts, without the spaces around them."""
    values, codes = factorize_cells(cells)
    texts = texts_of(cast("list[bytes]", values))
    if len(set(texts)) == len(texts):
        return Texts(texts, codes)
    fewer, places = factorize(texts)
    return Texts(cast("list[str]", fewer), places[codes])


def factorize_cells(cells: Cells) -> Coded:
    """Do as `factorize` does, with a Python object only for the cells whose hashes collide."""
    if cells.dtype == object or len(cells) < _WORTH_HASHING:
        return factorize(cells.tolist())
    words = cells.view(np.uint64).reshape(len(cells), -1)
    keys = words[:, 0] * _MIXER
    for word in words.T[1:]:
        keys ^= (keys >> 29) ^ word
        keys *= _MIXER
    keys >>= 65 - len(cells).bit_length()
    slots, owners = keys.view(np.int64), np.empty(len(cells), np.int64)
    owners[slots] = np.arange(len(cells))
    twins = owners.take(slots)
    clashes = np.flatnonzero(words.take(twins, axis=0) != words) // words.shape[1]
    firsts: dict[bytes, int] = {}
    twins[clashes] = list(map(firsts.setdefault, cells[clashes].tolist(), clashes.tolist()))
    rows, codes = factorize_array(twins)
    return Coded(cells[cast(Ints, rows)].tolist(), codes)


def shapes_of(cells: Cells) -> Texts:
    """Return the few ways in which cells are written: each digit is 1, but for a leading 0."""
    letters = cells.view(np.uint8)
    is_digit = letters - np.uint8(ord("0")) < 10
    follows = np.roll(is_digit, 1)
    follows[:: cells.itemsize] = False
    hidden = is_digit & (follows | (letters != ord("0")))
    shapes, codes = factorize_cells((letters + (ord("1") - letters) * hidden).view(cells.dtype))
    return Texts([shape.decode() for shape in cast("list[bytes]", shapes)], codes)


def filled(cells: Cells, missing: Collection[str]) -> tuple[Cells, Flags] | None:
    """Return the cells that start as numbers and dates do, and where, if all others are gaps."""
    if cells.dtype == object or not len(cells):
        return None
    if cells[0][:1].isalpha() and text_of(cells[0]) not in missing:
        return None
    first = cells.view(np.uint8)[:: cells.itemsize].copy()
    if (first == ord(" ")).any():
        cells = np.strings.lstrip(cells).astype(cells.dtype)
        first = cells.view(np.uint8)[:: cells.itemsize]
    known = (first >= ord("$")) & (first <= ord("9"))
    for marker in missing:
        if "$" <= marker[:1] <= "9":
            known &= np.strings.rstrip(cells) != marker.encode()
    if known.all():
        return cells, known
    if known.any() and all(text in missing for text in distinct(cells[~known]).texts):
        return cells[known], known
    return None
