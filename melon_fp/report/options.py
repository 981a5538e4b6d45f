"""Checking the options that reports share."""

from numbers import Integral

from melon_fp.errors import OptionError


def check_whole(name: str, value: object, least: int) -> None:
    """Refuse an option that is not a whole number from `least` up."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise OptionError(f"{name} must be a whole number from {least} up; got {value!r}.")
