"""What options may be, and whether an optional dependency is there."""

import math
from collections.abc import Callable, Iterable
from importlib.util import find_spec
from numbers import Integral, Real
from typing import Any, TypeGuard

from attrs import frozen

from melon_fp.errors import MissingExtraError, OptionError


@frozen
class Allowed:
    """The values that an option may have. It is also an attrs validator."""

    wording: str
    allows: Callable[[Any], object]

    def check(self, **options: object) -> None:
        """Refuse the first of the options that is not allowed."""
        for name, value in options.items():
            if not self.allows(value):
                raise OptionError(f"{name} must be {self.wording}; got {value!r}.")

    def __call__(self, _: object, attribute: Any, value: Any) -> None:
        self.check(**{attribute.name: value})

    def __or__(self, other: "Allowed") -> "Allowed":
        wording = f"{self.wording}, or {other.wording}"
        return Allowed(wording, lambda value: self.allows(value) or other.allows(value))


def is_finite(value: object) -> TypeGuard[float]:
    """Say whether a value is a finite number."""
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)


def whole(least: int) -> Allowed:
    """Allow whole numbers from `least` up."""
    return Allowed(
        f"a whole number from {least} up",
        lambda value: (
            type(value) is not bool and isinstance(value, Integral) and int(value) >= least
        ),
    )


def between(least: float, most: float) -> Allowed:
    """Allow numbers from `least` to `most`."""
    return Allowed(
        f"a number from {least} " + (f"to {most}" if most < math.inf else "up"),
        lambda value: (
            (is_finite(value) or (isinstance(value, float) and value > 0))
            and least <= value <= most
        ),
    )


def one_of(choices: Iterable[str | None]) -> Allowed:
    """Allow some names."""
    names = tuple(choices)
    wording = "one of " * (len(names) > 1) + ", ".join(map(repr, names))
    return Allowed(wording, lambda value: isinstance(value, str | None) and value in names)


NONE = one_of([None])
FLAG = Allowed("True or False", lambda value: isinstance(value, bool))
AMOUNT = Allowed("a finite number from 0 up", lambda value: is_finite(value) and value >= 0)
SHARE = Allowed("a share above 0 and up to 1.0", lambda value: is_finite(value) and 0 < value <= 1)
PROPER_SHARE = Allowed(
    "a number above 0 and below 1", lambda value: is_finite(value) and 0 < value < 1
)


def check_extra(extra: str, *modules: str) -> None:
    """Say how to install an extra if one of its modules is absent."""
    for module in modules:
        if find_spec(module) is None:
            raise MissingExtraError(
                f"This needs {module}, from the extra melon_fp[{extra}]. "
                f'In a clone of melon_fp, run: pip install ".[{extra}]"',
                name=module,
            )
