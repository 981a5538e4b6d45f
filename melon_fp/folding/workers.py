"""Parts held where they are worked on, and folds over them."""

import pickle
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial, reduce
from importlib import import_module
from itertools import accumulate
from typing import Any, Generic, TypeVar

from attrs import frozen
from toolz import partition_all

from melon_fp.errors import DataError
from melon_fp.evaluation.cluster import (
    Sized,
    Workers,
    dask_client,
    large_tasks,
    pickled,
    releasing,
    send,
    task_options,
)
from melon_fp.evaluation.running import run_all, running, with_progress

P = TypeVar("P")  # A part.
L = TypeVar("L")  # A part, loaded.
A = TypeVar("A")  # An answer about some parts.

_MERGED_AT_ONCE = 4


@frozen(eq=False)
class FromDask(Generic[L]):
    """A part that is a function of a Dask value, which a cluster computes on its workers."""

    read: Callable[[Any], L]
    delayed: Any

    def __call__(self) -> L:
        return self.read(self.delayed.compute())


@frozen(eq=False)
class Held(Generic[L]):
    """Parts that can be asked many times."""

    _parts: Sequence[Any]  # Futures on Dask; elsewhere, functions that give the loaded parts.
    _executor: Workers | None

    def fold(self, ask: Callable[[L], A], merge: Callable[[A, A], A], doing: str) -> A:
        """Return the parts' answers, merged in their order. `doing` labels the progress."""
        if dask_client(self._executor) is not None:
            return _fold_on_cluster(self._parts, ask, merge, doing, self._executor)
        with running((partial(_asked, ask, get) for get in self._parts), self._executor) as answers:
            merged = with_progress(accumulate(answers, merge), len(self._parts), doing)
            return deque(merged, maxlen=1).pop()


@contextmanager
def held(parts: Sequence[P], load: Callable[[P], L], executor: Workers | None) -> Iterator[Held[L]]:
    """Load each part once. Off a cluster, one that is a function is loaded anew at each fold."""
    if not parts:
        raise DataError("There are no parts. Pass at least one.")
    if dask_client(executor) is None:
        jobs = [partial(load, part) for part in parts if not callable(part)]
        kept = iter(run_all(jobs, len(jobs), "loading", executor))
        getters = [partial(load, p) if callable(p) else partial(same, next(kept)) for p in parts]
        yield Held(getters, executor)
        return
    with releasing(_loaded_on_cluster(parts, load, executor)) as futures:
        yield Held(futures, executor)


def same(loaded: L) -> L:
    """Return the argument."""
    return loaded


def _asked(ask: Callable[[L], A], get: Callable[[], L]) -> A:
    return ask(get())


def _loaded_on_cluster(parts: Sequence[P], load: Callable[[P], L], executor: object) -> list[Any]:
    client, options, loader = dask_client(executor), task_options(executor), send(load, executor)
    with large_tasks():  # Together, so that work which the values share is done once.
        values = iter(client.compute([p.delayed for p in parts if isinstance(p, FromDask)]))
        return [
            client.submit(_load_read, loader, send(part.read, executor), next(values), **options)
            if isinstance(part, FromDask)
            else client.submit(_load, loader, pickled(part), **options)
            for part in parts
        ]


def _load(load: Sized[Callable[[Any], L]], part: bytes) -> Sized[L]:
    return Sized(load.value(pickle.loads(part)))


def _load_read(
    load: Sized[Callable[[Any], L]], read: Sized[Callable[[Any], object]], value: object
) -> Sized[L]:
    return Sized(load.value(partial(read.value, value)))


def _answer(part: Sized[L], ask: Sized[Callable[[L], A]]) -> Sized[A]:
    return Sized(ask.value(part.value))


def _merged(answers: Sequence[Sized[A]], merge: Sized[Callable[[A, A], A]]) -> Sized[A]:
    return Sized(reduce(merge.value, (answer.value for answer in answers)))


def _fold_on_cluster(
    parts: Sequence[Any],
    ask: Callable[[L], A],
    merge: Callable[[A, A], A],
    doing: str,
    executor: object,
) -> A:
    client, options = dask_client(executor), task_options(executor)
    with releasing([send(ask, executor), send(merge, executor)]) as futures:
        level = answers = client.map(_answer, parts, ask=futures[0], **options)
        futures += answers
        while len(level) > 1:
            groups = list(map(list, partition_all(_MERGED_AT_ONCE, level)))
            # Merging goes first, and drops what is released, so that answers never pile up.
            merged = client.map(_merged, groups, merge=futures[1], priority=1, **options)
            futures += merged
            for future in level if level is not answers else ():
                future.release()
            level = merged

        def settle(answer: Any) -> None:
            if answer.status == "error":
                answer.result()
            if len(parts) > 1:
                answer.release()

        done = import_module("distributed").as_completed(answers, loop=client.loop)
        deque(with_progress(map(settle, done), len(parts), doing), maxlen=0)
        whole: Sized[A] = level[0].result()
        return whole.value
