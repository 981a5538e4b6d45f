"""Many independent jobs: in order, on any executor, with progress where someone is watching."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future
from contextlib import ExitStack, contextmanager
from typing import Any, Generic, TypeVar, cast

from attrs import frozen

from melon_fp.data.mismatch import inside_a_fold
from melon_fp.data.table import Table
from melon_fp.data.values import show
from melon_fp.errors import OptionError
from melon_fp.evaluation.cluster import Sized, Workers, dask_client, send
from melon_fp.parallel import results_of
from melon_fp.progress import counted

T = TypeVar("T")

# A waiting job holds its fold's rows, so not all are handed out at once.
_MOST_WAITING = max(64, 2 * (os.cpu_count() or 1))


@frozen(eq=False)
class OnTable(Generic[T]):
    """A job on a table that other jobs use too. A Dask worker receives that table only once."""

    work: Callable[[Table[Any]], T]
    table: Table[object]

    def __call__(self) -> T:
        return self.work(self.table)


def run_all(
    jobs: Iterable[Callable[[], T]], count: int, title: str, executor: Workers | None
) -> list[T]:
    """Return the results of `count` jobs. An error or Ctrl-C cancels those not yet started."""
    with running(jobs, executor) as results:
        return list(with_progress(results, count, title))


@contextmanager
def running(jobs: Iterable[Callable[[], T]], executor: Workers | None) -> Iterator[Iterator[T]]:
    """Give the jobs' results in order, with a bounded number of them waiting."""
    with ExitStack() as stack:
        submit = None if executor is None else _submitter(executor, stack)
        yield map(_run, stack.enter_context(results_of(jobs, submit, _MOST_WAITING)))


def _run(job: Callable[..., T], *arguments: object) -> T:
    token = inside_a_fold.set(True)
    try:
        return job(*arguments)
    finally:
        inside_a_fold.reset(token)


def _run_on(work: Callable[[Table[object]], T], table: Sized[Table[object]]) -> T:
    return _run(work, table.value)


def _submitter(executor: Workers, stack: ExitStack) -> Callable[[Callable[[], T]], Future[T]]:
    if isinstance(executor, type) or not hasattr(executor, "submit"):
        raise OptionError(
            f"executor must be an Executor, such as ThreadPoolExecutor(); got {show(executor)}."
        )
    client, sent = dask_client(executor), dict[int, tuple[Any, object]]()
    is_client = client is not None and not hasattr(executor, "_client")
    pool = cast(Executor, client.get_executor() if is_client else executor)

    def submit(job: Callable[[], T]) -> Future[T]:
        if client is None or not isinstance(job, OnTable):
            return pool.submit(_run, job)
        if id(job.table) not in sent:
            handle = send(job.table, pool)
            stack.callback(handle.release)
            sent[id(job.table)] = handle, job.table  # While it lives, its id is its own.
        return pool.submit(_run_on, job.work, sent[id(job.table)][0])

    return submit


def check_portable(functions: Iterable[object], executor: Workers | None) -> None:
    """Refuse functions that a pool of processes could not receive."""
    if executor is None:
        return
    import pickle
    from concurrent.futures import ProcessPoolExecutor

    try:
        pickle.dumps(list(functions) if isinstance(executor, ProcessPoolExecutor) else None)
    except (pickle.PicklingError, AttributeError, TypeError) as error:
        raise OptionError(
            f"A learner or metric cannot be sent to another process: {error}. "
            "Use step, partial or a function at the top of a module, or use threads."
        ) from error


def with_progress(results: Iterator[T], count: int, title: str) -> Iterator[T]:
    """Yield the `count` results, with a bar unless they are a part of some larger job."""
    return results if inside_a_fold.get() else counted(results, count, title)
