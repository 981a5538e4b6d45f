"""Rows given by position whose cells plainly stand in each other's columns."""

from collections import Counter
from collections.abc import Sequence

from melon_fp.data.schema import Schema, derived
from melon_fp.data.vectors import Array
from melon_fp.errors import DataError


def refuse_misplaced(schema: Schema[object], row: Sequence[object] | Array) -> None:
    """Refuse a row with one column's category in another column, and a third's in its place."""
    homes = derived(schema, _homes)
    for place, value in enumerate(row if homes else ()):
        if isinstance(value, str) and (home := homes.get(value)) is not None and home != place:
            other = row[home]
            if isinstance(other, str) and homes.get(other, home) != home:
                raise DataError(
                    f"A row has {str(value)!r} in column {schema.names[place]!r}, but it is a "
                    f"category of {schema.names[home]!r}, which has {str(other)!r}. Keep the order "
                    f"({', '.join(schema.names[:20])}), or use a table or a mapping."
                )


def _homes(schema: Schema[object]) -> dict[object, int | None]:
    """Return each category's column, or None where that column's values could be another's too."""
    counts = Counter(value for column in schema.columns for value in column.categories)
    homes: dict[object, int | None] = {}
    for place, column in enumerate(schema.columns):
        values = column.categories
        is_own = len(values) > 1 and max(map(counts.__getitem__, values)) == 1
        homes |= dict.fromkeys(values, place if is_own else None)
    return homes
