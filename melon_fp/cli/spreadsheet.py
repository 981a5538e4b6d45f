"""CSV that a spreadsheet shows as it was meant."""

import csv
import re
from collections.abc import Iterable
from io import StringIO

_STARTS_A_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@＝＋－＠]")
# A signed number is read as a number, and a lone sign as text.
_HARMLESS = re.compile(r" *[+-](?:[.,]?\d[\d.,]*(?:[eE][+-]?\d+)?%?)? *", re.A)


def as_text(cell: str) -> str:
    """Return a cell, behind an apostrophe if a spreadsheet would run it as a formula.

    >>> print(*map(as_text, ["=1+1", "-2+3", "-2.5", "-", "a=b"]))
    '=1+1 '-2+3 -2.5 - a=b
    """
    return f"'{cell}" if _STARTS_A_FORMULA.match(cell) and not _HARMLESS.fullmatch(cell) else cell


def csv_text(rows: Iterable[Iterable[str]]) -> str:
    """Return rows as comma-separated text with no formula in it."""
    text = StringIO()
    csv.writer(text).writerows(map(as_text, row) for row in rows)
    return text.getvalue()


def csv_bytes(text: str) -> bytes:
    """Return UTF-8. Beyond ASCII it starts with the mark without which Excel misreads it."""
    return text.encode("utf-8" if text.isascii() else "utf-8-sig", "backslashreplace")
