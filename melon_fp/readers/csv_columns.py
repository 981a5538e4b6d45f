"""What a column of text means. Where it could mean two things, the error says how to choose."""

import re
from collections.abc import Callable, Hashable, Iterable, Sequence
from datetime import date, datetime
from functools import cached_property
from itertools import compress
from typing import Literal, TypeAlias, TypedDict, TypeVar
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from melon_fp.arrays import Flags, Floats
from melon_fp.data.labels import spellings
from melon_fp.data.schema import Column
from melon_fp.data.values import show
from melon_fp.data.vectors import Coded, Vector
from melon_fp.errors import DataError, KindError, OptionError
from melon_fp.readers.csv_layout import text_of
from melon_fp.readers.row_ids import ROWS_FOR_TEXT_IDS, are_ids, is_id_like
from melon_fp.readers.sheet import Sheet, distinct, filled
from melon_fp.readers.written_dates import (
    DATE_ORDERS,
    MONTHS,
    WEEKDAYS,
    Times,
    moment,
    plain_moments,
)
from melon_fp.readers.written_numbers import (
    OTHER_MARK,
    are_list_marks,
    number,
    plain_numbers,
    unit_of,
)

MISSING = ("?", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null")

# Up to this many whole numbers may be categories beside words, as in 2, 3, 4, 5more.
_FEW_NUMBERS = 10
_RARE = 0.1
_MOST_MARKS, _LONGEST_MARK = 5, 40
_SAMPLED_ROWS = 1000
_QUANTITY = re.compile(r"[+-]?\d[\d.,]* ?(?:°|[^\W\d_]){1,4}(?:/\w{1,3})?")
_START = rf"(?=[\W\dadfijmnostw])(?:[^\w\0]*(?:\d|inf)|(?:{MONTHS}|{WEEKDAYS})[^\0]*\d)"
# Whether a text may be a number or a date; and whether any may, of texts joined by zero bytes.
_READABLE, _ANY_READABLE = re.compile(_START, re.I), re.compile(rf"\0(?:{_START})", re.I)

S = TypeVar("S", bound=np.generic)
Values: TypeAlias = Sequence[object]


class CellOptions(TypedDict, total=False):
    """The options that say what cells mean."""

    missing: Iterable[str] | None
    decimal: Literal[".", ","] | None
    date_order: Literal["dmy", "mdy", "ymd"] | None
    merge_spellings: bool | None


class Interpreter:
    """Turns the columns of one sheet into values."""

    def __init__(self, sheet: Sheet, options: CellOptions) -> None:
        self.sheet = sheet
        self.decimal, self.order = options.get("decimal"), options.get("date_order")
        self.merge, given = options.get("merge_spellings"), options.get("missing")
        for name, value, choices in (
            ("decimal", self.decimal, tuple(OTHER_MARK)),
            ("date_order", self.order, DATE_ORDERS),
            ("merge_spellings", self.merge, (True, False)),
        ):
            if value is not None and value not in choices:
                raise OptionError(f"{name} is {show(value)}. Use one of {list(choices)}.")
        if not isinstance(given, Iterable | None):
            raise OptionError(f"missing is {show(given)}. Pass a list of texts, such as ['?'].")
        markers = MISSING if given is None else [given] if isinstance(given, str) else given
        self.markers = [str(marker).strip() for marker in markers]
        self.missing = {"", *self.markers}
        self.missing_is_given = given is not None
        # Whoever marks gaps with -999 means -999.0 too.
        self.sentinels = {number(marker) for marker in self.missing} - {None}

    def infer(self, place: int, *, keep_ids: bool) -> Vector | None:
        """Return a column of the kind that its cells show, or None if it holds row ids."""
        name = self.sheet.names[place]
        suspect = not keep_ids and is_id_like(name)
        if (plain := self._plain(place)) is not None:
            return None if suspect and are_ids(name, plain) else plain
        if (times := self._plain_times(place)) is not None:
            return times
        column = _Column(self, place)
        unique = not keep_ids and len(column.texts) == column.counts.sum()
        if unique and suspect and column.are_ids():
            return None
        if not column.texts:
            return column.coded([])
        if _may_be_read(column.texts) and not are_list_marks(column.texts):
            if None not in (numbers := column.numbers()):
                return column.coded(numbers)
            if None not in (dates := column.dates()):
                return column.coded(dates)
            column.refuse_strays(numbers, dates)
        column.refuse_doubtful_code()
        if unique and len(column.texts) >= max(ROWS_FOR_TEXT_IDS, 0.9 * len(self.sheet.lines)):
            return None
        return column.coded(column.categories((), self.merge))

    def read_as(self, place: int, known: Column, *, verbatim: bool) -> Vector:
        """Return a column of a known kind. With `verbatim`, like spellings differ by default."""
        if known.kind == "numeric" and (plain := self._plain(place)) is not None:
            return plain
        if known.kind in ("date", "datetime") and (times := self._plain_times(place)) is not None:
            return times
        spelled = spellings(known.categories)
        column = _Column(self, place, spelled)
        types = set(map(type, known.categories))
        if known.kind == "numeric" or types & {int, float}:
            values, plural = column.numbers(), "numbers"
        elif known.kind in ("date", "datetime") or types & {date, datetime}:
            values, plural = column.dates(), "dates"
        else:
            merge = False if verbatim and self.merge is None else self.merge
            texts = column.categories(spelled, merge)
            return column.coded(list(map(spelled.get, texts, texts)))
        if not spelled and None in values:
            raise column.stray(values, plural, "")
        pairs = zip(column.texts, values, strict=True)
        return column.coded([spelled.get(t, t if value is None else value) for t, value in pairs])

    def _plain(self, place: int) -> Floats | None:
        found = filled(self.sheet.columns[place], self.missing)
        if found is None or (values := plain_numbers(found[0], self.decimal)) is None:
            return None
        if self.sentinels:
            values[np.isin(values, np.array([*self.sentinels], np.float64))] = np.nan
        return _spread(values, found[1])

    def _plain_times(self, place: int) -> Times | None:
        found = filled(self.sheet.columns[place], self.missing)
        if found is None or (times := plain_moments(found[0], self.order)) is None:
            return None
        return _spread(times, found[1])

    def refuse_marked_labels(self, place: int, labels: Vector) -> None:
        """Refuse a label that was taken for a gap, since it may be a class."""
        if isinstance(labels, Coded) and (gaps := labels.codes < 0).any():
            row = int(np.argmax(gaps))
            if text := text_of(self.sheet.columns[place][row]):
                raise DataError(
                    f"{self.sheet.locate(row)} of column {self.sheet.names[place]!r} has no label, "
                    f"only {text!r}. Leave the row out, or pass missing= without it to keep it."
                )

    @cached_property
    def marks(self) -> set[str]:
        """The decimal marks that some column leaves in no doubt."""
        found: set[str] = set()
        for cells in self.sheet.columns:
            texts = set(distinct(cells[:_SAMPLED_ROWS]).texts) - self.missing
            fits = [m for m in OTHER_MARK if all(number(text, m) is not None for text in texts)]
            found.update(fits if len(fits) == 1 else ())
        return found


def _spread(values: NDArray[S], known: Flags) -> NDArray[S]:
    """Return the values in turn wherever they are known, and NaN or NaT elsewhere."""
    if len(values) == len(known):
        return values
    spread = np.full(len(known), None, values.dtype)
    spread[known] = values
    return spread


class _Column:
    """The distinct texts of a column that are not missing, and their readings."""

    def __init__(self, reader: Interpreter, place: int, known: Iterable[str] = ()) -> None:
        self.reader, self.name = reader, reader.sheet.names[place]
        texts, codes = self.written = distinct(reader.sheet.columns[place])
        missing = reader.missing if reader.missing_is_given else reader.missing.difference(known)
        if reader.sentinels:
            marks = reader.decimal or OTHER_MARK
            missing = missing | {
                text for text in texts if {number(text, mark) for mark in marks} & reader.sentinels
            }
        self.texts, self.codes, self.counts = texts, codes, np.bincount(codes, minlength=len(texts))
        if not missing.isdisjoint(texts):
            kept = np.array([text not in missing for text in texts], bool)
            self.texts, self.counts = list(compress(texts, kept.tolist())), self.counts[kept]
            self.codes = np.where(kept, kept.cumsum() - 1, -1).take(codes)

    def coded(self, values: Values) -> Coded:
        return Coded(values, self.codes)

    def at(self, text: str) -> str:
        texts, codes = self.written
        line = self.reader.sheet.locate(int(np.argmax(codes == texts.index(text))))
        return f"{line} of column {self.name!r} has {show(text)}"

    def are_ids(self) -> bool:
        if all(moment(text, "dmy") or moment(text, "mdy") for text in self.texts):
            return False
        if any(
            number(text, mark) is not None and mark in text for text in self.texts for mark in ".,"
        ):
            return False
        numbers = [number(text) for text in self.texts]
        exact = all(each is not None and abs(each) < 2**53 for each in numbers)
        cells = np.array(numbers if exact else range(len(numbers)), np.float64)
        return are_ids(self.name, np.append(cells, np.nan)[self.codes])

    @cached_property
    def _readable(self) -> list[str]:
        """The texts, with a blank for each that is plainly no number or date."""
        return [text if _READABLE.match(text) else "" for text in self.texts]

    def _readings(
        self, read: Callable[[str, str], object], ways: Iterable[str]
    ) -> dict[str, Values]:
        """Return the readings that leave the fewest texts unread."""
        texts = self._readable
        readings = {way: [read(text, way) if text else None for text in texts] for way in ways}
        fewest = min(values.count(None) for values in readings.values())
        return {way: values for way, values in readings.items() if values.count(None) == fewest}

    def _doubt(self, readings: dict[str, Values]) -> tuple[str, str] | None:
        """Return the first text that complete readings differ on, and what it may be."""
        if len(readings) > 1 and None not in next(iter(readings.values())):
            for text, *values in zip(self.texts, *readings.values(), strict=True):
                if len(set(values)) > 1:
                    return text, " or ".join(map(str, dict.fromkeys(values)))
        return None

    def numbers(self) -> Values:
        readings = self._readings(number, self.reader.decimal or OTHER_MARK)
        values = next(iter(readings.values()))
        if doubt := self._doubt(readings):
            marks = self.reader.marks
            if self.reader.sheet.separator == "," and "." in doubt[0]:
                marks = marks | {"."}
            if len(marks) != 1:
                raise DataError(
                    f"{self.at(doubt[0])}, which may be {doubt[1]}. "
                    'Pass the decimal mark: decimal="." or decimal=",".'
                )
            values = readings[min(marks)]
        if None not in values:
            units = list(map(unit_of, self.texts))
            if odd := [t for t, unit in zip(self.texts, units, strict=True) if unit != units[0]]:
                raise DataError(
                    f"{self.at(odd[0])}, in another unit than {show(self.texts[0])}. "
                    "Write the column in one unit, or name it in categorical=."
                )
        return values

    def dates(self) -> Values:
        readings = self._readings(moment, [self.reader.order] if self.reader.order else DATE_ORDERS)
        if doubt := self._doubt(readings):
            orders = " or ".join(f'date_order="{order}"' for order in readings)
            raise DataError(f"{self.at(doubt[0])}, which may be {doubt[1]}. Pass {orders}.")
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
        otherwise = "; if the column is text, name it in categorical="
        for values, plural in (numbers, "numbers"), (dates, "dates"):
            read = [value for value in values if value is not None]
            unread = int(self.counts[[value is None for value in values]].sum())
            total = int(self.counts.sum())
            rare = unread <= _RARE * total or (unread == 1 and total > 2)
            measured = len(read) > _FEW_NUMBERS or not all(type(each) is int for each in read)
            if rare or (measured and 2 * len(read) >= len(values)):
                raise self.stray(values, plural, otherwise)
        if len(self.texts) > _FEW_NUMBERS and all(map(_QUANTITY.fullmatch, self.texts)):
            raise KindError(
                f"{self.at(self.texts[0])}, a number with a unit. Move the unit to the header, "
                "or name the column in categorical= or ignore=."
            )

    def refuse_doubtful_code(self) -> None:
        codes = len(self.texts) > 1 and all(re.fullmatch("[A-Z]{2}", text) for text in self.texts)
        if codes and "NA" in self.written.texts and not self.reader.missing_is_given:
            raise DataError(
                f"{self.at('NA')}, which may be a gap or a code like {self.texts[0]!r}. "
                'Pass missing=["NA"] or missing=[].'
            )

    def categories(self, known: Iterable[str], merge: bool | None) -> list[str]:
        """Return the texts, each in the known or commonest spelling if they are to be merged."""
        settled = dict.fromkeys(known)
        if merge is False or _plainly_differ([*{*settled, *self.texts}]):
            return self.texts
        likeness = {text: _likeness(text) for text in (*settled, *self.texts)}
        by_count = [self.texts[place] for place in np.argsort(-self.counts, kind="stable")]
        best = {likeness[text]: text for text in reversed([*settled, *by_count])}
        merged = [text if text in settled else best[likeness[text]] for text in self.texts]
        for text, usual in zip(self.texts, merged, strict=True):
            if text != usual and not merge:
                raise DataError(
                    f"{self.at(text)}, beside {show(usual)}. Pass merge_spellings=True if they "
                    "are the same, or merge_spellings=False if they are not."
                )
        return merged


def _may_be_read(texts: list[str]) -> bool:
    return _ANY_READABLE.search("\0".join(["", *texts])) is not None


def _plainly_differ(texts: list[str]) -> bool:
    """Return whether no two texts can be alike, by a test that is coarser but takes all at once."""
    joined = normalize("NFKC", "\0".join(texts)).casefold()
    bare = "".join(joined.split()).replace(".", "").replace("。", "")
    return len(set(bare.split("\0"))) == len(texts) and not _may_be_read(texts)


def _likeness(text: str) -> Hashable:
    value = number(text)
    return (
        " ".join(normalize("NFKC", text).casefold().rstrip(".。").split())
        if value is None
        else value
    )
