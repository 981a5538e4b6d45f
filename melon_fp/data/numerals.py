"""Numbers as people write them: either decimal mark, grouped digits, a currency or a unit."""

import re
from collections.abc import Hashable, Iterable
from functools import cache
from typing import NamedTuple
from unicodedata import normalize

MISSING = ("?", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "-nan", "NULL", "null")
OTHER_MARK = {".": ",", ",": "."}
# Up to this many whole numbers may be categories, as in 2, 3, 4, 5more.
FEW_NUMBERS = 10

_SYMBOL = "[$€£¥₹₩₽₺₪₫฿₱₦₴]"
_CODE = (
    "USD|EUR|GBP|JPY|CNY|RMB|CHF|CAD|AUD|NZD|HKD|TWD|SGD|INR|KRW|BRL|MXN|ZAR|RUB|TRY|PLN|CZK|HUF"
    r"|SEK|NOK|DKK|AED|SAR|IDR|MYR|THB|Rs\.?|Rp\.?|[Kk]r\.?|Fr\.|RM"
)
# Letters before digits are a code, like A11, unless they name a currency.
_BEFORE = rf"[A-Z]{{0,3}}{_SYMBOL}|(?:{_CODE})(?=[ -]|.*[.,])"
_AFTER = rf"[%°]|{_SYMBOL}|(?![²³¹])°?[^\W\d_]{{1,12}}\.?(?:/\w{{1,3}})?"
_BRACKETED = re.compile(r"([^()\d]*)\(([^()+-]+)\)([^()\d]*)")
_SIGNS = str.maketrans("−–’", "--'")
_CODE_OF_DIGITS = re.compile(r"0\d+")


@cache  # Most scripts never need it, and compiling takes a while.
def _grammar(mark: str) -> re.Pattern[str]:
    other = OTHER_MARK[mark]
    # Digits are grouped in threes, or in India's way: 12,34,567. So 192.168.10.100 is no number.
    return re.compile(
        rf"(?P<sign>[+-]?)(?:(?P<before>{_BEFORE}) ?(?P<inner>-?))?(?P<digits>(?:[0-9]{{1,400}}"
        rf"|[1-9]\d{{0,2}}(?P<group>[{other} '])(?:(?:\d{{3}}(?P=group))*|(?<=,)(?:\d\d,)+)\d{{3}})"
        rf"(?P<point>[{mark}]\d*)?|[{mark}]\d+|(?i:inf(?:inity)?)$)(?P<power>[eE][+-]?\d+$)?"
        rf"(?P<owed>-?) ?(?P<after>{_AFTER})?(?P<last>-?)"
    )


class Amount(NamedTuple):
    """A number and its unit, which may be blank. 7% is 0.07, and still has the unit."""

    value: float
    unit: str


def amount(text: str, mark: str = ".") -> Amount | None:
    """Return the amount that a text spells with this decimal mark, if any.

    >>> amount("R$ 1.234,5", ","), amount("36 months"), amount("A11")
    (Amount(value=1234.5, unit='R$'), Amount(value=36, unit='month'), None)
    """
    # Normalizing would turn 10² into 102.
    if not text.isascii() and all(each.isdecimal() or not each.isnumeric() for each in text):
        text = normalize("NFKC", text).translate(_SIGNS)
    if "(" in text and (owed := _BRACKETED.fullmatch(text)):
        text = "-" + "".join(owed.groups())
    if len(text) > 1000 or not (match := _grammar(mark).fullmatch(text)):
        return None
    sign, before, inner, digits, group, _, power, owed_mark, after, last = match.groups("")
    # After a bare whole number, a minus is as likely a grade or a range, as in 18-.
    is_owed = bool(owed_mark or last)
    if len(signs := sign + inner + owed_mark + last) > 1 or (before and after):
        return None
    if is_owed and not (match["point"] or before or after or group):
        return None
    digits = signs + (digits.replace(group, "") if group else digits)
    unit = before or (after.removesuffix("s") if len(after) > 3 else after)
    if unit != "%" and not power and digits.lstrip("+-").isdigit():
        return Amount(int(digits), unit)  # It stays whole, so that one too long is noticed.
    return Amount(float(digits.replace(mark, ".") + ("e-2" if unit == "%" else power)), unit)


def number(text: str, mark: str = ".") -> float | None:
    """Return an amount's value.

    >>> number("12.5%"), number("($3.50)"), number("100.00-"), number("1,5")
    (0.125, -3.5, -100.0, None)
    """
    return found.value if (found := amount(text, mark)) else None


def is_code(text: str) -> bool:
    """Say whether digits start with a zero that a number would lose, as in 02134."""
    return _CODE_OF_DIGITS.fullmatch(text) is not None


def are_measured(values: Iterable[float]) -> bool:
    """Say whether some distinct numbers are too many, or too fine, to be categories."""
    return any(place >= FEW_NUMBERS or type(value) is not int for place, value in enumerate(values))


def likeness(text: str) -> Hashable:
    """Return what a text shares with its other spellings: in case, spaces or a full stop."""
    words = " ".join(normalize("NFKC", text).casefold().rstrip(" .。").split())
    return words if is_code(words) else amount(text.strip()) or words
