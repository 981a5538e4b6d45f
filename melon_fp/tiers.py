"""One source, two tiers: a kernel runs as plain Python until compiling it pays.

Importing numba takes longer than growing a small tree, so a process starts on the plain tier and
moves to the compiled one for good when a large job, or many small ones, use up the allowance. Both
tiers do the same arithmetic in the same order, so the move never shows in a result.
"""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from threading import Lock, current_thread, main_thread
from typing import Generic, Literal, ParamSpec, TypeAlias, TypeVar

import numpy as np

P = ParamSpec("P")
R = TypeVar("R")
Tier: TypeAlias = Literal["plain", "compiled"]

# Work is counted in cells visited, each a few microseconds of plain Python.
_PLAIN_ALLOWANCE = 40_000

_plain_work = 0
_forced: ContextVar[Tier | None] = ContextVar("tier", default=None)
_helpers: set[object] = set()
# Threads that reach a kernel together must share one compiled form, or each would compile its own.
_first_use = Lock()


def helper(function: Callable[P, R]) -> Callable[P, R]:
    """Mark a function that kernels call. It may not allocate arrays."""
    _helpers.add(function)
    return function


def compiled_as(stub: Callable[..., object]) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """Mark a helper that only the plain tier can run. Compiled kernels call `stub` in its place."""

    def mark(function: Callable[P, R]) -> Callable[P, R]:
        # numba compiles the attribute that `__numba__` names.
        vars(function).update(__numba__="stub", stub=stub)
        return helper(function)

    return mark


class Kernel(Generic[P, R]):
    """A loop over arrays, written in the part of Python that numba compiles."""

    _allocates = True

    def __init__(self, function: Callable[P, R]) -> None:
        self._function = function
        # Compiled code is silent about overflow, so the plain tier is too.
        self._plain = np.errstate(all="ignore")(function)
        self._compiled: Callable[P, R] | None = None
        self.__doc__ = function.__doc__

    def __getitem__(self, work: int | None) -> Callable[P, R]:
        """Return the kernel on the tier that suits this much work. `None` needs the plain one."""
        global _plain_work
        if work is None:
            return self._plain
        _plain_work += work
        tier = _forced.get() or ("plain" if _plain_work <= _PLAIN_ALLOWANCE else "compiled")
        if tier == "plain":
            return self._plain
        if self._compiled is None:
            with _first_use, _uninterrupted():
                from melon_fp.compiling import jit

                self._compiled = self._compiled or jit(self._function, _helpers, self._allocates)
        return self._compiled


class InPlaceKernel(Kernel[P, R]):
    """A kernel that allocates no array. Counting no references, it compiles and runs faster."""

    _allocates = False


@contextmanager
def forced(tier: Tier) -> Iterator[None]:
    """Run the kernels called inside the block on one tier, to compare or to debug them."""
    token = _forced.set(tier)
    try:
        yield
    finally:
        _forced.reset(token)


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Hold Ctrl-C back until the block ends. A half-imported numba could never be used again."""
    if current_thread() is not main_thread() or signal.getsignal(signal.SIGINT) is None:
        yield
        return
    held: list[int] = []
    handler = signal.signal(signal.SIGINT, lambda number, _: held.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
        if held:
            signal.raise_signal(signal.SIGINT)
