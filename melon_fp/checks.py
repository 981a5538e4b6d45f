"""Checks of numeric options."""

import math
from numbers import Integral, Real

from melon_fp.errors import OptionError


def check_whole(name: str, value: object, least: int) -> None:
    """Refuse an option that is not a whole number from `least` up."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise OptionError(f"{name} must be a whole number from {least} up; got {value!r}.")


def check_share(name: str, value: object) -> None:
    """Refuse an option that is not above 0 and at most 1."""
    if not (is_finite(value) and isinstance(value, Real) and 0 < float(value) <= 1):
        raise OptionError(f"{name} must be a number above 0 and up to 1; got {value!r}.")


def is_finite(value: object) -> bool:
    """Say whether a value is a finite number."""
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)
