"""A Dask cluster, on which whatever a lost worker held can be made again."""

import pickle
import sys
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from importlib import import_module
from typing import Any, Generic, Protocol, TypeAlias, TypeVar

from attrs import frozen

T = TypeVar("T")


class DaskClient(Protocol):
    """A Dask client, which is no `Executor` but has one."""

    def get_executor(self) -> Executor: ...


Workers: TypeAlias = Executor | DaskClient


@frozen(eq=False)
class Sized(Generic[T]):
    """A value that tells Dask its size, so that tasks go to it and it can be spilled to disk."""

    value: T

    def __sizeof__(self) -> int:
        arrays: list[pickle.PickleBuffer] = []
        rest = pickled(self.value, arrays.append)
        return len(rest) + sum(memoryview(array).nbytes for array in arrays)


def pickled(value: object, keep: Callable[[pickle.PickleBuffer], None] | None = None) -> bytes:
    """Return a value as bytes, which Dask neither searches for tasks nor pickles again."""
    return bytes(import_module("cloudpickle").dumps(value, 5, keep))  # Dask depends on it.


def _opened(data: bytes) -> Sized[object]:
    return Sized(pickle.loads(data))


def dask_client(executor: object) -> Any:
    """Return the Dask client that an executor is or belongs to, or None."""
    client, dask = getattr(executor, "_client", executor), sys.modules.get("distributed")
    return client if dask and isinstance(client, dask.Client) else None


def task_options(executor: object) -> dict[str, Any]:
    """Return what `get_executor` was told, such as which workers to use."""
    return {**getattr(executor, "_kwargs", {}), "pure": False}


def send(value: object, executor: object) -> Any:
    """Return the future of a `Sized` value. The scheduler keeps a copy, as `scatter` would not."""
    with large_tasks():
        return dask_client(executor).submit(_opened, pickled(value), **task_options(executor))


@contextmanager
def large_tasks() -> Iterator[None]:
    """Keep Dask from advising to scatter, which would lose the data with its worker."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        yield


@contextmanager
def releasing(futures: list[Any]) -> Iterator[list[Any]]:
    """Release a growing list of futures on the way out, which stops those that have not begun.

    `Client.cancel` breaks the connection if a task that depends on one was released before.
    """
    try:
        yield futures
    finally:
        for future in futures:
            future.release()
