"""Many independent jobs: in order, on any executor, with progress where someone is watching."""

import os
import sys
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Executor, Future
from contextlib import closing
from contextvars import ContextVar
from typing import Any, Generic, TypeVar

from attrs import frozen

from melon_fp.data.table import Table
from melon_fp.data.values import show
from melon_fp.errors import OptionError
from melon_fp.evaluation.progress import collect

T = TypeVar("T")

# A waiting job holds its fold's rows, so not all are handed out at once.
_MOST_WAITING = max(64, 2 * (os.cpu_count() or 1))

_inside_a_job: ContextVar[bool] = ContextVar("inside_a_job", default=False)


@frozen(eq=False)
class OnTable(Generic[T]):
    """A job on a table that other jobs use too. A Dask worker receives that table only once."""

    work: Callable[[Table[Any]], T]
    table: Table[object]

    def __call__(self) -> T:
        return self.work(self.table)


def dask_client(executor: object) -> Any:
    """Return the Dask client that an executor is or belongs to, or None."""
    client, dask = getattr(executor, "_client", executor), sys.modules.get("distributed")
    return client if dask and isinstance(client, dask.Client) else None


def run_all(
    jobs: Iterable[Callable[[], T]], count: int, title: str, executor: Executor | None
) -> list[T]:
    """Return the results of `count` jobs. An error or Ctrl-C cancels those not yet started."""
    results = (_run(job) for job in jobs) if executor is None else _handed_out(jobs, executor)
    with closing(results):
        return list(results) if _inside_a_job.get() else collect(results, count, title)


def _run(job: Callable[..., T], *arguments: object) -> T:
    token = _inside_a_job.set(True)
    try:
        return job(*arguments)
    finally:
        _inside_a_job.reset(token)


def _handed_out(jobs: Iterable[Callable[[], T]], executor: Executor) -> Generator[T, None, None]:
    if isinstance(executor, type) or not hasattr(executor, "submit"):
        raise OptionError(
            f"executor must be an Executor, such as ThreadPoolExecutor(); got {show(executor)}."
        )
    waiting: deque[Future[T]] = deque()
    client, sent = dask_client(executor), dict[int, tuple[object, object]]()
    if client is not None and not hasattr(executor, "_client"):
        executor = client.get_executor()

    def submit(job: Callable[[], T]) -> Future[T]:
        if client is None or not isinstance(job, OnTable):
            return executor.submit(_run, job)
        if id(job.table) not in sent:
            [handle] = client.scatter([job.table], broadcast=True, hash=False)
            sent[id(job.table)] = handle, job.table  # While it lives, its id is its own.
        return executor.submit(_run, job.work, sent[id(job.table)][0])

    try:
        for job in jobs:
            waiting.append(submit(job))
            if len(waiting) >= _MOST_WAITING:
                yield waiting[0].result()
                waiting.popleft()
        for future in waiting:
            yield future.result()
    finally:
        for future in waiting:
            future.cancel()


def check_portable(functions: Iterable[object], executor: Executor | None) -> None:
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
