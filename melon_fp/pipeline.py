"""Pipelines: a value passed through steps, with the types followed from first to last."""

from collections.abc import Callable
from copy import copy
from functools import partial
from inspect import Parameter, Signature, signature
from typing import Concatenate, Generic, ParamSpec, TypeAlias, TypeVar, cast, overload

import numpy as np
from attrs import field, frozen

from melon_fp.data.schema import Y
from melon_fp.data.values import show
from melon_fp.errors import OptionError
from melon_fp.tree.nodes import Tree

P = ParamSpec("P")
A = TypeVar("A")
B = TypeVar("B")
C = TypeVar("C")
D = TypeVar("D")
E = TypeVar("E")
F = TypeVar("F")
G = TypeVar("G")

_Make: TypeAlias = Callable[[A], Tree[Y]]
_Edit: TypeAlias = Callable[[Tree[Y]], Tree[Y]]
_Read: TypeAlias = Callable[[Tree[Y]], B]


def _comparable(value: object) -> object:
    """Return arguments with lists for arrays, whose `==` gives no single answer."""
    if isinstance(value, dict):
        return {key: _comparable(each) for key, each in value.items()}
    if isinstance(value, tuple):
        return tuple(map(_comparable, value))
    return value.tolist() if isinstance(value, np.ndarray) else value


@frozen(repr=False)
class _Step(Generic[B]):
    """A call that waits for its subject. Unlike a closure, it pickles, compares and hashes."""

    _function: Callable[..., B]
    # They take no part in the hash, since a dict or a list has none.
    _arguments: tuple[object, ...] = field(eq=_comparable, hash=False)
    _options: dict[str, object] = field(eq=_comparable, hash=False)

    def __call__(self, subject: object, /, **more: object) -> B:
        return self._function(
            subject, *map(_copied, self._arguments), **_copied(self._options) | more
        )

    @property
    def __signature__(self) -> Signature:
        """The subject and the options that are still open, which `tune` checks a grid against."""
        rest = signature(partial(self._function, None, *self._arguments, **self._options))
        return Signature([Parameter("_", Parameter.POSITIONAL_ONLY), *rest.parameters.values()])

    def __repr__(self) -> str:
        name = getattr(self._function, "__name__", None) or repr(self._function)
        options = (f"{option}={value!r}" for option, value in sorted(self._options.items()))
        return f"step({', '.join((name, *map(repr, self._arguments), *options))})"


# The result is declared a plain callable: only that can stay generic in the label type.
def step(
    function: Callable[Concatenate[A, P], B], /, *arguments: P.args, **options: P.kwargs
) -> Callable[[A], B]:
    """Return `function` with every argument given but the first, which comes later.

    A step keeps its own copy of a dict, list, set or array. It hashes, and it pickles whenever its
    function and arguments do.

    >>> from melon_fp import CART, grow
    >>> step(grow, CART(max_depth=3), threads=1)
    step(grow, CART(max_depth=3), threads=1)
    >>> step(round, 2)(3.14159)
    3.14
    """
    _check_callable(function, "The first argument of step")
    return _Step[B](function, tuple(map(_copied, arguments)), _copied(options))


def _copied(value: A) -> A:
    """Copy the containers among arguments, but not the items of a list, which may be many."""
    if isinstance(value, dict) and type(value) is dict:
        return cast(A, {key: _copied(each) for key, each in value.items()})
    return copy(value) if isinstance(value, dict | list | set | np.ndarray) else value


# mypy cannot carry a generic union from one step to the next, so the trees are spelled out.
@overload
def pipe(subject: A, b: _Make[A, Y], c: _Read[Y, B], /) -> B: ...
@overload
def pipe(subject: A, b: _Make[A, Y], c: _Edit[Y], d: _Read[Y, B], /) -> B: ...
@overload
def pipe(subject: A, b: _Make[A, Y], c: _Edit[Y], d: _Edit[Y], e: _Read[Y, B], /) -> B: ...
@overload
def pipe(
    subject: A, b: _Make[A, Y], c: _Edit[Y], d: _Edit[Y], e: _Edit[Y], f: _Read[Y, B], /
) -> B: ...
@overload
def pipe(
    subject: A,
    b: _Make[A, Y],
    c: _Edit[Y],
    d: _Edit[Y],
    e: _Edit[Y],
    f: _Edit[Y],
    g: _Read[Y, B],
    /,
) -> B: ...
@overload
def pipe(subject: A, b: _Make[A, Y], c: _Read[Y, B], d: Callable[[B], C], /) -> C: ...
@overload
def pipe(subject: A, b: _Make[A, Y], c: _Edit[Y], d: _Read[Y, B], e: Callable[[B], C], /) -> C: ...
@overload
def pipe(
    subject: A, b: _Make[A, Y], c: _Edit[Y], d: _Edit[Y], e: _Read[Y, B], f: Callable[[B], C], /
) -> C: ...
@overload
def pipe(
    subject: A,
    b: _Make[A, Y],
    c: _Edit[Y],
    d: _Edit[Y],
    e: _Edit[Y],
    f: _Read[Y, B],
    g: Callable[[B], C],
    /,
) -> C: ...
@overload
def pipe(subject: A, /) -> A: ...
@overload
def pipe(subject: A, b: Callable[[A], B], /) -> B: ...
@overload
def pipe(subject: A, b: Callable[[A], B], c: Callable[[B], C], /) -> C: ...
@overload
def pipe(subject: A, b: Callable[[A], B], c: Callable[[B], C], d: Callable[[C], D], /) -> D: ...
@overload
def pipe(
    subject: A,
    b: Callable[[A], B],
    c: Callable[[B], C],
    d: Callable[[C], D],
    e: Callable[[D], E],
    /,
) -> E: ...
@overload
def pipe(
    subject: A,
    b: Callable[[A], B],
    c: Callable[[B], C],
    d: Callable[[C], D],
    e: Callable[[D], E],
    f: Callable[[E], F],
    /,
) -> F: ...
@overload
def pipe(
    subject: A,
    b: Callable[[A], B],
    c: Callable[[B], C],
    d: Callable[[C], D],
    e: Callable[[D], E],
    f: Callable[[E], F],
    g: Callable[[F], G],
    /,
) -> G: ...
def pipe(subject: object, /, *steps: Callable[..., object]) -> object:
    """Pass `subject` to the first step, its result to the second, and so on.

    Type checkers follow up to six steps. For more, pipe the result again.

    >>> from melon_fp import ID3, accuracy, datasets, grow, post_prune
    >>> train, held = datasets.watermelon_split()
    >>> pipe(train, step(grow, ID3()), step(post_prune, held), step(accuracy, held)) == 5 / 7
    True
    """
    for place, function in enumerate(steps, 1):
        _check_callable(function, f"Step {place} of the pipe")
    for function in steps:
        subject = function(subject)
    return subject


def _check_callable(function: object, title: str) -> None:
    if not callable(function):
        raise OptionError(
            f"{title} is {show(function)}, which is not a function. "
            "Give the function and its other arguments, as in step(grow, CART())."
        )
