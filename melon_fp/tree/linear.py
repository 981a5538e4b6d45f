"""A weighted sum of columns, which a multivariate split tests (section 4.5)."""

import math
from collections.abc import Hashable, Mapping
from typing import TypeAlias, TypeVar

from attrs import field, frozen

from melon_fp.arrays import Floats
from melon_fp.data.schema import Schema
from melon_fp.errors import TreeError
from melon_fp.frozen_map import FrozenMap

V = TypeVar("V", float, Floats)

# A numeric column, or an indicator: a column and one of its categories.
Term: TypeAlias = str | tuple[str, Hashable]


def _checked(coefficients: Mapping[str, float] | Mapping[Term, float]) -> Mapping[Term, float]:
    if not coefficients or not all(map(math.isfinite, coefficients.values())):
        raise TreeError(
            f"Linear needs a finite coefficient for at least one column; got {coefficients!r}."
        )
    for term in coefficients:
        if not isinstance(term[0] if isinstance(term, tuple) and len(term) == 2 else term, str):
            raise TreeError(f"A term is a column's name or a (name, category) pair; got {term!r}.")
    return FrozenMap({term: float(value) for term, value in coefficients.items()})


@frozen(repr=False)
class Linear:
    """The sum of each term times its coefficient, added in the order given.

    A term is a numeric column, or a (column, category) pair that is 1 for that category and 0 for
    any other. The sum is missing when any of its columns is.

    >>> Linear({"density": -0.8, ("texture", "clear"): 0.3}).columns
    ('density', 'texture')
    """

    coefficients: Mapping[Term, float] = field(converter=_checked)

    @property
    def columns(self) -> tuple[str, ...]:
        """The names of the columns that the terms read."""
        return tuple(dict.fromkeys(t if isinstance(t, str) else t[0] for t in self.coefficients))

    def __repr__(self) -> str:
        return f"Linear({self.coefficients!r})"


def value_of(linear: Linear, schema: Schema[object], cells: Mapping[str, V]) -> V:
    """Return the sum for one row or for many. Growth and prediction both round as this does."""
    total, *products = (
        term_value(term, schema, cells) * factor for term, factor in linear.coefficients.items()
    )
    for product in products:  # Not `sum`, which compensates floats from Python 3.12 on.
        total = total + product
    return total


def term_value(term: Term, schema: Schema[object], cells: Mapping[str, V]) -> V:
    """Return a term before its coefficient, from encoded cells by column."""
    if isinstance(term, str):
        return cells[term]
    name, category = term
    code = schema.columns[schema.names.index(name)].categories.index(category)
    indicator: V = 0.0 * cells[name] + (cells[name] == code)  # NaN, a gap, stays NaN.
    return indicator
