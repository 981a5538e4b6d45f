"""Single values: what kind each is, and how numbers and dates become floats and come back."""

import reprlib
from collections.abc import Callable, Hashable
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from functools import lru_cache
from math import isnan
from numbers import Real
from typing import Any, Literal, TypeAlias, TypeVar

import numpy as np

from melon_fp.data.schema import Column

Family: TypeAlias = Literal["missing", "number", "text", "bool", "enum", "date", "object"]

T = TypeVar("T")

_EPOCH = datetime(1970, 1, 1)
_MICROSECOND = timedelta(microseconds=1)

# In order, since a bool is an int, an enum may be an int or a str, and so on.
_FAMILIES: tuple[tuple[type | tuple[type, ...], Family], ...] = (
    (Enum, "enum"),
    ((bool, np.bool_), "bool"),
    (np.timedelta64, "object"),
    ((Real, Decimal), "number"),
    (str, "text"),
    ((date, np.datetime64), "date"),
)

_brief = reprlib.Repr()
_brief.maxstring = _brief.maxother = 60
show = _brief.repr


def per_type(function: Callable[[type], T]) -> Callable[[type], T]:
    """Remember what a function says of each type, so that no cell or row pays for it again."""
    return lru_cache(maxsize=256)(function)


@per_type
def family_of(value_type: type) -> Family:
    """Return the family of a type: values of different families do not mix by accident."""
    # By name, so that pandas need not be imported.
    if value_type.__name__ in ("NoneType", "NAType", "NaTType", "MaskedConstant"):
        return "missing"
    if value_type.__name__ == "Interval" and value_type.__module__.startswith("pandas"):
        return "text"
    return next((name for types, name in _FAMILIES if issubclass(value_type, types)), "object")


def plain(value: object) -> object:
    """Return a value as Python's own scalar, None if it is missing, and text for an interval."""
    if isinstance(value, np.generic):
        # Times in finer units would come out as ints.
        if isinstance(value, np.timedelta64):
            value = value.astype("timedelta64[us]")
        elif isinstance(value, np.datetime64) and not counts_days(value.dtype):
            value = value.astype("datetime64[us]")
        value = value.item()
    family = family_of(type(value))
    if family == "text" and not isinstance(value, str):
        return _band(value)
    return None if family == "missing" or (family == "number" and value != value) else value


def from_bytes(value: bytes) -> object:
    """Return bytes as text if they are UTF-8. SciPy gives an ARFF file's so, with ? for a gap."""
    try:
        return None if value == b"?" else value.decode()
    except UnicodeDecodeError:
        return value


def _band(interval: Any) -> str:
    # pandas turns whole edges into floats once a column has a gap.
    edges = (plain(edge) for edge in (interval.left, interval.right))
    low, high = (int(edge) if type(edge) is float and edge.is_integer() else edge for edge in edges)
    opening, closing = "[" if interval.closed_left else "(", "]" if interval.closed_right else ")"
    return f"{opening}{low}, {high}{closing}"


def counts_days(dtype: np.dtype[np.datetime64]) -> bool:
    """Return whether a NumPy time type holds dates, with no time of day."""
    return np.datetime_data(dtype)[0] in ("Y", "M", "W", "D")


def seconds(moment: date) -> float:
    """Return POSIX seconds, to the microsecond. A time without a zone is taken as UTC."""
    if not isinstance(moment, datetime):
        moment = datetime.combine(moment, time())
    epoch = _EPOCH if moment.utcoffset() is None else _EPOCH.replace(tzinfo=UTC)
    return (moment - epoch) // _MICROSECOND / 1e6


def decode(column: Column, cell: float) -> Hashable:
    """Return the value that an encoded cell stands for: None if it is missing.

    Times come back in UTC, without a zone.

    >>> decode(Column("size", "ordinal", ("S", "M", "L")), 1.0)
    'M'
    >>> decode(Column("picked", "date"), 86400.0)
    datetime.date(1970, 1, 2)
    """
    if isnan(cell):
        return None
    if column.kind in ("categorical", "ordinal"):
        return column.categories[int(cell)] if cell >= 0 else None
    if column.kind in ("date", "datetime"):
        # The last microseconds of the year 9999 round up to a year that Python lacks.
        moment = _EPOCH + min(timedelta(seconds=cell), datetime.max - _EPOCH)
        return moment.date() if column.kind == "date" else moment
    return float(cell)
