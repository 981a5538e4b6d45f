"""Rows that sum the rows above them, which a spreadsheet often has and a table must not."""

from collections.abc import Callable, Sequence
from math import isclose

import numpy as np

from melon_fp.arrays import Flags, Floats

# These name a last row even if it holds means, or nothing.
_WORDS = {
    "total",
    "totals",
    "grand total",
    "subtotal",
    "sum",
    "合计",
    "总计",
    "小计",
    "合計",
    "總計",
}
_ROUNDING, _HEAD_ROWS = 1e-4, 512


def find_totals(
    numbers: Sequence[Floats],
    length: int,
    words_at: Callable[[int], Sequence[object]],
    namesakes: Callable[[int, int], Flags],
) -> tuple[int, object] | None:
    """Return the first row of totals and its name, if there is one.

    `words_at(row)` has for each column its word, a blank, or None for a number, and
    `namesakes(row, place)` says which rows have the same there.
    """
    if length < 3:
        return None
    for row in _suspects(numbers):
        for place, word in enumerate(words_at(row) if (terms := _terms(numbers, 0, row)) else ()):
            # Its name is no category: any other row that has it holds sums too.
            first, *later = (
                [-1] if word is None else namesakes(row, place).nonzero()[0][:2].tolist()
            )
            more = _terms(numbers, row + 1, later[0]) if later and later != [row + 1] else None
            if first == row and more != 0 and terms + (more or 0) >= 3:
                return row, word
    words, last = words_at(length - 1), length - 1
    for place, word in enumerate(words):
        if isinstance(word, str) and word.casefold().rstrip(":：") in _WORDS:
            # A real row is full, and shares its other words with other rows.
            is_new = [
                w is not None and namesakes(last, at).sum() == 1 for at, w in enumerate(words)
            ]
            is_usual = sum(is_new) == 1 and sum(map(bool, words)) > 1 and "" not in words
            sums = any(isclose(np.nansum(cells[:-1]), cells[-1]) for cells in numbers)
            if (is_new[place] and (sums or not is_usual)) or word.casefold() == "subtotal":
                return last, word
    return None


def _suspects(numbers: Sequence[Floats]) -> list[int]:
    """Return the rows that hold the sum above them in enough of their numbers."""
    if not numbers:
        return []
    head = np.array([cells[:_HEAD_ROWS] for cells in numbers])
    hits = _are_sums(head).sum(axis=0)
    rows = set(np.flatnonzero((hits > 0) & (3 * hits >= (head == head).sum(axis=0))).tolist())
    if len(numbers[0]) > _HEAD_ROWS:  # Further down, a sum towers over the numbers at the top.
        for cells, top in zip(numbers, np.fmax.reduce(np.abs(head), axis=1).tolist(), strict=True):
            if np.fmax.reduce(cells) > 4 * top:
                rows.update(
                    (np.flatnonzero(_are_sums(cells)[_HEAD_ROWS:])[:3] + _HEAD_ROWS).tolist()
                )
    return sorted(rows - {0, 1})


def _are_sums(cells: Floats) -> Flags:
    finite = np.where(np.abs(cells) < 1e290, cells, 0)
    return np.asarray(np.abs(2 * finite - finite.cumsum(axis=-1)) < _ROUNDING * np.abs(finite))


def _terms(numbers: Sequence[Floats], start: int, row: int) -> int:
    """Return how many numbers from `start` on a row adds up, or 0 if chance could explain it."""
    found, filled = [], [cells for cells in numbers if np.isfinite(cells[row])]
    for cells in filled:
        total, above = cells.item(row), cells[start:row]
        terms = above[(above != 0) & (np.abs(above) < 1e290)].tolist()
        is_sum = len(terms) > 1 and isclose(sum(terms), total, rel_tol=_ROUNDING)
        # Small whole numbers, and numbers that cancel out, often meet their sum.
        is_large = abs(total) > max([0, *map(abs, terms)]) and abs(total) > sum(map(abs, terms)) / 2
        if is_sum and is_large and (abs(total) >= 10 or len({*terms}) > 2):
            found.append(len(terms))
    return sum(found) if 3 * len(found) >= len(filled) else 0
