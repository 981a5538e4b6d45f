"""How a law is written."""

from collections.abc import Callable
from inspect import isasyncgenfunction, iscoroutinefunction, isgeneratorfunction, signature
from math import isclose
from numbers import Real
from random import Random
from typing import Concatenate, Generic, ParamSpec

import numpy as np
from attrs import field, frozen

from melon_fp.checks import AMOUNT
from melon_fp.errors import BrokenLawError, OptionError
from melon_fp.laws.cases import Case
from melon_fp.strategies import Sample

# After our strategies, which explain how to get Hypothesis.
# isort: split
from hypothesis.errors import UnsatisfiedAssumption
from hypothesis.strategies import SearchStrategy, integers

P = ParamSpec("P")

ROUNDING = 1e-9


@frozen(repr=False)
class Law(Generic[P]):
    """A function of a case and of the parts under test, with the cases that it speaks of."""

    test: Callable[Concatenate[Case, P], bool | None]
    cases: SearchStrategy[Case] = field(eq=False)
    gaps: bool
    numbers: bool
    rounding: bool = False
    zh: str = ""
    effort: float = field(default=1, validator=AMOUNT)
    draw: Callable[[Random], Case] | None = field(default=None, eq=False)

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
        self.accept(self.test(case, *args, **kwargs))

    def accept(self, verdict: object) -> None:
        """Raise unless what the test returned is true, or is `None`."""
        if not isinstance(verdict, Real | np.bool_ | None):  # A tuple or generator is always true.
            raise OptionError(f"The law {self.name} must assert or return a truth: {verdict!r}.")
        require(verdict is None or bool(verdict), "It is false for this table.", "对此表不成立。")

    def __repr__(self) -> str:
        return f"<Law {self.name}: {self.statement}>"


def law(
    on: SearchStrategy[Case | Sample] | Callable[[Random], Case | Sample],
    *,
    gaps: bool = False,
    numbers: bool = False,
    rounding: bool = False,
    zh: str = "",
    effort: float = 1,
) -> Callable[[Callable[Concatenate[Case, P], bool | None]], Law[P]]:
    """Make a law of a function that asserts or returns a truth. Its docstring states it.

    `on` is a strategy, or a function that makes a case from a `Random`, which is much quicker.
    `gaps` and `numbers` mark it as one to leave out for code that does not handle them, and
    `rounding` as one about the last bit of a float. `effort` multiplies the number of cases.

    >>> from melon_fp import gini
    >>> from melon_fp.strategies import samples
    >>> @law(samples())
    ... def gini_is_below_one(case, gini=gini):
    ...     '''The Gini value is less than 1.'''
    ...     return gini(case.labels) < 1
    >>> gini_is_below_one
    <Law gini_is_below_one: The Gini value is less than 1.>
    """
    if isinstance(on, SearchStrategy):
        cases, draw = on.map(_as_case), None
    elif callable(on):

        def draw(luck: Random) -> Case:
            return _as_case(on(luck))

        cases = integers(0, 2**32).map(Random).map(draw)
    else:
        raise OptionError(f"A law needs a strategy, or a function of a Random; got {on!r}.")

    def stated(test: Callable[Concatenate[Case, P], bool | None]) -> Law[P]:
        if isgeneratorfunction(test) or iscoroutinefunction(test) or isasyncgenfunction(test):
            raise OptionError(f"The law {test.__name__} would never run. Drop yield and async.")
        return Law(test, cases, gaps, numbers, rounding, zh, effort, draw)

    return stated


def general_law(
    on: SearchStrategy[Case | Sample], *, zh: str
) -> Callable[[Callable[Concatenate[Case, P], bool | None]], Law[P]]:
    """Do as `law` does, for cases that have both gaps and numbers."""
    return law(on, gaps=True, numbers=True, zh=zh)


def _as_case(drawn: Case | Sample) -> Case:
    if not isinstance(drawn, Case | Sample):
        raise OptionError(f"A law is tried on a Case or a Sample; got {drawn!r}.")
    return drawn if isinstance(drawn, Case) else Case(drawn)


def given(condition: object) -> None:
    """Skip a case that is outside a law's premise.

    >>> given(1 < 2)
    """
    if not condition:
        raise UnsatisfiedAssumption


def require(truth: bool, otherwise: str, zh: str = "") -> None:
    """Assert, also under `python -O`. `zh` gives the reason in Chinese.

    >>> require(1 < 2, "One is not less than two.")
    """
    if not truth:
        raise BrokenLawError(otherwise, zh)


def close(one: object, other: object) -> bool:
    """Compare floats up to rounding, and anything else exactly."""
    if isinstance(one, float) and isinstance(other, float):
        return isclose(one, other, rel_tol=ROUNDING, abs_tol=ROUNDING)
    return one == other


def require_close(what: str, found: float, expected: float, zh: str = "") -> None:
    require(
        close(float(found), float(expected)),
        f"{what} is {found:.10g}, not {expected:.10g}.",
        f"{zh or what}为 {found:.10g}，应为 {expected:.10g}。",
    )


def require_within(what: str, found: float, low: float, high: float, zh: str = "") -> None:
    require(
        low - ROUNDING <= found <= high + ROUNDING,
        f"{what} is {found:.10g}, outside {low:.10g} to {high:.10g}.",
        f"{zh or what}为 {found:.10g}，不在 {low:.10g} 到 {high:.10g} 之间。",
    )
