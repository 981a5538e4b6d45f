"""Frames of pandas, polars and Arrow. Plain numbers and text are read here, the rest by `series`.

Wrapping a column in narwhals costs more than reading a short one, and importing it more still.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from melon_fp.data.schema import Column
from melon_fp.data.table import distinct_names
from melon_fp.data.vectors import Numbers, Vector, are_exact

# In longer columns the copying outweighs the cost of each call, and a block would be copied twice.
_ROWS_FOR_A_BLOCK = 5000
# In shorter columns Python hashes the values sooner than a library can be called.
_SHORT = 500
_NUMBERS = {"float", "double", "float32", "float64"}.union(
    f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)
)
_TEXT = {"str", "string", "large_string"}
_PLAIN = _NUMBERS | _TEXT
_TO_LIST = ("to_pylist", "to_list", "tolist")


class Frame:
    """An eager frame, read a column at a time or as a block of numbers."""

    def __init__(self, native: Any) -> None:
        self._native, form = native, (library_of(native), type(native).__name__)
        self._is_pandas = form == ("pandas", "DataFrame")
        self._column: Callable[[int], Any]
        if self._is_pandas:
            keys, self._types = native.columns.tolist(), native.dtypes.tolist()
            self._column = lambda place: native[keys[place]]
        elif form == ("polars", "DataFrame"):
            keys, self._types, self._column = native.columns, native.dtypes, native.to_series
        elif form == ("pyarrow", "Table"):
            keys = native.schema.names
            self._types = native.schema.types
            self._column = native.column
        else:
            from melon_fp.data.series import other_frame

            native = other_frame(native)
            keys, self._types = native.columns, [None] * len(native.columns)
            self._column = lambda place: native.get_column(keys[place]).to_native()
        self.names, self.length = distinct_names(keys, "the frame"), len(native)

    def vector(self, place: int) -> Vector:
        """Return the values of a column."""
        return column_vector(self._column(place))

    def declared(self, place: int) -> Column | None:
        """Return what the column's type settles: categories, and their order if it has one."""
        stored = self._types[place]
        if isinstance(stored, np.dtype) or _name_of(stored) in _PLAIN:
            return None
        from melon_fp.data.series import declared

        return declared(self.names[place], self._column(place))

    def numbers(self) -> Numbers | None:
        """Return the columns of plain numbers, if they are short and floats hold them exactly."""
        if not 0 < self.length <= _ROWS_FOR_A_BLOCK:
            return None
        if self._is_pandas:
            kinds = [each.kind if isinstance(each, np.dtype) else "O" for each in self._types]
            places = [place for place, kind in enumerate(kinds) if kind in "fiu"]
        else:
            places = [i for i, stored in enumerate(self._types) if _name_of(stored) in _NUMBERS]
        if not places:
            return None
        if not self._is_pandas:
            block = np.array([self._column(place).to_numpy() for place in places], np.float64).T
        elif len(places) < len(self.names):
            block = self._native.take(places, axis=1).to_numpy(np.float64)
        else:
            block = self._native.to_numpy(np.float64)
        in_block = dict(zip(places, range(len(places)), strict=True))
        return Numbers(in_block, block) if are_exact(block) else None


def column_vector(native: Any) -> Vector:
    """Return the values of a series, or of any other column type of these libraries."""
    stored = native.dtype if hasattr(type(native), "dtype") else getattr(native, "type", None)
    is_short = len(native) < _SHORT
    if isinstance(stored, np.dtype):
        if stored.kind != "O" or is_short:
            return np.asarray(native.to_numpy())
    elif is_short and _name_of(stored) in _TEXT:
        to_list = next(filter(None, (getattr(type(native), name, None) for name in _TO_LIST)))
        return list(to_list(native))
    from melon_fp.data.series import series_vector

    return series_vector(native)


def library_of(value: object) -> str:
    """Return the package that a value's type comes from."""
    return type(value).__module__.partition(".")[0]


def _name_of(stored: object) -> str:
    return str(stored).lower()
