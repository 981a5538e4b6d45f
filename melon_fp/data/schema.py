"""What a table's columns and labels are, apart from its rows."""

from collections.abc import Callable, Hashable
from enum import Enum
from functools import cached_property, partial
from numbers import Number
from typing import Generic, Literal, NamedTuple, TypeAlias, TypeVar, cast

from attrs import field, frozen

T = TypeVar("T")
Y = TypeVar("Y")  # The type of a label.
Y_co = TypeVar("Y_co", covariant=True)

Kind: TypeAlias = Literal["numeric", "categorical", "ordinal", "date", "datetime", "empty"]
Task: TypeAlias = Literal["classification", "regression"]


def _with_types(telling: tuple[type, ...], values: tuple[object, ...]) -> object:
    """Return a key in which the `telling` types part equal values, such as True and 1."""
    if not values:
        return ()
    types = set(map(type, values))
    kept = {each: each for each in types if issubclass(each, telling)}
    return values, tuple(map(kept.get, map(type, values))) if kept else ()


# Labels come back with their type. A category may be 1 or 1.0, since gaps make floats of a column.
_CATEGORIES, _CLASSES = partial(_with_types, (Enum, bool)), partial(_with_types, (Enum, Number))


class Writing(NamedTuple):
    """How a column of numbers was written as text, so that new rows can be held to it."""

    unit: str
    decimal: str
    largest: float


@frozen
class Column:
    """A feature's name and kind, and its categories in order when it has any.

    A column with no known value is "empty".
    """

    name: str
    kind: Kind
    categories: tuple[Hashable, ...] = field(default=(), eq=_CATEGORIES)
    writing: Writing | None = field(default=None, eq=False, repr=False)

    def __attrs_post_init__(self) -> None:
        _freeze(self, "categories")


@frozen(cache_hash=True)
class Schema(Generic[Y_co]):
    """The columns, and the classes in the order that breaks ties (none for regression)."""

    columns: tuple[Column, ...]
    classes: tuple[Y_co, ...] = field(eq=_CLASSES)
    task: Task = "classification"
    # The name of the label column, for display. It is no part of the value, and is not saved.
    label_name: str | None = field(default=None, eq=False, repr=False)

    def __attrs_post_init__(self) -> None:
        _freeze(self, "columns")
        _freeze(self, "classes")

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The names of the columns."""
        return tuple([column.name for column in self.columns])

    @cached_property
    def _memo(self) -> dict[object, object]:
        return {}


def derived(schema: Schema[object], derive: Callable[[Schema[object]], T]) -> T:
    """Return `derive(schema)`, which is worked out once and is no part of the schema's value."""
    if derive not in (memo := schema._memo):
        memo[derive] = derive(schema)
    return cast(T, memo[derive])


def _freeze(value: object, name: str) -> None:
    # An attrs converter would cost a generic class its type parameter.
    if type(given := getattr(value, name)) is not tuple:
        object.__setattr__(value, name, tuple(given))
