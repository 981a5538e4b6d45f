"""`read_csv`, `read_excel`, `read_parquet` and `read_rows`. Arrow is imported on first use."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Literal, TypeAlias, TypeVar, Unpack, cast, overload

from melon_fp.checks import FLAG, NONE, Allowed, one_of, whole
from melon_fp.data.labels import TypeForm
from melon_fp.data.schema import Task, Y
from melon_fp.data.table import Table
from melon_fp.data.unlabelled import Unlabelled
from melon_fp.errors import OptionError
from melon_fp.readers.file import File
from melon_fp.readers.options import (
    TABLE_OPTIONS,
    ColumnOptions,
    FileOptions,
    Options,
    SchemaLike,
    checked_options,
    schema_of,
)
from melon_fp.readers.written_dates import DATE_ORDERS

F = TypeVar("F")
Format: TypeAlias = Literal["csv", "excel", "parquet"]

_FORMATS: Mapping[str, Format] = {
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], "excel"),
    **dict.fromkeys([".parquet", ".pq"], "parquet"),
}
_TEXTS = Allowed("a list of texts", lambda given: isinstance(given, Iterable))
_ALLOWED = {
    "header_line": whole(1),
    "footer_lines": whole(0),
    "latest_year": whole(100),
    "missing": _TEXTS,
    "decimal": one_of([".", ","]),
    "date_order": one_of(DATE_ORDERS),
    "merge_spellings": FLAG,
}
_UNUSED: Mapping[Format, Iterable[str]] = {
    "csv": ["sheet"],
    "excel": ["encoding", "separator"],
    "parquet": FileOptions.__optional_keys__,
}


class CsvOptions(FileOptions, ColumnOptions, total=False):
    """The options of a reader that have no bearing on the type of the labels."""


@overload
def read_csv(
    path: str | PathLike[str],
    target: str,
    *,
    task: Literal["regression"],
    schema: SchemaLike[object] | None = None,
    **options: Unpack[CsvOptions],
) -> Table[float]: ...
@overload
def read_csv(
    path: str | PathLike[str],
    target: str,
    *,
    label_type: TypeForm[Y],
    classes: Iterable[Y] | None = None,
    task: Literal["classification"] = "classification",
    schema: SchemaLike[object] | None = None,
    **options: Unpack[CsvOptions],
) -> Table[Y]: ...
@overload
def read_csv(
    path: str | PathLike[str],
    target: str,
    *,
    classes: Iterable[Y],
    task: Literal["classification"] = "classification",
    schema: SchemaLike[object] | None = None,
    **options: Unpack[CsvOptions],
) -> Table[Y]: ...
@overload
def read_csv(
    path: str | PathLike[str],
    target: str,
    *,
    classes: None = None,
    task: Literal["classification"] = "classification",
    schema: None = None,
    **options: Unpack[CsvOptions],
) -> Table[str]: ...
@overload
def read_csv(
    path: str | PathLike[str],
    target: str,
    *,
    schema: SchemaLike[Y],
    classes: Iterable[Y] | None = None,
    task: Task = "classification",
    **options: Unpack[CsvOptions],
) -> Table[Y]: ...
@overload
def read_csv(
    path: str | PathLike[str],
    target: str,
    *,
    classes: Iterable[Hashable] | None = None,
    task: Task = "classification",
    schema: SchemaLike[object] | None = None,
    **options: Unpack[CsvOptions],
) -> Table[Hashable]: ...
def read_csv(
    path: str | PathLike[str],
    target: str,
    *,
    classes: Iterable[object] | None = None,
    task: Task = "classification",
    schema: SchemaLike[object] | None = None,
    label_type: object = None,
    **options: Unpack[CsvOptions],
) -> Table[object]:
    """Read a file as a spreadsheet saves it, with the labels in the column `target`.

    Row ids are set aside, and labels stay text. What the file leaves in doubt is an error that
    names the option to settle it: `encoding`, `separator`, `header_line`, `names`,
    `footer_lines`, `missing`, `decimal`, `date_order`, `latest_year` or `merge_spellings`. The
    other options are `table`'s. A name that ends in .gz, .bz2 or .zst is unpacked.

    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "melons.csv")
    ...     _ = path.write_text("id;color;density;good\\n1;green;0,7;yes\\n2;dark;?;no\\n")
    ...     read_csv(path, "good").rows
    (('green', 0.7), ('dark', None))
    """
    of_labels = {"classes": classes, "task": task, "schema": schema, "label_type": label_type}
    return read_file("csv", path, target, {**of_labels, **options})


def _typed_as(_: F) -> Callable[[Callable[..., Table[object]]], F]:
    """Give a reader the overloads of another."""
    return lambda reader: cast(F, reader)


@_typed_as(read_csv)
def read_excel(
    path: str | PathLike[str], target: str, **options: Unpack[CsvOptions]
) -> Table[object]:
    """Read a workbook's `sheet`, by name or position, just as `read_csv` reads a file.

    By default it is the one sheet that has the column `target`.
    """
    return read_file("excel", path, target, options)


@_typed_as(read_csv)
def read_parquet(
    path: str | PathLike[str], target: str, **options: Unpack[CsvOptions]
) -> Table[object]:
    """Read a Parquet file by its columns' types, with `table`'s options. Row ids are set aside."""
    return read_file("parquet", path, target, options)


def read_file(
    form: Format, path: str | PathLike[str], target: str, options: Mapping[str, object]
) -> Table[object]:
    """Do as the reader of a format does."""
    checked, own = reader_options(form, target, options)
    return open_file(form, path, checked.expected(target), own).table(target, checked)


def reader_options(
    form: Format, target: str, options: Mapping[str, Any]
) -> tuple[Options, FileOptions]:
    """Return a reader's options, checked: those of `table`, and those of the format."""
    own = checked_file_options(form, {n: v for n, v in options.items() if n not in TABLE_OPTIONS})
    checked = checked_options(**{n: v for n, v in options.items() if n in TABLE_OPTIONS})
    if not isinstance(target, str):
        raise OptionError(f"target is {target!r}. Pass the name of the column with the labels.")
    return checked, own


def read_rows(
    path: str | PathLike[str], *, schema: SchemaLike[object], **options: Unpack[FileOptions]
) -> Unlabelled:
    """Read a file's rows for `predict_many`, with the kinds that the model `schema` knows.

    Its suffix says whether it is CSV, a workbook or Parquet.
    It needs no labels, and only the columns that the model tests. A bad cell is an error
    when its column is used, so one in a column that the model never tests does no harm.

    >>> import pathlib, tempfile, melon_fp as mf
    >>> tree = mf.grow(mf.table([("007",), ("7",)], ["spy", "clerk"], columns=["code"]), mf.ID3())
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "new.csv")
    ...     _ = path.write_text("name,code\\nJames,007\\n")
    ...     list(mf.predict_many(tree, read_rows(path, schema=tree)))
    ['spy']
    """
    fixed, form = schema_of(schema), format_of(path)
    return open_file(form, path, fixed.names, checked_file_options(form, options)).rows(fixed)


def checked_file_options(form: Format, options: Mapping[str, object]) -> FileOptions:
    """Return the options that say how a file is written, if they suit its format."""
    known = FileOptions.__optional_keys__.difference(_UNUSED[form])
    for name, value in options.items():
        if name not in known and (value is not None or name not in FileOptions.__optional_keys__):
            rest = ", ".join([*sorted(known), "those of table"])
            raise OptionError(f"There is no option {name!r} for {form}. The options are: {rest}.")
        if name in _ALLOWED:
            (_ALLOWED[name] | NONE).check(**{name: value})
    # They are read more than once, and may be iterators.
    listed = {n: list(v) for n, v in options.items() if isinstance(v, Iterator)}
    return cast(FileOptions, {**options, **listed})


def format_of(path: str | PathLike[str]) -> Format:
    """Return the format that a file's suffix names."""
    return _FORMATS.get(Path(str(path)).suffix.lower(), "csv")


def open_file(
    form: Format, path: str | PathLike[str], expected: Sequence[str], options: FileOptions
) -> File:
    """Open a file. The `expected` names help to find its header."""
    from melon_fp.readers.decoding import checked_path

    if form == "parquet":
        from melon_fp.readers.parquet import ParquetFile

        return ParquetFile(checked_path(path))
    from melon_fp.readers.text_file import TextFile

    if form == "excel":
        from melon_fp.readers.workbook import read_workbook

        return TextFile(read_workbook(checked_path(path), expected, options), expected, options)
    from melon_fp.readers.csv_sheet import read_csv_sheet

    return TextFile(read_csv_sheet(checked_path(path), expected, options), expected, options)
