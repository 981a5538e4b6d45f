"""Running code that may never return.

It runs on a thread of its own while the caller waits. So the caller's signals, Ctrl-C among them,
never land in that code, no signal is needed to stop it, and it sees no Hypothesis test around it.
"""

import ctypes
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import copy_context
from itertools import islice
from threading import Event, Thread
from traceback import walk_stack
from types import FrameType
from typing import TypeAlias

Stack: TypeAlias = list[tuple[FrameType, int]]  # Frames and their lines, the innermost first.

_TICK = 0.02
_STOPS = 25
_DEEPEST = 200
# Importing and compiling are slow only once, so the clock runs slowly during them.
_LOADERS, _LOADING_RATE = ("importlib", "numba"), 0.02


class _Stop(BaseException):
    """Ends the watched thread. `except Exception` lets it pass."""


class Watch:
    """A clock for the steps of one piece of work."""

    def __init__(self, limit: float) -> None:
        self.limit = limit
        self._step: object = None
        self._over = False

    @contextmanager
    def step(self) -> Iterator[None]:
        """Mark a stretch of the work that must end within the limit."""
        self._step = object()
        try:
            yield
        finally:
            self._step = None
            if self._over:  # The code may have caught `_Stop`.
                raise _Stop

    def run(self, work: Callable[[], object], on_overrun: Callable[[Stack], None]) -> None:
        """Do the work and raise what it raises. If a step overruns, say where, and stop it."""
        raised: list[BaseException] = []
        done = Event()

        def worker() -> None:
            try:
                try:
                    work()
                except BaseException as error:
                    raised.append(error)
                done.set()
            except _Stop:
                pass

        thread = Thread(target=copy_context().run, args=[worker], daemon=True)
        step, spent = None, 0.0
        try:
            thread.start()
            # Counting ticks leaves out the time for which the whole process was held up.
            while not done.wait(_TICK):
                if self._step is None or self._step is not step:
                    step, spent = self._step, 0.0
                elif frame := sys._current_frames().get(thread.ident or 0):
                    stack = list(islice(walk_stack(frame), _DEEPEST))
                    names = (str(each.f_globals.get("__name__")) for each, _ in stack)
                    loading = any(name.partition(".")[0] in _LOADERS for name in names)
                    spent += _TICK * (_LOADING_RATE if loading else 1)
                    if spent >= self.limit:
                        on_overrun(stack)
                        return
        finally:
            self._end(thread, done)
        if raised:
            raise raised[0]

    def _end(self, thread: Thread, done: Event) -> None:
        """Raise in the thread until it ends. One that is blocked ends when it wakes."""
        self._over = True
        for _ in range(_STOPS):
            if done.is_set() or not thread.is_alive():
                return
            if self._step is not None:
                ident = ctypes.c_ulong(thread.ident or 0)
                ctypes.pythonapi.PyThreadState_SetAsyncExc(ident, ctypes.py_object(_Stop))
            done.wait(_TICK / 4)
