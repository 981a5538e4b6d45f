"""The one pool of jobs: results and errors come in the order of a plain loop."""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from contextvars import copy_context
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, TypeVar

from melon_fp.checks import NONE, whole

if TYPE_CHECKING:  # Importing it would slow the start of every script.
    from concurrent.futures import Executor, Future

T = TypeVar("T")
R = TypeVar("R")

_WORK_PER_THREAD = 100_000
_THREADS = whole(1) | NONE


def thread_count(threads: int | None) -> int:
    """Return the threads that a job may use: all the cores it may run on for `None`."""
    _THREADS.check(threads=threads)
    if threads is None:
        return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    return int(threads)


def threads_for(work: int, threads: int) -> int:
    """Return how many of `threads` this much work can keep busy."""
    return max(1, min(threads, work // _WORK_PER_THREAD))


@contextmanager
def thread_pool(threads: int) -> Iterator["Executor | None"]:
    """Give a pool, or None for one thread. One that outlived the call would break after a fork."""
    if threads == 1:
        yield None
        return
    from concurrent.futures import ThreadPoolExecutor

    context = copy_context()
    with ThreadPoolExecutor(threads, "", lambda: [v.set(x) for v, x in context.items()]) as pool:
        yield pool


@contextmanager
def results_of(
    jobs: Iterable[Callable[[], T]],
    submit: Callable[[Callable[[], T]], "Future[T]"] | None,
    ahead: int,
) -> Iterator[Iterator[Callable[[], T]]]:
    """Give for each job a call that returns its result or raises its error.

    At most `ahead` jobs wait at a time. Leaving the block cancels those that have not started.
    """
    waiting: deque[Future[T]] = deque()

    def calls(futures: Iterator["Future[T]"]) -> Iterator[Callable[[], T]]:
        waiting.extend(islice(futures, ahead))
        while waiting:
            yield waiting[0].result
            waiting.popleft()
            waiting.extend(islice(futures, 1))

    try:
        yield iter(jobs) if submit is None else calls(map(submit, jobs))
    finally:
        for future in waiting:
            future.cancel()


@contextmanager
def threaded(jobs: Iterable[Callable[[], T]], threads: int) -> Iterator[Iterator[Callable[[], T]]]:
    """Do as `results_of` does, on threads of our own."""
    with (
        thread_pool(threads) as pool,
        results_of(jobs, pool.submit if pool else None, 4 * threads) as calls,
    ):
        yield calls


def in_threads(worker: Callable[[Iterator[T]], object], parts: Sequence[T], threads: int) -> None:
    """Run `worker` in each thread on the parts, which go in order to whichever is free first."""
    work = partial(worker, iter(parts))
    if threads == 1:
        work()
        return
    with threaded([work] * threads, threads) as calls:
        for call in calls:
            call()


def mapping(
    function: Callable[[T], R], items: Iterable[T], *, work: int
) -> AbstractContextManager[Iterator[Callable[[], R]]]:
    """Map array work over a few threads. Between NumPy's calls, more would only queue."""
    threads = threads_for(work, min(thread_count(None), 4))
    return threaded((partial(function, item) for item in items), threads)
