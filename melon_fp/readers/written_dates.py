"""Dates as files write them. Only texts with a day, a month and a year reach the parser."""

import re
from datetime import date, datetime
from functools import lru_cache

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
MONTH_OR_SEASON = re.compile(r"\d{4}[-/]\d\d")
_MONTHS = [
    re.compile(form, re.I | re.A)
    for form in (
        r"(?P<year>(19|20)\d\d)([-/M]|年(?=\d+月))(?P<month>\d\d|\d(?=月))月?",
        rf"(?P<month>\d\d?(?=/)|{_MONTH})[-/ ](?P<year>(19|20)\d\d)",
    )
]
# Excel and POSIX read these two-digit years in different centuries.
_YEARS_IN_DOUBT = range(30, 69)


class YearInDoubtError(Exception):
    """A text has a year of two digits that may be past or future."""


def moment(text: str, order: str, latest: int | None = 2029) -> date | None:
    """Return the date or time that a text spells, if any. A month is its first day.

    `order` settles what the text does not, and a year of two digits is no later than `latest`.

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
            digits = fields["y"]
            day = datetime(_year(digits, latest), int(fields["m"]), int(fields["d"]))
        elif match := _IN_WORDS.fullmatch(text):
            day = _parse(f"{match['day']} {_year(digits := match['year'], latest)}")
        elif match := _MONTHS[0].fullmatch(text) or _MONTHS[1].fullmatch(text):
            month = int(name) if (name := match["month"]).isdecimal() else _parse(name).month
            return date(int(match["year"]), month, 1)
        else:
            return None
        if latest is None and int(digits) in _YEARS_IN_DOUBT:
            raise YearInDoubtError(text, digits)
        if not match["time"]:
            return day.date()
        return datetime.combine(day, _parse(match["time"].upper()).timetz())
    except (ValueError, OverflowError):
        return None


def _year(digits: str, latest: int | None) -> int:
    # Unlike the parser's rule, this does not depend on today's date.
    latest = latest or 2029
    return int(digits) if len(digits) == 4 else latest - (latest - int(digits)) % 100


@lru_cache(maxsize=4096)  # Days and times of day repeat, and the parser is slow.
def _parse(text: str) -> datetime:
    from dateutil.parser import parse

    return parse(text, default=datetime(2000, 1, 1))
