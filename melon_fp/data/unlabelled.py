"""Rows that have a schema's columns but no labels."""

from collections.abc import Hashable, Iterator

from attrs import frozen

from melon_fp.data.table import Table


@frozen(repr=False)
class Unlabelled:
    """The rows that `read_rows` gives. Iterating yields each as a new dict."""

    _table: Table[object]

    def __len__(self) -> int:
        return len(self._table)

    def __iter__(self) -> Iterator[dict[str, Hashable]]:
        names = self._table.columns
        return (dict(zip(names, row, strict=True)) for row in self._table.rows)

    def __repr__(self) -> str:
        return f"<Unlabelled: {len(self)} × {len(self._table.columns)}>"


def stand_in(rows: Unlabelled) -> Table[object]:
    """Return a table of the same cells, whose labels mean nothing."""
    return rows._table
