"""Rows that have a schema's columns but no labels."""

from collections.abc import Callable, Collection, Hashable, Iterator
from typing import NamedTuple

from attrs import field, frozen

from melon_fp.data.codebook import row_number
from melon_fp.data.table import Table
from melon_fp.errors import DataError


class Refusal(NamedTuple):
    """Why a column could not be read."""

    column: str
    error: type[DataError]
    message: str


@frozen(repr=False)
class Unlabelled:
    """The rows that `read_rows` gives. Iterating yields each as a new dict."""

    _table: Table[object]
    _refusals: tuple[Refusal, ...] = ()
    _locate: Callable[[int], str] = field(default=row_number, eq=False)

    def __reduce__(self) -> tuple[object, ...]:
        return Unlabelled, (self._table, self._refusals)

    def __len__(self) -> int:
        return len(self._table)

    def __iter__(self) -> Iterator[dict[str, Hashable]]:
        names = stand_in(self).columns
        return (dict(zip(names, row, strict=True)) for row in self._table.rows)

    def __repr__(self) -> str:
        return f"<Unlabelled: {len(self)} × {len(self._table.columns)}>"


def stand_in(rows: Unlabelled, needed: Collection[str] | None = None) -> Table[object]:
    """Return a table of the same cells, whose labels mean nothing, if those needed were read."""
    for column, error, message in rows._refusals:
        if needed is None or column in needed:
            raise error(message)
    return rows._table
