"""What a table's columns and labels are, apart from its rows."""

from collections.abc import Hashable
from typing import Generic, Literal, TypeAlias, TypeVar

from attrs import field, frozen

Y_co = TypeVar("Y_co", covariant=True)

Kind: TypeAlias = Literal["numeric", "categorical", "ordinal", "date", "datetime", "empty"]
Task: TypeAlias = Literal["classification", "regression"]


def _strictly(values: tuple[object, ...]) -> object:
    # Python holds that True == 1. Bools and numbers never share a column, so one flag parts them.
    return values, bool in map(type, values)


@frozen
class Column:
    """A feature's name and kind, and its categories in order when it has any.

    A column with no known value is "empty".
    """

    name: str
    kind: Kind
    categories: tuple[Hashable, ...] = field(default=(), eq=_strictly)


@frozen(cache_hash=True)
class Schema(Generic[Y_co]):
    """The columns, and the classes in the order that breaks ties (none for regression)."""

    columns: tuple[Column, ...]
    classes: tuple[Y_co, ...] = field(eq=_strictly)
    task: Task = "classification"

    @property
    def names(self) -> tuple[str, ...]:
        """The names of the columns."""
        return tuple(column.name for column in self.columns)
