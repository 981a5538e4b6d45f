"""`table`: the fold of rows and labels into a `Table`."""

import sys
from collections.abc import Hashable, Iterable, Sequence
from functools import lru_cache
from typing import Literal, Unpack, overload

import numpy as np

from melon_fp.arrays import Floats
from melon_fp.data.codebook import Codebook
from melon_fp.data.labels import TypeForm, check_targets, check_weights
from melon_fp.data.rows import ArrayLike
from melon_fp.data.schema import Column, Schema, Task, Y
from melon_fp.data.sources import Rows, Source, fold_cells, source_of, vector_of
from melon_fp.data.table import Arrays, Table, places_of
from melon_fp.errors import DataError, OptionError
from melon_fp.readers.audit import ids_of, refuse_ids, refuse_numbers_as_text, refuse_totals
from melon_fp.readers.limits import COLUMNS
from melon_fp.readers.options import ColumnOptions, Options, SchemaLike, checked_options

_WEIGHT = Column("weight", "numeric")


@overload
def table(
    rows: Rows,
    labels: str | Iterable[object] | ArrayLike,
    *,
    task: Literal["regression"],
    schema: SchemaLike[object] | None = None,
    **options: Unpack[ColumnOptions],
) -> Table[float]: ...
@overload
def table(
    rows: Rows,
    labels: str | Iterable[object] | ArrayLike,
    *,
    label_type: TypeForm[Y],
    classes: Iterable[Y] | None = None,
    task: Literal["classification"] = "classification",
    schema: SchemaLike[object] | None = None,
    **options: Unpack[ColumnOptions],
) -> Table[Y]: ...
@overload
def table(
    rows: Rows,
    labels: str,
    *,
    classes: Iterable[Y],
    task: Literal["classification"] = "classification",
    schema: SchemaLike[object] | None = None,
    **options: Unpack[ColumnOptions],
) -> Table[Y]: ...
@overload
def table(
    rows: Rows,
    labels: str,
    *,
    schema: SchemaLike[Y],
    classes: None = None,
    task: Task = "classification",
    **options: Unpack[ColumnOptions],
) -> Table[Y]: ...
@overload
def table(
    rows: Rows,
    labels: str,
    *,
    classes: Iterable[Hashable] | None = None,
    task: Task = "classification",
    schema: SchemaLike[object] | None = None,
    **options: Unpack[ColumnOptions],
) -> Table[Hashable]: ...
@overload
def table(
    rows: Rows,
    labels: Iterable[Y],
    *,
    classes: Iterable[Y] | None = None,
    task: Literal["classification"] = "classification",
    schema: SchemaLike[object] | None = None,
    **options: Unpack[ColumnOptions],
) -> Table[Y]: ...
@overload
def table(
    rows: Rows,
    labels: Iterable[object] | ArrayLike,
    *,
    classes: Iterable[Hashable] | None = None,
    task: Task = "classification",
    schema: SchemaLike[object] | None = None,
    **options: Unpack[ColumnOptions],
) -> Table[Hashable]: ...
def table(
    rows: Rows,
    labels: str | Iterable[object] | ArrayLike,
    *,
    classes: Iterable[object] | None = None,
    task: Task = "classification",
    schema: SchemaLike[object] | None = None,
    label_type: object = None,
    **options: Unpack[ColumnOptions],
) -> Table[object]:
    """Fold rows and their labels, or the name of the label column, into a table.

    Numbers are numeric; text, bools and enums are categories, in order of first appearance; None,
    NaN, NA and NaT are missing. The rows are read once, and copied.

    `columns` names rows that go by position, and picks from rows that have names. `categorical`,
    `numeric` (which parses text) and `ordinal` (each name's levels, lowest first) set kinds;
    `ignore` drops columns. `weights` gives a number per row, or names a column. `classes` fixes the
    classes and their order, `label_type` converts the labels, and `schema` takes the columns,
    kinds, orders and task from a table or a tree.

    >>> table([("green", 0.7), ("dark", 0.2)], ["good", "bad"], columns=["color", "density"])
    <Table: 2 × 2 (color, density), classes ['good', 'bad']>
    >>> table([{"size": "M", "price": 3.5}], "price", task="regression").labels
    (3.5,)
    """
    checked = checked_options(classes, task, schema, label_type, **options)
    same_keys = checked.columns is None and checked.schema is None
    built = build(source := source_of(rows, same_keys=same_keys), labels, checked)
    if checked.schema is None and not isinstance(rows, Table):
        refuse_ids(audit(built, source, checked))
    return built


def audit(built: Table[object], source: Source, options: Options) -> list[Column]:
    """Refuse what nobody can have meant in a table, and return its columns of row ids."""
    options.check_spellings(built.schema.classes)
    is_named = source.names is not None or options.columns is not None
    if source.numbers and not is_named:
        return []
    declared = declared_in(source, options)
    refuse_totals(built, declared)
    refuse_numbers_as_text(built, declared)
    return ids_of(built, declared, is_named=is_named, is_alone=len(built.columns) == 1)


def declared_in(source: Source, options: Options) -> set[str]:
    """Return the columns whose kind an option or their own type settles."""
    typed = (name for at, name in enumerate(source.names or ()) if source.declared(at))
    return {*options.declared, *typed}


def build(
    source: Source, labels: object, options: Options, *, is_part: bool = False
) -> Table[object]:
    """Return the table of a source. A part may weigh nothing, or have few rows for its classes."""
    COLUMNS.check(source.width or 0, "The table")
    label_book = options.label_codebook()
    weight_book = Codebook(_WEIGHT, "add", title="the weights")
    roles = ((labels, label_book), (options.weights, weight_book))
    named = [(name, codebook) for name, codebook in roles if isinstance(name, str)]
    names, places = _chosen(source, options, [name for name, _ in named])
    codebooks = _feature_codebooks(source, options, names, places)
    others = {line: codebook for line, (_, codebook) in enumerate(named, len(names))}
    lines = fold_cells(source, places, codebooks | others)
    cells, length = lines[: len(names)], lines.shape[1]
    extras = [lines[line] for line in others]

    def per_row(given: object, codebook: Codebook, option: str) -> Floats:
        if isinstance(given, str):
            return extras.pop(0) if length else np.empty(0)
        values = np.array(codebook.encode(vector_of(given, option, length)))
        if len(values) != length:
            number = "more" if len(values) > length else len(values)
            raise DataError(f"There are {length} rows but {number} {option}. Give one per row.")
        return values

    targets = per_row(labels, label_book, "labels")
    check_targets(targets, source.locate)
    if options.weights is None:
        weights = np.ones(length)
    else:
        weights = per_row(options.weights, weight_book, "weights")
        if weights.any() or not is_part:
            check_weights(weights, source.locate)
    classes = label_book.column().categories
    options.check_classes(classes, sys.maxsize if is_part else length)
    columns = _columns(names, cells, codebooks, kinds_are_fixed=options.schema is not None)
    task: Task = "regression" if options.regression else "classification"
    schema = Schema(columns, classes, task, _label_name(labels, options))
    return Table(schema, Arrays(cells, targets, weights))


def _label_name(labels: object, options: Options) -> str | None:
    """Return the name of the label column or series, or else the one that `schema=` knows."""
    name = labels if isinstance(labels, str) else getattr(labels, "name", None)
    if isinstance(name, str) and name:
        return name
    return options.schema.label_name if options.schema else None


def _chosen(
    source: Source, options: Options, roles: list[str]
) -> tuple[tuple[str, ...], Sequence[int]]:
    """Return the features' names, and the places of those and then of the columns with `roles`."""
    names, schema = _names(source, options), options.schema
    if source.width is None and options.columns is None:  # No row, so no name can be wrong.
        names = tuple(dict.fromkeys([*names, *roles]))
    elif options.declared or options.ignore:
        places_of([*options.declared, *options.ignore], names)
    if clash := [name for name in roles if name in options.declared or roles.count(name) > 1]:
        raise OptionError(
            f"Column {clash[0]!r} holds the labels or weights, and cannot have a second role. "
            "Leave it out of the other options; classes= orders the labels."
        )
    dropped = {*roles, *options.ignore}
    wanted = schema.names if schema else options.columns if options.columns is not None else names
    if wanted is names and not dropped:
        return names, range(len(names))
    kept = tuple([name for name in wanted if name not in dropped])
    return kept, places_of([*kept, *roles], names)


def _feature_codebooks(
    source: Source, options: Options, names: Sequence[str], places: Sequence[int]
) -> dict[int, Codebook]:
    """Return the codebooks by line. Plain numbers that stay numbers need none."""
    fixed = {column.name: column for column in options.schema.columns} if options.schema else {}
    recoded = {name for name, column in fixed.items() if column.kind != "numeric"}
    recoded.update(options.declared)
    plain = source.numbers.in_block if source.numbers else ()
    if places == plain and not recoded:
        return {}
    return {
        line: options.feature_codebook(name, fixed.get(name) or source.declared(places[line]))
        for line, name in enumerate(names)
        if places[line] not in plain or name in recoded
    }


def _columns(
    names: tuple[str, ...], cells: Floats, codebooks: dict[int, Codebook], *, kinds_are_fixed: bool
) -> tuple[Column, ...]:
    """Return the features, as their codebooks have learned them or as their numbers show."""
    if len(codebooks) == len(names):
        return tuple([codebook.column() for codebook in codebooks.values()])
    columns = list(_numeric_columns(names))
    if not kinds_are_fixed:
        for line in np.isnan(cells[:, 0]).nonzero()[0].tolist():
            if np.isnan(cells[line]).all():
                columns[line] = Column(names[line], "empty")
    for line, codebook in codebooks.items():
        columns[line] = codebook.column()
    return tuple(columns)


# The same names come again with each fold or batch, and describing costs more than copying.
@lru_cache(maxsize=16)
def _numeric_columns(names: tuple[str, ...]) -> tuple[Column, ...]:
    return tuple([Column(name, "numeric") for name in names])


@lru_cache(maxsize=16)
def _numbered(width: int) -> tuple[str, ...]:
    return tuple([f"x{place}" for place in range(width)])


def _names(source: Source, options: Options) -> tuple[str, ...]:
    if source.names is not None:
        return source.names
    names, option = options.columns, "columns="
    if names is None and options.schema is not None:
        names, option = options.schema.names, "schema="
    if names is None:
        return _numbered(source.width or 0)
    if source.width not in (None, len(names)):
        raise DataError(
            f"Row 0 has {source.width} values, but {option} names {len(names)} columns. "
            "Name every value of a row in columns=, the label's too if it is there."
        )
    return names
