"""Numbers as files write them: with either decimal mark, grouped digits, currency or percent."""

import re
from collections.abc import Collection
from unicodedata import normalize

import numpy as np

from melon_fp.arrays import Floats
from melon_fp.data.csv_layout import text_of
from melon_fp.data.sheet import Cells, distinct

OTHER_MARK = {".": ",", ",": "."}

_UNITS = re.compile(r"[$€£¥₹₩₽%]")
_CURRENCY = re.compile(r"^([+-]?)[$€£¥₹₩₽] ?| ?[$€£¥₹₩₽]$")
_SIGNS = str.maketrans("−–’", "--'")
_NUMBERS = {
    mark: re.compile(
        rf"[+-]?(?:(?:\d{{1,400}}"
        rf"|[1-9]\d{{0,2}}(?P<group>[{other} '])(?:\d\d\d?(?P=group))*\d{{3}})"
        rf"(?:[{mark}]\d*)?|[{mark}]\d+)(?:e[+-]?\d+| ?%)?|[+-]?inf(?:inity)?",
        re.I | re.A,
    )
    for mark, other in OTHER_MARK.items()
}


def number(text: str, mark: str = ".") -> float | None:
    """Return the number that a text spells with this decimal mark, if any.

    >>> number("1.234,5 €", ","), number("12.5%"), number("1,5")
    (1234.5, 0.125, None)
    """
    if not text.isascii():
        text = normalize("NFKC", text).translate(_SIGNS) if _has_no_powers(text) else ""
    text = _CURRENCY.sub(r"\1", text, count=1) if _UNITS.search(text) else text
    if not (match := _NUMBERS[mark].fullmatch(text)) or len(text) > 1000:
        return None
    if match["group"]:
        text = text.replace(match["group"], "")
    if text.lstrip("+-").isdigit():  # It stays whole, so that one too long for a float is noticed.
        return int(text)
    return float(text.replace(mark, ".").replace(" ", "").replace("%", "e-2"))


def _has_no_powers(text: str) -> bool:
    # Normalizing would turn 10² into 102.
    return all(letter.isdecimal() or not letter.isnumeric() for letter in text)


def unit_of(text: str) -> str:
    """Return a number's currency or percent sign, or nothing."""
    return "".join(_UNITS.findall(normalize("NFKC", text)))


def plain_numbers(cells: Cells, missing: Collection[str], mark: str | None) -> Floats | None:
    """Return a whole column at once if it holds only gaps and plain numbers that are in no doubt.

    Otherwise return None, and leave the column to `number`, which reads these numbers alike.
    """
    if cells.dtype == object or not len(cells):
        return None
    first = cells.view(np.uint8)[:: cells.itemsize]
    if (first == ord(" ")).any():
        cells = np.strings.lstrip(cells).astype(cells.dtype)
        first = cells.view(np.uint8)[:: cells.itemsize]
    known = (first >= ord("+")) & (first <= ord("9"))
    for marker in missing:
        if "+" <= marker[:1] <= "9":
            known &= np.strings.rstrip(cells) != marker.encode()
    if not known.any():
        return None
    if not (whole := known.all()):
        if not all(text in missing for text in distinct(cells[~known]).texts):
            return None
        cells = cells[known]
    data = cells.tobytes()
    used = [each for each in OTHER_MARK if each.encode() in data]
    if b"_" in data or len(used) > 1 or (used and mark not in (None, *used)):
        return None
    if (
        used
        and not mark
        and all(number(text_of(c), OTHER_MARK[used[0]]) is not None for c in cells)
    ):
        return None
    try:
        if used == [","]:
            cells = np.frombuffer(data.replace(b",", b"."), cells.dtype)
        with np.errstate(over="ignore"):
            values = cells.astype(np.float64)
    except ValueError:
        return None
    large = cells[~(np.abs(values) < 2.0**53)]
    if any(cell.strip(b"+- ").isdigit() for cell in large):
        return None
    if whole:
        return values
    spread = np.full(len(known), np.nan)
    spread[known] = values
    return spread
