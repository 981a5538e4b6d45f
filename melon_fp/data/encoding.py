"""Encode new rows by a model's schema, just as its training table was encoded."""

from collections.abc import Callable, Sequence
from math import nan
from operator import countOf
from typing import Any, cast

import numpy as np

from melon_fp.arrays import Floats
from melon_fp.data.codebook import UNSEEN, CellError, Codebook
from melon_fp.data.rows import Row, absent, access_of, as_dict, not_a_row
from melon_fp.data.schema import Schema, derived
from melon_fp.data.sources import UNREAD, Rows, fold_cells, source_of
from melon_fp.data.table import Table, arrays, as_vector, checked_table, label_column, places_of
from melon_fp.data.unlabelled import Unlabelled, stand_in
from melon_fp.data.values import show
from melon_fp.errors import DataError, KindError

_FLOAT64 = np.dtype(np.float64)
_FLOATS = (_FLOAT64, np.dtype(np.float32))


class _Codebooks(dict[int, Codebook]):
    """A schema's codebooks by place, each made on first use. They mark, so they never change."""

    def __init__(self, schema: Schema[object]) -> None:
        self.columns = schema.columns
        self.recoded = {
            each.name: at for at, each in enumerate(self.columns) if each.kind != "numeric"
        }

    def __missing__(self, place: int) -> Codebook:
        return self.setdefault(place, Codebook(self.columns[place], "mark"))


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
    codebooks = derived(schema, _Codebooks)
    is_floats = type(rows) is np.ndarray and rows.dtype is _FLOAT64 and rows.shape[1:] == (width,)
    if is_floats and by_position and needed.isdisjoint(codebooks.recoded):
        return cast(Floats, rows)
    source = source_of(rows, same_keys=False)
    if source.width is None:
        return np.empty((0, width))
    if source.names is None:
        _check_position(schema, source.width, by_position)
        if source.numbers:  # They are laid out as the result is, so nothing need be transposed.
            cells = np.array(source.numbers.block, np.float64)
            for at in (at for name, at in codebooks.recoded.items() if name in needed):
                cells[:, at] = codebooks[at].encode(source.numbers.block[:, at])
            return cells
    tested = [at for at, name in enumerate(schema.names) if name in needed]
    places = [UNREAD] * width
    in_order = source.names in (None, schema.names)
    found = (
        tested if in_order else places_of([schema.names[at] for at in tested], source.names or ())
    )
    for at, place in zip(tested, found, strict=True):
        places[at] = place
    plain, recoded = (
        source.numbers.in_block if source.numbers else (),
        {*codebooks.recoded.values()},
    )
    used = {at: codebooks[at] for at in tested if places[at] not in plain or at in recoded}
    return fold_cells(source, places, used).T


def row_encoder(
    schema: Schema[object], needed: frozenset[str], *, by_position: bool = True
) -> Callable[[Row], Sequence[float]]:
    """Return a function that does for one row what `encode_rows` does for many."""
    width, codebooks = len(schema.columns), derived(schema, _Codebooks)
    steps = [
        (at, name, codebooks[at].cell) for at, name in enumerate(schema.names) if name in needed
    ]
    floats_pass = by_position and needed.isdisjoint(codebooks.recoded)
    shape, ndarray = (width,), np.ndarray

    def encode(row: Any) -> Any:
        form = type(row)
        if form is tuple or form is list:
            if floats_pass and countOf(map(type, row), float) == width == len(row):
                return row
            by_name = False
        elif form is ndarray and floats_pass and row.dtype in _FLOATS and row.shape == shape:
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

    For regression they are the values themselves. A table about other classes is an error.
    """
    if schema.task != table.schema.task:
        raise DataError(
            f"The model is for {schema.task}, but the table is for {table.schema.task}. "
            f"Build the table with task={schema.task!r}."
        )
    targets = arrays(table).targets
    if schema is table.schema or (known := label_column(schema)) == (
        given := label_column(table.schema)
    ):
        return targets
    encoded = Codebook(known, "mark", title="the labels").encode(as_vector(given, targets))
    if len(encoded) and encoded.max() == UNSEEN:
        _refuse_other_classes(schema.classes, table)
    return encoded


def truth_of(schema: Schema[object], table: Table[object]) -> tuple[Floats, Floats]:
    """Check a table that a model is scored on, and return its targets and its weights."""
    if not arrays(checked_table(table)).weights.any():
        raise DataError("The table has no rows to judge by. Give it one with a weight above 0.")
    return encode_targets(schema, table), arrays(table).weights


def _refuse_other_classes(known: tuple[object, ...], table: Table[object]) -> None:
    """Refuse a table with no row of a known class, unless it may be a fold of a rare one."""
    listed, met = table.schema.classes, tuple(dict.fromkeys(table.labels))
    # With schema=, a table lists the model's classes and then its own.
    own = met if listed == known + met else listed
    if len(own) > 1 and set(known).isdisjoint(own):
        raise DataError(
            f"The table's labels are {show(list(met))}, but the model's classes are "
            f"{show(list(known))}. Spell the labels as in training, or, if they are other "
            "classes, list them too in the training table's classes=."
        )


def _plain_row(row: Any) -> object:
    if isinstance(row, np.void) and row.dtype.names:
        return {name: row[name] for name in row.dtype.names}
    access = access_of(type(row))
    if access is None or getattr(row, "ndim", 1) != 1:
        many = isinstance(row, Table | Unlabelled) or len(getattr(row, "shape", ())) == 2
        raise not_a_row(row, "The input", "For many rows, use predict_many." if many else "")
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
