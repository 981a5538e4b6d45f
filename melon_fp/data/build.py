"""`table`: the fold of rows and labels into a `Table`."""

from collections.abc import Hashable, Iterable
from typing import Literal, TypeVar, Unpack, overload

import numpy as np

from melon_fp.arrays import Floats
from melon_fp.data.codebook import Codebook
from melon_fp.data.fold import Reader, fold_cells
from melon_fp.data.labels import check_targets, check_weights, refuse_measurements
from melon_fp.data.limits import CLASSES, COLUMNS
from melon_fp.data.options import ColumnOptions, Options, SchemaLike, checked_options
from melon_fp.data.row_ids import refuse_ids
from melon_fp.data.schema import Column, Schema, Task
from melon_fp.data.sources import ArrayLike, Rows, Source, source_of, vector_of
from melon_fp.data.table import Arrays, Table, arrays, places_of
from melon_fp.errors import DataError, OptionError

Y = TypeVar("Y")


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
    label_type: type[Y],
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
    label_type: type | None = None,
    **options: Unpack[ColumnOptions],
) -> Table[object]:
    """Fold rows and their labels, or the name of the label column, into a table.

    Numbers are numeric; text, bools and enums are categories, in order of first appearance; None,
    NaN, NA and NaT are missing. The rows are read once, and copied.

    `columns` names rows that go by position, and picks from rows that have names. `categorical`,
    `numeric` and `ordinal` (each name's levels, lowest first) set kinds; `ignore` drops columns.
    `weights` gives a number per row, or names a column. `classes` fixes the classes and their
    order, `label_type` converts the labels, and `schema` takes the columns, kinds, orders and task
    from a table or a tree.

    >>> table([("green", 0.7), ("dark", 0.2)], ["good", "bad"], columns=["color", "density"])
    <Table: 2 × 2 (color, density), classes ['good', 'bad']>
    >>> table([{"size": "M", "price": 3.5}], "price", task="regression").labels
    (3.5,)
    """
    checked = checked_options(classes, task, schema, label_type, **options)
    same_keys = checked.columns is None and checked.schema is None
    built = build(source_of(rows, same_keys=same_keys), labels, checked)
    if checked.schema is None and not isinstance(rows, Table):
        refuse_ids(built.schema.columns, arrays(built).cells, tuple(checked.declared))
    return built


def build(source: Source, labels: object, options: Options) -> Table[object]:
    """Return the table of a source."""
    COLUMNS.check(source.width or 0, "The table")
    label_book = options.label_codebook()
    weight_book = Codebook(Column("weight", "numeric"), "add", title="the weights")
    roles = ((labels, label_book), (options.weights, weight_book))
    named = [(name, codebook) for name, codebook in roles if isinstance(name, str)]
    features, others = _readers(source, options, named)
    lines = fold_cells(source, [*features, *others])
    cells, extras, length = lines[: len(features)], list(lines[len(features) :]), lines.shape[1]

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
        check_weights(weights, source.locate)
    classes = label_book.column().categories
    if options.classes is None and options.schema is None:
        refuse_measurements(classes, length)
    CLASSES.check(len(classes), "The table")
    columns = tuple([reader.codebook.column() for reader in features])
    schema = Schema(columns, classes, "regression" if options.regression else "classification")
    return Table(schema, Arrays(cells, targets, weights))


def _readers(
    source: Source, options: Options, named: list[tuple[str, Codebook]]
) -> tuple[list[Reader], list[Reader]]:
    """Return the readers of the features, and of the columns that are `named` for other roles."""
    names, schema = _names(source, options), options.schema
    roles = [name for name, _ in named]
    if source.width is None and options.columns is None:  # No row, so no name can be wrong.
        names = tuple(dict.fromkeys([*names, *roles]))
    else:
        places_of([*options.declared, *options.ignore], names)
    if clash := [name for name in roles if name in options.declared or roles.count(name) > 1]:
        raise OptionError(
            f"Column {clash[0]!r} holds the labels or weights, and cannot have a second role. "
            "Leave it out of the other options; classes= orders the labels."
        )
    dropped = {*roles, *options.ignore}
    wanted = schema.names if schema else options.columns if options.columns is not None else names
    kept = [name for name in wanted if name not in dropped]
    fixed = {column.name: column for column in schema.columns} if schema else {}
    places = places_of([*kept, *roles], names)
    features = [
        Reader(place, options.feature_codebook(name, fixed.get(name) or source.declared(place)))
        for name, place in zip(kept, places, strict=False)
    ]
    others = zip(places[len(kept) :], named, strict=True)
    return features, [Reader(place, codebook) for place, (_, codebook) in others]


def _names(source: Source, options: Options) -> tuple[str, ...]:
    if source.names is not None:
        return source.names
    names, option = options.columns, "columns="
    if names is None and options.schema is not None:
        names, option = options.schema.names, "schema="
    if names is None:
        return tuple([f"x{place}" for place in range(source.width or 0)])
    if source.width not in (None, len(names)):
        raise DataError(
            f"Row 0 has {source.width} values, but {option} names {len(names)} columns. "
            "Name every value of a row in columns=, the label's too if it is there."
        )
    return names
