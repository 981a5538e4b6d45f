"""`read_csv`: from a file to columns of text, then to values, then on as any other source."""

import csv
import re
from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import suppress
from datetime import date, datetime
from io import StringIO
from os import PathLike
from pathlib import Path
from typing import Literal, NamedTuple, TypeVar, Unpack, cast, overload

from melon_fp.data.build import build
from melon_fp.data.labels import refuse_measurements, spellings
from melon_fp.data.options import ColumnOptions, Options, SchemaLike, checked_options
from melon_fp.data.schema import Column, Task
from melon_fp.data.sources import Chunk, Source
from melon_fp.data.table import Table, distinct_names
from melon_fp.data.vectors import Coded, factorize
from melon_fp.errors import DataError, MelonError, OptionError

Y = TypeVar("Y")

_NUMBER = re.compile(
    r"[+-]?(?:(?P<whole>\d{1,400})|(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?|inf|infinity|nan)",
    re.I | re.A,
)
_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ].+)?", re.A)


class UnreadableFileError(MelonError, OSError):
    """A file cannot be opened."""


class MissingFileError(UnreadableFileError, FileNotFoundError):
    """There is no file at a path."""


@overload
def read_csv(
    path: str | PathLike[str],
    target: str,
    *,
    task: Literal["regression"],
    encoding: str | None = None,
    schema: SchemaLike[object] | None = None,
    **options: Unpack[ColumnOptions],
) -> Table[float]: ...
@overload
def read_csv(
    path: str | PathLike[str],
    target: str,
    *,
    label_type: type[Y],
    encoding: str | None = None,
    classes: Iterable[Y] | None = None,
    task: Literal["classification"] = "classification",
    schema: SchemaLike[object] | None = None,
    **options: Unpack[ColumnOptions],
) -> Table[Y]: ...
@overload
def read_csv(
    path: str | PathLike[str],
    target: str,
    *,
    encoding: str | None = None,
    classes: Iterable[str] | None = None,
    task: Literal["classification"] = "classification",
    schema: None = None,
    **options: Unpack[ColumnOptions],
) -> Table[str]: ...
@overload
def read_csv(
    path: str | PathLike[str],
    target: str,
    *,
    schema: SchemaLike[Y],
    encoding: str | None = None,
    classes: Iterable[Y] | None = None,
    task: Task = "classification",
    **options: Unpack[ColumnOptions],
) -> Table[Y]: ...
@overload
def read_csv(
    path: str | PathLike[str],
    target: str,
    *,
    encoding: str | None = None,
    classes: Iterable[Hashable] | None = None,
    task: Task = "classification",
    schema: SchemaLike[object] | None = None,
    **options: Unpack[ColumnOptions],
) -> Table[Hashable]: ...
def read_csv(
    path: str | PathLike[str],
    target: str,
    *,
    encoding: str | None = None,
    classes: Iterable[object] | None = None,
    task: Task = "classification",
    schema: SchemaLike[object] | None = None,
    label_type: type | None = None,
    **options: Unpack[ColumnOptions],
) -> Table[object]:
    """Read a comma-separated file with a header, whose column `target` holds the labels.

    A blank cell is missing. A column is numeric, or of dates, if all its other cells are numbers,
    or ISO dates. Labels stay text. The encoding is UTF-8 unless given; other options are `table`'s.

    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "melons.csv")
    ...     _ = path.write_text("color,density,good\\ngreen,0.7,yes\\ndark,,no\\n")
    ...     read_csv(path, "good").rows
    (('green', 0.7), ('dark', None))
    """
    checked = checked_options(classes, task, schema, label_type, **options)
    if not isinstance(target, str):
        raise OptionError(f"target is {target!r}. Pass the name of the column with the labels.")
    sheet = _split(_read_text(path, encoding))
    width, length = len(sheet.names), len(sheet.lines)
    known = _known_columns(target, checked)

    def vector(place: int) -> Coded:
        texts, codes = factorize(sheet.cells[place::width])
        return Coded(_parse(cast("list[str]", texts), known.get(sheet.names[place])), codes)

    def locate(row: int) -> str:
        return f"Line {sheet.lines[row]}"

    source = Source(sheet.names, width, length, [Chunk(0, length, vector)], locate=locate)
    read = build(source, target, checked)
    if classes is None and schema is None and label_type is None:
        refuse_measurements([_number(str(label)) for label in read.schema.classes], length)
    return read


class _Sheet(NamedTuple):
    """The header, the cells row after row, and the line on which each row ends."""

    names: tuple[str, ...]
    cells: list[str]
    lines: list[int]


def _read_text(path: str | PathLike[str], encoding: str | None) -> str:
    if not isinstance(path, str | PathLike):
        raise OptionError(f"path is a {type(path).__name__}. Pass the path of a file.")
    try:
        return Path(path).read_bytes().decode(encoding or "utf-8").removeprefix("\ufeff")
    except OSError as error:
        reason = f"Cannot read {str(path)!r}: {error.strerror}. Check the path."
        missing = isinstance(error, FileNotFoundError)
        raise (MissingFileError if missing else UnreadableFileError)(reason) from None
    except LookupError:
        raise OptionError(f'encoding is {encoding!r}. Use a name like "utf-8" or "gbk".') from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise DataError(
            f'Line {line} is not {error.encoding} text. Pass the file\'s encoding=, such as "gbk".'
        ) from None


def _split(text: str) -> _Sheet:
    reader = csv.reader(StringIO(text, newline=""), strict=True)
    rows = filter(None, reader)
    try:
        header = next(rows, None)
        if header is None:
            raise DataError("The file is empty. It needs a header line, then one line per row.")
        names, cells, lines = distinct_names(header, "the header"), [], []
        for row in rows:
            if len(row) != len(names):
                raise DataError(
                    f"Line {reader.line_num} has {len(row)} cells, but the header has {len(names)}."
                    " Leave missing cells blank, and quote those that hold a comma."
                )
            cells += row
            lines.append(reader.line_num)
    except csv.Error as error:
        raise DataError(f"Line {reader.line_num} is not CSV: {error}. Check its quotes.") from None
    return _Sheet(names, cells, lines)


def _known_columns(target: str, options: Options) -> dict[str, Column]:
    """Return the columns whose kind does not depend on what the file holds."""
    known = {column.name: column for column in options.schema.columns} if options.schema else {}
    for name, column in options.declared.items():
        known[name] = options.feature_codebook(name, known.get(name, column)).column()
    known[target] = options.label_codebook().column()
    if isinstance(options.weights, str):
        known[options.weights] = Column(options.weights, "numeric")
    return known


def _parse(texts: Sequence[str], column: Column | None) -> list[object]:
    """Return the values of a column's distinct texts. Text that does not fit is left as it is."""

    def parsed(parse: Callable[[str], object]) -> list[object]:
        return [parse(text) if text.strip() else None for text in texts]

    if column is None or column.kind == "empty":
        for parse in (_number, _date):
            if str not in map(type, values := parsed(parse)):
                return values
        return parsed(str)
    if column.kind == "numeric":
        return parsed(_number)
    if column.kind in ("date", "datetime"):
        return parsed(_date)
    spelled, types = spellings(column.categories), set(map(type, column.categories))
    other = _number if types & {int, float} else _date if types & {date, datetime} else str
    return parsed(lambda text: spelled[text] if text in spelled else other(text))


def _number(text: str) -> float | str:
    if not (match := _NUMBER.fullmatch(text.strip())):
        return text
    # Whole numbers stay whole, so that one too long for a float is noticed.
    return int(match[0]) if match["whole"] else float(match[0])


def _date(text: str) -> date | str:
    if match := _DATE.fullmatch(text.strip()):
        with suppress(ValueError):
            return (datetime if match[1] else date).fromisoformat(match[0])
    return text
