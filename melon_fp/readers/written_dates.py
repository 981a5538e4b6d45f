"""Dates as files write them. Only texts with a day, a month and a year reach the parser."""

import re
from datetime import date, datetime
from functools import lru_cache
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from melon_fp.arrays import Ints
from melon_fp.readers.csv_cells import Cells
from melon_fp.readers.sheet import shapes_of

Times: TypeAlias = NDArray[np.datetime64]

DATE_ORDERS = ("dmy", "mdy", "ymd")
MONTHS = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
WEEKDAYS = "mon|tue|wed|thu|fri|sat|sun"

_TIME = (
    r"(?:(?:T|,? +)(?P<time>\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)? ?(?:[ap]m)?"
    r" ?(?:Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)?))?"
)
_MONTH = rf"(?:{MONTHS})[a-z]*\.?"
_DAY = r"\d\d?(?:st|nd|rd|th|\.)?"
_ISO = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:.+)?", re.A)
# Dots need a full year or padded fields, since 1.2.10 is a version.
_IN_DIGITS = re.compile(
    r"(?!\d\.\d+\.\d\d?$|\d\d\.\d\.\d\d?$)"
    r"(\d{4}|\d\d?)(?:[-/.]|年) ?(\d\d?)(?:[-/.]|月) ?(\d{4}|\d\d?)日?" + _TIME,
    re.I | re.A,
)
_IN_WORDS = re.compile(
    rf"(?:(?:{WEEKDAYS})[a-z]*,? )?"
    rf"(?P<day>{_DAY}[-/ ]?{_MONTH}|{_MONTH}[-/ ]{_DAY}(?!\d))"
    rf",?[-/ ]?(?P<year>\d{{4}}|\d\d){_TIME}",
    re.I | re.A,
)
_PLAIN = re.compile(
    r"(\d{4}|\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d?)(?:[T ](\d\d?):(\d\d)(?::(\d\d))?)? *", re.A
)


def plain_moments(cells: Cells, order: str | None) -> Times | None:
    """Return a whole column at once if it is in digits, with full years, and fits just one order.

    Otherwise return None, and leave the column to `moment`, which reads these dates alike.
    """
    if not _PLAIN.fullmatch(cells[0].decode()):
        return None
    shapes, codes = shapes_of(cells)
    matches = list(filter(None, map(_PLAIN.fullmatch, shapes)))
    sizes = {(len(match[1]) == 4, len(match[3]) == 4) for match in matches}
    if len(matches) < len(shapes) or sizes not in ({(True, False)}, {(False, True)}):
        return None
    fields = [
        _field(cells, [match.span(group) for match in matches], codes) for group in range(1, 7)
    ]
    hour, minute, second = fields[3:]
    orders = ["ymd"] if sizes == {(True, False)} else [order] if order else ["dmy", "mdy"]
    readings = (_days(*(fields[each.index(letter)] for letter in "ymd")) for each in orders)
    fits = [days for days in readings if days is not None]
    if len(fits) != 1 or hour.max() > 23 or max(minute.max(), second.max()) > 59:
        return None
    clock = (3600 * hour + 60 * minute + second).astype("timedelta64[s]")
    return fits[0] + clock if any(match[4] for match in matches) else fits[0]


def _field(cells: Cells, spans: list[tuple[int, int]], codes: Ints) -> Ints:
    """Return the number in each cell at the span for its shape, or 0 at an empty span."""
    begins, ends = np.array(spans).T
    places = np.arange(len(cells)) * cells.itemsize + ends.take(codes) - 1
    field = np.zeros(len(cells), np.int64)
    for power in range(max(ends - begins)):
        worth = (10**power * (ends - begins > power)).take(codes)
        field += worth * (cells.view(np.uint8).take(places - power, mode="clip") & 15)
    return field


def _days(year: Ints, month: Ints, day: Ints) -> Times | None:
    """Return the dates, unless one is not in the calendar."""
    if year.min() < 1000 or month.min() < 1 or month.max() > 12:
        return None
    months = (12 * (year - 1970) + month - 1).astype("datetime64[M]")
    days: Times = months + (day - 1).astype("timedelta64[D]")
    return days if (days.astype(months.dtype) == months).all() else None


def moment(text: str, order: str) -> date | None:
    """Return the date or time that a text spells, if any. `order` settles what the text does not.

    >>> moment("01/02/2024", "dmy"), moment("2024年2月1日", "mdy"), moment("13/1/24", "mdy")
    (datetime.date(2024, 2, 1), datetime.date(2024, 2, 1), None)
    """
    try:
        if match := _ISO.fullmatch(text):
            return (datetime if match[1] else date).fromisoformat(text)
    except ValueError:
        pass
    try:
        if match := _IN_DIGITS.fullmatch(text):
            if len(match[1]) == 4 or "年" in text:
                order = "ymd"
            fields = dict(zip(order, match.groups(), strict=False))
            if len(fields["y"]) == 1:
                return None
            # The order is ours to keep: the parser would swap a day and a month that do not fit.
            day = datetime(_year(fields["y"]), int(fields["m"]), int(fields["d"]))
        elif match := _IN_WORDS.fullmatch(text):
            day = _parse(f"{match['day']} {_year(match['year'])}")
        else:
            return None
        if not match["time"]:
            return day.date()
        return datetime.combine(day, _parse(match["time"].upper()).timetz())
    except (ValueError, OverflowError):
        return None


def _year(digits: str) -> int:
    # By the POSIX rule, which unlike the parser's does not depend on today's date.
    year = int(digits)
    return year if len(digits) == 4 else year + (1900 if year >= 69 else 2000)


@lru_cache(maxsize=4096)  # Days and times of day repeat, and the parser is slow.
def _parse(text: str) -> datetime:
    from dateutil.parser import parse

    return parse(text, default=datetime(2000, 1, 1))
