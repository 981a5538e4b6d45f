"""Every form that rows come in, presented as one: chunks that hand out columns on request."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from functools import partial
from itertools import chain, islice
from operator import itemgetter
from typing import Any, Literal, NamedTuple, Protocol, TypeAlias

import numpy as np

from melon_fp.data.codebook import row_number
from melon_fp.data.schema import Column
from melon_fp.data.table import Table, arrays, as_vector, distinct_names
from melon_fp.data.unlabelled import Unlabelled, stand_in
from melon_fp.data.values import per_type, show
from melon_fp.data.vectors import Array, Vector
from melon_fp.errors import DataError, KindError, UnknownColumnError, unknown_column

# Few enough rows to stay in the processor's cache while each column is picked out of them.
CHUNK_ROWS = 2048


class ArrayLike(Protocol):
    """A NumPy array, or a frame or series of pandas, polars or Arrow."""

    def __array__(self) -> object: ...


Row: TypeAlias = Sequence[object] | Mapping[str, object] | ArrayLike
Rows: TypeAlias = Iterable[Row] | ArrayLike | Table[object]


class Chunk(NamedTuple):
    """Consecutive rows. A column that nobody asks for is never read."""

    start: int
    size: int
    vector: Callable[[int], Vector]


class Source(NamedTuple):
    """Rows that can be read once.

    `names` is None for rows that go by position, `width` when there is no row to measure, and
    `length` when only reading will tell. `declared` gives what a column's own type settles.
    """

    names: tuple[str, ...] | None
    width: int | None
    length: int | None
    chunks: Iterable[Chunk]
    declared: Callable[[int], Column | None] = lambda place: None
    locate: Callable[[int], str] = row_number


def source_of(rows: object, *, same_keys: bool) -> Source:
    """Return rows of any form as a source. With `same_keys`, no mapping may bring a new key."""
    if isinstance(rows, np.ndarray):
        return _from_array(rows)
    if isinstance(rows, Unlabelled):
        rows = stand_in(rows)
    if isinstance(rows, Table):
        columns, cells = rows.schema.columns, arrays(rows).cells
        whole = Chunk(0, len(rows), lambda place: as_vector(columns[place], cells[place]))
        return Source(rows.columns, len(columns), len(rows), [whole], columns.__getitem__)
    if hasattr(type(rows), "columns"):
        from melon_fp.data.frames import Frame

        frame = Frame(rows)
        whole = Chunk(0, frame.length, frame.vector)
        return Source(frame.names, len(frame.names), frame.length, [whole], frame.declared)
    if isinstance(rows, str | bytes | Mapping) or not isinstance(rows, Iterable):
        raise KindError(
            f"Rows cannot be read from {show(rows)}. Pass a list of tuples or of mappings, "
            "a 2-D array or a frame; a file goes to read_csv."
        )
    return _from_iterable(rows, same_keys)


def vector_of(values: object, option: str, length: int) -> Vector:
    """Return the labels or weights as a vector. An iterator is read just past `length`."""
    shape = getattr(values, "shape", (0,))
    if len(shape) != 1:
        raise DataError(f"The {option} have shape {shape}. Pass one dimension, one value per row.")
    if isinstance(values, np.ndarray | list | range):
        return values
    if type(values).__module__.partition(".")[0] in ("pandas", "polars", "pyarrow", "narwhals"):
        from melon_fp.data.frames import series_vector

        return series_vector(values)
    if isinstance(values, Set | Mapping) or not isinstance(values, Iterable):
        raise KindError(
            f"The {option} cannot be {show(values)}. "
            "Pass one for each row, in order, or the name of a column."
        )
    return list(islice(values, length + 1) if isinstance(values, Iterator) else values)


@per_type
def access_of(row_type: type) -> Literal["name", "position"] | None:
    """Return how a row of this type is read, or None if it is no row."""
    if hasattr(row_type, "keys") or hasattr(row_type, "_fields"):
        return "name"
    if issubclass(row_type, Sequence | np.ndarray) and not issubclass(row_type, str | bytes):
        return "position"
    return None


def as_dict(row: Any) -> dict[str, object]:
    """Return a row that goes by name (a mapping, named tuple or series) as a plain dict."""
    if hasattr(type(row), "_fields"):
        return dict(zip(row._fields, row, strict=True))
    return {str(key): row[key] for key in row.keys()}  # noqa: SIM118 (a series iterates values)


def not_a_row(row: object, place: str) -> KindError:
    """Return the error for something that stands where a row should."""
    return KindError(
        f"{place} is {show(row)}, which is not a row. "
        "A row is a tuple, list, mapping or 1-D array, even when it has one value."
    )


def flat_chunk(rows: Sequence[Sequence[object]], start: int, width: int) -> Chunk:
    """Return rows of one width as a chunk. Slicing a flat list is the quickest way to transpose."""
    flat: list[object] = []
    for row in rows:
        flat += row
    return Chunk(start, len(rows), lambda place: flat[place::width])


def _from_array(array: Array) -> Source:
    if (fields := array.dtype.names) and array.ndim == 1:
        whole = Chunk(0, len(array), lambda place: array[fields[place]])  # type: ignore[call-overload]
        return Source(fields, len(fields), len(array), [whole])
    if array.ndim == 1 and (array.dtype == object or not len(array)):
        return _from_iterable(array.tolist(), same_keys=True)
    if array.ndim != 2:
        raise DataError(
            f"The array has shape {array.shape}, but rows need two dimensions. "
            "Use reshape(-1, 1) for one column, or reshape(1, -1) for one row."
        )
    if isinstance(array, np.matrix):
        array = np.asarray(array)
    step = max(len(array), 1) if array.flags.f_contiguous else CHUNK_ROWS
    blocks = ((start, array[start : start + step]) for start in range(0, len(array), step))
    chunks = (Chunk(start, len(block), block.T.__getitem__) for start, block in blocks)
    return Source(None, array.shape[1], len(array), chunks)


def _from_iterable(rows: Iterable[Any], same_keys: bool) -> Source:
    from toolz import partition_all

    length = len(rows) if isinstance(rows, Sequence) else None
    batches = map(list, partition_all(CHUNK_ROWS, iter(rows)))
    head = next(batches, None)
    if head is None:
        return Source(None, None, 0, ())
    first = head[0]
    access = access_of(type(first))
    if access is None or getattr(first, "ndim", 1) != 1:
        raise not_a_row(first, "Row 0")
    names = distinct_names(as_dict(first), "row 0") if access == "name" else None
    width = len(first)

    def chunk(number: int, batch: list[Any]) -> Chunk:
        start = number * CHUNK_ROWS
        types = set(map(type, batch))
        if set(map(access_of, types)) != {access}:
            raise _odd_row(batch, start, first)
        if names is None or (types == {type(first)} and isinstance(first, tuple)):
            _check_widths(batch, start, width)
            return flat_chunk(
                batch if types <= {tuple, list} else [*map(tuple, batch)], start, width
            )
        if same_keys:
            _check_keys(batch, start, names)
        return Chunk(start, len(batch), partial(_pick, batch, types == {dict}, start, names))

    return Source(
        names, width, length, (chunk(*each) for each in enumerate(chain([head], batches)))
    )


def _odd_row(batch: list[object], start: int, first: object) -> KindError:
    access = access_of(type(first))
    place, row = next(
        (place, row) for place, row in enumerate(batch, start) if access_of(type(row)) != access
    )
    if access_of(type(row)) is None:
        return not_a_row(row, f"Row {place}")
    return KindError(
        f"Row {place} is a {type(row).__name__}, but row 0 is a {type(first).__name__}. "
        "Give all rows by name, or all by position."
    )


def _check_widths(batch: list[Any], start: int, width: int) -> None:
    if set(map(len, batch)) != {width}:
        place, row = next(each for each in enumerate(batch, start) if len(each[1]) != width)
        raise DataError(
            f"Row {place} has {len(row)} values, but row 0 has {width}. "
            "Give every row the same columns, with None for a missing value."
        )


def _check_keys(batch: list[Any], start: int, names: tuple[str, ...]) -> None:
    if max(map(len, batch)) > len(names):
        place, row = next(each for each in enumerate(batch, start) if len(each[1]) > len(names))
        extra = next(name for name in as_dict(row) if name not in names)
        raise DataError(
            f"Row {place} has a column {extra!r}, which row 0 lacks. "
            "Give every row the same keys, with None for a missing value, or choose with columns=."
        )


def _pick(
    batch: list[Any], are_dicts: bool, start: int, names: tuple[str, ...], place: int
) -> list[object]:
    name = names[place]
    if are_dicts:
        try:
            return list(map(itemgetter(name), batch))
        except KeyError:
            pass
    batch[:] = [row if _has(row, name) else as_dict(row) for row in batch]
    for number, row in enumerate(batch, start):
        if name not in row:
            raise absent(name, row, f"Row {number}")
    return [row[name] for row in batch]


def _has(row: object, name: str) -> bool:
    return type(row) is dict and name in row


def absent(name: str, row: Mapping[str, object], place: str) -> UnknownColumnError:
    """Return the error for a row that lacks a column."""
    return UnknownColumnError(
        f"{place} is incomplete. {unknown_column(name, list(row))} Use None for a missing value."
    )
