"""A last row that sums the others, which a spreadsheet often has and a table must not."""

from collections.abc import Iterator
from math import isclose

import numpy as np

from melon_fp.errors import DataError
from melon_fp.readers.csv_cells import Cells
from melon_fp.readers.csv_layout import text_of
from melon_fp.readers.sheet import Sheet, distinct, filled
from melon_fp.readers.written_numbers import plain_numbers

_TOTALS = {"total", "totals", "grand total", "sum", "合计", "总计", "合計", "總計"}
_SUBTOTALS = {"subtotal", "sub-total", "sub total", "小计", "小計"}
# A sum of fewer numbers than this may be met by chance.
_FEWEST_TERMS = 3


def refuse_totals(sheet: Sheet) -> None:
    """Refuse a last row that is called a total, or that starts blank and holds only sums."""
    if len(sheet.lines) <= 2 or sheet.footer_is_given:
        return
    last = [text_of(cells[-1]) for cells in sheet.columns]
    place, word = next(((at, text) for at, text in enumerate(last) if text), (0, ""))
    key, sums = word.casefold().rstrip(":："), _are_sums(sheet)
    if key in _TOTALS:
        # The word may be a category. A real row is full, and shares its words with other rows.
        words = [
            cells for cells, text in zip(sheet.columns, last, strict=True) if text[:1].isalpha()
        ]
        is_usual = all(last) and len(words) > 1 and all(map(_ends_as_above, words[1:]))
        is_total = not _ends_as_above(words[0]) and (not is_usual or any(sums))
    else:
        is_total = key in _SUBTOTALS or (place > 0 and next(sums, False) and all(sums))
    if is_total:
        raise DataError(
            f"{sheet.locate(-1)} holds totals ({word!r}), not a row. "
            "Pass footer_lines=1 to leave it out, or footer_lines=0 if it is a row."
        )


def _ends_as_above(cells: Cells) -> bool:
    codes = distinct(cells).codes
    return codes[-1] in codes[:-1]


def _are_sums(sheet: Sheet) -> Iterator[bool]:
    """Say for each number in the last row whether it is the sum of those above it."""
    for cells in sheet.columns:
        if not any(map(str.isdigit, text_of(cells[-1]))) or not (found := filled(cells, {""})):
            continue
        if (numbers := plain_numbers(found[0], None)) is not None:
            terms, last = numbers[:-1], float(numbers[-1])
            is_sum = isclose(sum(terms.tolist()), last, rel_tol=1e-6)
            yield is_sum and bool(np.count_nonzero(terms) >= _FEWEST_TERMS)
