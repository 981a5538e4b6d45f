"""A line that says what takes so long, in a terminal or a notebook, and goes when the work ends."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from itertools import chain, islice
from time import monotonic
from typing import Any, TypeVar

T = TypeVar("T")

_QUIET_SECONDS = 1.0


def counted(results: Iterator[T], count: int, title: str) -> Iterator[T]:
    """Yield the `count` results, with a bar once they have taken a while."""
    if (screen := _screen()) is None:
        yield from results
        return
    from tqdm import tqdm

    # The first job may compile the kernels, so it is left out of the estimate of the rest.
    start, first = monotonic(), list(islice(results, 1))
    delay = max(0.0, _QUIET_SECONDS - (monotonic() - start))
    with tqdm(
        results, title, count, leave=False, file=screen, initial=len(first), delay=delay
    ) as bar:
        yield from chain(first, bar)


@contextmanager
def saying(text: str) -> Iterator[None]:
    """Show a text while the block runs."""
    if (screen := _screen()) is None:
        yield
        return
    from tqdm import tqdm

    with tqdm(desc=text, bar_format="{desc}", leave=False, file=screen):
        yield


def _screen() -> Any:
    """Return the stream that someone is watching, or None."""
    ipython = sys.modules.get("IPython")  # A script may import it without a Jupyter kernel.
    if ipython is not None and hasattr(ipython.get_ipython(), "kernel"):
        return _line_of_cell(getattr(ipython.get_ipython(), "execution_count", object()))
    # A program may have put any object with `write` in a stream's place, or None.
    streams = sys.stdout, sys.stderr
    return (
        sys.stderr if all(hasattr(each, "isatty") and each.isatty() for each in streams) else None
    )


@lru_cache(maxsize=1)
def _line_of_cell(_: object) -> "_NotebookLine":
    """Return one line for a cell's run, since each leaves an empty output behind."""
    return _NotebookLine()


class _NotebookLine:
    """A stream whose last line is one output of the cell. Lines on `stderr` would all be saved."""

    encoding = "utf-8"

    def __init__(self) -> None:
        self._output: Any = None

    def write(self, text: str) -> None:
        from IPython.display import display

        line = {"text/plain": text.strip()}
        if self._output is not None:
            self._output.update(line, raw=True)
        elif text.strip():
            self._output = display(line, raw=True, display_id=True)

    def flush(self) -> None:
        pass
