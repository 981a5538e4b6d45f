"""Columns of pandas, polars and Arrow frames. Importing this module imports narwhals."""

from typing import Any

import narwhals as nw
import numpy as np

from melon_fp.data.schema import Column
from melon_fp.data.table import distinct_names
from melon_fp.data.values import plain
from melon_fp.data.vectors import Coded, Vector, with_gaps
from melon_fp.errors import KindError


class Frame:
    """An eager frame, read a column at a time."""

    def __init__(self, native: Any) -> None:
        if hasattr(type(native), "collect"):
            raise KindError("The frame is lazy. Call its collect() first.")
        # Before narwhals sees them, since it has its own error for a repeated name.
        keys = native.column_names if hasattr(type(native), "column_names") else native.columns
        self._keys = list(keys)
        self.names = distinct_names(self._keys, "the frame")
        self._frame = nw.from_native(native, eager_only=True, pass_through=True)
        if not isinstance(self._frame, nw.DataFrame):
            raise KindError(
                f"A {type(native).__name__} cannot be read as rows. "
                "Convert it to a pandas or polars DataFrame, or to an Arrow Table."
            )
        self.length = len(self._frame)
        self._series: dict[int, nw.Series[Any]] = {}

    def vector(self, place: int) -> Vector:
        """Return the values of a column."""
        return _vector(self._column(place))

    def declared(self, place: int) -> Column | None:
        """Return what the column's type settles: categories, and their order if it has one."""
        series = self._column(place)
        if not isinstance(series.dtype, nw.Categorical | nw.Enum):
            return None
        if not nw.is_ordered_categorical(series):
            return Column(self.names[place], "categorical")
        if isinstance(series.dtype, nw.Enum):
            levels = list(series.dtype.categories)
        else:  # An ordered Arrow dictionary.
            levels = series.to_arrow().dictionary.to_pylist()
        return Column(self.names[place], "ordinal", tuple(map(plain, levels)))

    def _column(self, place: int) -> nw.Series[Any]:
        if place not in self._series:
            self._series[place] = _unwrapped(self._frame.get_column(self._keys[place]))
        return self._series[place]


def series_vector(native: Any) -> Vector:
    """Return the values of a series, or of any other column type of these libraries."""
    series = nw.from_native(native, series_only=True, pass_through=True)
    if isinstance(series, nw.Series):
        return _vector(_unwrapped(series))
    return list(native.to_pylist() if hasattr(native, "to_pylist") else native)


def _unwrapped(series: nw.Series[Any]) -> nw.Series[Any]:
    """Return a pandas series of an `ArrowDtype` as Arrow's own, which narwhals reads better."""
    native = series.to_native()
    if not hasattr(getattr(native, "dtype", None), "pyarrow_dtype"):
        return series
    arrow: nw.Series[Any] = nw.from_native(native.array.__arrow_array__(), series_only=True)
    return arrow


def _vector(series: nw.Series[Any]) -> Vector:
    native = series.to_native()
    stored = getattr(native, "dtype", None)
    if isinstance(stored, np.dtype):
        return np.asarray(native.to_numpy())
    dtype = series.dtype
    if isinstance(dtype, nw.String | nw.Categorical | nw.Enum):
        return _factorize(series)
    if isinstance(dtype, nw.Datetime) and dtype.time_zone:
        series = series.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
    elif not isinstance(dtype, nw.Datetime | nw.Date | nw.Boolean) and (
        not (dtype.is_float() or dtype.is_integer()) or isinstance(dtype, nw.Int128 | nw.UInt128)
    ):
        return series.to_list()
    if not series.null_count():
        return series.to_numpy()
    # Gaps would turn ints into floats, and bools into objects.
    return with_gaps(series.drop_nulls().to_numpy(), series.is_null().to_numpy())


def _factorize(series: nw.Series[Any]) -> Coded:
    """Find the distinct values with the library's own hashing, which narwhals does not offer."""
    native = series.to_native()
    if series.implementation.is_pandas_like():
        codes, values = native.factorize()
        return Coded(values.tolist(), codes)
    if series.implementation.is_pyarrow():
        if isinstance(series.dtype, nw.Categorical):
            native = native.cast(native.type.value_type)
        coded = native.dictionary_encode().combine_chunks()
        return Coded(coded.dictionary.to_pylist(), coded.indices.fill_null(-1).to_numpy())
    text = series.cast(nw.String)
    values = text.drop_nulls().unique(maintain_order=True).to_list()
    places = text.cast(nw.Enum(values)).to_native().to_physical()
    return Coded(values, places.cast(int).fill_null(-1).to_numpy())
