"""Which rows train and which rows test."""

import re
from collections.abc import Hashable, Iterable, Iterator, Sequence
from datetime import datetime
from heapq import heapreplace
from typing import NamedTuple, SupportsIndex, TypeAlias

import numpy as np

from melon_fp.arrays import Flags, Ints
from melon_fp.checks import PROPER_SHARE, whole
from melon_fp.data.schema import Y
from melon_fp.data.table import Table, arrays, checked_table, row_indices
from melon_fp.data.values import plain, show
from melon_fp.data.vectors import Array, factorize, factorize_array
from melon_fp.errors import DataError, OptionError
from melon_fp.evaluation.isolation import divide
from melon_fp.evaluation.row_numbers import RowNumbers

Folds: TypeAlias = int | Iterable[tuple[Iterable[SupportsIndex], Iterable[SupportsIndex]]]
# A fold inside the library: its training and its test rows.
FoldRows: TypeAlias = tuple[Ints, Ints]


class Fold(NamedTuple):
    """The numbers of the rows to learn from, and of the rows to test on."""

    train: Sequence[int]
    test: Sequence[int]


def hold_out(table: Table[Y], share: float = 1 / 3, *, seed: int = 0) -> tuple[Table[Y], Table[Y]]:
    """Return a table to learn from, and one to test on that has `share` of each class's rows.

    >>> from melon_fp import datasets
    >>> train, test = hold_out(datasets.watermelon("2.0", language="en"), 0.25)
    >>> len(train), test.labels
    (13, ('yes', 'yes', 'no', 'no'))
    """
    order = _shuffled(checked_table(table), _random(seed))
    PROPER_SHARE.check(share=share)
    held = _drawn(order, float(share))
    [rows] = rows_of_folds(table, [_parted(held)], seed)
    return divide(table, *rows)


def k_folds(
    table: Table[object],
    k: int = 10,
    *,
    repeats: int = 1,
    groups: Iterable[Hashable] | None = None,
    seed: int = 0,
) -> tuple[Fold, ...]:
    """Return `k` folds that test each row once, and each class evenly; again for each repeat.

    With `groups`, one for each row, a group stays whole and the classes fall as they may.

    >>> from melon_fp import table
    >>> visits = table([(1,), (2,), (3,), (4,)], ["a", "b", "a", "b"])
    >>> sorted(tuple(fold.test) for fold in k_folds(visits, 2, groups=["Li", "Wu", "Wu", "Li"]))
    [(0, 3), (1, 2)]
    """
    return _as_values(dealt(checked_table(table), k, repeats, seed, groups))


def time_folds(times: Iterable[object], k: int = 5) -> tuple[Fold, ...]:
    """Return `k` folds that each learn from the past and test on the period after it.

    There is one time for each row, in any order. Rows of the same time stay together. Text
    is refused unless it is in ISO 8601, such as "2024-01-31".

    >>> time_folds([2021, 2023, 2022, 2022], 2)
    (Fold(train=(0,), test=(2, 3)), Fold(train=(0, 2, 3), test=(1,)))
    """
    whole(1).check(k=k)
    moments = _codes(times, "times", ordered=True)
    if (count := int(moments.max(initial=-1)) + 1) <= k:
        raise DataError(f"{k} folds need {k + 1} different times, but there are {count}. Lower k.")
    period = moments * (k + 1) // count
    return _as_values(
        (np.flatnonzero(period < now), np.flatnonzero(period == now)) for now in range(1, k + 1)
    )


def dealt(
    table: Table[object], k: int, repeats: int, seed: int, groups: Iterable[Hashable] | None = None
) -> list[FoldRows]:
    """Return what `k_folds` does, as arrays."""
    whole(2).check(**{"The number of folds": k})
    whole(1).check(repeats=repeats)
    random, codes = _random(seed), None if groups is None else _codes(groups, "groups")
    if codes is not None and len(codes) != len(table):
        raise DataError(f"There are {len(table)} rows but {len(codes)} groups. Give one per row.")
    count = np.count_nonzero(arrays(table).weights if codes is None else np.bincount(codes))
    if count < k:
        units = "rows" if codes is None else "groups"
        raise DataError(f"{k} folds need {k} {units}, but there are {count}. Use fewer folds.")
    homes = (
        _deal_rows(table, k, random) if codes is None else _deal_groups(codes, k, random)
        for _ in range(repeats)
    )
    return [_parted(home == fold) for home in homes for fold in range(k)]


def subsamples(table: Table[object], share: float, count: int, seed: int) -> Iterator[Ints]:
    """Return `count` samples, each with `share` of each class's rows and no row twice."""
    random = _random(seed)
    return (np.flatnonzero(_drawn(_shuffled(table, random), share)) for _ in range(count))


def _drawn(order: Ints, share: float) -> Flags:
    """Mark a share of the rows, spaced evenly along an order."""
    drawn = np.empty(len(order), bool)
    drawn[order] = np.diff(np.floor(np.arange(len(order) + 1) * share + 0.5)) > 0
    return drawn


def rows_of_folds(table: Table[object], folds: Folds, seed: int) -> Sequence[FoldRows]:
    """Return the folds that a `folds=` option stands for, having checked the user's own."""
    if not isinstance(folds, Iterable):
        return dealt(table, folds, 1, seed)
    try:
        pairs = [(train, test) for train, test in folds]
    except (TypeError, ValueError):
        pairs = []
    if not pairs:
        raise OptionError(
            "folds must be a whole number, or pairs of training and test row numbers such as "
            f"k_folds returns; got {show(folds)}."
        )
    return list(_checked(table, pairs))


def _checked(
    table: Table[object], pairs: Iterable[tuple[Iterable[SupportsIndex], Iterable[SupportsIndex]]]
) -> Iterator[FoldRows]:
    weights = arrays(table).weights
    for place, pair in enumerate(pairs):
        sides = (np.asarray(rows) if isinstance(rows, RowNumbers) else rows for rows in pair)
        train, test = (row_indices(rows, len(table)) for rows in sides)
        for name, rows in ("training", train), ("test", test):
            if not weights[rows].any():
                raise DataError(f"Fold {place} has no {name} rows. Give both sides at least one.")
        trains = np.zeros(len(table), bool)
        trains[train] = True
        if len(both := test[trains[test]]):
            raise DataError(
                f"Fold {place} both trains and tests on row {both[0]}. Keep it on one side."
            )
        yield train, test


def _random(seed: int) -> "np.random.Generator":
    whole(0).check(seed=seed)
    return np.random.default_rng(seed)


def _shuffled(table: Table[object], random: "np.random.Generator") -> Ints:
    """Return the rows class by class, in random order within each. Weightless rows come last."""
    _, targets, weights = arrays(table)
    order = random.permutation(np.flatnonzero(weights))
    if table.schema.classes:
        # NumPy sorts small whole numbers by counting.
        classes = targets.astype(np.min_scalar_type(len(table.schema.classes)))
        order = order[classes[order].argsort(kind="stable")]
    return np.append(order, np.flatnonzero(weights == 0))


def _deal_rows(table: Table[object], k: int, random: "np.random.Generator") -> Ints:
    homes = np.empty(len(table), np.int64)
    homes[_shuffled(table, random)] = np.arange(len(table)) % k
    return homes


def _deal_groups(codes: Ints, k: int, random: "np.random.Generator") -> Ints:
    """Give each group, in random order, to the fold that has the fewest rows so far."""
    sizes = np.bincount(codes)
    order, loads, homes = random.permutation(len(sizes)), [(0, fold) for fold in range(k)], []
    for size in sizes[order].tolist():
        load, lightest = loads[0]
        heapreplace(loads, (load + size, lightest))
        homes.append(lightest)
    by_group = np.empty(len(sizes), np.int64)
    by_group[order] = homes
    return by_group[codes]


def _codes(values: Iterable[object], name: str, *, ordered: bool = False) -> Ints:
    """Number the distinct values, by first appearance or in their own order."""
    try:
        if hasattr(values, "__array__") and _are_plain_numbers(array := np.asarray(values)):
            return (
                np.unique(array, return_inverse=True)[1] if ordered else factorize_array(array)[1]
            )
        raw, places = factorize([] if isinstance(values, str) else list(values))
        distinct = list(map(plain, raw))
        distinct = list(map(_as_time, distinct)) if ordered else distinct
        in_turn = sorted(set(distinct)) if ordered else dict.fromkeys(distinct)  # type: ignore[type-var]
    except TypeError:
        in_turn = []
    if not in_turn or None in in_turn:
        raise DataError(
            f"Cannot make folds by {show(values)}. "
            f"Give {name} of one kind, one for each row, with none missing."
        )
    codes = {value: code for code, value in enumerate(in_turn)}
    return np.fromiter(map(codes.__getitem__, distinct), np.int64)[places]


def _as_time(value: Hashable) -> Hashable:
    """Return a value that sorts by time. Text would sort by its spelling."""
    if isinstance(value, tuple):
        return tuple(map(_as_time, value))
    if not isinstance(value, str | bytes):
        return value
    text = str(value)
    if re.fullmatch(r"\d{4}(-\d\d)?", text):  # ISO 8601 has bare years and months; Python has not.
        text = f"{text}-01-01"[:10]
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        raise DataError(
            f"The time {show(value)} is text, which does not sort by time. "
            "Give dates, numbers, or text such as '2024-01-31'."
        ) from None


def _are_plain_numbers(array: Array) -> bool:
    """Return whether it is a line of numbers or times, with no gap."""
    is_line = array.ndim == 1 and len(array) > 0
    return is_line and array.dtype.kind in "iufM" and bool((array == array).all())


def _parted(tested: Flags) -> FoldRows:
    return np.flatnonzero(~tested), np.flatnonzero(tested)


def _as_values(folds: Iterable[FoldRows]) -> tuple[Fold, ...]:
    return tuple(Fold(RowNumbers(train), RowNumbers(test)) for train, test in folds)
