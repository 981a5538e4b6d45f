"""One source, two tiers: a kernel runs as plain Python until compiling it pays.

Importing numba takes longer than growing a small tree, so a process starts on the plain tier and
moves to the compiled one for good when a large job, or many small ones, use up the allowance. Both
tiers do the same arithmetic in the same order, so the move never shows in a result.
"""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from functools import cache, partial
from pathlib import Path
from threading import Lock
from types import FunctionType
from typing import Generic, Literal, ParamSpec, TypeAlias, TypeVar, cast
from zlib import crc32

import numpy as np

from melon_fp.errors import OptionError

P = ParamSpec("P")
R = TypeVar("R")
T = TypeVar("T")
Tier: TypeAlias = Literal["plain", "compiled"]

# Work is counted in cells visited, each a few microseconds of plain Python.
_PLAIN_ALLOWANCE = 40_000
_WORK_PER_THREAD = 100_000

_plain_work = 0
_forced: ContextVar[Tier | None] = ContextVar("tier", default=None)
_helpers: set[object] = set()
# Threads that reach a kernel together must share one compiled form, or each would compile its own.
_first_use = Lock()


def helper(function: Callable[P, R]) -> Callable[P, R]:
    """Mark a function that kernels call. It may not allocate arrays."""
    _helpers.add(function)
    return function


class Kernel(Generic[P, R]):
    """A loop over arrays, written in the part of Python that numba compiles."""

    _allocates = True

    def __init__(self, function: Callable[P, R]) -> None:
        self._function = function
        # Compiled code is silent about overflow, so the plain tier is too.
        self._plain = np.errstate(all="ignore")(function)
        self._compiled: Callable[P, R] | None = None
        self.__doc__ = function.__doc__

    def __getitem__(self, work: int) -> Callable[P, R]:
        """Return the kernel on the tier that suits a call of this much work."""
        global _plain_work
        _plain_work += work
        tier = _forced.get() or ("plain" if _plain_work <= _PLAIN_ALLOWANCE else "compiled")
        if tier == "plain":
            return self._plain
        if self._compiled is None:
            with _first_use:
                self._compiled = self._compiled or _compile(self._function, self._allocates)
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


def thread_count(threads: int | None) -> int:
    """Return the threads that a job may use: all the cores it may run on for `None`."""
    if threads is None:
        return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    if isinstance(threads, bool) or not isinstance(threads, int | np.integer) or threads < 1:
        raise OptionError(f"threads must be a whole number from 1 up, or None; got {threads!r}.")
    return int(threads)


def threads_for(work: int, threads: int) -> int:
    """Return how many of `threads` this much work can keep busy."""
    return max(1, min(threads, work // _WORK_PER_THREAD))


def in_threads(worker: Callable[[Iterator[T]], object], parts: Sequence[T], threads: int) -> None:
    """Run `worker` in each thread on the parts, which go in order to whichever is free first."""
    if threads == 1:
        worker(iter(parts))
        return
    from concurrent.futures import ThreadPoolExecutor
    from queue import SimpleQueue

    queue: SimpleQueue[T | None] = SimpleQueue()
    for part in (*parts, *[None] * threads):
        queue.put(part)
    turns = [cast("Iterator[T]", iter(queue.get, None)) for _ in range(threads)]
    # A pool that outlived the call would be broken in a forked child.
    with ThreadPoolExecutor(threads - 1) as pool:
        others = [pool.submit(copy_context().run, worker, turn) for turn in turns[1:]]
        worker(turns[0])
        for other in others:
            other.result()


def _compile(kernel: Callable[P, R], allocates: bool) -> Callable[P, R]:
    from numba import njit

    function = cast(FunctionType, kernel)
    helpers = _helpers_of(function)
    for each in helpers:
        _register(each)
    # numba's disk cache sees edits only to the kernel's own file: name it after its helpers' too.
    files = sorted({each.__code__.co_filename for each in helpers})
    checksum = crc32(b"".join(Path(file).read_bytes() for file in files))
    renamed = FunctionType(function.__code__, function.__globals__)
    renamed.__qualname__ = f"{function.__name__}_{checksum:08x}"
    compiler = partial(
        cast("Callable[..., Callable[[object], Callable[P, R]]]", njit),
        nogil=True,
        error_model="numpy",
        no_cfunc_wrapper=True,
        _nrt=allocates,
    )
    try:
        return compiler(cache=True)(renamed)
    except RuntimeError:  # No folder can hold the cache.
        return compiler()(renamed)


def _helpers_of(function: FunctionType) -> list[FunctionType]:
    """Return the helpers that a function calls, directly or through others."""
    found = [function]
    for caller in found:
        named = map(caller.__globals__.get, caller.__code__.co_names)
        callees = [each for each in named if isinstance(each, FunctionType) and each in _helpers]
        found += [each for each in callees if each not in found]
    return found[1:]


@cache
def _register(function: FunctionType) -> None:
    """Make a helper callable from compiled code."""
    from numba.extending import register_jitable

    # Without numba's runtime, passing arrays costs no reference counting.
    register = cast("Callable[..., Callable[[object], object]]", register_jitable)
    register(_nrt=False, error_model="numpy", forceinline=True)(function)
