"""Dates as files write them. Only texts with a day, a month and a year reach the parser."""

import re
from datetime import date, datetime

DATE_ORDERS = ("dmy", "mdy", "ymd")

_TIME = (
    r"(?:(?:T|,? +)(?P<time>\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)? ?(?:[ap]m)?"
    r" ?(?:Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)?))?"
)
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY = r"\d\d?(?:st|nd|rd|th|\.)?"
_ISO = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:.+)?", re.A)
# Dots need a full year or padded fields, since 1.2.10 is a version.
_IN_DIGITS = re.compile(
    r"(?!\d\.\d+\.\d\d?$|\d\d\.\d\.\d\d?$)"
    r"(\d{4}|\d\d?)(?:[-/.]|年) ?(\d\d?)(?:[-/.]|月) ?(\d{4}|\d\d?)日?" + _TIME,
    re.I | re.A,
)
_IN_WORDS = re.compile(
    r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
    rf"(?P<day>{_DAY}[-/ ]?{_MONTH}|{_MONTH}[-/ ]{_DAY}(?!\d))"
    rf",?[-/ ]?(?P<year>\d{{4}}|\d\d){_TIME}",
    re.I | re.A,
)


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
            day = _parse(f"{match['day']} {_year(match['year'])}", datetime.min)
        else:
            return None
        return _parse(match["time"].upper(), day) if match["time"] else day.date()
    except (ValueError, OverflowError):
        return None


def _year(digits: str) -> int:
    # By the POSIX rule, which unlike the parser's does not depend on today's date.
    year = int(digits)
    return year if len(digits) == 4 else year + (1900 if year >= 69 else 2000)


def _parse(text: str, default: datetime) -> datetime:
    from dateutil.parser import parse

    return parse(text, default=default)
