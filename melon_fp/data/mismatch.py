"""New rows that do not match the model: its values in another spelling, or in another unit."""

import re
from collections.abc import Callable, Hashable, Iterable
from contextvars import ContextVar
from enum import Enum
from functools import cached_property
from itertools import islice
from math import nan
from typing import Literal, TypeAlias, get_args

import numpy as np

from melon_fp.arrays import Floats
from melon_fp.checks import one_of
from melon_fp.data.codebook import UNSEEN, CellError, Codebook, row_number
from melon_fp.data.numerals import Amount, amount, likeness
from melon_fp.data.parsing import Parser
from melon_fp.data.schema import Column, Writing
from melon_fp.data.values import family_of, plain, show
from melon_fp.data.vectors import Coded, Vector, values_at
from melon_fp.errors import DataError, KindError

Unseen: TypeAlias = Literal["auto", "allow", "error"]
# An estimator may be in a fold that it cannot see, where a whole group or two is new.
Policy: TypeAlias = Literal[Unseen, "estimator"]
UNSEEN_OPTION = one_of(get_args(Unseen))

# A fold's rows come from the table that its model learnt from, so they cannot be recoded.
inside_a_fold: ContextVar[bool] = ContextVar("inside_a_fold", default=False)

_FEW_VALUES, _FEWEST_STRANGERS, _MOST_JUDGED = 20, 5, 1000
_ADVICE = 'Spell it as in training. To predict or score it as it is, pass unseen="allow".'
_TRUTHS = dict.fromkeys(["true", "t", "yes", "y"], 1) | dict.fromkeys(["false", "f", "no", "n"], 0)
_FOREIGN = re.compile(r"[^ -~]+|\?+")


def _likenesses(value: object, *, is_flag: bool) -> Iterable[Hashable]:
    """Yield keys that a value shares with itself in another case, padding, type or encoding."""
    text = value.name if isinstance(value, Enum) else str(value)
    yield (key := amount(text.strip()) or likeness(text))
    if key in ("true", "false") or (is_flag and key in _TRUTHS):
        yield Amount(_TRUTHS[str(key)], "")
    if sum(map(str.isalpha, bare := _FOREIGN.sub("?", text))) > 3 and "?" in bare:
        yield (bare,)


class Guard:
    """Encodes one column of new rows as the model's, and refuses what evidently is not."""

    def __init__(self, column: Column, policy: Policy, title: str | None = None) -> None:
        self.column, self.policy = column, policy
        self.title = title or f"column {column.name!r}"
        self._book = Codebook(column, "mark", title=title, convert=column.writing and self._parsed)
        self._texts = {v: float(i) for i, v in enumerate(column.categories) if type(v) is str}
        # Plain numbers and dates have nothing to check, and one row cannot afford a call more.
        self.cell = self._cell if column.categories or column.writing else self._book.cell

    @property
    def _is_lenient(self) -> bool:
        return self.policy == "allow" or (self.policy != "error" and inside_a_fold.get())

    def _cell(self, value: object) -> float:
        if type(value) is str and value in self._texts:
            return self._texts[value]
        cell = self._book.cell(value)
        if self.column.writing and not isinstance(value, str):
            self._check_size(cell)
        elif cell == UNSEEN and self.column.categories:
            self._judge(plain(value))
        return cell

    def encode(
        self, vector: Vector, start: int = 0, locate: Callable[[int], str] = row_number
    ) -> tuple[Floats, list[object]]:
        """Return the cells, and some of the distinct values that the model lacks."""
        cells, strangers = self._book.encode(vector, start, locate), dict[object, int]()
        if self.column.categories and UNSEEN in cells and not self._is_lenient:
            rows = np.flatnonzero(cells == UNSEEN)
            if isinstance(vector, Coded):
                rows = np.sort(rows[np.unique(vector.codes[rows], return_index=True)[1]])
            for row, value in zip(rows.tolist(), values_at(vector, rows), strict=True):
                strangers.setdefault(value, row)
        try:
            for value, row in islice(strangers.items(), _MOST_JUDGED):  # noqa: B007
                self._judge(plain(value))
        except CellError as error:
            raise error.at(f"{locate(start + row)} of {self.title}") from None
        return cells, list(map(plain, islice(strangers, _FEW_VALUES)))

    def check_batch(self, cells: Floats, strangers: list[object], writing: Writing | None) -> None:
        """Refuse a whole column: for its unit, or as one of few values that is mostly unseen."""
        known = self.column.categories
        try:
            if writing:
                self._check_unit(f"…{writing.unit}", writing.unit)
            elif self.column.writing and len(cells):
                self._check_size(float(np.fmax.reduce(np.abs(cells))))
        except CellError as error:
            raise error.at(self.title.capitalize()[0] + self.title[1:]) from None
        if not strangers or len(known) > _FEW_VALUES:
            return
        count, filled = np.count_nonzero(cells == UNSEEN), np.count_nonzero(cells == cells)
        may_be_a_fold = self.policy == "estimator" and 2 * len(strangers) <= len(known)
        if count >= _FEWEST_STRANGERS and 2 * count > filled and not may_be_a_fold:
            raise DataError(
                f"In {count:,} of {filled:,} rows, {self.title} has {show(strangers)}, where the "
                f"model knows {show(list(known))}. {_ADVICE}"
            )

    @cached_property
    def _spellings(self) -> dict[Hashable, object]:
        known, found = self.column.categories, dict[Hashable, object]()
        for value in known:
            for key in _likenesses(value, is_flag=len(known) <= 3):
                if found.setdefault(key, value) is not value and not isinstance(key, tuple):
                    return {}  # The model itself tells such spellings apart.
        return found

    def _judge(self, value: object) -> None:
        if self._is_lenient:
            return
        known = self.column.categories
        fits = any(family_of(type(each)) == family_of(type(value)) for each in known)
        error = DataError if fits else KindError
        for key in _likenesses(value, is_flag=len(known) <= 3):
            if key in self._spellings:
                raise CellError(error, value, f"beside {show(self._spellings[key])}. {_ADVICE}")
        if self.policy == "error" or not fits:
            reason = f"where the model knows {show(list(known))}. {_ADVICE}"
            raise CellError(error, value, reason)

    def _parsed(self, value: object) -> object:
        parser = Parser(self.column.writing and self.column.writing.decimal)
        parsed = parser(value)
        if parser.unit is not None:
            self._check_unit(value, parser.unit)
        return parsed

    def _check_unit(self, value: object, unit: str) -> None:
        own = self.column.writing.unit if self.column.writing else ""
        # A sign that is left off changes no value, unless it is the percent sign.
        if own != unit and ((own and unit) or "%" in (own, unit)) and not self._is_lenient:
            theirs, ours = (f"in {each!r}" if each else "with no unit" for each in (unit, own))
            raise CellError(DataError, value, f"{theirs}, but was learnt {ours}. {_ADVICE}")

    def _check_size(self, cell: float = nan) -> None:
        own = self.column.writing
        if own and own.unit == "%" and abs(cell) > max(1, 3 * own.largest) and not self._is_lenient:
            reason = f"but was learnt in '%', where {cell:g}% is {cell / 100:g}. {_ADVICE}"
            raise CellError(DataError, cell, reason)


class Batch:
    """A guard at work on the chunks of one batch."""

    def __init__(self, guard: Guard) -> None:
        self.guard, self.strangers = guard, dict[object, None]()

    def encode(
        self, vector: Vector, start: int = 0, locate: Callable[[int], str] = row_number
    ) -> Floats:
        cells, strangers = self.guard.encode(vector, start, locate)
        self.strangers.update(dict.fromkeys(strangers))
        return cells

    def finish(self, cells: Floats, writing: Writing | None = None) -> None:
        self.guard.check_batch(cells, list(self.strangers), writing)
