"""Encode new rows by a model's schema, just as its training table was encoded."""

from collections.abc import Callable, Sequence
from math import nan
from operator import countOf
from typing import Any

import numpy as np

from melon_fp.arrays import Floats
from melon_fp.data.codebook import UNSEEN, CellError, Codebook
from melon_fp.data.fold import Reader, fold_cells
from melon_fp.data.schema import Schema
from melon_fp.data.sources import Row, Rows, absent, access_of, as_dict, not_a_row, source_of
from melon_fp.data.table import Table, arrays, as_vector, label_column, places_of
from melon_fp.data.unlabelled import Unlabelled, stand_in
from melon_fp.data.values import decode
from melon_fp.errors import DataError, KindError

__all__ = ["UNSEEN", "Row", "Rows", "decode", "encode_rows", "encode_targets", "row_encoder"]

_FLOAT64 = np.dtype(np.float64)


def encode_rows(
    schema: Schema[object], rows: Rows, needed: frozenset[str], *, by_position: bool = True
) -> Floats:
    """Return rows × the schema's columns, with `UNSEEN` for a category that the schema lacks.

    Only the `needed` columns are read; the others hold anything. The result may be a view of
    `rows`, and must not be written to.
    """
    width = len(schema.columns)
    if isinstance(rows, Unlabelled):
        rows = stand_in(rows, needed)
    if isinstance(rows, Table) and rows.schema.columns == schema.columns:
        return arrays(rows).cells.T
    source = source_of(rows, same_keys=False)
    if source.width is None:
        return np.empty((0, width))
    tested = [place for place, column in enumerate(schema.columns) if column.name in needed]
    columns = [schema.columns[place] for place in tested]
    if source.names is None:
        _check_position(schema, source.width, by_position)
        is_floats = type(rows) is np.ndarray and rows.dtype == _FLOAT64
        if is_floats and all(column.kind == "numeric" for column in columns):
            return np.asarray(rows)
        places = tested
    else:
        places = places_of((column.name for column in columns), source.names)
    readers: list[Reader | None] = [None] * width
    for column, place, target in zip(columns, places, tested, strict=True):
        readers[target] = Reader(place, Codebook(column, "mark"))
    return fold_cells(source, readers).T


def row_encoder(
    schema: Schema[object], needed: frozenset[str], *, by_position: bool = True
) -> Callable[[Row], Sequence[float]]:
    """Return a function that does for one row what `encode_rows` does for many."""
    width = len(schema.columns)
    tested = [(place, each) for place, each in enumerate(schema.columns) if each.name in needed]
    steps = [(place, column.name, Codebook(column, "mark").cell) for place, column in tested]
    floats_pass = by_position and all(column.kind == "numeric" for _, column in tested)
    shape, ndarray = (width,), np.ndarray

    def encode(row: Any) -> Any:
        form = type(row)
        if form is tuple or form is list:
            if floats_pass and countOf(map(type, row), float) == width == len(row):
                return row
            by_name = False
        elif form is ndarray and floats_pass and row.dtype is _FLOAT64 and row.shape == shape:
            return row.tolist()
        elif form is dict:
            by_name = True
        else:
            row = _plain_row(row)
            by_name = type(row) is dict
        if not by_name and (len(row) != width or not by_position):
            _check_position(schema, len(row), by_position)
        cells = [nan] * width
        try:
            for place, name, cell in steps:
                cells[place] = cell(row[name if by_name else place])
        except CellError as error:
            raise error.at(f"Column {name!r}") from None
        except KeyError:
            if name in (renamed := as_dict(row)):  # Its keys were not strings.
                return encode(renamed)
            raise absent(name, renamed, "The row") from None
        return cells

    return encode


def encode_targets(schema: Schema[object], table: Table[object]) -> Floats:
    """Return the table's labels as positions in the schema's classes, or `UNSEEN`.

    For regression they are the values themselves.
    """
    if schema.task != table.schema.task:
        raise DataError(
            f"The model is for {schema.task}, but the table is for {table.schema.task}. "
            f"Build the table with task={schema.task!r}."
        )
    known, given, targets = label_column(schema), label_column(table.schema), arrays(table).targets
    if known == given:
        return targets
    return Codebook(known, "mark", title="the labels").encode(as_vector(given, targets))


def _plain_row(row: Any) -> object:
    if isinstance(row, np.void) and row.dtype.names:
        return {name: row[name] for name in row.dtype.names}
    access = access_of(type(row))
    if access is None or getattr(row, "ndim", 1) != 1:
        raise not_a_row(row, "The input")
    if access == "name":
        return as_dict(row)
    return row.tolist() if isinstance(row, np.ndarray) and row.dtype.kind not in "mM" else list(row)


def _check_position(schema: Schema[object], width: int, by_position: bool) -> None:
    if not by_position:
        raise KindError(
            "A tree without a schema does not know the order of its columns. "
            "Give each row as a mapping or named tuple, or use a frame."
        )
    if width != len(schema.columns):
        raise DataError(
            f"A row has {width} values, but the model has {len(schema.columns)} columns. "
            f"Give one value for each, in order ({', '.join(schema.names[:20])}), or use a mapping."
        )
