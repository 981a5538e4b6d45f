"""One source, two tiers: a kernel runs as plain Python until compiling it pays.

Importing numba takes longer than growing a small tree, and compiling far longer. So a process runs
kernels plain until that has cost about as much as loading them, or as compiling if they are not on
disk, and then moves on for good. Both tiers do the same arithmetic in the same order, so the move
never shows in a result.
"""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from threading import Lock, current_thread, main_thread
from typing import Generic, Literal, ParamSpec, TypeAlias, TypeVar

import numpy as np

from melon_fp.collector import uncollected

P = ParamSpec("P")
R = TypeVar("R")
Tier: TypeAlias = Literal["plain", "compiled"]

# Work is counted in cells visited, each a few microseconds of plain Python.
_COST_OF_LOADING, _COST_OF_COMPILING = 40_000, 1_500_000
# A call is seldom the last: a tree has about so many levels.
_CALLS_TO_COME = 10

_work_done = 0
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
        self._is_cached = False
        self.__doc__ = function.__doc__

    def __getitem__(self, work: int | None) -> Callable[P, R]:
        """Return the kernel on the tier that suits this much work. `None` needs the plain one."""
        global _work_done
        if work is None:
            return self._plain
        _work_done += work
        if (tier := _forced.get()) == "plain" or (not tier and _work_done <= _COST_OF_LOADING):
            return self._plain
        if self._compiled is None:
            with _first_use, _uninterrupted(), uncollected():
                from melon_fp.compiling import is_cached, jit

                if self._compiled is None:
                    compiled = jit(self._function, _helpers, self._allocates)
                    self._is_cached, self._compiled = is_cached(compiled), compiled
        pays = tier or self._is_cached or expect(_CALLS_TO_COME * work)
        return self._compiled if pays else self._plain


def expect(work: int) -> bool:
    """Say whether compiling pays with so much work to come. If so, it pays from now on."""
    global _work_done
    if pays := _work_done + work > _COST_OF_COMPILING:
        _work_done += work
    return pays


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
