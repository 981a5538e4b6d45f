"""A threshold in its column's terms: a short number, a level, the edge of a band, or a date."""

import math
import re
from collections.abc import Hashable
from datetime import datetime
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Context, Decimal
from functools import lru_cache
from itertools import pairwise
from typing import cast

from melon_fp.data.schema import Column
from melon_fp.data.values import decode, seconds
from melon_fp.report.wording import least_digits, name_of

_FORMS = tuple(f"%.{digits}g" for digits in range(17))
_NOISY_DIGITS = 8
_DAY = 86400
_FIRST_SECOND, _LAST_SECOND = seconds(datetime.min), seconds(datetime.max)
# How pandas and polars name the levels that `cut` makes.
_BAND = re.compile(r"(?P<opens>[(\[])(?P<low>[^,]+), (?P<high>[^,]+)(?P<closes>[)\]])")


def limit_text(column: Column, threshold: float, low: float, high: float) -> str:
    """Return a threshold in its column's terms. Training values lie at `low` and at `high`."""
    if column.kind == "ordinal" and 0 <= threshold < len(column.categories):
        band = _band_below(column, threshold)
        return name_of(band["high"] if band else column.categories[int(threshold)])
    if column.kind in ("date", "datetime") and _FIRST_SECOND <= threshold <= _LAST_SECOND:
        return _moment_text(column, threshold, threshold if high != high else low)
    return number_between(threshold, low, high)


def number_between(threshold: float, low: float, high: float) -> str:
    """Return a threshold short, but from `low` up to below `high`. If those are NaN, it is exact.

    >>> number_between(0.123456, 0.1, 0.2), number_between(0.123456, 0.12345, 0.123462)
    ('0.1235', '0.12346')
    >>> number_between(6.449999999999999, 6.4, 6.45)
    '6.449'
    """
    if high != high:
        low, high = threshold, math.nextafter(threshold, math.inf)
    least = least_digits(threshold)
    for digits in range(least, _NOISY_DIGITS):
        if low <= float(text := _FORMS[digits] % threshold) < high:
            return text
    # A value lies right beside the threshold, so only a number on its other side is short.
    for digits in range(least, 17):
        for rounding in ROUND_HALF_EVEN, ROUND_FLOOR, ROUND_CEILING:
            near = float(Context(digits, rounding).plus(Decimal.from_float(threshold)))
            if low <= float(text := _FORMS[digits] % near) < high:
                return text
    return repr(threshold)


def signs_of(column: Column, threshold: float) -> tuple[str, str]:
    """Return how the two sides of a threshold compare with its text.

    >>> bands = Column("x", "ordinal", ("[0, 18)", "[18, 65)"))
    >>> signs_of(bands, 0.5), limit_text(bands, 0.5, 0, 1)
    (('<', '≥'), '18')
    """
    band = _band_below(column, threshold)
    return ("<", "≥") if band and band["closes"] == ")" else ("≤", ">")


def _band_below(column: Column, threshold: float) -> re.Match[str] | None:
    """Return the last level that goes left, if the column's levels are bands."""
    if not 0 <= threshold < len(column.categories):
        return None
    band = _as_band(column.categories[int(threshold)])
    return band if band and _are_bands(column.categories) else None


def _as_band(level: Hashable) -> re.Match[str] | None:
    return _BAND.fullmatch(level) if isinstance(level, str) else None


@lru_cache(maxsize=256)
def _are_bands(levels: tuple[Hashable, ...]) -> bool:
    """Say whether each starts just where the one before ends. Only then does an edge part them."""
    return all(
        one
        and other
        and one["high"] == other["low"]
        and one["closes"] + other["opens"] in ("](", ")[")
        for one, other in pairwise(map(_as_band, levels))
    )


def _moment_text(column: Column, threshold: float, low: float) -> str:
    """Round down to the largest unit of time that stays at or above `low`."""
    if column.kind == "date":
        return str(decode(column, threshold // _DAY * _DAY))
    floors = (threshold // unit * unit for unit in (_DAY, 3600, 60, 1))
    moment = cast(datetime, decode(column, next((t for t in floors if t >= low), low)))
    if seconds(moment) > threshold:  # It lay between two microseconds.
        moment -= datetime.resolution
    return moment.isoformat(" ", "auto" if moment.second or moment.microsecond else "minutes")
