"""Sums over the pieces of a column, which say whether the whole may hold ids or totals."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from math import inf, isclose, nan
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np

from melon_fp.arrays import Floats
from melon_fp.data.schema import Column
from melon_fp.data.vectors import EXACT_UP_TO
from melon_fp.errors import DataError
from melon_fp.readers.audit import refuse_ids
from melon_fp.readers.row_ids import header_says

A = TypeVar("A")

# Up to this many rows, columns that may be ids are gathered, to be judged as a whole.
MOST_GATHERED = 2_000_000
_FEW_ROWS = 30


class Fold(Protocol):
    """Asks each piece, and merges the answers in order."""

    def __call__(self, ask: Callable[[Any], A], merge: Callable[[A, A], A], doing: str) -> A: ...


class Census(NamedTuple):
    """One column's counts. A value is `distinct` once in each piece that has it."""

    filled: int
    distinct: int
    counted: int = 0  # the numbers that are one more than the last, or have no last
    are_whole: bool = True
    low: float = inf
    high: float = -inf
    total: float = 0.0
    last: float = nan

    def then(self, below: "Census") -> "Census":
        """Return the census of these rows and those below."""
        return Census(
            self.filled + below.filled,
            self.distinct + below.distinct,
            self.counted + below.counted,
            self.are_whole and below.are_whole,
            min(self.low, below.low),
            max(self.high, below.high),
            self.total + below.total,
            below.last if below.filled else self.last,
        )

    def may_be_ids(self, header: str, kind: str, rows: int) -> bool:
        """Say no only where the tests of `row_ids` would, on the whole column."""
        if self.filled <= max(1, rows // 2):
            return False
        if kind == "categorical" or (kind == "numeric" and self.high >= EXACT_UP_TO):
            return self.distinct >= 0.95 * self.filled and (kind != "numeric" or self.are_whole)
        (says_id, says_counter), span = header_says(header), self.high - self.low + 1
        is_from_one = self.low in (0, 1) and 2 * span > self.filled
        all_differ = self.distinct >= self.filled and (says_id or span == self.filled)
        counts_up = 2 * self.counted >= self.filled
        is_telling = says_id or says_counter or is_from_one
        return kind == "numeric" and self.are_whole and is_telling and (all_differ or counts_up)


def census_of(numbers: Floats, distinct: int | None = None) -> Census:
    """Return the census of a piece of numbers."""
    known = numbers if (finite := np.isfinite(numbers)).all() else numbers[finite]
    if not len(known):
        return Census(0, 0)
    are_whole = not ((known[:9] % 1).any() or (known % 1).any())
    with np.errstate(all="ignore"):
        counted, total = 1 + int((np.diff(known) == 1).sum()), float(known.sum())
    if distinct is None:
        distinct = len(np.unique(known)) if are_whole else 0
    low, high = float(known.min()), float(known.max())
    return Census(len(known), distinct, counted, are_whole, low, high, total, numbers.item(-1))


def by_name(
    join: Callable[[A, A], A], upper: Mapping[str, A], lower: Mapping[str, A]
) -> dict[str, A]:
    """Join what two pieces say of each column."""
    if odd := sorted(upper.keys() ^ lower.keys()):
        raise DataError(
            f"Only some of the parts have column {odd[0]!r}. Give every file the same named "
            "columns, or pick some with columns=."
        )
    return {name: join(upper[name], lower[name]) for name in upper}


def refuse_too_many_to_judge(suspects: Sequence[Column], rows: int) -> None:
    """Refuse what may be ids, if there are too many rows to be sure."""
    if rows > MOST_GATHERED:
        refuse_ids(suspects)


def refuse_grand_total(numbers: Iterable[Census], rows: int, remedy: str) -> None:
    """Refuse a last row that sums all the others, which no one piece can see."""
    lasts = [each for each in numbers if each.last == each.last]
    sums = [
        c.filled > _FEW_ROWS
        and c.last in (c.low, c.high)
        and isclose(c.total, 2 * c.last, rel_tol=1e-4)
        for c in lasts
        if c.last and c.distinct != 2
    ]
    if any(sums) and 3 * sum(sums) >= len(lasts):
        raise DataError(f"The last row holds totals of the {rows - 1:,} above it. {remedy}")
