"""A file's text, and where its table stands: the separator and the header's line."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from melon_fp.data.limits import FILE_BYTES
from melon_fp.errors import DataError, MelonError, OptionError

_SEPARATORS = ",;\t|"
_SAMPLED_LINES = 60
_FILLED = re.compile(r'[^\s,;|"]')


class UnreadableFileError(MelonError, OSError):
    """A file cannot be opened."""


class MissingFileError(UnreadableFileError, FileNotFoundError):
    """There is no file at a path."""


class Layout(NamedTuple):
    """The separator, and the index of the header's line."""

    separator: str
    header: int


def read_lines(path: str | PathLike[str], encoding: str | None) -> list[str]:
    """Return a file's lines with one character for each UTF-8 byte, as NumPy's reader needs."""
    if not isinstance(path, str | PathLike):
        raise OptionError(f"path is a {type(path).__name__}. Pass the path of a file.")
    try:
        FILE_BYTES.check(Path(path).stat().st_size, "The file")
        text = _decoded(Path(path).read_bytes(), encoding)
    except OSError as error:
        reason = f"Cannot read {str(path)!r}: {error.strerror}. Check the path."
        missing = isinstance(error, FileNotFoundError)
        raise (MissingFileError if missing else UnreadableFileError)(reason) from None
    if not text.isascii():
        text = text.lstrip("\ufeff").encode(errors="replace").decode("latin-1")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text.removesuffix("\x1a").split("\n")


def _decoded(data: bytes, encoding: str | None) -> str:
    if encoding is None:
        import chardet

        encoding = chardet.detect(data, max_bytes=len(data) or 1)["encoding"]
    try:
        text = "\0" if encoding is None else data.decode(encoding)
    except (LookupError, TypeError):
        raise OptionError(f'encoding is {encoding!r}. Use a name like "utf-8" or "gbk".') from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise DataError(
            f'Line {line} is not {encoding} text. Pass the file\'s encoding=, such as "gbk".'
        ) from None
    if "\0" in text:
        raise DataError(
            "The file is not text. Save a workbook as CSV, or pass it to table as a frame; "
            "for text, pass its encoding=."
        )
    return text


def text_of(cell: str | bytes) -> str:
    """Return a cell of those lines as proper text, without the spaces around it."""
    data = cell.encode("latin-1") if isinstance(cell, str) else cell
    return data.decode().strip().strip("\u200b\ufeff")


def extent(cells: Sequence[str]) -> int:
    """Return the number of cells up to the last one that is not blank."""
    return next((end for end in range(len(cells), 0, -1) if cells[end - 1].strip(" \t")), 0)


def record_at(lines: Sequence[str], start: int, separator: str) -> tuple[list[str], int]:
    """Return the cells of the record that begins on a line, and the number of lines it takes."""
    rest = (lines[index] + "\n" for index in range(start, len(lines)))
    try:
        cells = _split(lines[start] + "\n", separator)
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
    lines: Sequence[str], expected: Iterable[str], separator: str | None, header_line: int | None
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


def _sampled(lines: Sequence[str], index: int, separator: str) -> list[str]:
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
