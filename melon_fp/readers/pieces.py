"""Files cut into pieces, each of which can be read without the others."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet
from attrs import evolve, field, frozen

from melon_fp.errors import DataError
from melon_fp.readers.csv_sheet import (
    Body,
    body_of,
    read_csv_sheet,
    sheet_of_lines,
    whole_rows,
    without_footer,
)
from melon_fp.readers.decoding import PACKINGS, as_utf8, checked_path, encoding_of, opened
from melon_fp.readers.options import LayoutOptions
from melon_fp.readers.parquet import as_parquet, without_index
from melon_fp.readers.sheet import Sheet

_CELLS, _MOST_ROWS = 5_000_000, 500_000
_HEAD_BYTES = 2**22
# To reach a slice of a row group is to decode all before it, so only huge ones are sliced.
_SLICE_IN_PIECES = 5


def _rows_for(width: int) -> int:
    return max(1, min(_MOST_ROWS, _CELLS // max(width, 1)))


@contextmanager
def naming(piece: object) -> Iterator[None]:
    """Say in which file an error is, if a piece is one or is of one."""
    try:
        yield
    except DataError as error:
        if (path := piece if isinstance(piece, Path) else getattr(piece, "path", None)) is None:
            raise
        raise type(error)(f"{path}: {error}") from None


@frozen
class WholeCsv:
    """A text file that is small, or has no place to cut it."""

    path: Path
    expected: Collection[str]
    options: LayoutOptions

    def __call__(self) -> Sheet:
        return read_csv_sheet(checked_path(self.path), self.expected, self.options)


@frozen
class CsvLines:
    """The bytes of some whole rows, from line `top` on."""

    path: Path
    start: int
    size: int
    top: int
    body: Body = field(repr=False)
    encoding: str | None
    footer_lines: int | None = None

    def __call__(self) -> Sheet:
        with opened(self.path) as stream:
            stream.seek(self.start)
            data = as_utf8(stream.read(self.size), self.encoding, self.top)
        return sheet_of_lines(without_footer(data, self.footer_lines), self.body, self.top)


def cut_csv(
    path: Path, expected: Collection[str], options: LayoutOptions, rows: int | None
) -> Sequence[WholeCsv | CsvLines]:
    """Return pieces of about so many rows. It takes one reading, to find where quotes end."""
    whole, footer = [WholeCsv(path, expected, options)], options.get("footer_lines")
    with opened(path) as stream:
        head, length = stream.read(_HEAD_BYTES), path.stat().st_size
        # In UTF-16 the bytes of a line's end may be halves of other letters.
        if path.suffix.lower() in PACKINGS or b"\0" in head:
            return whole
        lines = head.splitlines(keepends=True)[: None if len(head) == length else -1]
        head, encoding = b"".join(lines), options.get("encoding")
        if len(lines) < 2 or (len(head) == length and not rows):
            return whole
        encoding = encoding or encoding_of(head)
        text = without_footer(as_utf8(head, encoding), footer if len(head) == length else 0)
        if (body := body_of(text, path, expected, options)).line is None:
            return whole
        size = (rows or _rows_for(len(body.header.names))) * len(head) // len(lines)
        start, top, pieces = sum(map(len, lines[: body.line - 1])), body.line, list[CsvLines]()
        last = max(size // 2, sum(map(len, lines[-footer:])) * 2 if footer else 0)
        while start < length:
            stream.seek(start)
            data, end = stream.read(size), 0
            while start + len(data) + last < length:
                if end := whole_rows(data, body.separator):
                    break
                data += stream.read(len(data))
            data = data[:end] if end else data + stream.read()
            pieces.append(CsvLines(path, start, len(data), top, body, None))
            encoding = encoding or encoding_of(data, top)
            top += data.count(b"\n") + (b"\r" in data and data.count(b"\r") - data.count(b"\r\n"))
            start += len(data)
            body = body._replace(header=body.header._replace(may_be_a_row=False))
    pieces[-1] = evolve(pieces[-1], footer_lines=footer)
    return [evolve(piece, encoding=encoding) for piece in pieces]


@frozen
class RowGroups:
    """Some row groups of a Parquet file, which start at row `top`, or one slice of a huge one."""

    path: Path
    groups: range
    top: int
    keys: Mapping[str, object]  # The columns that folders named key=value stand for.
    slice_rows: int = 0
    skipped: int = 0

    def __call__(self, is_wanted: Callable[[str], bool] = lambda _: True) -> Any:
        with (
            as_parquet(),
            pyarrow.parquet.ParquetFile(self.path, buffer_size=2**20, pre_buffer=False) as file,
        ):
            names = list(filter(is_wanted, without_index(file.schema_arrow.names)))
            if self.slice_rows:
                batches = file.iter_batches(self.slice_rows, self.groups, names)
                frame = pa.Table.from_batches(islice(batches, self.skipped, self.skipped + 1))
            else:
                frame = file.read_row_groups(self.groups, names)
        for name, value in self.keys.items():
            if name not in names and is_wanted(name):
                frame = frame.append_column(name, pa.repeat(value, len(frame)).dictionary_encode())
        return frame


def cut_parquet(path: Path, keys: Mapping[str, object], rows: int | None) -> Iterator[RowGroups]:
    """Yield pieces of about so many rows, or of one row group each if those are larger."""
    with as_parquet():
        about = pyarrow.parquet.read_metadata(path)
    rows = rows or _rows_for(about.num_columns)
    sizes = [about.row_group(group).num_rows for group in range(about.num_row_groups)]
    start = top = 0
    while start < max(len(sizes), 1):
        end, size = start + 1, sum(sizes[start : start + 1])
        while end < len(sizes) and size + sizes[end] <= rows:
            end, size = end + 1, size + sizes[end]
        piece = RowGroups(path, range(start, min(end, len(sizes))), top, keys)
        if size <= (step := _SLICE_IN_PIECES * rows):
            yield piece
        else:
            for at, row in enumerate(range(top, top + size, step)):
                yield evolve(piece, top=row, slice_rows=step, skipped=at)
        start, top = end, top + size


def folder_keys(folder: Path, paths: Sequence[Path]) -> list[Mapping[str, object]]:
    """Return for each file the values that the folders above it name, as in `year=2024`."""
    if not any("=" in str(path.parent.relative_to(folder)) for path in paths):
        return [{}] * len(paths)
    import pyarrow.dataset as ds

    with as_parquet():
        files = ds.dataset([*map(str, paths)], partitioning="hive", partition_base_dir=str(folder))
        return [ds.get_partition_keys(each.partition_expression) for each in files.get_fragments()]
