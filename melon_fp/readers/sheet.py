"""A file as a header and columns of text, and how the header is found among its first rows."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import compress
from typing import NamedTuple

import numpy as np
from attrs import define

from melon_fp.arrays import Ints
from melon_fp.data.numerals import number
from melon_fp.data.table import distinct_names
from melon_fp.data.values import show
from melon_fp.errors import DataError, OptionError
from melon_fp.readers.cells import Cells, cells_of, distinct, text_of, texts_of, where_among
from melon_fp.readers.limits import COLUMNS
from melon_fp.readers.options import LayoutOptions

HEAD_ROWS = 30


class Record(NamedTuple):
    """A row that is not blank, and the line that it starts on."""

    line: int
    cells: list[str]


class Header(NamedTuple):
    """The names of the columns, and how many records stand above the first row."""

    names: list[str]
    height: int
    hits: int  # how many of the expected names it has
    may_be_a_row: bool = False  # whether rows as wide as it were passed over


@define(slots=False)
class Sheet:
    """The header's names, which may be blank, and their columns."""

    names: tuple[str, ...]
    columns: tuple[Cells, ...]
    find_lines: Callable[[], Sequence[int]]  # It may read the file again, so only errors call it.
    separator: str = ","
    repeats: Ints | None = None  # How many rows each row stands for, if not one.

    def __len__(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    @cached_property
    def lines(self) -> Sequence[int]:
        """The line of each row."""
        return self.find_lines()

    def locate(self, row: int) -> str:
        """Name a row by its line."""
        return f"Line {self.lines[row]}"

    def row(self, row: int) -> list[str]:
        """Return the texts of one row."""
        return [text_of(cells[row].as_py()) for cells in self.columns]

    def rows(self) -> Iterator[tuple[str, ...]]:
        """Return the texts of each row."""
        return zip(*map(texts_of, self.columns), strict=True)


def extent(cells: Sequence[str]) -> int:
    """Return the number of cells up to the last one that is not blank."""
    end = len(cells)
    while end and not cells[end - 1].strip():
        end -= 1
    return end


def header_of(head: Sequence[Record], expected: Collection[str], options: LayoutOptions) -> Header:
    """Return the first row with most of the `expected` names that is as wide as the table."""
    line, given = options.get("header_line"), options.get("names")
    top = sum(record.line < (line or 1) for record in head)
    if line is not None and top == len(head):
        raise OptionError(f"header_line is {line!r}. Pass a line's number, counting from 1.")
    if not head:
        raise DataError("The file is empty. It needs a header line, then one line per row.")
    extents = [extent(record.cells) for record in head]
    if given is not None:
        names = list(distinct_names(given, "names="))
        titles = next((at for at, size in enumerate(extents) if size > 1), 0)
        return Header(names, top + 1 if line else titles, len(names) in extents)
    wanted, hits = {name.strip().casefold() for name in expected}, list[int]()
    counts = Counter(extents[top:])
    usual = max(counts, key=lambda size: (counts[size], size))
    for record, size in zip(head[top : top + 1 if line else None], extents[top:], strict=False):
        hits.append(len(wanted.intersection(map(str.casefold, map(text_of, record.cells)))))
        if hits[-1] == len(wanted) and size >= usual:
            break
    most = max(hits)
    named = [top + at for at, hit in enumerate(hits) if hit == most]
    top = next((at for at in named if extents[at] >= usual), named[0])
    names, rows = list(map(text_of, head[top].cells)), [each.cells for each in head[top + 1 :]]
    if extents[top] < usual and _has_row_names(len(names), rows):
        names.insert(0, "")
    return Header(names, top + 1, most, not line and max(extents[:top], default=0) >= usual)


def _has_row_names(width: int, rows: Sequence[Sequence[str]]) -> bool:
    """Say whether each row starts with a name that has no header, as R writes them."""
    firsts = [row[0] for row in rows]
    numbers = [int(text) for text in firsts if text.isdecimal()]
    # A number that is cut in two at its decimal comma would make the rows as wide.
    may_be_cut = len(numbers) == len(rows) and all(row[1:2] and row[1].isdecimal() for row in rows)
    if may_be_cut and numbers != list(range(1, len(rows) + 1)):
        return False
    return all(len(row) == width + 1 for row in rows) and len(set(firsts)) == len(rows) > 1


def sheet_of_records(header: Header, records: Iterable[Record], separator: str = ",") -> Sheet:
    """Return the sheet of some rows, which may leave off their last cells if those are empty."""
    width, rows, lines = len(header.names), [], []
    # With a single cell, a row is more likely a note. Between spaces, any cell may be the gap.
    least = extent(header.names) if separator == " " else min(2, extent(header.names) - 1)
    for line, cells in records:
        if len(cells) < least or (len(cells) > width and extent(cells) > width):
            raise DataError(
                f"Line {line} has {len(cells)} cells, but the header has {extent(header.names)}. "
                f"Quote the cells that hold {separator!r}, or check separator=, header_line= and "
                "footer_lines=."
            )
        rows.append(cells[:width] + [""] * (width - len(cells)))
        lines.append(line)
    columns = zip(*rows, strict=True) if rows else [()] * width
    return sheet_of(header, list(map(cells_of, columns)), lambda: lines, separator)


def sheet_of(
    header: Header, columns: list[Cells], find_lines: Callable[[], Sequence[int]], separator: str
) -> Sheet:
    """Return a sheet without the empty columns that have no name."""
    names, width = header.names, extent(header.names)
    COLUMNS.check(width, "The file")
    pairs = zip(names, columns, strict=True)
    kept = [bool(name or any(distinct(cells).texts)) for name, cells in pairs]
    sheet = Sheet(
        tuple(compress(names, kept)), tuple(compress(columns, kept)), find_lines, separator
    )
    if True in kept[width:]:
        cells = columns[place := kept.index(True, width)]
        row = int(np.argmin(where_among(cells, [""])))
        raise DataError(
            f"{sheet.locate(row)} has {show(cells[row].as_py())} in column {place + 1}, past the "
            f"header's last name. Name the column, or quote the cells that hold {separator!r}."
        )
    if header.may_be_a_row and looks_like_a_row(sheet):
        raise no_header(sheet)
    return sheet


def looks_like_a_row(sheet: Sheet) -> bool:
    """Say whether most names are numbers, or are among the first cells of their own column."""
    pairs = zip(sheet.names, sheet.columns, strict=True)
    alike = [number(n) is not None or where_among(cells[:1000], [n]).any() for n, cells in pairs]
    return 2 * sum(map(bool, alike)) > len(alike)


def no_header(sheet: Sheet) -> DataError:
    """Return the error for a header that is a row."""
    return DataError(
        f"The line that would be the header, {show(list(sheet.names))}, looks like a row. If the "
        "file has no header, name its columns with names=. If this is one, pass header_line=."
    )


def refuse_more_headers(sheet: Sheet, place: int) -> None:
    """Refuse a sheet in which the header stands again, going by one of its columns."""
    for row in where_among(sheet.columns[place], [sheet.names[place]]).nonzero()[0][:100].tolist():
        if len(sheet.names) > 1 and tuple(sheet.row(row)) == sheet.names:
            raise DataError(f"{sheet.locate(row)} repeats the header. Delete it.")
