"""Examples: a row with its label, and perhaps its weight, as one tuple."""

import sys
from collections.abc import Hashable, Iterable
from typing import Any, Self, TypeAlias

from attrs.exceptions import FrozenInstanceError

from melon_fp.data.rows import Row
from melon_fp.data.schema import Schema, Y
from melon_fp.data.values import family_of, plain, show
from melon_fp.errors import DataError, KindError

_LARGEST = sys.float_info.max

Example: TypeAlias = tuple[Row, Y] | tuple[Row, Y, float]


class TableRow(tuple[Hashable, ...]):
    """A tuple that remembers its schema and weight, so that a fold over a table loses neither."""

    schema: Schema[object]
    weight: float

    def __new__(cls, values: Iterable[Hashable], schema: Schema[object], weight: float) -> Self:
        row = super().__new__(cls, values)
        vars(row).update(schema=schema, weight=weight)
        return row

    def __reduce__(self) -> tuple[object, ...]:
        return TableRow, (tuple(self), self.schema, self.weight)

    def __setattr__(self, name: str, value: object) -> None:
        raise FrozenInstanceError

    def __delattr__(self, name: str) -> None:
        raise FrozenInstanceError


def with_weight(example: Example[Y]) -> tuple[Row, Y, float]:
    """Return an example's row, label and weight. A pair weighs 1, or what it did in its table."""
    if not (isinstance(example, tuple | list) and len(example) in (2, 3)):
        raise KindError(f"An example is (row, label) or (row, label, weight), not {show(example)}.")
    row, label, *given = example
    weight: Any = plain(given[0]) if given else row.weight if isinstance(row, TableRow) else 1.0
    if family_of(type(weight)) not in ("number", "bool") or not 0 <= weight <= _LARGEST:
        raise DataError(
            f"An example has the weight {show(weight)}. Give it a finite weight of 0 or more."
        )
    return row, label, float(weight)
