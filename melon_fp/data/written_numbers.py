"""Numbers as files write them: with either decimal mark, grouped digits, currency or percent."""

import re
from collections.abc import Collection
from unicodedata import normalize

import numpy as np

from melon_fp.arrays import Floats
from melon_fp.data.csv_cells import Cells
from melon_fp.data.csv_layout import text_of
from melon_fp.data.sheet import distinct

OTHER_MARK = {".": ",", ",": "."}

_BLOCK_ROWS, _BLOCK_BYTES = 30_000, 2**19
_POWERS = np.array([10**power for power in range(19)], np.float64)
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
    first = cells.view(np.uint8)[:: cells.itemsize].copy()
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
    letters = cells.view(np.uint8)
    blocks = [letters[at : at + _BLOCK_BYTES] for at in range(0, len(letters), _BLOCK_BYTES)]
    used = [each for each in ".,_" if any((block == ord(each)).any() for block in blocks)]
    if "_" in used or len(used) > 1 or (used and mark not in (None, *used)):
        return None
    if (
        used
        and not mark
        and all(number(text_of(c), OTHER_MARK[used[0]]) is not None for c in cells)
    ):
        return None
    if used == [","]:
        cells = np.frombuffer(cells.tobytes().replace(b",", b"."), cells.dtype)
    values = np.empty(len(cells))
    try:
        for at in range(0, len(cells), _BLOCK_ROWS):
            values[at : at + _BLOCK_ROWS] = _floats(cells[at : at + _BLOCK_ROWS])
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


def _floats(cells: Cells) -> Floats:
    """Return `float` of each cell, several times as fast for short decimals.

    Digits below 2**53 and their power of ten are exact, so one division rounds as `float` does.
    """
    letters = np.ascontiguousarray(cells.view(np.uint8).reshape(len(cells), -1).T)
    digits = letters - np.uint8(ord("0"))
    is_digit, is_point, negative = digits < 10, letters == ord("."), letters[0] == ord("-")
    places = np.arange(1, len(letters) + 1, dtype=np.uint8)[:, None]
    n_digits, n_points, length, point = (
        flags.view(np.uint8).sum(axis=0, dtype=np.uint8)
        for flags in (is_digit, is_point, letters != 0, is_point * places)
    )
    # Join neighbours pairwise, in the narrowest type that holds them. Other letters add nothing.
    whole: Cells = digits * is_digit
    scale: Cells = is_digit * np.uint8(9) + np.uint8(1)
    for kind in np.uint8, np.uint16, np.uint32:
        whole = whole[::2].astype(kind) * scale[1::2] + whole[1::2]
        scale = scale[::2].astype(kind) * scale[1::2]
    total = np.zeros(len(cells), np.int64)
    for part, size in zip(whole, scale, strict=True):
        total = total * size + part
    values: Floats = total / _POWERS.take((length - point) * n_points, mode="clip")
    values *= 1 - 2 * negative.view(np.int8)
    simple = (n_digits + n_points + negative == length) & (n_points <= 1)
    others = np.flatnonzero(~(simple & (n_digits > 0) & (n_digits <= 18) & (total < 2**53)))
    with np.errstate(over="ignore"):
        values[others] = cells[others].astype(np.float64)
    return values
