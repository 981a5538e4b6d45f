"""Any column of a frame, by its type. Importing this module imports narwhals."""

from collections.abc import Hashable, Sequence
from datetime import datetime
from typing import Any

import narwhals as nw
import numpy as np

from melon_fp.data.schema import Column
from melon_fp.data.table import distinct_names
from melon_fp.data.values import plain
from melon_fp.data.vectors import Coded, Vector, factorize_array, with_gaps
from melon_fp.errors import KindError


def other_frame(native: Any) -> nw.DataFrame[Any]:
    """Return a frame of any library that narwhals knows, if it is eager."""
    if hasattr(type(native), "collect"):
        raise KindError("The frame is lazy. Call its collect() first.")
    if not hasattr(type(native), "column_names"):
        # Before narwhals sees them, since it has its own error for a repeated name.
        distinct_names(native.columns, "the frame")
    frame = nw.from_native(native, eager_only=True, pass_through=True)
    if not isinstance(frame, nw.DataFrame):
        raise KindError(
            f"A {type(native).__name__} cannot be read as rows. "
            "Convert it to a pandas or polars DataFrame, or to an Arrow Table."
        )
    return frame


def declared(name: str, native: Any) -> Column | None:
    """Return the column that a categorical series stands for, and None for any other."""
    series = _unwrapped(nw.from_native(native, series_only=True))
    if not isinstance(series.dtype, nw.Categorical | nw.Enum):
        return None
    levels = _levels(series) if nw.is_ordered_categorical(series) else ()
    return Column(name, "ordinal" if levels else "categorical", levels)


def series_vector(native: Any) -> Vector:
    """Return the values of a series, or of an array of Arrow or pandas."""
    series = nw.from_native(native, series_only=True, pass_through=True)
    if isinstance(series, nw.Series):
        return _vector(_unwrapped(series))
    return list(native.to_pylist() if hasattr(native, "to_pylist") else native)


def _levels(series: nw.Series[Any]) -> tuple[Hashable, ...]:
    """Return the levels of an ordered categorical, or none if it gives no one order of them."""
    lists: list[Sequence[object]]
    if isinstance(series.dtype, nw.Enum):
        lists = [series.dtype.categories]
    else:  # Each chunk of an Arrow column has a dictionary of its own.
        lists = [chunk.dictionary.to_pylist() for chunk in series.to_native().chunks]
    try:
        orders = {tuple(v for v in map(plain, each) if v is not None) for each in lists}
    except TypeError:  # They are not hashable, which reading the cells will report.
        return ()
    longest = max(orders, key=len, default=())
    agree = all(tuple(filter(set(order).__contains__, longest)) == order for order in orders)
    return longest if agree else ()


def _unwrapped(series: nw.Series[Any]) -> nw.Series[Any]:
    """Return a sparse pandas series as dense, and an Arrow one as Arrow's own, for narwhals."""
    native = series.to_native()
    stored = getattr(native, "dtype", None)
    if hasattr(stored, "fill_value"):
        dense: nw.Series[Any] = nw.from_native(native.sparse.to_dense(), series_only=True)
        return dense
    if not hasattr(stored, "pyarrow_dtype"):
        return series
    arrow: nw.Series[Any] = nw.from_native(native.array.__arrow_array__(), series_only=True)
    return arrow


def _vector(series: nw.Series[Any]) -> Vector:
    native = series.to_native()
    stored = getattr(native, "dtype", None)
    if isinstance(stored, np.dtype):
        return _objects(native) if stored.kind == "O" else np.asarray(native.to_numpy())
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


def _objects(native: Any) -> Vector:
    """Return a pandas series of objects in a form that needs no look at each gap or time."""
    values, missing = native.to_numpy(), native.isna().to_numpy()
    if not missing.all() and isinstance(values[missing.argmin()], datetime):
        times = native.infer_objects()
        if times.dtype.kind == "M":
            return series_vector(times)
    return np.where(missing, np.array(None), values) if missing.any() else np.asarray(values)


def _factorize(series: nw.Series[Any]) -> Coded:
    """Find the distinct values with the library's own hashing, which narwhals does not offer."""
    native = series.to_native()
    if series.implementation.is_pandas_like():
        codes, values = native.factorize()
        return Coded(values.tolist(), codes)
    if series.implementation.is_pyarrow():
        if isinstance(series.dtype, nw.Categorical):
            return _from_dictionaries(native.chunks)
        coded = native.dictionary_encode().combine_chunks()
        return Coded(coded.dictionary.to_pylist(), coded.indices.fill_null(-1).to_numpy())
    text = series.cast(nw.String)
    values = text.drop_nulls().unique(maintain_order=True).to_list()
    places = text.cast(nw.Enum(values)).to_native().to_physical()
    return Coded(values, places.cast(int).fill_null(-1).to_numpy())


def _from_dictionaries(chunks: Sequence[Any]) -> Coded:
    """Return the chunks of an Arrow dictionary column, without spelling out each row's value."""
    values: list[object] = []
    parts = [np.empty(0, np.int64)]
    for chunk in chunks:
        # Place 0 of each chunk stands for its gaps.
        parts.append(chunk.indices.cast("int64").fill_null(-1).to_numpy() + len(values) + 1)
        values += [None, *chunk.dictionary.to_pylist()]
    used, codes = factorize_array(np.concatenate(parts))
    return Coded([values[place] for place in np.asarray(used).tolist()], codes)
