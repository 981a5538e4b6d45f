"""How a law is written."""

from collections.abc import Callable
from inspect import signature
from math import isclose
from typing import Concatenate, Generic, ParamSpec

from attrs import field, frozen

from melon_fp.errors import BrokenLawError
from melon_fp.laws.cases import Case
from melon_fp.strategies import Sample

# After our strategies, which explain how to get Hypothesis.
from hypothesis.strategies import SearchStrategy  # isort: skip

P = ParamSpec("P")

ROUNDING = 1e-9


@frozen(repr=False)
class Law(Generic[P]):
    """A function of a case and of the parts under test, with the cases that it speaks of."""

    test: Callable[Concatenate[Case, P], bool | None]
    cases: SearchStrategy[Case] = field(eq=False)
    gaps: bool
    numbers: bool

    @property
    def name(self) -> str:
        return self.test.__name__

    @property
    def statement(self) -> str:
        return " ".join((self.test.__doc__ or "").split())

    @property
    def parts(self) -> tuple[str, ...]:
        """The names of what it calls. The law is about the first."""
        return tuple(signature(self.test).parameters)[1:]

    def __call__(self, case: Case, /, *args: P.args, **kwargs: P.kwargs) -> None:
        verdict = self.test(case, *args, **kwargs)
        require(verdict is None or bool(verdict), "It is false for this table.")

    def __repr__(self) -> str:
        return f"<Law {self.name}: {self.statement}>"


def law(
    on: SearchStrategy[Case | Sample], *, gaps: bool = False, numbers: bool = False
) -> Callable[[Callable[Concatenate[Case, P], bool | None]], Law[P]]:
    """Make a law of a function that asserts or returns a truth. Its docstring states it.

    `gaps` and `numbers` mark it as one to leave out for code that does not handle them.

    >>> from melon_fp import gini
    >>> from melon_fp.strategies import samples
    >>> @law(samples())
    ... def gini_is_below_one(case, gini=gini):
    ...     '''The Gini value is less than 1.'''
    ...     return gini(case.labels) < 1
    >>> gini_is_below_one
    <Law gini_is_below_one: The Gini value is less than 1.>
    """
    cases = on.map(lambda drawn: drawn if isinstance(drawn, Case) else Case(drawn))
    return lambda test: Law(test, cases, gaps, numbers)


def require(truth: bool, otherwise: str) -> None:
    """Assert, also under `python -O`.

    >>> require(1 < 2, "One is not less than two.")
    """
    if not truth:
        raise BrokenLawError(otherwise)


def close(one: object, other: object) -> bool:
    """Compare floats up to rounding, and anything else exactly."""
    if isinstance(one, float) and isinstance(other, float):
        return isclose(one, other, rel_tol=ROUNDING, abs_tol=ROUNDING)
    return one == other


def require_close(what: str, found: float, expected: float) -> None:
    require(close(float(found), float(expected)), f"{what} is {found:.10g}, not {expected:.10g}.")


def require_within(what: str, found: float, low: float, high: float) -> None:
    inside = low - ROUNDING <= found <= high + ROUNDING
    require(inside, f"{what} is {found:.10g}, outside {low:.10g} to {high:.10g}.")
