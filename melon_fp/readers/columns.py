"""What a column of text means. Where it could mean two things, the error says how to choose."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from datetime import date, datetime
from functools import cached_property, partial
from itertools import compress
from typing import NamedTuple, TypeAlias, TypeVar
from unicodedata import normalize

import numpy as np

from melon_fp.arrays import Floats
from melon_fp.data.labels import spellings
from melon_fp.data.numerals import (
    FEW_NUMBERS,
    MISSING,
    OTHER_MARK,
    amount,
    are_measured,
    is_code,
    likeness,
    number,
)
from melon_fp.data.schema import Column, Writing
from melon_fp.data.values import show
from melon_fp.data.vectors import Coded, Vector
from melon_fp.errors import DataError, KindError
from melon_fp.readers import bulk
from melon_fp.readers.cells import distinct, text_of
from melon_fp.readers.options import CellOptions
from melon_fp.readers.sheet import Sheet
from melon_fp.readers.written_dates import DATE_ORDERS, MONTH_OR_SEASON, YearInDoubtError, moment

T = TypeVar("T")
Values: TypeAlias = Sequence[object]

_RARE, _MOST_MARKS, _LONGEST_MARK = 0.1, 5, 40
_FIRST_ROWS, _SAMPLED_ROWS = 8, 1000
_TRUTHS = {"true": True, "false": False}
# Whether any of some texts, each after a zero byte, may be a number or a date.
_READABLE = re.compile(r"\0[^\0\d]{0,24}(?:\d|[iI][nN][fF](?:inity)?(?![^\0]))")
_LIST_MARK, _BOUND = re.compile(r"\(\d+\)"), re.compile(r"[<>≤≥].*|.*\d ?(\+|more|plus|以上).*")
_REGION = re.compile(r"(?!YES$|TRUE$|FALSE$)[A-Z]{2,5}")
_UNKNOWN_CURRENCY = re.compile(r"[^\W\d]{1,4}\.? -?[\d.,' ]*[.,]\d\d")


class Reading(NamedTuple):
    """A column's values, and how its numbers were written."""

    vector: Vector
    unit: str = ""
    mark: str = "."

    def writing(self, cells: Floats) -> Writing:
        """Return the record of that, given the numbers."""
        return Writing(
            self.unit, self.mark, float(np.abs(cells[np.isfinite(cells)]).max(initial=0))
        )


class Interpreter:
    """Turns the columns of one sheet into values."""

    def __init__(self, sheet: Sheet, options: CellOptions) -> None:
        self.sheet, self.options, given = sheet, options, options.get("missing")
        markers = MISSING if given is None else [given] if isinstance(given, str) else given
        self.markers = [str(marker).strip() for marker in markers]
        self.missing, self.missing_is_given = {"", *self.markers}, given is not None
        # Whoever marks gaps with -999 means -999.0 too.
        self.sentinels = {number(marker) for marker in self.markers if given} - {None}

    def infer(self, place: int) -> Reading:
        """Return a column of the kind that its cells show."""
        if found := self.at_once(place, numbers=True, dates=True):
            return found
        column = TextColumn(self, place)
        texts = column.texts
        if 0 < len(texts) <= 6 and all(text.lower() in _TRUTHS for text in texts):
            return column.reading([_TRUTHS[text.lower()] for text in texts])
        if column.may_be_read and not _are_codes(texts):
            if None not in (numbers := column.numbers()):
                return column.reading(numbers)
            if None not in (dates := column.dates()):
                return column.reading(dates)
            column.refuse_strays(numbers, dates)
        column.refuse_doubtful_code()
        return Reading(
            Coded(column.categories((), self.options.get("merge_spellings")), column.codes)
        )

    def read_as(self, place: int, known: Column | None, *, verbatim: bool) -> Reading:
        """Return a column of its known kind. With `verbatim`, like spellings differ by default."""
        if known is None or known.kind == "empty":
            return self.infer(place)
        is_numeric, is_date = known.kind == "numeric", known.kind in ("date", "datetime")
        if (is_numeric or is_date) and (found := self.at_once(place, is_numeric, is_date)):
            return found
        spelled, types = spellings(known.categories), set(map(type, known.categories))
        column, merge = TextColumn(self, place, spelled), self.options.get("merge_spellings")
        if is_numeric or types & {int, float}:
            values, plural = column.numbers(), "numbers"
        elif is_date or types & {date, datetime}:
            values, plural = column.dates(), "dates"
        else:
            texts = column.categories(spelled, False if verbatim and merge is None else merge)
            return column.reading(list(map(spelled.get, texts, texts)) if spelled else texts)
        if not spelled and None in values:
            raise column.stray(values, plural, "")
        pairs = zip(column.texts, values, strict=True)
        return column.reading([spelled.get(t, t if value is None else value) for t, value in pairs])

    def at_once(self, place: int, numbers: bool, dates: bool) -> Reading | None:
        """Return a column of numbers or dates, if all its cells are plainly such."""
        cells = self.sheet.columns[place]
        first = [t for t in map(text_of, cells[:_FIRST_ROWS].to_pylist()) if t not in self.missing]
        marks = bulk.bare_marks(first, self.options.get("decimal")) if numbers else ()
        for mark in marks:
            if (values := bulk.bare_numbers(cells, mark)) is not None:
                return Reading(self._without_sentinels(values), "", mark or ".")
        if numbers and self._marks_that_fit(first[:3]) and not _are_codes(first):
            if len(cells) <= _FIRST_ROWS:
                return None
            found = bulk.dressed_numbers(cells, self.missing, self.mark_for)
            return found and Reading(self._without_sentinels(found[0]), *found[1:])
        if dates and first and first[0][0].isdecimal():
            order = self.options.get("date_order")
            if (times := bulk.moments(cells, first[0], order)) is None:
                times = bulk.moments(bulk.without(cells, self.missing), first[0], order)
            return None if times is None else Reading(times)
        return None

    def _without_sentinels(self, values: Floats) -> Floats:
        marks = np.array(list(self.sentinels), np.float64)
        return np.where(np.isin(values, marks), np.nan, values) if self.sentinels else values

    def _marks_that_fit(self, texts: Sequence[str]) -> list[str]:
        marks = self.options.get("decimal") or OTHER_MARK
        return [mark for mark in marks if all(amount(text, mark) for text in texts)]

    def mark_for(self, texts: Sequence[str]) -> str | None:
        """Return the decimal mark that reads all the texts, unless that is in doubt."""
        marks = self._marks_that_fit(texts)
        differing = (text for text in texts if amount(text) != amount(text, ","))
        if len(marks) > 1 and (doubtful := next(differing, None)):
            between_commas = self.sheet.separator in ", " and "." in doubtful
            marks = list(self._shown_marks | ({"."} if between_commas else set()))
            return marks[0] if len(marks) == 1 else None
        return marks[0] if marks else None

    @cached_property
    def _shown_marks(self) -> set[str]:
        """The decimal marks that some column leaves in no doubt."""
        columns = (distinct(cells[:_SAMPLED_ROWS]).texts for cells in self.sheet.columns)
        fits = (self._marks_that_fit([*set(texts) - self.missing]) for texts in columns)
        return {marks[0] for marks in fits if len(marks) == 1}


def _are_codes(texts: Sequence[str]) -> bool:
    """Say whether texts that would pass for numbers are rather like 007, (1) or 2A."""
    if not texts or any(map(is_code, texts)):
        return bool(texts) and not any("." in text or "," in text for text in texts)
    are_grades = len(texts) <= FEW_NUMBERS and all(re.fullmatch(r"\d\d?[A-Z]", t) for t in texts)
    return are_grades or all(map(_LIST_MARK.fullmatch, texts))


class TextColumn:
    """The distinct texts of a column that are not missing, and their readings."""

    def __init__(self, reader: Interpreter, place: int, known: Iterable[str] = ()) -> None:
        self.reader, self.name, self.unit, self.mark = reader, reader.sheet.names[place], "", "."
        texts, codes = self.written = distinct(reader.sheet.columns[place])
        missing = reader.missing if reader.missing_is_given else reader.missing.difference(known)
        if reader.sentinels:
            marks = reader.options.get("decimal") or OTHER_MARK
            missing = missing | {
                text for text in texts if {number(text, mark) for mark in marks} & reader.sentinels
            }
        self.texts, self.codes = texts, codes
        if not missing.isdisjoint(texts):
            kept = np.array([text not in missing for text in texts], bool)
            self.texts = list(compress(texts, kept.tolist()))
            self.codes = np.where(kept, kept.cumsum() - 1, -1).take(codes)

    @cached_property
    def counts(self) -> list[int]:
        counts = np.bincount(self.codes + 1, self.reader.sheet.repeats, len(self.texts) + 1)
        return list(counts[1:].tolist())

    @cached_property
    def may_be_read(self) -> bool:
        """Whether a fair part of the texts are numbers or dates."""
        some = self.texts[:: 1 + len(self.texts) // 16]
        return bool(_READABLE.search("\0".join(["", *some]))) and any(
            amount(text)
            or amount(text, ",")
            or _UNKNOWN_CURRENCY.fullmatch(text)
            or moment(text, "dmy", 2000)
            or moment(text, "mdy", 2000)
            or MONTH_OR_SEASON.match(text)
            for text in filter(lambda text: _READABLE.match("\0" + text), some)
        )

    def reading(self, values: Values) -> Reading:
        return Reading(Coded(values, self.codes), self.unit, self.mark)

    def at(self, text: str) -> str:
        texts, codes = self.written
        line = self.reader.sheet.locate(int(np.argmax(codes == texts.index(text))))
        return f"{line} of column {self.name!r} has {show(text)}"

    def _readings(
        self, read: Callable[[str, str], T | None], ways: Iterable[str]
    ) -> dict[str, list[T | None]]:
        """Return the readings that leave the fewest texts unread."""
        readings = {way: [read(text, way) for text in self.texts] for way in ways}
        fewest = min(values.count(None) for values in readings.values())
        return {way: values for way, values in readings.items() if values.count(None) == fewest}

    def _doubt(self, readings: Iterable[Values]) -> str | None:
        """Return the first text that complete readings differ on, and what it may be."""
        complete = [values for values in readings if None not in values]
        for text, *values in zip(self.texts, *complete, strict=True):
            if len(set(values)) > 1:
                return (
                    f"{self.at(text)}, which may be {' or '.join(map(str, dict.fromkeys(values)))}."
                )
        return None

    def numbers(self) -> Values:
        """Return each text's number, or None if it is none in the column's usual unit."""
        readings = self._readings(amount, self.reader.options.get("decimal") or OTHER_MARK)
        self.mark = next(iter(readings))
        if len(readings) > 1 and None not in readings["."]:
            if not (mark := self.reader.mark_for(self.texts)):
                doubt = self._doubt([[x and x.value for x in each] for each in readings.values()])
                raise DataError(f'{doubt} Pass the decimal mark: decimal="." or decimal=",".')
            self.mark = mark
        amounts = readings[self.mark]
        units = Counter(each.unit for each in amounts if each)
        self.unit = max(units, key=units.__getitem__, default="")
        values = [each.value if each and each.unit == self.unit else None for each in amounts]
        are_signs = not any(map(str.isalpha, "".join(units)))
        are_many = len(amounts) > FEW_NUMBERS and len(units) <= 4 and "" not in units
        if None not in amounts and len(units) > 1 and (are_signs or are_many):
            usual = next(
                t for t, value in zip(self.texts, values, strict=True) if value is not None
            )
            raise DataError(
                f"{self.at(self.texts[values.index(None)])}, in another unit than {show(usual)}. "
                "Write the column in one unit, or name it in categorical= or ignore=."
            )
        return values

    def dates(self) -> Values:
        order, year = self.reader.options.get("date_order"), self.reader.options.get("latest_year")
        try:
            readings = self._readings(
                partial(moment, latest=year), [order] if order else DATE_ORDERS
            )
        except YearInDoubtError as error:
            text, digits = error.args
            raise DataError(
                f"{self.at(text)}, which may be in 19{digits} or 20{digits}. "
                "Pass the last year that two digits can mean, such as latest_year=2029."
            ) from None
        if doubt := self._doubt(readings.values()):
            orders = " or ".join(f'date_order="{order}"' for order in readings)
            raise DataError(f"{doubt} Pass {orders}.")
        return next(iter(readings.values()))

    def stray(self, values: Values, plural: str, otherwise: str) -> KindError:
        strays = [text for text, value in zip(self.texts, values, strict=True) if value is None]
        option = "decimal=" if plural == "numbers" else "date_order="
        # The option replaces the usual marks, so the advice repeats them.
        marks = [*(text[:_LONGEST_MARK] for text in strays[:_MOST_MARKS]), *self.reader.markers]
        return KindError(
            f"{self.at(strays[0])}, where {plural} should be. Correct it, check {option}, "
            f"or pass all the marks of a gap, missing={marks}{otherwise}."
        )

    def refuse_strays(self, numbers: Values, dates: Values) -> None:
        """Refuse a column that is not text by nature, only by a few of its cells."""
        if all(map(MONTH_OR_SEASON.fullmatch, self.texts)):
            return
        for values, plural in (numbers, "numbers"), (dates, "dates"):
            read = [value for value in values if value is not None]
            strays = list(compress(self.texts, [value is None for value in values]))
            unread = sum(compress(self.counts, [v is None for v in values]))
            total = sum(self.counts)
            is_rare = unread <= _RARE * total or (unread == 1 and total > 2)
            if not are_measured(read):  # type: ignore[arg-type]
                # A few whole numbers beside others like 3+ are a scale.
                is_scale = all(
                    _BOUND.match(s) or (unread > 1 and re.search(r"\d", s)) for s in strays
                )
                is_stray = is_rare and not is_scale
            else:
                # Many whole numbers beside many other codes are codes too, as tickets are.
                are_codes = all(type(each) is int for each in read) and len(strays) > _MOST_MARKS
                is_stray = is_rare or (2 * len(read) >= len(values) and not are_codes)
            if read and is_stray:
                raise self.stray(values, plural, "; if the column is text, name it in categorical=")
        if len(self.texts) > 1 and all(map(_UNKNOWN_CURRENCY.fullmatch, self.texts)):
            raise KindError(
                f"{self.at(self.texts[0])}, a number with an unknown unit. Move the unit to the "
                "header, or name the column in categorical= or ignore=."
            )

    def refuse_doubtful_code(self) -> None:
        if self.texts is self.written.texts or self.reader.missing_is_given:
            return
        codes = list(filter(_REGION.fullmatch, self.texts))
        if "NA" in self.written.texts and 2 * len(codes) > len(self.texts):
            raise DataError(
                f"{self.at('NA')}, which may be a gap or a code like {codes[0]!r}. "
                'Pass missing=["NA"] or missing=[].'
            )

    def categories(self, known: Iterable[str], merge: bool | None) -> list[str]:
        """Return the texts, each in the known or commonest spelling if they are to be merged."""
        settled = dict.fromkeys(known)
        every = [*{*settled, *self.texts}] if settled else self.texts
        if merge is False or (_plainly_differ(every) and not self.may_be_read):
            return self.texts
        alike = {text: likeness(text) for text in every}
        by_count = sorted(zip(self.counts, self.texts, strict=True), key=lambda pair: -pair[0])
        best = {alike[text]: text for text in reversed([*settled, *(t for _, t in by_count)])}
        merged = [text if text in settled else best[alike[text]] for text in self.texts]
        for text, usual in zip(self.texts, merged, strict=True):
            if text != usual and not merge:
                raise DataError(
                    f"{self.at(text)}, beside {show(usual)}. Pass merge_spellings=True if they "
                    "are the same, or merge_spellings=False if they are not."
                )
        return merged


def _plainly_differ(texts: list[str]) -> bool:
    """Return whether no two words can be alike, by a test that is coarser but takes all at once."""
    joined = normalize("NFKC", "\0".join(texts)).casefold()
    for letter in " \t\r\n.。":
        joined = joined.replace(letter, "")
    return len(set(joined.split("\0"))) >= len(texts)
