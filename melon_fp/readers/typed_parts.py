"""Pieces whose columns have types, from Parquet or Dask, each read as a part of the whole."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial, reduce
from operator import add
from typing import NamedTuple, TypeAlias

import numpy as np
from attrs import evolve, frozen

from melon_fp.arrays import Floats
from melon_fp.data.codebook import row_number
from melon_fp.data.schema import Column, Writing
from melon_fp.data.sources import Source, source_of
from melon_fp.data.table import Table, arrays, label_column
from melon_fp.readers.audit import SAMPLED, ids_of, refuse_numbers_as_text, refuse_totals
from melon_fp.readers.build import build, declared_in
from melon_fp.readers.census import (
    Census,
    Fold,
    by_name,
    census_of,
    refuse_grand_total,
    refuse_too_many_to_judge,
)
from melon_fp.readers.limits import CLASSES
from melon_fp.readers.options import Options
from melon_fp.readers.pieces import RowGroups, naming

Piece: TypeAlias = Callable[[], object]  # It gives a frame.


def of_kinds(part: Table[object], whole: Mapping[str, Column], ids: Sequence[str]) -> Table[object]:
    """Return a part whose columns have the kinds of the whole, even those with only gaps."""
    columns = (
        evolve(whole[own.name], categories=own.categories) if own.categories else whole[own.name]
        for own in part.schema.columns
    )
    return Table(evolve(part.schema, columns=tuple(columns)), arrays(part), set_aside=tuple(ids))


def _source(piece: Piece, is_wanted: Callable[[str], bool] = lambda _: True) -> Source:
    if not isinstance(piece, RowGroups):
        return source_of(piece(), same_keys=False)
    source = source_of(piece(is_wanted), same_keys=False)
    return source._replace(locate=lambda row: row_number(piece.top + row))


@frozen(eq=False)
class TypedPlan:
    """Reads any one piece, with no audit."""

    _target: str
    _options: Options
    _columns: Mapping[str, Column]
    ids: tuple[str, ...]

    def __call__(self, piece: Piece) -> Table[object]:
        options, unread = self._options, (*self._options.ignore, *self.ids)
        wanted = {*self._columns, *options.declared, self._target, options.weights} - {*unread}
        with naming(piece):
            source = _source(piece, wanted.__contains__)
            ignore = tuple(name for name in unread if name in (source.names or ()))
            built = build(source, self._target, options._replace(ignore=ignore), is_part=True)
        return of_kinds(built, self._columns, self.ids)


class _Survey(NamedTuple):
    rows: int
    sample: Table[object]  # It has no rows, and only the first few categories.
    declared: set[str]
    commas: set[str]  # the columns of text that were parsed with a decimal comma
    counts: Mapping[str, Census]


def _sample(table: Table[object]) -> Table[object]:
    none = table.take([])
    columns = (
        evolve(column, categories=column.categories[:SAMPLED])
        if column.kind == "categorical"
        else column
        for column in none.schema.columns
    )
    return Table(evolve(none.schema, columns=tuple(columns)), arrays(none))


def _census(column: Column, cells: Floats) -> Census:
    if column.kind == "numeric":
        return census_of(cells)
    return Census(int(np.count_nonzero(cells == cells)), len(column.categories))


def _survey(target: str, options: Options, piece: Piece) -> _Survey:
    with naming(piece):
        built = build(source := _source(piece), target, options, is_part=True)
        declared, columns = declared_in(source, options), built.schema.columns
        if options.schema is None:
            refuse_totals(built, declared)
    cells, targets, _ = arrays(built)
    counts = dict(zip(built.columns, map(_census, columns, cells), strict=True))
    counts[target] = _census(label_column(built.schema), targets)
    commas = {c.name for c in columns if c.writing and c.writing.decimal == ","}
    return _Survey(len(built), _sample(built), declared, commas, counts)


def _joined(upper: _Survey, lower: _Survey) -> _Survey:
    counts = by_name(Census.then, upper.counts, lower.counts)
    sample = _sample(upper.sample + lower.sample)
    CLASSES.check(len(sample.schema.classes), "The table")
    declared, commas = upper.declared | lower.declared, upper.commas | lower.commas
    return _Survey(upper.rows + lower.rows, sample, declared, commas, counts)


def _selected(plan: TypedPlan, names: Sequence[str], piece: Piece) -> list[Table[object]]:
    return [plan(piece).select(names)]


def plan_typed(fold: Fold, target: str, options: Options) -> TypedPlan:
    """Survey the pieces, refuse what `read_parquet` would, and settle each column's kind."""
    rows, sample, declared, commas, counts = fold(
        partial(_survey, target, options), _joined, "surveying"
    )
    columns = {
        column.name: column if column.kind == "ordinal" else evolve(column, categories=())
        for column in sample.schema.columns
    }
    # A piece with nothing but texts like 1,500 cannot tell that the comma is the decimal mark.
    if told := {
        name: evolve(column, writing=Writing("", ",", 0.0))
        for name, column in options.declared.items()
        if name in commas and not column.writing
    }:
        return plan_typed(fold, target, options._replace(declared={**options.declared, **told}))
    for name, column in columns.items():
        if column.writing:
            largest = min(max(-counts[name].low, counts[name].high, 0.0), 1e300)
            mark = "," if name in commas else "."
            columns[name] = evolve(column, writing=Writing(column.writing.unit, mark, largest))
    plan = TypedPlan(target, options, columns, ())
    if options.schema is not None:
        return plan
    options.check_classes(sample.schema.classes, rows)
    options.check_spellings(sample.schema.classes)
    remedy = "Leave it out, or, if it is a row, name the columns of numbers in numeric=."
    refuse_grand_total((c for name, c in counts.items() if name not in declared), rows, remedy)
    refuse_numbers_as_text(sample, declared)
    suspects = [
        column
        for name, column in columns.items()
        if name not in declared and counts[name].may_be_ids(name, column.kind, rows)
    ]
    if not suspects or options.columns is not None:
        return plan
    refuse_too_many_to_judge(suspects, rows)
    names = [column.name for column in suspects]
    whole = reduce(add, fold(partial(_selected, plan, names), add, "looking for row ids"))
    ids = ids_of(whole, (), is_named=True, is_alone=len(columns) == 1)
    return evolve(plan, ids=tuple(column.name for column in ids))
