"""Delimited text as a sheet. Arrow cuts a regular file, and Python's `csv` any other."""

import csv
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from io import BytesIO, TextIOWrapper
from itertools import dropwhile, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.csv

from melon_fp.errors import DataError, OptionError
from melon_fp.readers.cells import Bytes, Cells, bytes_of, where_among
from melon_fp.readers.decoding import read_text
from melon_fp.readers.limits import COLUMNS
from melon_fp.readers.options import LayoutOptions
from melon_fp.readers.sheet import (
    HEAD_ROWS,
    Header,
    Record,
    Sheet,
    extent,
    header_of,
    sheet_of,
    sheet_of_records,
)

_SEPARATORS, _RARE_SEPARATORS = ",;\t|，", " :~^"
# The parsers take one ASCII letter, so these are rewritten as one that no text has.
_REWRITTEN = {"，": re.compile('("[^"]*")|，|,'.encode()), " ": re.compile(rb'("[^"]*")|[ \t]+')}
_STAND_IN = "\x01"
_EDGES = re.compile(rb"(?<![^\r\n])\x01|\x01(?![^\r\n])")
_FILLED = re.compile(rb'[^\s,;|"]')
_BLOCK_BYTES = 2**22
_ARFF = (
    "This is an ARFF file. Read it with data, _ = scipy.io.arff.loadarff(path), and pass "
    "data and the name of its label column to table."
)


class _Layout(NamedTuple):
    separator: str
    header: Header
    head: list[Record]
    evenness: float  # the share of the rows that are as wide as the header


class Body(NamedTuple):
    """How a file's rows are written, and the line of the first, if there is one."""

    header: Header
    separator: str
    line: int | None


def read_csv_sheet(path: Path, expected: Collection[str], options: LayoutOptions) -> Sheet:
    """Return a file's table, less titles and empty rows. `expected` names help find the header."""
    data = without_footer(read_text(path, options.get("encoding")), options.get("footer_lines"))
    return sheet_of_lines(data, body_of(data, path, expected, options), 1)


def body_of(data: bytes, path: Path, expected: Collection[str], options: LayoutOptions) -> Body:
    """Return how a file's rows are laid out, going by its start."""
    if ".arff" in path.suffixes or re.match(rb"(?i)(%.*\n|\s)*@relation ", data[:10_000]):
        raise DataError(_ARFF)
    separator, header, head, _ = _layout(data, expected, options)
    COLUMNS.check(len(header.names), "The file")
    return Body(header, separator, head[header.height].line if len(head) > header.height else None)


def sheet_of_lines(data: bytes, body: Body, top: int) -> Sheet:
    """Return the rows in some whole lines of a file, which start at line `top`."""
    header, separator, first = body
    if first is None:
        return sheet_of_records(header, [], separator)
    data = _rewritten(data, separator)

    def records() -> Iterator[Record]:
        every = _records(list(_lines(data)), separator, strict=True, top=top)
        return dropwhile(lambda record: record.line < first, every)

    start = sum(len(line.encode()) for line in islice(_lines(data), max(first - top, 0)))
    if (columns := _columns(data, start, len(header.names), separator)) is None:
        return sheet_of_records(header, records(), separator)
    return sheet_of(header, columns, lambda: [record.line for record in records()], separator)


def whole_rows(data: bytes, separator: str) -> int:
    """Return the length of those lines at the start of some bytes that end outside of quotes."""
    end = max(data.rfind(b"\n"), data.rfind(b"\r", 0, -1)) + 1
    letters = np.frombuffer(data, np.uint8, end)
    if b'"' not in data or (separator not in _REWRITTEN and _quotes_pair_up(letters, separator)):
        return end
    lines, read = data[:end].splitlines(keepends=True), [0]
    texts = (_rewritten(line, separator).decode("latin-1") for line in [*lines, b"\n"])
    reader = csv.reader(texts, delimiter=_letter(separator), skipinitialspace=True)
    with suppress(csv.Error):  # Reading the rows will report it.
        read.extend(reader.line_num for _ in reader)
        return sum(map(len, lines[: read[-2]]))  # The last row is the added line, or is cut short.
    return end


def _lines(data: bytes) -> Iterable[str]:
    return TextIOWrapper(BytesIO(data), "utf-8", newline="")


def _letter(separator: str) -> str:
    return _STAND_IN if separator in _REWRITTEN else separator


def _rewritten(data: bytes, separator: str) -> bytes:
    if separator not in _REWRITTEN:
        return data
    data = _REWRITTEN[separator].sub(lambda match: match[1] or _STAND_IN.encode(), data)
    return _EDGES.sub(b"", data) if separator == " " else data


def without_footer(data: bytes, count: int | None) -> bytes:
    """Return a text without its last `count` lines that are not blank."""
    if not count:
        return data
    lines = data.splitlines(keepends=True)
    while count and lines:
        count -= bool(_FILLED.search(lines.pop()))
    return b"".join(lines)


def _records(
    lines: Sequence[str], separator: str, *, strict: bool, top: int = 1
) -> Iterator[Record]:
    read = partial(csv.reader, delimiter=_letter(separator), skipinitialspace=True)
    reader, done = read(lines), 0
    try:
        for cells in reader:
            # A quote left open would swallow the rows below it.
            if strict and (reader.line_num > done + 1 or reader.line_num == len(lines)):
                own = lines[done : reader.line_num]
                list(read(own, strict=len(own) > 1 or own[0].count('"') % 2 == 1))
            if extent(cells):
                yield Record(done + top, cells)
            done = reader.line_num
    except csv.Error as error:
        if strict:
            raise DataError(f"Line {done + top} is not CSV: {error}. Check its quotes.") from None


def _layout(data: bytes, expected: Collection[str], options: LayoutOptions) -> _Layout:
    """Return the layout that shows most of the `expected` names, over the most even rows."""
    given, lines, filled = options.get("separator"), [], -(options.get("header_line") or 0)
    if given is not None and given not in [*_SEPARATORS, *_RARE_SEPARATORS]:
        raise OptionError(f"separator is {given!r}. Use a tab, a space or one of , ， ; | : ~ ^")
    for line in _lines(data):
        lines.append(line)
        if (filled := filled + bool(line.strip(' \t\r\n,;|"'))) >= HEAD_ROWS:
            break
    text = "".join(lines)

    def tried(separator: str) -> _Layout:
        own = (
            list(_lines(_rewritten(text.encode(), separator))) if separator in _REWRITTEN else lines
        )
        head = list(_records(own, separator, strict=False))
        header = header_of(head, expected, options)
        rows = head[header.height :]
        even = sum(len(row.cells) == len(header.names) for row in rows)
        return _Layout(separator, header, head, (1 + even) / (1 + len(rows)))

    def merit(layout: _Layout) -> tuple[float, ...]:
        _, (names, _, hits, _), _, evenness = layout
        return hits, hits > 0 or len(names) > 1, evenness, len(names)

    # Separators that the sample lacks all cut it alike, so one stands for the rest.
    present = given or [each for each in _SEPARATORS if each in text] or ","
    best = max(map(tried, present), key=merit)
    if not (given or best.header.hits) and len(present) < len(_SEPARATORS):
        best = max(best, tried(next(s for s in _SEPARATORS if s not in text)), key=merit)
    if not given and (not best.header.hits or (best.separator == "\t" and best.evenness < 1)):
        spaced = tried(" ")
        if spaced.header.hits and (spaced.evenness == 1 or not best.header.hits):
            return spaced
    return best


def _columns(data: bytes, start: int, width: int, separator: str) -> list[Cells] | None:
    """Return the columns, less empty rows, or None if the rows or their quotes are irregular."""
    letter, is_quoted = _letter(separator), data.find(b'"', start) >= 0
    if is_quoted and not _quotes_pair_up(np.frombuffer(data, np.uint8, offset=start), letter):
        return None
    with suppress(pa.ArrowInvalid):
        table = pyarrow.csv.read_csv(
            pa.BufferReader(pa.py_buffer(data)[start:]),
            pyarrow.csv.ReadOptions(
                column_names=list(map(str, range(width))),
                block_size=max(_BLOCK_BYTES, 1024 * width),
                use_threads=len(data) > _BLOCK_BYTES,
            ),
            pyarrow.csv.ParseOptions(
                delimiter=letter, quote_char=is_quoted and '"', newlines_in_values=is_quoted
            ),
            pyarrow.csv.ConvertOptions(
                check_utf8=False,
                default_column_type=pa.large_string(),
                null_values=[""],
                strings_can_be_null=True,
            ),
        )
        return _without_empty_rows([column.combine_chunks() for column in table.columns])
    return None


def _quotes_pair_up(letters: Bytes, separator: str) -> bool:
    """Say whether each quote stands at the edge of a cell, or is doubled."""
    quotes, is_edge = np.flatnonzero(letters == ord('"')), np.zeros(256, bool)
    is_edge[list(f'"\r\n{separator}'.encode())] = True
    beside = np.append(quotes[::2] - 1, quotes[1::2] + 1)
    return len(quotes) % 2 == 0 and bool(is_edge[letters.take(beside, mode="clip")].all())


def _without_empty_rows(columns: list[Cells]) -> list[Cells]:
    bounds, letters = bytes_of(columns[0])
    if not columns[0].null_count and letters[bounds[:-1]].min() > ord(" "):
        return columns
    is_empty = np.ones(len(columns[0]), bool)
    for cells in columns:
        if not (is_empty := is_empty & where_among(cells, [""])).any():
            return columns
    bits = pa.py_buffer(np.packbits(~is_empty, bitorder="little"))
    kept = pa.Array.from_buffers(pa.bool_(), len(is_empty), [None, bits])
    return [cells.filter(kept) for cells in columns]
