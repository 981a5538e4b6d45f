"""Encode new rows by a model's schema, just as its training table was encoded."""

from collections.abc import Callable, Sequence
from functools import partial
from math import nan
from operator import countOf
from typing import Any, cast

import numpy as np
from attrs import evolve

from melon_fp.arrays import Floats
from melon_fp.data.codebook import UNSEEN, CellError
from melon_fp.data.mismatch import UNSEEN_OPTION, Batch, Guard, Policy, Unseen
from melon_fp.data.rows import Row, absent, as_dict, not_a_row, plain_row
from melon_fp.data.schema import Schema, derived
from melon_fp.data.sources import UNREAD, Rows, Source, fold_cells, source_of
from melon_fp.data.table import Table, arrays, as_vector, checked_table, label_column, places_of
from melon_fp.data.unlabelled import Unlabelled, stand_in
from melon_fp.data.values import show
from melon_fp.errors import DataError, KindError

_FLOAT64 = np.dtype(np.float64)
_FLOATS = (_FLOAT64, np.dtype(np.float32))


class _Guards(dict[tuple[int, Policy], Guard]):
    """A schema's guards by place and policy, each made on first use. They never change."""

    def __init__(self, schema: Schema[object]) -> None:
        self.columns = schema.columns
        self.recoded = {
            each.name: at
            for at, each in enumerate(self.columns)
            if each.kind != "numeric" or each.writing
        }

    def __missing__(self, key: tuple[int, Policy]) -> Guard:
        return self.setdefault(key, Guard(self.columns[key[0]], key[1]))


def encode_rows(
    schema: Schema[object],
    rows: Rows,
    needed: frozenset[str],
    *,
    by_position: bool = True,
    unseen: Policy = "auto",
) -> Floats:
    """Return rows × the schema's columns, with `UNSEEN` for a category that the schema lacks.

    Only the `needed` columns are read; the others hold anything. The result may be a view of
    `rows`, and must not be written to.
    """
    if unseen not in ("auto", "estimator"):
        UNSEEN_OPTION.check(unseen=unseen)
    width, guards = len(schema.columns), derived(schema, _Guards)
    if isinstance(rows, Unlabelled):
        rows = evolve(rows, table=stand_in(rows, needed), refusals=())
    own = stand_in(rows) if isinstance(rows, Unlabelled) else rows
    if isinstance(own, Table) and own.schema.columns is schema.columns:
        return arrays(own).cells.T
    is_floats = type(rows) is np.ndarray and rows.dtype is _FLOAT64 and rows.shape[1:] == (width,)
    if is_floats and by_position and needed.isdisjoint(guards.recoded):
        return cast(Floats, rows)
    writings = {c.name: c.writing for c in own.schema.columns} if isinstance(own, Table) else {}
    watched = {*guards.recoded, *filter(writings.get, writings)} & needed
    batches = {
        at: Batch(guards[at, unseen]) for at, name in enumerate(schema.names) if name in watched
    }
    if isinstance(own, Table) and own.schema.columns == schema.columns:
        cells = arrays(own).cells.T
    else:
        cells = _encoded(
            schema, source_of(rows, same_keys=False), needed, by_position, batches, unseen
        )
    for at, batch in batches.items():
        batch.finish(cells[:, at], writings.get(schema.names[at]))
    return cells


def _encoded(
    schema: Schema[object],
    source: Source,
    needed: frozenset[str],
    by_position: bool,
    batches: dict[int, Batch],
    unseen: Policy,
) -> Floats:
    if source.width is None:
        return np.empty((0, len(schema.columns)))
    if source.names is None:
        _check_position(schema, source.width, by_position)
        if source.numbers:  # They are laid out as the result is, so nothing need be transposed.
            cells = np.array(source.numbers.block, np.float64)
            for at, batch in batches.items():
                cells[:, at] = batch.encode(source.numbers.block[:, at])
            return cells
    tested = [at for at, name in enumerate(schema.names) if name in needed]
    places, found = [UNREAD] * len(schema.columns), tested
    if source.names is not None and source.names != schema.names:
        found = places_of([schema.names[at] for at in tested], source.names)
    for at, place in zip(tested, found, strict=True):
        places[at] = place
    plain, guards = source.numbers.in_block if source.numbers else (), derived(schema, _Guards)
    used = {
        at: batches.get(at) or Batch(guards[at, unseen])
        for at in tested
        if places[at] not in plain or at in batches
    }
    return fold_cells(source, places, used).T


class RowEncoders(dict[Unseen, Callable[[Row], Sequence[float]]]):
    """A model's row encoder for each policy, made on first use."""

    def __init__(self, schema: Schema[object], needed: frozenset[str], by_position: bool) -> None:
        self._make = partial(row_encoder, schema, needed, by_position=by_position)

    def __missing__(self, unseen: Unseen) -> Callable[[Row], Sequence[float]]:
        return self.setdefault(unseen, self._make(unseen=unseen))


def row_encoder(
    schema: Schema[object],
    needed: frozenset[str],
    *,
    by_position: bool = True,
    unseen: Unseen = "auto",
) -> Callable[[Row], Sequence[float]]:
    """Return a function that does for one row what `encode_rows` does for many."""
    UNSEEN_OPTION.check(unseen=unseen)
    width, guards = len(schema.columns), derived(schema, _Guards)
    steps = [
        (at, name, guards[at, unseen].cell)
        for at, name in enumerate(schema.names)
        if name in needed
    ]
    floats_pass = by_position and needed.isdisjoint(guards.recoded)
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


def encode_targets(schema: Schema[object], table: Table[object], unseen: Unseen = "auto") -> Floats:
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
    # A new class is only a mistake of the model's, but a known one in another spelling is not.
    guard = Guard(known, "allow" if unseen == "allow" else "auto", "the labels")
    encoded, _ = guard.encode(as_vector(given, targets))
    if len(encoded) and encoded.max() == UNSEEN:
        _refuse_other_classes(schema.classes, table)
    return encoded


def truth_of(
    schema: Schema[object], table: Table[object], unseen: Unseen = "auto"
) -> tuple[Floats, Floats]:
    """Check a table that a model is scored on, and return its targets and its weights."""
    if not arrays(checked_table(table)).weights.any():
        raise DataError("The table has no rows to judge by. Give it one with a weight above 0.")
    return encode_targets(schema, table, unseen), arrays(table).weights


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


def _plain_row(row: object) -> object:
    if (found := plain_row(row)) is None:
        many = isinstance(row, Table | Unlabelled) or len(getattr(row, "shape", ())) == 2
        raise not_a_row(row, "The input", "For many rows, use predict_many." if many else "")
    return found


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
