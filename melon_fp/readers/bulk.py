"""Whole columns of numbers or dates at once. None leaves a column to be read text by text."""

import re
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from melon_fp.arrays import Flags, Floats, Ints, bounds_of
from melon_fp.data.numerals import amount, is_code
from melon_fp.data.vectors import are_exact
from melon_fp.readers.cells import (
    Bytes,
    Cells,
    bytes_of,
    distinct,
    flags_of,
    from_bytes,
    values_of,
    where_among,
)

Times: TypeAlias = NDArray[np.datetime64]

_BARE = {mark: re.compile(rf"[+-]?\d*[{mark}]?\d*(?:[eE][+-]?\d+)?") for mark in ".,"}
_TELLING = re.compile(r"(?<!\d)0?[.,]|\d{4}[.,]|[.,](?!\d{3}\b)")  # It cannot be grouping digits.
_ISO = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d{1,6})?)?)?")
_IN_DIGITS = re.compile(r"(\d{4}|\d\d?)([-/.])\d\d?\2(\d{4}|\d\d?)( \d\d?:\d\d(:\d\d)?)?")
_EXACT_DIGITS = 15


def without(cells: Cells, missing: Collection[str]) -> Cells:
    """Return cells without the spaces around them, and null for each mark of a gap."""
    trimmed = pc.utf8_trim_whitespace(cells)
    return from_bytes(*bytes_of(trimmed), ~where_among(trimmed, [*missing], trim=False))


def bare_marks(first: Sequence[str], given: str | None) -> Sequence[str | None]:
    """Return the decimal mark of a column that starts with bare numbers, or None for whole ones."""
    joined = " ".join(first)
    if joined.replace(" ", "").replace("-", "").isdecimal():
        return [None] if all(map(_BARE["."].fullmatch, first)) else []
    marks = [
        mark for mark in given or ".," if mark in joined and (given or _TELLING.search(joined))
    ]
    return [mark for mark in marks if all(map(_BARE[mark].fullmatch, first))]


def bare_numbers(cells: Cells, mark: str | None) -> Floats | None:
    """Return a column of nothing but digits, signs and this decimal mark, or of whole numbers."""
    if mark != ".":
        bounds, letters = bytes_of(cells)
        if mark is None and len(letters):
            zeros = np.flatnonzero(letters.take(bounds[:-1], mode="clip") == ord("0"))
            if (bounds[zeros + 1] - bounds[zeros] > 1).any():  # They may be codes.
                return None
        elif ord(".") in letters:
            return None
        else:
            pointed = np.frombuffer(letters.tobytes().replace(b",", b"."), np.uint8)
            cells = from_bytes(bounds, pointed, flags_of(cells, 0))
    with suppress(pa.ArrowInvalid):
        numbers = (cells if mark else cells.cast(pa.int64())).cast(pa.float64())
        values = values_of(numbers, "f8", np.nan)
        return values if are_exact(values) else None
    return None


def _are_digits(letters: Bytes) -> Flags:
    return letters - np.uint8(ord("0")) < 10


def hidden_digits(bounds: Ints, letters: Bytes) -> Bytes:
    """Write each digit as 1. A leading zero stays, since it tells 0,123 and 007 from others."""
    follows = np.append(False, is_digit := _are_digits(letters))
    follows[bounds] = False
    hides = is_digit & (follows[:-1] | (letters != ord("0")))
    return np.asarray(letters + (ord("1") - letters) * hides)


def dressed_numbers(
    cells: Cells, missing: Collection[str], mark_for: Callable[[Sequence[str]], str | None]
) -> tuple[Floats, str, str] | None:
    """Return a column of amounts in one unit, that unit, and the decimal mark.

    With each digit hidden, a column has few shapes. Those say where the point is, and the sign.
    """
    (bounds, letters), known = bytes_of(cells := without(cells, missing)), flags_of(cells, 0)
    shapes, codes = distinct(from_bytes(bounds, hidden_digits(bounds, letters), known))
    filled = list(filter(None, shapes))
    if len(filled) > 1000 or not (mark := mark_for(filled)) or any(map(is_code, filled)):
        return None
    amounts = {shape: x for shape in filled if (x := amount(shape, mark)) and abs(x.value) < 1e300}
    if len(amounts) < len(filled) or len(units := {each.unit for each in amounts.values()}) != 1:
        return None
    if all(map(_BARE[mark].fullmatch, filled)):
        values = bare_numbers(cells, mark)
        return None if values is None else (values, "", mark)
    digits = [re.sub(r"\D", "", shape) for shape in shapes]
    scales = np.array(
        [
            int(d) / amounts[s].value if d.strip("0") else 1
            for s, d in zip(shapes, digits, strict=True)
        ]
    )
    powers = 10 ** np.round(np.log10(np.abs(scales))) * np.sign(scales)
    sizes = np.array(list(map(len, digits)))
    if (
        sizes.max() > _EXACT_DIGITS
        or (powers.round() != powers).any()
        or not np.allclose(powers, scales)
    ):
        return None
    if len(kept := letters[_are_digits(letters)]) != (ends := bounds_of(sizes[codes]))[-1]:
        return None  # A mark of a gap has digits.
    whole = values_of(from_bytes(ends, kept, known).cast(pa.float64()), "f8", np.nan)
    return whole / powers[codes], units.pop(), mark  # Both are exact, so it rounds as `float` does.


def moments(cells: Cells, first: str, order: str | None) -> Times | None:
    """Return a column of dates that are written as its `first` is, if they fit just one order."""
    with suppress(pa.ArrowInvalid):
        if match := _ISO.fullmatch(first):
            parsed = cells.cast(pa.timestamp("us") if match[1] else pa.date32())
            times = values_of(parsed.cast(pa.timestamp("us")), "M8[us]", "NaT")
            return times if match[1] else times.astype("M8[D]")
    if not (match := _IN_DIGITS.fullmatch(first)) or (len(match[1]) == 4) == (len(match[3]) == 4):
        return None
    orders = ["ymd"] if len(match[1]) == 4 else [order] if order else ["dmy", "mdy"]
    clock = " %H:%M" * bool(match[4]) + ":%S" * bool(match[5])
    forms = (match[2].join(f"%{each}" for each in way).replace("y", "Y") + clock for way in orders)
    fits = [found for form in forms if (found := _parsed(cells, form)) is not None]
    return None if len(fits) != 1 else fits[0] if clock else fits[0].astype("M8[D]")


def _parsed(cells: Cells, form: str) -> Times | None:
    with suppress(pa.ArrowInvalid):
        parsed = pc.strptime(cells, form, "s")
        # It takes 30 February for a day in March. With the month as minutes, the day is kept.
        days = pc.day(pc.strptime(cells, form.replace("%m", "%M"), "s"))
        times: Times = values_of(parsed, "M8[s]", "NaT")
        if days.equals(pc.day(parsed)) and not (times < np.datetime64("1000")).any():
            return times
    return None
