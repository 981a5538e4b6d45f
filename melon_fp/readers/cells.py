"""Columns of text in Arrow's memory. These go by buffers, as its own conversions import pandas."""

from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Any, NamedTuple, TypeAlias, cast
from unicodedata import is_normalized, normalize

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from melon_fp.arrays import Flags, Ints
from melon_fp.data.vectors import factorize

Cells: TypeAlias = Any  # An Arrow array of large strings, in which a blank is null.
Bytes: TypeAlias = NDArray[np.uint8]

_INVISIBLE = "\u200b\ufeff"


class Texts(NamedTuple):
    """A column's distinct texts in order of first appearance, and each row's place among them."""

    texts: list[str]
    codes: Ints


def text_of(cell: str | None) -> str:
    """Return a cell without the spaces around it, and with its accents composed."""
    text = (cell or "").strip()
    return text if text.isascii() else normalize("NFC", text.strip(_INVISIBLE))


def texts_of(cells: Cells) -> Iterator[str]:
    """Yield the `text_of` each cell."""
    is_plain = not cells.null_count and bytes_of(cells)[1].max(initial=0) < 128
    return map(str.strip if is_plain else text_of, cells.to_pylist())


def from_bytes(bounds: Ints, letters: Bytes, known: Flags | None = None) -> Cells:
    """Return the cells that lie between `bounds`, and null where they are not `known`."""
    flags = None if known is None else pa.py_buffer(np.packbits(known, bitorder="little"))
    buffers = [flags, pa.py_buffer(bounds), pa.py_buffer(letters)]
    return pa.Array.from_buffers(pa.large_string(), len(bounds) - 1, buffers)


def cells_of(texts: Sequence[str]) -> Cells:
    """Return texts as cells."""
    encoded = [text.encode(errors="replace") for text in texts]
    bounds = np.fromiter(accumulate(map(len, encoded), initial=0), np.int64)
    return from_bytes(bounds, np.frombuffer(b"".join(encoded), np.uint8), np.diff(bounds) > 0)


def bytes_of(cells: Cells) -> tuple[Ints, Bytes]:
    """Return where each cell starts and the last one ends, and the bytes."""
    _, bounds, letters = cells.buffers()
    found = np.frombuffer(bounds, np.int64, len(cells) + 1, 8 * cells.offset)
    return found, np.frombuffer(letters or b"", np.uint8, found[-1])


def flags_of(array: Any, buffer: int = 1) -> Flags:
    """Return an Arrow array's bools, or with `buffer=0` where it is not null."""
    if not (buffer or array.null_count):
        return np.ones(len(array), bool)
    bits = np.unpackbits(np.frombuffer(array.buffers()[buffer], np.uint8), bitorder="little")
    return bits[array.offset :][: len(array)].view(bool)


def values_of(array: Any, kind: str, gap: object) -> NDArray[Any]:
    """Return an Arrow array of numbers or times, with `gap` for each null."""
    size = np.dtype(kind).itemsize
    values = np.frombuffer(array.buffers()[1] or b"", kind, len(array), size * array.offset)
    return np.where(flags_of(array, 0), values, np.array(gap, kind)) if array.null_count else values


def where_among(cells: Cells, texts: Sequence[str], *, trim: bool = True) -> Flags:
    """Return where a column has one of some texts, of which one may be blank."""
    listed = cells_of(texts)
    both = pa.concat_arrays([listed, from_bytes(*bytes_of(listed))])  # A blank is null, or empty.
    return flags_of(pc.is_in(pc.utf8_trim_whitespace(cells) if trim else cells, value_set=both))


def distinct(cells: Cells) -> Texts:
    """Return a column's distinct texts, without the spaces around them."""
    coded = cells.dictionary_encode("encode")
    values, codes = coded.dictionary.to_pylist(), values_of(coded.indices, "i4", 0).astype(np.int64)
    if coded.dictionary.null_count:
        values[values.index(None)] = ""
    joined = "".join(values)
    is_plain = is_normalized("NFC", joined) and not any(each in joined for each in _INVISIBLE)
    texts = list(map(str.strip if is_plain else text_of, values))
    if texts == values and not coded.dictionary.null_count:
        return Texts(texts, codes)
    fewer, places = factorize(texts)
    return Texts(cast("list[str]", fewer), codes if len(fewer) == len(texts) else places[codes])
