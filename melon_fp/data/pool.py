"""Array work on threads, with results and errors in the order of a plain loop."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import islice
from typing import TypeVar

from melon_fp.tiers import thread_count, threads_for

T = TypeVar("T")
R = TypeVar("R")

# The steps between NumPy's calls hold the interpreter lock, so many threads would only queue.
_MOST_THREADS = 4
# Results that wait take fresh memory, which costs more than reusing that of earlier ones.
_AHEAD_PER_THREAD = 4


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
        calls = (pool.submit(function, item).result for item in items)
        yield _ahead(calls, _AHEAD_PER_THREAD * threads)
    finally:
        pool.shutdown(cancel_futures=True)


def _ahead(items: Iterator[T], lead: int) -> Iterator[T]:
    """Yield the items, each once `lead` more have been drawn."""
    waiting = deque(islice(items, lead))
    while waiting:
        waiting.extend(islice(items, 1))
        yield waiting.popleft()
