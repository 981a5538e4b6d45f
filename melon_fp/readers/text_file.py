"""A sheet of text as a table: its columns as values, then on as any other source."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress

import numpy as np
from attrs import evolve

from melon_fp.arrays import Flags, Floats
from melon_fp.data.labels import refuse_measurements
from melon_fp.data.numerals import OTHER_MARK, amount
from melon_fp.data.schema import Column
from melon_fp.data.sources import Chunk, Source
from melon_fp.data.table import Table, arrays, distinct_names, numbered
from melon_fp.data.vectors import EXACT_UP_TO, Coded, Vector
from melon_fp.errors import DataError, UnknownColumnError
from melon_fp.parallel import mapping
from melon_fp.readers.build import build
from melon_fp.readers.cells import where_among
from melon_fp.readers.columns import Interpreter, Reading, TextColumn
from melon_fp.readers.file import File
from melon_fp.readers.options import FileOptions, Options
from melon_fp.readers.row_ids import are_numbered_ids, are_written_ids
from melon_fp.readers.sheet import Sheet, looks_like_a_row, no_header, refuse_more_headers
from melon_fp.readers.totals import find_totals

# On shorter columns each call is so brief that threads would only queue.
_ROWS_FOR_THREADS = 20_000


class TextFile(File):
    def __init__(self, sheet: Sheet, expected: Iterable[str], options: FileOptions) -> None:
        self.sheet, self.options, self.reader = sheet, options, Interpreter(sheet, options)
        self.names, self.locate = _names(sheet, expected), sheet.locate

    def texts(self) -> tuple[Sequence[str], Iterable[Sequence[str]]]:
        return self.sheet.names, self.sheet.rows()

    def no_such_column(self, name: str) -> UnknownColumnError:
        advice = "If the header is misread, pass encoding=, separator= or header_line=."
        return UnknownColumnError(
            f"{super().no_such_column(name)} {advice} If the file has none, pass names=."
        )

    def table(self, target: str, options: Options) -> Table[object]:
        known, wanted = known_columns(target, options), self.wanted(target, options)
        place, picks = self.names.index(target), options.schema or options.columns is not None
        readings = self._read(wanted, known, lambda name: name in options.declared)
        self.check_labels(place, readings[place].vector)
        self._refuse_totals(readings.values())
        is_alone = len(readings.keys() - {place}) == 1
        ids = tuple(
            self.names[at]
            for at, (vector, unit, _) in readings.items()
            if not picks
            and not unit
            and self.names[at] not in known
            and self.are_ids(at, vector, is_alone)
        )
        read = self._built(readings, target, options._replace(ignore=(*options.ignore, *ids)))
        refuse_written_measurements(read.schema.classes, len(read), options, self.options)
        numbers = (_numbers(readings[self.names.index(name)].vector) for name in ids)
        return numbered(evolve(read, set_aside=ids), numbers)

    def wanted(self, target: str, options: Options) -> list[str]:
        """Return the columns that its table needs."""
        if target not in self.names:
            raise self.no_such_column(target)
        picked = options.schema.names if options.schema else options.columns
        names = {*(self.names if picked is None else picked), *known_columns(target, options)}
        names = names.difference(options.ignore) | {target}
        return [name for name in self.names if name in names]

    def _unlabelled(self, options: Options) -> Table[object]:
        known = {column.name: column for column in options.schema.columns} if options.schema else {}
        # Other spellings are left as they are, for prediction to judge.
        readings = self._read(known, known, lambda _: True, check=False)
        return self._built(readings, np.zeros(len(self.sheet)), options)

    def _check_rows(self) -> None:
        self.checked_numbers()

    def checked_numbers(self) -> dict[str, Floats | None]:
        """Refuse rows that are none, and return the columns that are mostly numbers."""
        refuse_more_headers(self.sheet, 0)
        readings = dict(self._loose_readings())
        self._refuse_totals(readings.values())
        return {name: _numbers(reading.vector) for name, reading in readings.items()}

    def _read(
        self,
        wanted: Iterable[str],
        known: Mapping[str, Column],
        is_verbatim: Callable[[str], bool],
        check: bool = True,
    ) -> dict[int, Reading]:
        def read(place: int) -> Reading:
            column = known.get(name := self.names[place])
            verbatim = is_verbatim(name) and not (check and column and column.categories)
            return self.reader.read_as(place, column, verbatim=verbatim)

        names, rows = set(wanted), len(self.sheet)
        places = [place for place, name in enumerate(self.names) if name in names]
        work = len(places) * rows if rows >= _ROWS_FOR_THREADS else 0
        try:
            with mapping(read, places, work=work) as got:
                return {place: result() for place, result in zip(places, got, strict=True)}
        except DataError:
            if check:  # A row that is none explains a bad cell better than the cell does.
                self._check_rows()
            raise

    def _loose_readings(self) -> Iterable[tuple[str, Reading]]:
        """Yield the columns that are mostly numbers, with a gap for any other text."""
        for place, name in enumerate(self.names):
            with suppress(DataError):
                if found := self.reader.at_once(place, numbers=True, dates=False):
                    yield name, found
                elif (column := TextColumn(self.reader, place)).may_be_read:
                    yield name, column.reading(column.numbers())

    def source(self, readings: Mapping[int, Reading]) -> Source:
        """Return the columns that were read as a source of rows."""
        whole = Chunk(0, len(self.sheet), lambda place: readings[place].vector)
        return Source(self.names, len(self.names), len(self.sheet), [whole], locate=self.locate)

    def _built(
        self, readings: Mapping[int, Reading], labels: object, options: Options
    ) -> Table[object]:
        built = build(self.source(readings), labels, options)
        known = {c.name for c in options.schema.columns if c.writing} if options.schema else ()
        by_name = {
            self.names[at]: x for at, x in readings.items() if x.unit or self.names[at] in known
        }
        if not by_name:
            return built
        columns = [
            evolve(c, writing=by_name[c.name].writing(cells))
            if c.name in by_name and c.kind == "numeric"
            else c
            for c, cells in zip(built.schema.columns, arrays(built).cells, strict=True)
        ]
        return evolve(built, schema=evolve(built.schema, columns=tuple(columns)))

    def check_labels(self, place: int, labels: Vector) -> None:
        """Refuse labels that show the header to be a row, or that were taken for gaps."""
        if not isinstance(labels, Coded):
            return
        if self.sheet.names[place] in list(labels.values):
            refuse_more_headers(self.sheet, place)
            is_told = self.options.get("header_line") or self.options.get("names")
            if not is_told and looks_like_a_row(self.sheet):
                raise no_header(self.sheet)
        if len(labels.codes) and labels.codes.min() < 0:
            self._check_rows()
            if text := self.sheet.row(row := int(labels.codes.argmin()))[place]:
                raise DataError(
                    f"{self.locate(row)} of column {self.names[place]!r} has no label, only "
                    f"{text!r}. Leave the row out, or pass missing= without it to keep it."
                )

    def are_ids(self, place: int, vector: Vector, is_alone: bool) -> bool:
        """Say whether a column only tells the rows apart."""
        name = self.sheet.names[place]
        numbers = _numbers(vector)
        if numbers is not None and not (np.abs(numbers[:9]) >= EXACT_UP_TO).any():
            return are_numbered_ids(name, numbers, is_alone=is_alone)
        if not isinstance(vector, Coded) or 3 * len(vector.values) < len(vector.codes):
            return False
        filled, values = int(np.count_nonzero(vector.codes >= 0)), list(vector.values)
        is_text = all(type(value) in (str, int) for value in values[:9])
        return is_text and are_written_ids(name, values, filled, len(self.sheet), is_alone=is_alone)

    def _refuse_totals(self, readings: Iterable[Reading]) -> None:
        if self.options.get("footer_lines") is not None:
            return
        sheet, numbers = self.sheet, [_numbers(each.vector) for each in readings]

        def words_at(row: int) -> list[object]:
            return [None if amount(text) or amount(text, ",") else text for text in sheet.row(row)]

        def namesakes(row: int, place: int) -> Flags:
            return where_among(sheet.columns[place], [sheet.row(row)[place]])

        known = [each for each in numbers if each is not None]
        if found := find_totals(known, len(sheet), words_at, namesakes):
            remedy = (
                "Pass footer_lines=1 to leave it out" if found[0] == len(sheet) - 1 else "Delete it"
            )
            raise DataError(
                f"{self.locate(found[0])} holds totals ({found[1]!r}), not a row. {remedy}. "
                "If it is a row, pass footer_lines=0."
            )


def refuse_written_measurements(
    classes: Sequence[object], rows: int, options: Options, written: FileOptions
) -> None:
    """Refuse classes that spell measurements, unless the options say that they are classes."""
    if not (options.classes or options.schema or options.label_type or options.regression):
        for mark in written.get("decimal") or OTHER_MARK:
            amounts = [amount(str(label), mark) for label in classes]
            values = [x.value if x and not x.unit.isalpha() else None for x in amounts]
            refuse_measurements(values, rows)


def _numbers(vector: Vector) -> Floats | None:
    """Return a column as floats, if it is one of numbers."""
    if isinstance(vector, np.ndarray):
        return np.asarray(vector, np.float64) if vector.dtype.kind == "f" else None
    if isinstance(vector, Coded) and {type(v) for v in vector.values[:9]} & {int, float}:
        values = [v if type(v) in (int, float) and abs(v) < 1e300 else None for v in vector.values]  # type: ignore
        return np.array([*values, None], np.float64).take(vector.codes)
    return None


def _names(sheet: Sheet, expected: Iterable[str]) -> tuple[str, ...]:
    """Return the header, spelled as `expected` where only case differs, and with no blank."""
    names = [name or f"x{place}" for place, name in enumerate(sheet.names)]
    wanted = dict.fromkeys(expected)
    for name in sorted(wanted.keys() - names):
        key = name.strip().casefold()
        alike = [each for each in names if each.casefold() == key and each not in wanted]
        if len(alike) == 1:
            names[names.index(alike[0])] = name
    if len(set(names)) < len(names) and looks_like_a_row(sheet):
        raise no_header(sheet)
    return distinct_names(names, "the header")


def known_columns(target: str, options: Options) -> dict[str, Column]:
    """Return the columns whose kind does not depend on what the file holds."""
    known = {column.name: column for column in options.schema.columns} if options.schema else {}
    for name, column in options.declared.items():
        known[name] = options.feature_codebook(name, known.get(name, column)).column()
    known[target] = options.label_codebook().column()
    if isinstance(options.weights, str):
        known[options.weights] = Column(options.weights, "numeric")
    return known
