"""A file's text, and where its table stands: the separator and the header's line."""

import csv
import re
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

import numpy as np

from melon_fp.arrays import Ints
from melon_fp.data.limits import FILE_BYTES
from melon_fp.errors import DataError, MelonError, OptionError

_SEPARATORS = ",;\t|"
_SAMPLED_LINES = 60
_BLOCK_BYTES = 2**18
_FILLED = re.compile(r'[^\s,;|"]')


class UnreadableFileError(MelonError, OSError):
    """A file cannot be opened."""


class MissingFileError(UnreadableFileError, FileNotFoundError):
    """There is no file at a path."""


class Layout(NamedTuple):
    """The separator, and the index of the header's line."""

    separator: str
    header: int


class Lines:
    """UTF-8 text in which every line ends with a line feed, decoded one line at a time."""

    def __init__(self, data: bytes) -> None:
        self.data, array = data, np.frombuffer(data, np.uint8)
        blocks = range(0, len(data), _BLOCK_BYTES)
        ends = (np.flatnonzero(array[at : at + _BLOCK_BYTES] == 10) + at + 1 for at in blocks)
        self.starts: Ints = np.concatenate([[0], *ends])

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, index: int) -> str:
        return self.data[self.starts[index] : self.starts[index + 1]].decode()


def read_lines(path: str | PathLike[str], encoding: str | None) -> Lines:
    """Return a file's lines, whatever its encoding and line ends."""
    if not isinstance(path, str | PathLike):
        raise OptionError(f"path is a {type(path).__name__}. Pass the path of a file.")
    try:
        FILE_BYTES.check(Path(path).stat().st_size, "The file")
        data = _as_utf8(Path(path).read_bytes(), encoding)
    except OSError as error:
        reason = f"Cannot read {str(path)!r}: {error.strerror}. Check the path."
        missing = isinstance(error, FileNotFoundError)
        raise (MissingFileError if missing else UnreadableFileError)(reason) from None
    data = data.removeprefix(BOM_UTF8).removesuffix(b"\x1a")
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return Lines(data if data.endswith(b"\n") else data + b"\n")


def _as_utf8(data: bytes, encoding: str | None) -> bytes:
    is_ascii = data.isascii()
    if encoding is None:
        import chardet

        # One accent anywhere may decide, but where there is none the rest has nothing to tell.
        encoding = chardet.detect(data, max_bytes=_BLOCK_BYTES if is_ascii else len(data))[
            "encoding"
        ]
    try:
        if encoding is not None and not (is_ascii and encoding in ("ascii", "utf-8")):
            data = data.decode(encoding).encode(errors="replace")
    except (LookupError, TypeError):
        raise OptionError(f'encoding is {encoding!r}. Use a name like "utf-8" or "gbk".') from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise DataError(
            f'Line {line} is not {encoding} text. Pass the file\'s encoding=, such as "gbk".'
        ) from None
    if encoding is None or b"\0" in data:
        raise DataError(
            "The file is not text. Save a workbook as CSV, or pass it to table as a frame; "
            "for text, pass its encoding=."
        )
    return data


def text_of(cell: str | bytes) -> str:
    """Return a cell without the spaces around it, and with its accents composed."""
    text = (cell if isinstance(cell, str) else cell.decode()).strip()
    return text if text.isascii() else normalize("NFC", text.strip("\u200b\ufeff"))


def extent(cells: Sequence[str]) -> int:
    """Return the number of cells up to the last one that is not blank."""
    return next((end for end in range(len(cells), 0, -1) if cells[end - 1].strip()), 0)


def record_at(lines: Lines, start: int, separator: str) -> tuple[list[str], int]:
    """Return the cells of the record that begins on a line, and the number of lines it takes."""
    rest = (lines[index] for index in range(start, len(lines)))
    try:
        cells = _split(lines[start], separator)
        if not (cells and cells[-1].endswith("\n")):
            return cells, 1
        # Strictly, since a quote left open would swallow the rows below it.
        reader = csv.reader(rest, delimiter=separator, skipinitialspace=True, strict=True)
        return next(reader), reader.line_num
    except csv.Error as error:
        raise DataError(f"Line {start + 1} is not CSV: {error}. Check its quotes.") from None


def _split(line: str, separator: str) -> list[str]:
    if '"' not in line:
        return line.removesuffix("\n").split(separator)
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True))


def find_layout(
    lines: Lines, expected: Iterable[str], separator: str | None, header_line: int | None
) -> Layout:
    """Return the layout that shows most of the `expected` names, over the most even rows."""
    if separator is not None and separator not in [*_SEPARATORS, *":~^"]:
        raise OptionError(f"separator is {separator!r}. Use a tab or one of , ; | : ~ ^")
    if header_line is not None and header_line not in range(1, len(lines) + 1):
        raise OptionError(f"header_line is {header_line!r}. Pass a line's number, counting from 1.")
    indices = range(int(header_line or 1) - 1, len(lines))
    sample = list(islice((each for each in indices if _FILLED.search(lines[each])), _SAMPLED_LINES))
    if not sample:
        raise DataError("The file is empty. It needs a header line, then one line per row.")
    names = {name.strip().casefold() for name in expected}

    def judged(separator: str) -> tuple[tuple[float, ...], Layout]:
        rows = [_sampled(lines, index, separator) for index in sample]
        hits = [len(names.intersection(text_of(cell).casefold() for cell in row)) for row in rows]
        top = 0 if header_line else _header_among(rows, hits)
        width = len(rows[top])
        even = sum(len(row) == width for row in rows[top:]) / len(rows[top:])
        return (hits[top], hits[top] > 0 or width > 1, even, width), Layout(separator, sample[top])

    return max(map(judged, separator or _SEPARATORS), key=lambda each: each[0])[1]


def _sampled(lines: Lines, index: int, separator: str) -> list[str]:
    try:
        return record_at(lines, index, separator)[0]
    except DataError:  # It may be the separator that is wrong.
        return []


def _header_among(rows: Sequence[Sequence[str]], hits: Sequence[int]) -> int:
    """Return the first row that is as wide as the table. Titles are narrower, padded or not."""
    extents, most = list(map(extent, rows)), max(hits)
    counts = Counter(extents)
    usual = max(counts, key=lambda width: (counts[width], width))
    named = [place for place, hit in enumerate(hits) if hit == most]
    return next((place for place in named if extents[place] >= usual), named[0])
