"""The tally: all that the choice of a split needs to know of some rows, as a sum."""

import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from itertools import count
from typing import Any, NamedTuple, TypeAlias, cast, get_args

from attrs import field, frozen
from pyrsistent import PMap, pmap

from melon_fp.checks import one_of
from melon_fp.data.examples import Example, TableRow, with_weight
from melon_fp.data.headings import (
    UNKNOWN,
    Heading,
    heading_of,
    headings_of,
    joined,
    rank_in,
    with_label,
    with_value,
)
from melon_fp.data.labels import look_like_codes, look_like_measurements
from melon_fp.data.rows import absent, not_a_row, plain_row
from melon_fp.data.schema import Column, Schema, Task, derived
from melon_fp.data.table import distinct_names, places_of
from melon_fp.data.values import plain, show
from melon_fp.display import shown_by
from melon_fp.errors import DataError, KindError, UnknownColumnError
from melon_fp.frozen_map import FrozenMap

# The place of a column that has a gap in every row, and so holds the totals.
WHOLE = -1
_TASK = one_of([*get_args(Task), None])


class Sums(NamedTuple):
    """What some rows add up to. Floats would round, and then the order of a fold would show."""

    rows: int
    weight: int | Fraction
    total: int | Fraction  # of weight × amount, for regression
    squares: int | Fraction
    heaviest: float  # C4.5's rules count cases by it


# A column's place, a value, and a class, or None for regression.
Key: TypeAlias = tuple[int, Hashable, Hashable]


@frozen(init=False, repr=False)
class Tally:
    """The weight of each class, or the moments of an amount, by column and value.

    `Tally()` holds no rows, `add_row` adds one, and `+` merges two. `columns` gives names, or
    `Column`s with kinds. Without `task`, float labels are amounts and all others are classes.

    >>> from functools import reduce
    >>> examples = [(("green",), "good"), (("green",), "bad", 2), ((None,), "bad")]
    >>> reduce(add_row, examples, Tally(["color"]))["color"]
    {'green': {'good': 1.0, 'bad': 2.0}, None: {'good': 0.0, 'bad': 1.0}}
    """

    _sums: PMap[Key, Sums]
    # Names, kinds and orders are no part of the value, since they depend on which row came first.
    _labels: Heading = field(eq=False)
    _headings: tuple[Heading, ...] | None = field(eq=False)

    def __init__(
        self, columns: Iterable[str | Column] | None = None, *, task: Task | None = None
    ) -> None:
        _TASK.check(task=task)
        labels = UNKNOWN if task is None else headings_of(Schema((), (), task))[0]
        _fill(self, pmap(), labels, None if columns is None else _declared(columns))

    @property
    def columns(self) -> tuple[str, ...]:
        """The names of the features."""
        names = (heading.name for heading in self._headings or ())
        return tuple(f"x{place}" if name is None else name for place, name in enumerate(names))

    @property
    def task(self) -> Task:
        """Whether the labels are classes or amounts."""
        return "regression" if self._labels.kind == "numeric" else "classification"

    @cached_property
    def schema(self) -> Schema[Hashable]:
        """The schema that a table of the same rows has."""
        named = zip(self.columns, self._headings or (), strict=True)
        columns = tuple(Column(name, each.kind, each.categories) for name, each in named)
        classes = self._labels.categories if self.task == "classification" else ()
        return Schema(columns, classes, self.task, self._labels.name)

    @property
    def weight(self) -> float:
        """The weight of all the rows."""
        return _rounded(sum(sums.weight for _, _, sums in lines_of(self, WHOLE)))

    @property
    def total(self) -> Mapping[Hashable, float]:
        """The weight of each class, or for regression the "weight", "sum" and "squares"."""
        return self._shown({label: sums for _, label, sums in lines_of(self, WHOLE)})

    def __getitem__(self, column: str | int) -> Mapping[Hashable, Mapping[Hashable, float]]:
        """Return the `total` of the rows with each value of a column, in order, and gaps last."""
        names = self.columns
        if isinstance(column, str):
            [column] = places_of([column], names)
        if not (isinstance(column, int) and -len(names) <= column < len(names)):
            raise UnknownColumnError(f"There is no column {show(column)} among {len(names)}.")
        place = column % len(names)
        by_value: dict[Hashable, dict[Hashable, Sums]] = {}
        for value, label, sums in lines_of(self, place):
            by_value.setdefault(value, {})[label] = sums
        return FrozenMap((value, self._shown(sums)) for value, sums in by_value.items())

    __iter__ = None  # Python would otherwise iterate by subscripts.

    def __add__(self, other: "Tally") -> "Tally":
        if not isinstance(other, Tally):
            return NotImplemented
        smaller, larger = sorted((self._sums, other._sums), key=len)
        labels = joined(self._labels, other._labels, None)
        headings = _all_joined(self._headings, other._headings)
        return _fill(object.__new__(Tally), _merged(larger, smaller.items()), labels, headings)

    _repr_html_ = shown_by("tally_html")

    def __repr__(self) -> str:
        return f"<Tally: weight {self.weight:g}, columns {show([*self.columns])}, {self.total}>"

    @cached_property
    def _keys(self) -> Mapping[int, Sequence[Key]]:
        from toolz import groupby

        return groupby(lambda key: key[0], self._sums)

    def _shown(self, by_label: Mapping[Hashable, Sums]) -> Mapping[Hashable, float]:
        if self.task == "regression":
            _, *moments, _ = by_label.get(None, _NO_ROWS)
            return FrozenMap(zip(("weight", "sum", "squares"), map(_rounded, moments), strict=True))
        classes = self.schema.classes
        return FrozenMap((y, _rounded(by_label.get(y, _NO_ROWS).weight)) for y in classes)


_NO_ROWS = Sums(0, 0, 0, 0, 0.0)


def add_row(tally: Tally, example: Example[Hashable]) -> Tally:
    """Return a tally with one more `(row, label)` or `(row, label, weight)`.

    It shares all but the changed entries with the tally before. A table's own rows bring their
    weights, and the table's names, kinds and task.

    >>> from functools import reduce
    >>> from melon_fp import datasets
    >>> reduce(add_row, datasets.watermelon("2.0"), Tally()).total
    {'是': 8.0, '否': 9.0}
    """
    if not isinstance(tally, Tally):
        raise KindError(
            f"Expected a Tally, got {show(tally)}. Write reduce(add_row, examples, Tally())."
        )
    row, given, weight = with_weight(example)
    label, labels, headings = plain(given), tally._labels, tally._headings
    if isinstance(row, TableRow):
        its_labels, its_headings = derived(row.schema, headings_of)
        headings = _all_joined(headings, its_headings)
        # The row may have been given a label of another sort since it left its table.
        if label in row.schema.classes or (type(label) is float and its_labels.kind == "numeric"):
            labels = joined(labels, its_labels, None)
    values, headings = _read(row, headings)
    headings = tuple(map(with_value, headings, values, count()))
    labels = with_label(labels, label)
    if labels.kind == "numeric":
        label, sums = None, _sums_of(weight, _rounded(cast(float, label)))
    else:
        sums = _sums_of(weight, 0.0)
    keys = [(place, value, label) for place, value in enumerate((None, *values), WHOLE)]
    merged = _merged(tally._sums, ((key, sums) for key in keys if weight))
    return _fill(object.__new__(Tally), merged, labels, headings)


def lines_of(tally: Tally, place: int) -> list[tuple[Hashable, Hashable, Sums]]:
    """Return a column's values, classes and sums, in the schema's order with the gaps last."""
    heading = UNKNOWN if place == WHOLE else (tally._headings or ())[place]

    def rank(key: Key) -> tuple[object, ...]:
        _, value, label = key
        return value is None, rank_in(heading, value), tally._labels.order.get(label, 0)

    keys = sorted(tally._keys.get(place, ()), key=rank)
    return [(key[1], key[2], tally._sums[key]) for key in keys]


def refuse_doubtful_task(tally: Tally) -> None:
    """Refuse numbers as labels, if their type says one task and their values the other."""
    labels, rows = tally._labels, sum(sums.rows for _, _, sums in lines_of(tally, WHOLE))
    if labels.guessed_from != "number":
        return
    seen = cast("Sequence[float]", labels.categories)
    if tally.task == "classification":
        is_doubtful = look_like_measurements(seen, rows)
    else:
        is_doubtful = look_like_codes(seen, rows)
    if is_doubtful:
        raise DataError(
            f"The labels {show(list(seen))} may be amounts or classes. Start the fold from "
            'Tally(task="regression") or Tally(task="classification").'
        )


def _fill(
    tally: Tally, sums: PMap[Key, Sums], labels: Heading, headings: tuple[Heading, ...] | None
) -> Tally:
    cast(Any, tally).__attrs_init__(sums, labels, headings)
    return tally


def _declared(columns: Iterable[str | Column]) -> tuple[Heading, ...]:
    if isinstance(columns, str) or not isinstance(columns, Iterable):
        columns = distinct_names(columns, "columns")
    listed = list(columns)
    if not all(isinstance(each, str | Column) for each in listed):
        raise KindError(
            f"Tally takes the names of columns, not {show(columns)}. "
            "To tally rows, write reduce(add_row, examples, Tally())."
        )
    headings = tuple(heading_of(c) if isinstance(c, Column) else Heading(c) for c in listed)
    distinct_names([heading.name for heading in headings], "columns")
    return headings


def _read(
    row: object, headings: tuple[Heading, ...] | None
) -> tuple[list[Hashable], tuple[Heading, ...]]:
    """Return a row's values in the tally's order, and the headings with the row's names."""
    if (cells := plain_row(row)) is None:
        raise not_a_row(row, "The first item of an example")
    if isinstance(cells, list):
        return list(map(plain, cells)), _all_joined(headings, (UNKNOWN,) * len(cells)) or ()
    names = [each.name for each in headings or () if each.name is not None] or list(cells)
    if lacking := [name for name in names if name not in cells]:
        raise absent(lacking[0], cells, "A row")
    if extra := cells.keys() - names:
        raise DataError(f"A row has a column {min(extra)!r}, which the tally lacks. Leave it out.")
    own = tuple(map(Heading, names))
    return [plain(cells[name]) for name in names], _all_joined(headings, own) or ()


def _all_joined(
    some: tuple[Heading, ...] | None, others: tuple[Heading, ...] | None
) -> tuple[Heading, ...] | None:
    if some is None or others is None:
        return others if some is None else some
    if len(some) != len(others):
        raise DataError(
            f"Some rows have {len(some)} values and others {len(others)}. "
            "Give every row the same columns, with None for a missing value."
        )
    return tuple(map(joined, some, others, count()))


def _sums_of(weight: float, amount: float) -> Sums:
    if not math.isfinite(amount):
        raise DataError(f"An example has the label {amount}. Give it a finite one.")
    # Whole numbers add many times as fast as fractions.
    w, y = (int(x) if x.is_integer() else Fraction(x) for x in (weight, amount))
    return Sums(1, w, y and w * y, y and w * y * y, weight)


def _merged(sums: PMap[Key, Sums], more: Iterable[tuple[Key, Sums]]) -> PMap[Key, Sums]:
    merged = sums.evolver()
    for key, new in more:
        old = sums.get(key, _NO_ROWS)
        merged[key] = Sums(
            old.rows + new.rows,
            old.weight + new.weight,
            old.total + new.total,
            old.squares + new.squares,
            max(old.heaviest, new.heaviest),
        )
    return merged.persistent()


def _rounded(exact: float | Fraction) -> float:
    try:
        return float(exact)
    except OverflowError:
        return math.inf if exact > 0 else -math.inf
