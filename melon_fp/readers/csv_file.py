"""`read_csv` and `read_rows`: a sheet's columns as values, then on as any other source."""

from collections.abc import Hashable, Iterable, Mapping
from contextlib import suppress
from os import PathLike
from typing import Literal, TypedDict, Unpack, cast, overload

import numpy as np
from attrs import evolve

from melon_fp.data.labels import TypeForm, refuse_measurements
from melon_fp.data.schema import Column, Schema, Task, Y
from melon_fp.data.sources import Chunk, Source
from melon_fp.data.table import Table, distinct_names
from melon_fp.data.unlabelled import Refusal, Unlabelled
from melon_fp.data.vectors import Vector
from melon_fp.errors import DataError, OptionError, UnknownColumnError, unknown_column
from melon_fp.parallel import mapping
from melon_fp.readers.build import build
from melon_fp.readers.csv_columns import CellOptions, Interpreter
from melon_fp.readers.csv_totals import refuse_totals
from melon_fp.readers.options import ColumnOptions, Options, SchemaLike, checked_options, schema_of
from melon_fp.readers.sheet import Sheet, read_sheet
from melon_fp.readers.written_numbers import OTHER_MARK, number

# On shorter columns NumPy's calls are so brief that threads would only queue.
_ROWS_FOR_THREADS = 20_000


class LayoutOptions(TypedDict, total=False):
    """The options that say where a file's cells are."""

    encoding: str | None
    separator: str | None
    header_line: int | None
    footer_lines: int | None


class FileOptions(LayoutOptions, CellOptions, total=False):
    """The options that say how a file is written."""


class CsvOptions(FileOptions, ColumnOptions, total=False):
    """The options of `read_csv` that have no bearing on the type of the labels."""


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
    names the option to settle it: `encoding`, `separator`, `header_line`, `footer_lines`,
    `missing`, `decimal`, `date_order` or `merge_spellings`. The other options are `table`'s.

    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "melons.csv")
    ...     _ = path.write_text("id;color;density;good\\n1;green;0,7;yes\\n2;dark;?;no\\n")
    ...     read_csv(path, "good").rows
    (('green', 0.7), ('dark', None))
    """
    _refuse_unknown(options, CsvOptions.__optional_keys__, "classes, task, schema, label_type")
    shared = cast(ColumnOptions, _among(options, ColumnOptions.__optional_keys__))
    checked = checked_options(classes, task, schema, label_type, **shared)
    if not isinstance(target, str):
        raise OptionError(f"target is {target!r}. Pass the name of the column with the labels.")
    expected = [target, *(checked.schema.names if checked.schema else ())]
    sheet = _sheet(path, expected, options)
    names = _names(sheet, expected)
    if target not in names:
        raise _no_such_column(target, names)
    refuse_totals(sheet)
    vectors, ids = _vectors(Interpreter(sheet, options), names, target, checked)
    sheet = sheet._replace(columns=())  # Their memory can then hold the table.
    read = build(
        _source(sheet, names, vectors), target, checked._replace(ignore=(*checked.ignore, *ids))
    )
    if classes is None and schema is None and label_type is None and not checked.regression:
        for mark in options.get("decimal") or OTHER_MARK:
            refuse_measurements(
                [number(str(each), mark) for each in read.schema.classes], len(read)
            )
    return evolve(read, set_aside=tuple(ids))


def read_rows(
    path: str | PathLike[str], *, schema: SchemaLike[object], **options: Unpack[FileOptions]
) -> Unlabelled:
    """Read a file's rows for `predict_many`, with the kinds that the model `schema` knows.

    The file needs no labels, and only the columns that the model tests. A bad cell is an error
    when its column is used, so one in a column that the model never tests does no harm.

    >>> import pathlib, tempfile, melon_fp as mf
    >>> tree = mf.grow(mf.table([("007",), ("7",)], ["spy", "clerk"], columns=["code"]), mf.ID3())
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "new.csv")
    ...     _ = path.write_text("name,code\\nJames,007\\n")
    ...     list(mf.predict_many(tree, read_rows(path, schema=tree)))
    ['spy']
    """
    _refuse_unknown(options, FileOptions.__optional_keys__, "schema")
    fixed = schema_of(schema)
    return rows_of(_sheet(path, fixed.names, options), fixed, options)


def rows_of(sheet: Sheet, schema: Schema[object], options: CellOptions) -> Unlabelled:
    """Return a sheet's rows, in those of the schema's columns that it has."""
    names, reader = _names(sheet, schema.names), Interpreter(sheet, options)
    places = {name: place for place, name in enumerate(names)}
    present = tuple(each for each in schema.columns if each.name in places and each.kind != "empty")
    if schema.columns and places.keys().isdisjoint(schema.names):
        raise _no_such_column(schema.names[0], names)
    refuse_totals(sheet)

    def table_of(*columns: Column) -> Table[object]:
        vectors = {
            places[each.name]: reader.read_as(places[each.name], each, verbatim=False)
            for each in columns
        }
        checked = checked_options(None, "regression", Schema(columns, (), "regression"), None)
        return build(_source(sheet, names, vectors), np.zeros(len(sheet.lines)), checked)

    with suppress(DataError):
        return Unlabelled(table_of(*present))
    sound, refusals = [], []
    for column in present:
        try:
            table_of(column)
            sound.append(column)
        except DataError as error:
            refusals.append(Refusal(column.name, type(error), str(error)))
    return Unlabelled(table_of(*sound), tuple(refusals))


def _among(options: Mapping[str, object], names: frozenset[str]) -> dict[str, object]:
    return {name: value for name, value in options.items() if name in names}


def _refuse_unknown(options: Mapping[str, object], names: frozenset[str], others: str) -> None:
    if unknown := options.keys() - names:
        known = ", ".join([*sorted(names), others])
        raise OptionError(f"There is no option {min(unknown)!r}. The options are: {known}.")


def _sheet(path: str | PathLike[str], expected: Iterable[str], options: FileOptions) -> Sheet:
    layout = cast(LayoutOptions, _among(options, LayoutOptions.__optional_keys__))
    return read_sheet(path, expected=expected, **layout)


def _names(sheet: Sheet, expected: Iterable[str]) -> tuple[str, ...]:
    """Return the header, spelled as `expected` where only case differs, and with no blank."""
    names = [name or f"x{place}" for place, name in enumerate(sheet.names)]
    wanted = dict.fromkeys(expected)
    for name in sorted(wanted.keys() - names):
        key = name.strip().casefold()
        alike = [each for each in names if each.casefold() == key and each not in wanted]
        if len(alike) == 1:
            names[names.index(alike[0])] = name
    return distinct_names(names, "the header")


def _no_such_column(name: str, names: tuple[str, ...]) -> UnknownColumnError:
    advice = "If the header is misread, pass encoding=, separator= or header_line=."
    return UnknownColumnError(f"{unknown_column(name, names)} {advice}")


def _vectors(
    reader: Interpreter, names: tuple[str, ...], target: str, options: Options
) -> tuple[dict[int, Vector], list[str]]:
    """Return the values of the columns that the table will take, and the names of row ids."""
    known = _known_columns(target, options)
    picked = options.schema.names if options.schema else options.columns
    wanted = {*(names if picked is None else picked), *known}.difference(options.ignore) | {target}
    places = [place for place, name in enumerate(names) if name in wanted]

    def read(place: int) -> Vector | None:
        name = names[place]
        if name not in known or known[name].kind == "empty":
            return reader.infer(place, keep_ids=picked is not None)
        verbatim = name in options.declared and not known[name].categories
        vector = reader.read_as(place, known[name], verbatim=verbatim)
        if name == target:
            reader.refuse_marked_labels(place, vector)
        return vector

    rows = len(reader.sheet.lines)
    with mapping(
        read, places, work=len(places) * rows if rows >= _ROWS_FOR_THREADS else 0
    ) as results:
        found = {place: result() for place, result in zip(places, results, strict=True)}
    vectors = {place: vector for place, vector in found.items() if vector is not None}
    return vectors, [names[place] for place in places if place not in vectors]


def _source(sheet: Sheet, names: tuple[str, ...], vectors: Mapping[int, Vector]) -> Source:
    length = len(sheet.lines)
    whole = Chunk(0, length, vectors.__getitem__)
    return Source(names, len(names), length, [whole], locate=sheet.locate)


def _known_columns(target: str, options: Options) -> dict[str, Column]:
    """Return the columns whose kind does not depend on what the file holds."""
    known = {column.name: column for column in options.schema.columns} if options.schema else {}
    for name, column in options.declared.items():
        known[name] = options.feature_codebook(name, known.get(name, column)).column()
    known[target] = options.label_codebook().column()
    if isinstance(options.weights, str):
        known[options.weights] = Column(options.weights, "numeric")
    return known
