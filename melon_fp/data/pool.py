"""Array work on threads, with results and errors in the order of a plain loop."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import TypeVar

from melon_fp.tiers import thread_count, threads_for

T = TypeVar("T")
R = TypeVar("R")

# The steps between NumPy's calls hold the interpreter lock, so many threads would only queue.
_MOST_THREADS = 4


@contextmanager
def mapping(
    function: Callable[[T], R], items: Sequence[T], *, work: int
) -> Iterator[Iterator[Callable[[], R]]]:
    """Give, for each item, a call that returns its result. Only such a call raises its error."""
    threads = threads_for(work, min(thread_count(None), _MOST_THREADS))
    if threads == 1:
        yield (partial(function, item) for item in items)
        return
    from concurrent.futures import ThreadPoolExecutor

    pool = ThreadPoolExecutor(threads)
    try:
        waiting = deque(pool.submit(function, item) for item in items)
        yield (waiting.popleft().result for _ in items)
    finally:
        pool.shutdown(cancel_futures=True)
