"""Single rows: which objects are rows, and whether each goes by name or by position."""

import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar, Literal, Protocol, TypeAlias

import attrs
import numpy as np

from melon_fp.data.values import per_type, show
from melon_fp.errors import KindError, UnknownColumnError, unknown_column


class ArrayLike(Protocol):
    """A NumPy array, or a frame or series of pandas, polars or Arrow."""

    def __array__(self) -> object: ...


class Dataclass(Protocol):
    """An instance of a dataclass."""

    __dataclass_fields__: ClassVar[dict[str, Any]]


class AttrsClass(Protocol):
    """An instance of an attrs class. pyright takes anything for an `attrs.AttrsInstance`."""

    __attrs_attrs__: ClassVar[Any]


class Values(Protocol):
    """A sequence that is no string: only a string's `in` refuses other objects."""

    def __contains__(self, value: object, /) -> bool: ...
    def __getitem__(self, index: int, /) -> object: ...
    def __iter__(self) -> Iterator[object]: ...
    def __len__(self) -> int: ...
    def count(self, value: Any, /) -> int: ...


Row: TypeAlias = Values | Mapping[str, object] | ArrayLike | Dataclass | AttrsClass


@per_type
def fields_of(row_type: type) -> tuple[str, ...]:
    """Return the fields of a dataclass or an attrs class, and none for any other type."""
    # A table or a tree in the place of a row is a slip.
    if row_type.__module__.partition(".")[0] == "melon_fp" or hasattr(row_type, "keys"):
        return ()
    if dataclasses.is_dataclass(row_type):
        return tuple(each.name for each in dataclasses.fields(row_type))
    return tuple(attrs.fields_dict(row_type)) if attrs.has(row_type) else ()


@per_type
def access_of(row_type: type) -> Literal["name", "position"] | None:
    """Return how a row of this type is read, or None if it is no row."""
    if hasattr(row_type, "keys") or hasattr(row_type, "_fields") or fields_of(row_type):
        return "name"
    if issubclass(row_type, Sequence | np.ndarray) and not issubclass(row_type, str | bytes):
        return "position"
    return None


def as_dict(row: Any) -> dict[str, object]:
    """Return a row that goes by name as a plain dict."""
    if hasattr(type(row), "_fields"):
        return dict(zip(row._fields, row, strict=True))
    if fields := fields_of(type(row)):
        return {name: getattr(row, name) for name in fields}
    if hasattr(type(row), "tolist"):  # A series, which is slow to look up in.
        return dict(zip(map(str, row.keys().tolist()), row.tolist(), strict=True))
    return {str(key): row[key] for key in row.keys()}  # noqa: SIM118 (it may not be iterable)


def plain_row(row: Any) -> dict[str, object] | list[object] | None:
    """Return a row as a dict or a list, or None if it is no row."""
    if isinstance(row, np.void) and row.dtype.names:
        return {name: row[name] for name in row.dtype.names}
    access = access_of(type(row))
    if access is None or getattr(row, "ndim", 1) != 1:
        return None
    if access == "name":
        return as_dict(row)
    return row.tolist() if isinstance(row, np.ndarray) and row.dtype.kind not in "mM" else list(row)


def not_a_row(row: object, place: str, advice: str = "") -> KindError:
    """Return the error for something that stands where a row should."""
    usual = "A row is a tuple, list, mapping, dataclass or 1-D array, even when it has one value."
    return KindError(f"{place} is {show(row)}, which is not a row. {advice or usual}")


def absent(name: str, row: Mapping[str, object], place: str) -> UnknownColumnError:
    """Return the error for a row that lacks a column."""
    return UnknownColumnError(
        f"{place} is incomplete. {unknown_column(name, list(row))} Use None for a missing value."
    )
