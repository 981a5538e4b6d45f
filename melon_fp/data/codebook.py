"""The one place where values become cells, for tables, labels and prediction alike."""

from collections.abc import Callable, Hashable, Sequence
from datetime import date, datetime
from itertools import count
from math import nan
from types import NoneType
from typing import Literal, SupportsFloat, cast

import numpy as np

from melon_fp.arrays import Floats
from melon_fp.data.schema import Column, Kind
from melon_fp.data.values import Family, counts_days, family_of, from_bytes, plain, seconds, show
from melon_fp.data.vectors import (
    EXACT_UP_TO,
    SMALL,
    Array,
    Coded,
    Vector,
    factorize,
    factorize_array,
    with_gaps,
)
from melon_fp.errors import DataError, KindError

UNSEEN = -1.0

_WORTH_SORTING = 500
_BUILT_IN: dict[type, Family] = {str: "text", int: "number", float: "number", bool: "bool"}
KINDS: dict[Family, Kind] = {
    "number": "numeric",
    "text": "categorical",
    "bool": "categorical",
    "enum": "categorical",
    "date": "date",
}
PLURALS: dict[Family, str] = {
    "number": "numbers",
    "text": "text",
    "bool": "bools",
    "enum": "enum members",
    "date": "dates",
    "object": "other objects",
}


class CellError(Exception):
    """A value that cannot be encoded. Each caller that knows more of its row corrects `row`."""

    def __init__(self, error: type[DataError], value: object, reason: str) -> None:
        self.error, self.value, self.reason, self.row = error, value, reason, 0

    def at(self, place: str) -> DataError:
        """Return the error for the user."""
        return self.error(f"{place} has {show(self.value)}, {self.reason}")


def row_number(row: int) -> str:
    """Name a row by its index."""
    return f"Row {row}"


class Codebook:
    """Encodes one column, and learns its kind and categories on the way.

    A new category is added, refused, or marked as `UNSEEN`; a codebook that marks never changes.
    Unless `mixed`, one to add must be of the same family as one already known.
    """

    __slots__ = (
        "_by_number",
        "_convert",
        "_families",
        "_mixed",
        "_places",
        "_unseen",
        "kind",
        "name",
        "title",
    )

    def __init__(
        self,
        column: Column,
        unseen: Literal["add", "refuse", "mark"],
        *,
        mixed: bool = False,
        title: str | None = None,
        convert: Callable[[object], object] | None = None,
    ) -> None:
        self.name, self.kind, self.title = column.name, column.kind, title
        self._unseen, self._mixed, self._convert = unseen, mixed, convert
        self._places: dict[Hashable, float] = {}
        self._families: set[Family] = set()
        self._by_number: Floats | None = None
        if known := column.categories:
            self._places = dict(zip(known, count(0.0), strict=False))
            self._families = set(map(family_of, set(map(type, known))))

    def column(self) -> Column:
        """Return all that is known of the column so far."""
        writing = getattr(self._convert, "writing", lambda: None)()
        return Column(self.name, self.kind, tuple(self._places), writing)

    def encode(
        self, vector: Vector, start: int = 0, locate: Callable[[int], str] = row_number
    ) -> Floats:
        """Return the cells of the rows from `start` on. They may be a view of `vector`."""
        try:
            return self._cells(vector)
        except CellError as error:
            title = self.title or f"column {self.name!r}"
            raise error.at(f"{locate(start + error.row)} of {title}") from None

    def cell(self, value: object) -> float:
        """Return the cell for one value, or raise `CellError`."""
        if self.kind == "numeric":
            if type(value) is float:
                return value
            if type(value) is np.float64 or (type(value) is int and abs(value) < EXACT_UP_TO):
                return float(value)
        elif type(value) is str and value in self._places:
            return self._places[value]
        value = plain(value)
        if type(value) is bytes and value not in self._places:
            value = from_bytes(value)
        if value is not None and self._convert:
            value = self._convert(value)
        if value is None:
            return nan
        family = family_of(type(value))
        if self.kind == "empty":
            if self._unseen == "mark":
                return nan
            if family not in KINDS:
                advice = "Convert the column, or name it in categorical= or ignore=."
                raise CellError(KindError, value, f"which is no number, text or date. {advice}")
            self.kind = KINDS[family]
        if self.kind == "numeric":
            if family != "number":
                raise self._misfit(value, {"number"})
            return _exact_float(value)
        if self.kind in ("date", "datetime"):
            if not isinstance(value, date):
                raise self._misfit(value, {"date"})
            if isinstance(value, datetime) and self._unseen != "mark":
                self.kind = "datetime"
            return seconds(value)
        return self._category(value, family)

    def _category(self, value: object, family: Family) -> float:
        families = self._families
        if family in ("bool", "number") and ({"bool", "number"} - {family}) & families:
            if self._unseen == "mark":
                return UNSEEN
            raise self._misfit(value, families)
        try:
            place = self._places.get(value)
        except TypeError:
            reason = "which is not hashable. Give one plain value for each cell."
            raise CellError(KindError, value, reason) from None
        if place is not None:
            return place
        if self._unseen == "refuse":
            reason = f"which is not among {show(list(self._places))}. Correct it, or list it too."
            raise CellError(DataError, value, reason)
        if self._unseen == "mark":
            return UNSEEN
        if families and family not in families and not self._mixed:
            raise self._misfit(value, families)
        families.add(family)
        return self._places.setdefault(value, float(len(self._places)))

    def _misfit(self, value: object, families: set[Family]) -> CellError:
        expected = " or ".join(sorted(PLURALS[family] for family in families))
        advice = "Convert the values to one kind, with None for a missing one"
        if self._unseen == "add" and not (self.title or self._mixed or isinstance(value, bool)):
            advice += ", or name the column in categorical="
        return CellError(KindError, value, f"where {expected} should be. {advice}.")

    def _cells(self, vector: Vector) -> Floats:
        if isinstance(vector, Coded):
            return self._spread(self._cells, vector)
        if isinstance(vector, np.ndarray):
            return self._from_array(vector)
        return self._from_objects(vector)

    def _spread(
        self, encode: Callable[[Sequence[object] | Array], Floats], vector: Coded
    ) -> Floats:
        """Encode each distinct value once, and hand its cell to every row that holds it."""
        values, codes = vector
        try:
            cells = encode(values)
        except CellError as error:
            error.row = int(np.argmax(codes == error.row))
            raise
        return np.concatenate((cells, (nan,))).take(codes)

    def _from_array(self, values: Array) -> Floats:
        if type(values) is not np.ndarray and isinstance(values, np.ma.MaskedArray):
            return self._cells(with_gaps(values.compressed(), np.ma.getmaskarray(values)))
        letter = values.dtype.kind
        if letter in "fiu" and self.kind in ("numeric", "empty"):
            return self._from_numbers(values, may_round=letter != "f")
        if letter == "M" and self.kind in ("date", "datetime", "empty"):
            return self._from_times(cast("np.typing.NDArray[np.datetime64]", values))
        if letter in "mM":
            return self._spread(self._one_by_one, factorize_array(values))
        if letter in "fiu" and self._unseen == "mark" and len(table := self._cells_by_number()):
            return _look_up(table, np.asarray(values, np.float64))
        if letter not in "fiub":
            return self._from_objects(values.tolist())
        is_long = len(values) > _WORTH_SORTING
        return self._spread(
            self._from_distinct, factorize_array(values) if is_long else factorize(values.tolist())
        )

    def _cells_by_number(self) -> Floats:
        """Return the cells of 0, 1, 2, … and `UNSEEN`, if the categories are such numbers."""
        if self._by_number is None:
            table = np.empty(0)
            if self._families == {"number"} and set(map(type, self._places)) <= {int, float}:
                known = cast("list[float]", list(self._places))
                if min(known) >= 0 and max(known) < max(SMALL, 4 * len(known)):
                    numbers = np.array(known)
                    if not (numbers % 1).any():
                        table = np.full(int(max(known)) + 2, UNSEEN)
                        table[numbers.astype(np.int64)] = np.arange(len(known))
            self._by_number = table
        return self._by_number

    def _from_objects(self, values: Sequence[object]) -> Floats:
        if self.kind in ("numeric", "empty"):
            types = set(map(type, values))
            if all(family_of(each) == "number" for each in types - {NoneType}):
                return self._from_numbers(values, may_round=not types <= {float, NoneType})
            if self.kind == "numeric":
                return self._one_by_one(values)
        try:
            coded = factorize(values)
        except TypeError:
            return self._one_by_one(values)
        # Hashing merges True with 1, so only the types can tell whether both were there.
        suspect = not {str, NoneType}.issuperset(map(type, coded.values))
        if suspect and {"bool", "number"} <= set(map(family_of, set(map(type, values)))):
            return self._one_by_one(values)
        return self._spread(self._from_distinct, coded)

    def _from_distinct(self, given: Sequence[object] | Array) -> Floats:
        """Do as `_one_by_one` does for distinct values, at once if they are of a built-in type."""
        values = given.tolist() if isinstance(given, np.ndarray) else given
        types = set(map(type, values)) - {NoneType}
        family = _BUILT_IN.get(types.pop()) if len(types) == 1 else None
        opens = self.kind == "empty" and self._unseen == "add" and family != "number"
        fits = self._families <= {family} and (opens or self.kind in ("categorical", "ordinal"))
        if not (family and fits) or self._convert:
            return self._one_by_one(values)
        places = self._places
        if self._unseen == "add":
            new = [v for v in values if v not in places and v is not None and v == v]
            if new:
                places.update(zip(new, count(float(len(places))), strict=False))
                self.kind, self._families = "categorical", {family}
            if len(new) == len(values):
                return np.arange(len(places) - len(new), len(places), dtype=np.float64)
        cells = [nan if v is None or v != v else places.get(v, UNSEEN) for v in values]
        if self._unseen == "refuse" and UNSEEN in cells:
            return self._one_by_one(values)
        return np.array(cells, np.float64)

    def _from_numbers(self, values: Sequence[object] | Array, *, may_round: bool) -> Floats:
        try:
            cells = np.asarray(values, np.float64)
        except OverflowError:
            return self._one_by_one(values)
        if may_round and (np.abs(cells) >= EXACT_UP_TO).any():
            return self._one_by_one(values)
        if self.kind == "empty" and _any_known(cells):
            self.kind = "numeric"
        return cells

    def _from_times(self, values: "np.typing.NDArray[np.datetime64]") -> Floats:
        cells = values.astype("datetime64[us]").view(np.int64) / 1e6
        cells[np.isnat(values)] = nan
        if self._unseen != "mark" and self.kind != "datetime" and _any_known(cells):
            self.kind = "date" if counts_days(values.dtype) else "datetime"
        return cells

    def _one_by_one(self, values: Sequence[object] | Array) -> Floats:
        cells: list[float] = []
        try:
            for value in values:
                cells.append(self.cell(value))
        except CellError as error:
            error.row = len(cells)
            raise
        return np.array(cells, np.float64)


def _look_up(table: Floats, numbers: Floats) -> Floats:
    keys = np.fmin(np.fmax(numbers, -1), len(table) - 1).astype(np.int64)
    cells = table.take(keys)
    if len(others := np.flatnonzero(keys != numbers)):
        cells[others] = np.where(np.isnan(numbers[others]), nan, UNSEEN)
    return cells


def _any_known(cells: Floats) -> bool:
    return len(cells) > 0 and bool(cells[0] == cells[0] or not np.isnan(cells).all())


def _exact_float(number: object) -> float:
    try:
        cell = float(cast(SupportsFloat, number))
        if abs(cell) < EXACT_UP_TO or cell == number:
            return cell
    except OverflowError:
        pass
    advice = "Subtract an offset or round to floats; if it is an id, name the column in ignore=."
    raise CellError(DataError, number, f"which a 64-bit float cannot hold exactly. {advice}")
