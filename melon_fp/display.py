"""How values show themselves in IPython and Jupyter."""

from collections.abc import Callable
from typing import Protocol

_MOST_CHARACTERS = 20_000


class Printer(Protocol):
    """IPython's pretty printer."""

    def text(self, text: str, /) -> None: ...


def shown_by(name: str) -> Callable[[object], str]:
    """Return a display method that calls a function of `drawing/notebook.py`.

    This is the one import that points upwards, and it waits until a value is shown.
    """

    def show(value: object) -> str:
        from melon_fp.drawing import notebook

        return str(getattr(notebook, name)(value))

    return show


def as_printed(value: object, printer: Printer, _cycle: bool) -> None:
    """Serve as `_repr_pretty_`. It must stand in the class itself, or `__repr__` wins."""
    text = str(value)
    if (rest := len(text) - _MOST_CHARACTERS) > 0:  # A notebook saves all that it is given.
        text = f"{text[:_MOST_CHARACTERS]}\n… and {rest:,} more characters, which print shows."
    printer.text(text)


def framed(html: str) -> str:
    """Return HTML in a frame that scrolls, where MathJax does not read dollar signs as formulas."""
    style = "overflow:auto;max-height:900px"
    return f'<div class="tex2jax_ignore mathjax_ignore" style="{style}">{html}</div>'


class Text(str):
    """Lines of text, which a notebook shows without quotes and escapes."""

    __slots__ = ()

    _repr_pretty_ = as_printed
