"""What IPython and Jupyter need to show a value."""

from typing import Protocol


class Printer(Protocol):
    """IPython's pretty printer."""

    def text(self, text: str, /) -> None: ...


def as_printed(value: object, printer: Printer, _cycle: bool) -> None:
    """Serve as `_repr_pretty_`. It must stand in the class itself, or `__repr__` wins."""
    printer.text(str(value))


def framed(html: str) -> str:
    """Return HTML in a frame that scrolls, where MathJax does not read dollar signs as formulas."""
    style = "overflow:auto;max-height:900px"
    return f'<div class="tex2jax_ignore mathjax_ignore" style="{style}">{html}</div>'


class Text(str):
    """Lines of text, which a notebook shows without quotes and escapes."""

    __slots__ = ()

    _repr_pretty_ = as_printed
