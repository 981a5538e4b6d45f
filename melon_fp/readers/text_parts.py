"""Pieces of text files, each read as its rows would be if all were read at once."""

import sys
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from functools import partial
from operator import add
from typing import NamedTuple, TypeAlias, cast

import numpy as np
import pyarrow as pa
from attrs import define, evolve, frozen

from melon_fp.data.schema import Column
from melon_fp.data.table import Table
from melon_fp.data.vectors import EXACT_UP_TO, Coded
from melon_fp.errors import DataError
from melon_fp.readers.build import build
from melon_fp.readers.cells import Cells, distinct, where_among
from melon_fp.readers.census import (
    Census,
    Fold,
    by_name,
    census_of,
    refuse_grand_total,
    refuse_too_many_to_judge,
)
from melon_fp.readers.columns import Interpreter, Reading
from melon_fp.readers.options import FileOptions, Options
from melon_fp.readers.pieces import CsvLines, WholeCsv, naming
from melon_fp.readers.sheet import Sheet
from melon_fp.readers.text_file import TextFile, known_columns, refuse_written_measurements
from melon_fp.readers.typed_parts import of_kinds
from melon_fp.readers.witnesses import Witnesses, joined, thinned, witnesses_of
from melon_fp.readers.written_dates import DATE_ORDERS

Piece: TypeAlias = WholeCsv | CsvLines


class _Task(NamedTuple):
    target: str
    options: Options
    written: FileOptions

    def open(self, sheet: Sheet) -> TextFile:
        return TextFile(sheet, self.options.expected(self.target), self.written)


class _Rule(NamedTuple):
    """How a column is read: as numbers or dates under some options, or text by text."""

    column: Column
    written: FileOptions
    meanings: Mapping[str, object]  # of the texts that do not stand for themselves

    def read(self, sheet: Sheet, place: int) -> Reading:
        if self.column.kind in ("numeric", "date", "datetime"):
            return Interpreter(sheet, self.written).read_as(place, self.column, verbatim=True)
        texts, codes = distinct(sheet.columns[place])
        values = list(map(self.meanings.get, texts, texts))
        is_known = np.array([value is not None for value in values], bool)
        known = [value for value in values if value is not None]
        return Reading(Coded(known, np.where(is_known, is_known.cumsum() - 1, -1).take(codes)))


@frozen(eq=False)
class TextPlan:
    """Reads any one piece."""

    _task: _Task
    _rules: Mapping[str, _Rule]
    _ids: tuple[str, ...]

    def __call__(self, piece: Piece) -> Table[object]:
        target, options, _ = self._task
        with naming(piece):
            file = self._task.open(piece())
            places = {at: self._rules[n] for at, n in enumerate(file.names) if n in self._rules}
            readings = {at: rule.read(file.sheet, at) for at, rule in places.items()}
            file.check_labels(at := file.names.index(target), readings[at].vector)
            options = options._replace(ignore=(*options.ignore, *self._ids))
            built = build(file.source(readings), target, options, is_part=True)
        return of_kinds(built, {name: r.column for name, r in self._rules.items()}, self._ids)


class _Survey(NamedTuple):
    lengths: list[int]
    separator: str
    headers: Mapping[str, str]  # A column's name may differ from what stands over it.
    witnesses: Mapping[str, Witnesses]
    counts: Mapping[str, Census]


def _survey(task: _Task, in_full: Collection[str], piece: Piece) -> _Survey:
    """Return some witnesses of each column, or else all the texts of those named `in_full`."""
    with naming(piece):
        file = task.open(sheet := piece())
        names = in_full or file.wanted(task.target, task.options)
        numbers = {} if in_full else file.checked_numbers()
    cells, witnesses, counts = dict(zip(file.names, sheet.columns, strict=True)), {}, {}
    for name in names:
        every = witnesses_of(cells[name])
        witnesses[name], found = every if in_full else thinned(every), numbers.get(name)
        gaps = int(every.repeats[where_among(every.cells, [*file.reader.missing])].sum())
        census = Census(0, 0) if found is None else census_of(found, 0)
        counts[name] = census._replace(filled=len(sheet) - gaps, distinct=len(every.cells))
    headers = dict(zip(file.names, sheet.names, strict=True))
    return _Survey([len(sheet)], sheet.separator, headers, witnesses, counts)


def _joined(in_full: bool, upper: _Survey, lower: _Survey) -> _Survey:
    both = by_name(partial(joined, rows_above=sum(upper.lengths)), upper.witnesses, lower.witnesses)
    return upper._replace(
        lengths=upper.lengths + lower.lengths,
        witnesses=both if in_full else {name: thinned(each) for name, each in both.items()},
        counts=by_name(Census.then, upper.counts, lower.counts),
    )


@define(slots=False)
class _WitnessSheet(Sheet):
    """Its lines are the witnesses' rows among all the pieces."""

    find: Callable[[int], str] = str

    def locate(self, row: int) -> str:
        return self.find(self.lines[row])


def _located(pieces: Sequence[Piece], lengths: Sequence[int], row: int) -> str:
    at = int(np.cumsum(lengths).searchsorted(row, "right"))
    return f"{pieces[at].path}: {pieces[at]().locate(row - sum(lengths[:at]))}"


def _rule(task: _Task, survey: _Survey, pieces: Sequence[Piece], name: str) -> tuple[_Rule, Column]:
    """Return how the whole of a column is read, and what it is with its witnesses' categories."""
    (target, options, written), own = task, survey.witnesses[name]
    sheet = _WitnessSheet(
        tuple(survey.witnesses),
        tuple(each.cells for each in survey.witnesses.values()),
        own.rows.tolist,
        survey.separator,
        own.repeats,
        partial(_located, pieces, survey.lengths),
    )
    place, known = sheet.names.index(name), known_columns(target, options).get(name)
    verbatim = name in options.declared and not (known and known.categories)
    reading = Interpreter(sheet, written).read_as(place, known, verbatim=verbatim)
    book = options.label_codebook() if name == target else options.feature_codebook(name, known)
    if known is None and _are_long_numbers(reading):  # They are ids, or reading them will fail.
        return _Rule(column := Column(name, "numeric"), written, {}), column
    cells = book.encode(reading.vector, 0, sheet.locate)
    column = Column(name, book.kind)
    if column.kind == "numeric":
        if reading.unit or (known and known.writing):
            column = evolve(column, writing=reading.writing(cells))
        return _Rule(column, cast(FileOptions, {**written, "decimal": reading.mark}), {}), column
    if column.kind in ("date", "datetime"):
        for order in [written.get("date_order")] if written.get("date_order") else DATE_ORDERS:
            rule = _Rule(column, cast(FileOptions, {**written, "date_order": order}), {})
            with suppress(DataError):  # The orders that fit agree, or there had been an error.
                rule.read(sheet, place)
                break
        return rule, column
    texts, codes = distinct(own.cells)
    is_coded = isinstance(vector := reading.vector, Coded)
    values, places = cast(Coded, vector) if is_coded else ([], np.full(len(codes), -1))
    pairs = zip(codes.tolist(), places.tolist(), strict=True)
    meanings = {texts[code]: None if at < 0 else values[at] for code, at in pairs}
    meanings = {t: v for t, v in meanings.items() if type(v) is not str or v != t}
    return _Rule(column, written, meanings), book.column()


def _are_long_numbers(reading: Reading) -> bool:
    values = reading.vector.values if isinstance(reading.vector, Coded) else ()
    return any(type(value) is int and abs(value) >= EXACT_UP_TO for value in values)


def _cells(task: _Task, names: Sequence[str], piece: Piece) -> list[list[Cells]]:
    file = task.open(piece())
    return [[file.sheet.columns[file.names.index(name)] for name in names]]


def _ids(task: _Task, survey: _Survey, rules: Mapping[str, _Rule], fold: Fold) -> tuple[str, ...]:
    known, rows = known_columns(task.target, task.options), sum(survey.lengths)
    suspects = [
        rule.column
        for name, rule in rules.items()
        if name not in known
        and not rule.column.writing
        and survey.counts[name].may_be_ids(survey.headers[name], rule.column.kind, rows)
    ]
    if not suspects or task.options.schema or task.options.columns is not None:
        return ()
    refuse_too_many_to_judge(suspects, rows)
    names = [column.name for column in suspects]
    pieces = fold(partial(_cells, task, names), add, "looking for row ids")
    found = []
    for name, cells in zip(names, zip(*pieces, strict=True), strict=True):
        sheet = Sheet((survey.headers[name],), (pa.concat_arrays(cells),), lambda: range(rows))
        vector = rules[name].read(sheet, 0).vector
        if TextFile(sheet, (), task.written).are_ids(0, vector, is_alone=len(rules) == 2):
            found.append(name)
    return tuple(found)


def plan_text(
    pieces: Sequence[Piece], fold: Fold, target: str, options: Options, written: FileOptions
) -> TextPlan:
    """Survey the pieces, refuse what `read_csv` would, and settle how each column is read."""
    task = _Task(target, options, written)
    survey = fold(partial(_survey, task, ()), partial(_joined, False), "surveying")
    rows = sum(survey.lengths)
    if written.get("footer_lines") is None:
        remedy = "Pass footer_lines=1 to leave it out. If it is a row, pass footer_lines=0."
        refuse_grand_total(survey.counts.values(), rows, remedy)
    settled = {name: _rule(task, survey, pieces, name) for name in survey.witnesses}
    refuse_written_measurements(settled[target][1].categories, sys.maxsize, options, written)
    ids = _ids(task, survey, {name: rule for name, (rule, _) in settled.items()}, fold)
    # Spellings are compared across a whole column, and the model will list its categories anyway.
    if long := [
        name
        for name, (rule, _) in settled.items()
        if rule.column.kind in ("categorical", "ordinal", "empty")
        and not (survey.witnesses[name].are_all or name in ids)
    ]:
        full = fold(partial(_survey, task, long), partial(_joined, True), "listing categories")
        settled |= {name: _rule(task, full, pieces, name) for name in long}
    classes = settled[target][1].categories
    options.check_classes(classes, rows)
    refuse_written_measurements(classes, rows, options, written)
    return TextPlan(task, {n: rule for n, (rule, _) in settled.items() if n not in ids}, ids)
