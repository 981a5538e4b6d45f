"""A line that counts finished jobs, where someone is watching, and is gone when they are done."""

import sys
from collections.abc import Iterator
from itertools import islice
from time import monotonic
from typing import Any, TypeVar

T = TypeVar("T")

_QUIET_SECONDS = 1.0


def collect(results: Iterator[T], count: int, title: str) -> list[T]:
    """Return the `count` results, showing progress in a terminal or a notebook."""
    in_notebook = _in_notebook()
    if not (in_notebook or all(map(_is_terminal, (sys.stdout, sys.stderr)))):
        return list(results)
    from tqdm import tqdm

    # The first job may compile the kernels, so it is left out of the estimate of the rest.
    start, first = monotonic(), list(islice(results, 1))
    with tqdm(
        results,
        desc=title,
        total=count,
        initial=len(first),
        delay=max(0.0, _QUIET_SECONDS - (monotonic() - start)),
        leave=False,
        file=_NotebookLine() if in_notebook else sys.stderr,
    ) as shown:
        return [*first, *shown]


def _in_notebook() -> bool:
    """Say whether a Jupyter kernel runs this code. A script may import IPython without one."""
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


def _is_terminal(stream: object) -> bool:
    """A program may have put any object with `write` in a stream's place, or None."""
    return hasattr(stream, "isatty") and bool(stream.isatty())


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
