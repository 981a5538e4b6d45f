"""A file's text, and where its table stands: the separator and the header's line."""

import csv
import re
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import NamedTuple, TypeAlias
from unicodedata import is_normalized, normalize

import numpy as np
from numpy.typing import NDArray

from melon_fp.arrays import Ints
from melon_fp.errors import DataError, OptionError, file_error
from melon_fp.parallel import mapping
from melon_fp.readers.limits import FILE_BYTES

Bytes: TypeAlias = NDArray[np.uint8]

_TAB, LINE_FEED, _RETURN = b"\t\n\r"
_SEPARATORS = ",;\t|"
_SAMPLED_LINES = 60
_BLOCK_BYTES, _SAMPLED_BYTES, _HEAD_BYTES = 2**20, 2**17, 2**12
_NOT_TEXT = (
    "The file is not text. Save a workbook as CSV, or pass it to table as a frame; "
    "for text, pass its encoding=."
)
# Given more choice, chardet takes a lone £, € or ° of cp1252 for a letter of another alphabet.
_GUESSED = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("gb18030", "big5", "cp932", "cp949", "cp1251", "cp1252"),
)
_CELL_END, _TELLING = re.compile(rb"[,;\t\r\n]"), re.compile(rb"[\0\x80-\xff]")
_INVISIBLE = "\u200b\ufeff"
_FILLED = re.compile(r'[^\s,;|"]')


class Layout(NamedTuple):
    """The separator, and the index of the header's line."""

    separator: str
    header: int


class Lines:
    """UTF-8 text in which every line ends with a line feed, decoded one line at a time."""

    def __init__(self, data: Bytes) -> None:
        places = _controls(data)
        letters = data[places]
        if not letters.all():
            line = np.count_nonzero(letters[: letters.argmin()] == LINE_FEED) + 1
            raise DataError(f"Line {line} has a zero byte. {_NOT_TEXT}")
        if _RETURN in letters:
            paired = (letters == _RETURN) & (data.take(places + 1, mode="clip") == LINE_FEED)
            data, places = np.delete(data, places[paired]), (places - paired.cumsum())[~paired]
            data[places[data[places] == _RETURN]] = LINE_FEED
            letters = data[places]
        ends = places[letters == LINE_FEED] + 1
        unended = [] if len(data) and data[-1] == LINE_FEED else [len(data) + 1]
        self.starts: Ints = np.concatenate([[0], ends, np.array(unended, np.int64)])
        self._data = data.data

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, index: int) -> str:
        return self.between(index, index + 1).decode()

    def drop_last(self, count: int) -> None:
        """Forget the last lines, `count` of which are not empty."""
        if count not in range(len(self) + 1):
            raise OptionError(f"footer_lines is {count!r}. Pass the number of lines to leave out.")
        while count and len(self):
            count -= bool(_FILLED.search(self[len(self) - 1]))
            self.starts = self.starts[:-1]

    def between(self, start: int, stop: int) -> bytearray:
        """Return a copy of the lines from index `start` up to `stop`."""
        text = bytearray(self._data[self.starts[start] : self.starts[stop]])
        return text if text.endswith(b"\n") else text + b"\n"


def _controls(data: Bytes) -> Ints:
    """Return where the line ends and zero bytes are, among a few other rare letters."""

    def scan(at: int) -> Ints:
        block = data[at : at + _BLOCK_BYTES]
        return np.flatnonzero((block <= _RETURN) & (block != _TAB)) + at

    with mapping(scan, range(0, len(data) + 1, _BLOCK_BYTES), work=len(data) // 50) as results:
        return np.concatenate([result() for result in results])


def read_lines(path: str | PathLike[str], encoding: str | None) -> Lines:
    """Return a file's lines, whatever its encoding and line ends."""
    if not isinstance(path, str | PathLike):
        raise OptionError(f"path is a {type(path).__name__}. Pass the path of a file.")
    try:
        FILE_BYTES.check(size := Path(path).stat().st_size, "The file")
        with Path(path).open("rb") as file:
            # NumPy asks for huge pages, which fill in half the time. A pipe has no size.
            data = np.empty(size, np.uint8)
            data = data[: file.readinto(data.data)]
            if rest := file.read():
                data = np.append(data, np.frombuffer(rest, np.uint8))
    except OSError as error:
        raise file_error("read", path, error) from None
    data = _as_utf8(data, encoding)
    data = data[3:] if bytes(data[:3]) == BOM_UTF8 else data
    return Lines(data[:-1] if bytes(data[-1:]) == b"\x1a" else data)


def _as_utf8(data: Bytes, encoding: str | None) -> Bytes:
    is_ascii = data.max(initial=0) < 128
    if encoding is None:
        import chardet

        shown = data[:_HEAD_BYTES].tobytes() if is_ascii else _telling_cells(data)
        guess = chardet.detect(shown, include_encodings=_GUESSED, prefer_superset=True)
        encoding = guess["encoding"]
    if encoding is None:
        raise DataError(_NOT_TEXT)
    if is_ascii and encoding in ("ascii", "utf-8", "Windows-1252"):  # There is nothing to recode.
        return data
    try:
        return np.frombuffer(str(data.data, encoding).encode(errors="replace"), np.uint8)
    except (LookupError, TypeError):
        raise OptionError(f'encoding is {encoding!r}. Use a name like "utf-8" or "gbk".') from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise DataError(
            f'Line {line} is not {encoding} text. Pass the file\'s encoding=, such as "gbk".'
        ) from None


def _telling_cells(data: Bytes) -> bytes:
    """Return a first cell, then the distinct ones that are more than ASCII text.

    chardet weighs only 16 kB, and there the plain cells would drown the few that tell.
    """
    # A little early to take in the whole word, and at a whole unit of UTF-16 or UTF-32.
    start = max(int(np.argmax(data > 127)) // 4 * 4 - 32, 0)
    first, *others = dict.fromkeys(_CELL_END.split(data[start:][:_SAMPLED_BYTES].tobytes()))
    return b",".join([first, *filter(_TELLING.search, others)])


def text_of(cell: str | bytes) -> str:
    """Return a cell without the spaces around it, and with its accents composed."""
    text = (cell if isinstance(cell, str) else cell.decode()).strip()
    return text if text.isascii() else normalize("NFC", text.strip(_INVISIBLE))


def texts_of(cells: Sequence[bytes]) -> list[str]:
    """Do as `text_of` does for many cells. None holds a zero byte, so that can join them."""
    joined = b"\0".join(cells).decode()
    is_plain = is_normalized("NFC", joined) and not any(each in joined for each in _INVISIBLE)
    return list(map(str.strip if is_plain else text_of, joined.split("\0"))) if cells else []


def extent(cells: Sequence[str]) -> int:
    """Return the number of cells up to the last one that is not blank."""
    return next((end for end in range(len(cells), 0, -1) if cells[end - 1].strip()), 0)


def record_at(lines: Lines, start: int, separator: str) -> tuple[list[str], int]:
    """Return the cells of the record that begins on a line, and the number of lines it takes."""
    try:
        cells = _split(lines[start], separator)
        if not (cells and cells[-1].endswith("\n")):
            return cells, 1
        # Strictly, since a quote left open would swallow the rows below it.
        rest = (lines[index] for index in range(start, len(lines)))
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
    written = ((index, line) for index in indices if _FILLED.search(line := lines[index]))
    sample = dict(islice(written, _SAMPLED_LINES))
    if not sample:
        raise DataError("The file is empty. It needs a header line, then one line per row.")
    names = {name.strip().casefold() for name in expected}

    def judged(separator: str) -> tuple[tuple[float, ...], Layout]:
        rows = [
            _sampled(lines, index, separator) if '"' in line else _split(line, separator)
            for index, line in sample.items()
        ]
        hits = [len(names.intersection(map(str.casefold, map(text_of, row)))) for row in rows]
        top = 0 if header_line else _header_among(rows, hits)
        width = len(rows[top])
        even = sum(len(row) == width for row in rows[top:]) / len(rows[top:])
        return (hits[top], hits[top] > 0 or width > 1, even, width), Layout(
            separator, [*sample][top]
        )

    # Separators that the sample lacks all cut it alike, so the first stands for the rest.
    text = "".join(sample.values())
    absent = [each for each in _SEPARATORS if each not in text]
    tried = separator or [each for each in _SEPARATORS if each not in absent[1:]]
    return max(map(judged, tried), key=lambda each: each[0])[1]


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
