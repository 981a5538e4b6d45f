"""A weighted sum of numeric columns, which a multivariate split tests (section 4.5)."""

import math
from collections.abc import Mapping

from attrs import field, frozen

from melon_fp.errors import TreeError
from melon_fp.frozen_map import FrozenMap


def _checked(coefficients: Mapping[str, float]) -> Mapping[str, float]:
    if not coefficients or not all(map(math.isfinite, coefficients.values())):
        raise TreeError(
            f"Linear needs a finite coefficient for at least one column; got {coefficients!r}."
        )
    return FrozenMap({name: float(value) for name, value in coefficients.items()})


@frozen(repr=False)
class Linear:
    """The sum of each column times its coefficient, added in the order given.

    It is missing when any of its columns is.

    >>> Linear({"density": -0.8, "sugar": -0.044}).coefficients["density"]
    -0.8
    """

    coefficients: Mapping[str, float] = field(converter=_checked)

    def __repr__(self) -> str:
        return f"Linear({self.coefficients!r})"
