"""Numbers as files write them: either decimal mark, grouped digits, currency, percent, brackets."""

import re
from collections.abc import Iterable
from unicodedata import normalize

import numpy as np

from melon_fp.arrays import Floats, Ints
from melon_fp.readers.csv_cells import Cells
from melon_fp.readers.csv_layout import text_of
from melon_fp.readers.sheet import shapes_of

OTHER_MARK = {".": ",", ",": "."}

_FEWEST_ROWS, _BLOCK_ROWS, _BLOCK_BYTES = 500, 20_000, 2**19
_MOST_DIGITS = 19
_FIVES = 5 ** np.arange(_MOST_DIGITS + 1, dtype=np.int64)
_POWERS = np.array([10**power for power in range(_MOST_DIGITS + 1)], np.float64)
_PLAIN, _DRESSING = "01+-eE", " '\xa0\u202f$€£¥₹₩₽%.,()"
_UNITS = re.compile(r"[$€£¥₹₩₽%]")
_CURRENCY = re.compile(r"^([+-]?)[$€£¥₹₩₽] ?| ?[$€£¥₹₩₽]$")
_OWED = re.compile(r"([$€£¥₹₩₽] ?)?\(([^()+-]+)\)( ?[$€£¥₹₩₽])?")
_REPLACEMENTS = {"%": b"e-2", "(": b"-"}
_SIGNS = str.maketrans("−–’", "--'")
# Digits are grouped in threes, or in India's way: 12,34,567. So 192.168.10.100 is no number.
_NUMBERS = {
    mark: re.compile(
        rf"[+-]?(?:(?:\d{{1,400}}"
        rf"|[1-9]\d{{0,2}}(?P<group>[{other} '])(?:(?:\d{{3}}(?P=group))*|(?<=,)(?:\d\d,)+)\d{{3}})"
        rf"(?:[{mark}]\d*)?|[{mark}]\d+)(?:e[+-]?\d+| ?%)?|[+-]?inf(?:inity)?",
        re.I | re.A,
    )
    for mark, other in OTHER_MARK.items()
}


def number(text: str, mark: str = ".") -> float | None:
    """Return the number that a text spells with this decimal mark, if any.

    >>> number("1.234,5 €", ","), number("12.5%"), number("($3.50)"), number("1,5")
    (1234.5, 0.125, -3.5, None)
    """
    if text[:1].isalpha() and text[0] not in "iI" and text[0].isascii():
        return None
    if not text.isascii():
        text = normalize("NFKC", text).translate(_SIGNS) if _has_no_powers(text) else ""
    if "(" in text and (owed := _OWED.fullmatch(text)):
        text = "-" + "".join(owed.groups(""))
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


def are_list_marks(texts: Iterable[str]) -> bool:
    """Return whether all the texts are like (1), which then numbers an item and is no debt."""
    return all(text[:1] == "(" and text.rstrip()[1:-1].isdigit() for text in texts)


def unit_of(text: str) -> str:
    """Return a number's currency or percent sign, or nothing."""
    return "".join(_UNITS.findall(normalize("NFKC", text)))


def plain_numbers(cells: Cells, mark: str | None) -> Floats | None:
    """Return a whole column at once if it holds only numbers that are in no doubt.

    Otherwise return None, and leave the column to `number`, which reads these numbers alike.
    """
    letters, used = cells.view(np.uint8), set[str]()
    for at in range(0, len(letters), _BLOCK_BYTES):
        block = letters[at : at + _BLOCK_BYTES].tobytes()
        used.update(each for each in ".,_" if ord(each) in block)
    if "_" in used:
        return None
    if mark is None:
        # The first cell that tells. A wrong mark fails below, since every cell must fit it.
        texts = (text_of(cell) for cell in cells if b"nan" not in cell.lower())
        fits = ([each for each in OTHER_MARK if number(text, each) is not None] for text in texts)
        mark = "".join(next((each for each in fits if len(each) < 2), "")) if used else "."
    if not mark:
        return None
    values = None if OTHER_MARK[mark] in used else _bare(cells, mark)
    if values is None and (bare := _undressed(cells, mark)) is not None:
        return _bare(bare, mark)
    return values


def _undressed(cells: Cells, mark: str) -> Cells | None:
    """Return numbers in one unit without it, and with their digits ungrouped."""
    if number(text_of(cells[0]), mark) is None:
        return None
    shapes = shapes_of(cells).texts
    letters = set("".join(shapes)).difference(_PLAIN, mark)
    if letters.difference(_DRESSING) or any(number(each.strip(), mark) is None for each in shapes):
        return None
    if len(set(map(unit_of, shapes))) > 1 or are_list_marks(shapes):
        return None
    for letter in sorted(letters):
        cells = np.strings.replace(cells, letter.encode(), _REPLACEMENTS.get(letter, b""))
    return cells.astype(f"S{-(-cells.itemsize // 8) * 8}")


def _bare(cells: Cells, mark: str) -> Floats | None:
    """Return `float` of each cell, unless one is no number, or a whole one too long for a float."""
    values = np.empty(len(cells))
    try:
        for at in range(0, len(cells), _BLOCK_ROWS):
            values[at : at + _BLOCK_ROWS] = _floats(cells[at : at + _BLOCK_ROWS], mark)
    except ValueError:
        return None
    return values


def _by_float(cells: Cells, mark: str) -> Floats:
    cells = np.frombuffer(cells.tobytes().replace(mark.encode(), b"."), cells.dtype)
    with np.errstate(over="ignore"):
        values = cells.astype(np.float64)
    if any(cell.strip(b"+- ").isdigit() for cell in cells[np.abs(values) >= 2.0**53]):
        raise ValueError
    return values


def _floats(cells: Cells, mark: str) -> Floats:
    """Do as `_by_float` does, several times as fast on many decimals of up to 19 digits."""
    if len(cells) < _FEWEST_ROWS:
        return _by_float(cells, mark)
    letters = np.ascontiguousarray(cells.view(np.uint8).reshape(len(cells), -1).T)
    digits = letters - np.uint8(ord("0"))
    is_digit, is_point, negative = digits < 10, letters == ord(mark), letters[0] == ord("-")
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
    total = whole[0].astype(np.int64)
    for part, size in zip(whole[1:], scale[1:], strict=True):
        total *= size
        total += part
    decimals = ((length - point) * n_points).astype(np.int64)
    values: Floats = total / _POWERS.take(decimals, mode="clip")
    simple = (n_digits + n_points + negative == length) & (n_points <= 1) & (n_digits > 0)
    # Digits below 2**53 and their power of ten are exact, so one division rounds as `float` does.
    if n_digits.max() > 15 and total.view(np.uint64).max() >= 2**53:
        simple &= (total >= 0) & (values < 2.0**32)
        values += _shortfall(values, total, decimals)
    values *= 1 - 2 * negative.view(np.int8)
    if len(others := np.flatnonzero(~simple | (n_digits > _MOST_DIGITS))):
        values[others] = _by_float(cells[others], mark)
    return values


def _shortfall(near: Floats, digits: Ints, decimals: Ints) -> Floats:
    """Return `digits / 10**decimals - near`, so closely that adding it rounds as `float` does.

    In units of the last bit of `near`, it is a small whole number over `5**decimals`. Integers
    give that number exactly even where they wrap, and it is never within 2**-47 of a tie.
    """
    fractions, exponents = np.frexp(near)
    fives, bits = _FIVES.take(decimals, mode="clip"), (fractions * 2.0**53).astype(np.int64)
    remainders = (digits << (53 - exponents - decimals)) - bits * fives
    shortfall: Floats = np.ldexp(remainders / fives, exponents - 53)
    return shortfall
