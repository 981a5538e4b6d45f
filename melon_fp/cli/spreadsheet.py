"""CSV that a spreadsheet shows as it was meant."""

import csv
import re
from collections.abc import Iterable, Sequence
from io import StringIO

_STARTS_A_FORMULA = r"[\t\r\n]|\s*[=+\-@＝＋－＠]"
# A signed number is read as a number, and a lone sign as text.
_HARMLESS = r"(?a: *[+-](?:[.,]?\d[\d.,]*(?:[eE][+-]?\d+)?%?)? *)"
_FORMULA = re.compile(rf"(?!{_HARMLESS}\Z)(?:{_STARTS_A_FORMULA})")
_FORMULA_AMONG_CELLS = re.compile(rf"\0(?!{_HARMLESS}\0)(?:{_STARTS_A_FORMULA})")
_BATCH_ROWS = 1000


def as_text(cell: str) -> str:
    """Return a cell, behind an apostrophe if a spreadsheet would run it as a formula.

    >>> print(*map(as_text, ["=1+1", "-2+3", "-2.5", "-", "a=b"]))
    '=1+1 '-2+3 -2.5 - a=b
    """
    return f"'{cell}" if _FORMULA.match(cell) else cell


def csv_text(rows: Iterable[Sequence[str]]) -> str:
    """Return rows as comma-separated text with no formula in it."""
    from toolz import partition_all

    text = StringIO()
    for batch in partition_all(_BATCH_ROWS, rows):
        safe = (map(as_text, row) for row in batch) if _may_hold_a_formula(batch) else batch
        csv.writer(text).writerows(safe)
    return text.getvalue()


def _may_hold_a_formula(rows: Sequence[Sequence[str]]) -> bool:
    """Look at many cells in one search, which is several times as fast as one for each."""
    joined = "\0".join(["", *map("\0".join, rows), ""])
    parted_only_by_cells = joined.count("\0") == 1 + sum(map(len, rows))
    return not parted_only_by_cells or _FORMULA_AMONG_CELLS.search(joined) is not None


def csv_bytes(text: str) -> bytes:
    """Return UTF-8. Beyond ASCII it starts with the mark without which Excel misreads it."""
    return text.encode("utf-8" if text.isascii() else "utf-8-sig", "backslashreplace")
