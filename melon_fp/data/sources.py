"""Every form that rows come in, presented as one: chunks that hand out columns on request."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from functools import partial
from itertools import chain, islice, starmap
from math import prod
from operator import attrgetter, countOf, itemgetter
from struct import Struct
from typing import Any, NamedTuple, Protocol, TypeAlias

import numpy as np

from melon_fp.arrays import Floats
from melon_fp.data.codebook import row_number
from melon_fp.data.frames import Frame, column_vector, library_of
from melon_fp.data.rows import ArrayLike, Row, absent, access_of, as_dict, fields_of, not_a_row
from melon_fp.data.schema import Column
from melon_fp.data.table import Table, arrays, as_vector
from melon_fp.data.unlabelled import Unlabelled, stand_in
from melon_fp.data.values import show
from melon_fp.data.vectors import Array, Numbers, Vector, are_exact
from melon_fp.errors import DataError, KindError

# Few enough rows to stay in the processor's cache while each column is picked out of them.
CHUNK_ROWS = 2048
# Numbers are smaller than objects, and each call on them costs more.
_CHUNK_ROWS_OF_NUMBERS = 16 * CHUNK_ROWS
_MOST_DENSE_CELLS = 500_000_000


class SparseMatrix(Protocol):
    """One of SciPy's."""

    def toarray(self) -> object: ...


class Encoder(Protocol):
    """What turns a chunk of one column into cells."""

    def encode(self, vector: Vector, start: int, locate: Callable[[int], str], /) -> Floats: ...


Rows: TypeAlias = Iterable[Row] | ArrayLike | SparseMatrix | Table[object]


class Chunk(NamedTuple):
    """Consecutive rows. A column that nobody asks for is never read."""

    start: int
    size: int
    vector: Callable[[int], Vector]


class Source(NamedTuple):
    """Rows that can be read once.

    `names` is None for rows that go by position, `width` when there is no row to measure, and
    `length` when only reading will tell. `declared` gives what a column's own type settles.
    `numbers` are the columns that may be copied instead of read from the chunks.
    """

    names: tuple[str, ...] | None
    width: int | None
    length: int | None
    chunks: Iterable[Chunk]
    declared: Callable[[int], Column | None] = lambda place: None
    locate: Callable[[int], str] = row_number
    numbers: Numbers | None = None


def source_of(rows: object, *, same_keys: bool) -> Source:
    """Return rows of any form as a source. With `same_keys`, no mapping may bring a new key."""
    if isinstance(rows, np.ndarray):
        return _from_array(rows)
    if hasattr(type(rows), "toarray"):  # One of SciPy's sparse matrices.
        return _from_array(dense(rows))
    locate = rows._locate if isinstance(rows, Unlabelled) else row_number
    if isinstance(rows, Unlabelled):
        rows = stand_in(rows)
    if isinstance(rows, Table):
        columns, cells = rows.schema.columns, arrays(rows).cells
        whole = Chunk(0, len(rows), lambda place: as_vector(columns[place], cells[place]))
        return Source(rows.columns, len(columns), len(rows), [whole], columns.__getitem__, locate)
    if is_frame(rows):
        frame = Frame(rows)
        names, whole = frame.names, Chunk(0, frame.length, frame.vector)
        return Source(
            names, len(names), frame.length, [whole], frame.declared, numbers=frame.numbers()
        )
    if isinstance(rows, str | bytes | Mapping) or not isinstance(rows, Iterable):
        raise KindError(
            f"Rows cannot be read from {show(rows)}. Pass a list of tuples or of mappings, "
            "a 2-D array or a frame; a file goes to read_csv."
        )
    return _from_iterable(rows, same_keys)


def dense(matrix: Any) -> Array:
    """Return a sparse matrix as an array."""
    if (cells := prod(matrix.shape)) > _MOST_DENSE_CELLS:
        raise DataError(
            f"A table holds every cell, and the sparse matrix has {cells:,}, where the limit is "
            f"{_MOST_DENSE_CELLS:,}. Keep fewer columns or rows."
        )
    return np.asarray(matrix.toarray())


def is_frame(rows: object) -> bool:
    """Return whether rows are held by a library of data frames."""
    return hasattr(type(rows), "columns") and not isinstance(rows, Table)


def vector_of(values: object, option: str, length: int) -> Vector:
    """Return the labels or weights as a vector. An iterator is read just past `length`."""
    shape = getattr(values, "shape", (0,))
    if len(shape) != 1:
        raise DataError(f"The {option} have shape {shape}. Pass one dimension, one value per row.")
    if isinstance(values, np.ndarray | list | range):
        return values
    if library_of(values) in ("pandas", "polars", "pyarrow", "narwhals"):
        return column_vector(values)
    if isinstance(values, Set | Mapping | Table) or not isinstance(values, Iterable):
        raise KindError(
            f"The {option} cannot be {show(values)}. "
            "Pass one for each row, in order, or the name of a column."
        )
    return list(islice(values, length + 1) if isinstance(values, Iterator) else values)


def _flat_chunk(rows: Sequence[Sequence[object]], start: int, width: int) -> Chunk:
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
    (length, width), letter = array.shape, array.dtype.kind
    if not array.size:
        return Source(None, width, length, [Chunk(0, length, array.T.__getitem__)])
    step = _CHUNK_ROWS_OF_NUMBERS if letter in "fiub" else CHUNK_ROWS
    chunks = _array_chunks(array, length if array.flags.f_contiguous else step)
    is_plain = type(array) is np.ndarray and (
        letter == "f" or (letter in "iu" and are_exact(array))
    )
    numbers = Numbers(range(width), array) if is_plain else None
    return Source(None, width, length, chunks, numbers=numbers)


def _array_chunks(array: Array, step: int) -> Iterator[Chunk]:
    for start in range(0, len(array), step):
        block = array[start : start + step]
        yield Chunk(start, len(block), block.T.__getitem__)


def _as_floats(rows: Sequence[Any], names: tuple[str, ...] | None) -> Array | None:
    """Return built-in rows as an array, if they are alike and hold nothing but floats."""
    form, width = type(rows[0]), len(names or rows[0])
    are_dicts = form is dict
    if width < 2 or not (are_dicts or issubclass(form, tuple | list)):
        return None
    if not _only(float, rows[0].values() if are_dicts else rows[0], width):
        return None
    if not _only(form, rows, len(rows)) or countOf(map(len, rows), width) < len(rows):
        return None
    try:
        rows = list(map(itemgetter(*names), rows)) if names and are_dicts else rows
    except KeyError:
        return None
    pack, array = Struct(f"{width}d").pack, np.empty((len(rows), width))
    for start in range(0, len(rows), CHUNK_ROWS):
        batch = rows[start : start + CHUNK_ROWS]
        if not _only(float, chain.from_iterable(batch), len(batch) * width):
            return None
        packed = np.frombuffer(b"".join(starmap(pack, batch)))
        array[start : start + CHUNK_ROWS] = packed.reshape(-1, width)
    return array


def _only(kind: type, values: Iterable[object], length: int) -> bool:
    return countOf(map(type, values), kind) == length


def _from_iterable(rows: Iterable[Any], same_keys: bool) -> Source:
    length, rest = len(rows) if isinstance(rows, Sequence) else None, iter(rows)
    batches: Iterator[list[Any]] = iter(lambda: list(islice(rest, CHUNK_ROWS)), [])
    head = next(batches, None)
    if head is None:
        return Source(None, None, 0, ())
    first = head[0]
    access = access_of(type(first))
    if access is None or getattr(first, "ndim", 1) != 1:
        raise not_a_row(first, "Row 0")
    names = tuple(as_dict(first)) if access == "name" else None
    if isinstance(rows, list | tuple) and (floats := _as_floats(rows, names)) is not None:
        return _from_array(floats)._replace(names=names)
    width = len(first if names is None else names)

    def chunk(number: int, batch: list[Any]) -> Chunk:
        start = number * CHUNK_ROWS
        types = set(map(type, batch))
        if set(map(access_of, types)) != {access}:
            raise _odd_row(batch, start, first)
        if names is None or (types == {type(first)} and isinstance(first, tuple)):
            _check_widths(batch, start, width)
            return _flat_chunk(
                batch if types <= {tuple, list} else [*map(tuple, batch)], start, width
            )
        if any(map(fields_of, types)):
            if names and types == {type(first)}:
                return Chunk(start, len(batch), lambda at: [*map(attrgetter(names[at]), batch)])
            batch = list(map(as_dict, batch))
        if same_keys:
            _check_keys(batch, start, names)
        return Chunk(start, len(batch), partial(_pick, batch, types == {dict}, start, names))

    chunks = starmap(chunk, enumerate(chain([head], batches)))
    return Source(names, width, length, chunks)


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


UNREAD = -1

# A block is transposed a few rows at a time, so that they stay in the processor's cache.
_TILE_CELLS, _FEWEST_ROWS = 2**16, 256


def fold_cells(source: Source, places: Sequence[int], codebooks: Mapping[int, Encoder]) -> Floats:
    """Return a new array with one line for each of the source's `places`.

    `codebooks` go by line. A line without one is copied from the source's plain numbers, or holds
    anything if its place is `UNREAD`.
    """

    def fill(block: Floats, chunk: Chunk) -> Floats:
        for line, codebook in codebooks.items():
            block[line] = codebook.encode(chunk.vector(places[line]), chunk.start, source.locate)
        return block

    if source.length is None:
        blocks = [fill(np.zeros((len(places), chunk.size)), chunk) for chunk in source.chunks]
        return np.concatenate(blocks, axis=1)
    if source.numbers and len(codebooks) < len(places):
        cells = _copied(source.numbers, places)
        if not codebooks:
            return cells
    else:
        cells = np.zeros((len(places), source.length))
    for chunk in source.chunks:
        fill(cells[:, chunk.start : chunk.start + chunk.size], chunk)
    return cells


def _copied(numbers: Numbers, places: Sequence[int]) -> Floats:
    """Return a line for each place: its numbers, or any others if it has none."""
    in_block, block = numbers
    picks: slice | list[int] = slice(None)
    if places != in_block:
        picks = [in_block[place] if place in in_block else 0 for place in places]  # noqa: SIM401
    step = max(_TILE_CELLS // block.shape[1], _FEWEST_ROWS)
    if len(block) <= step or (block.flags.f_contiguous and isinstance(picks, slice)):
        return np.array(block.T[picks], np.float64, order="C")
    cells = np.empty((len(places), len(block)))
    for start in range(0, len(block), step):
        cells[:, start : start + step] = block[start : start + step].T[picks]
    return cells
