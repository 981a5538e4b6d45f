"""Markdown that also reads well as it stands."""

import re
from collections.abc import Sequence

from melon_fp.report.display import Text
from melon_fp.report.width import cells

# An underscore inside a word means nothing, and is too common in names to clutter.
_MARKUP = re.compile(r"[\\`*\[\]<|$~&#]|(?<![^\W_])_|_(?![^\W_])")


class Markdown(Text):
    """Text that a notebook renders."""

    __slots__ = ()

    def _repr_markdown_(self) -> str:
        return str(self)


def escaped(text: str) -> str:
    r"""Return one line of text that stays text in a heading, a cell or a sentence.

    >>> print(escaped("<b>a|b_c_"))
    \<b>a\|b_c\_
    """
    return _MARKUP.sub(r"\\\g<0>", text)


def grid(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Return a table whose columns line up in a terminal, all but the first to the right."""
    widths = [max(3, *map(cells, column)) for column in zip(header, *rows, strict=True)]

    def line(row: Sequence[str]) -> str:
        gaps = [" " * (width - cells(text)) for text, width in zip(row, widths, strict=True)]
        return "| " + " | ".join([row[0] + gaps[0], *map(str.__add__, gaps[1:], row[1:])]) + " |"

    rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])]
    return "\n".join(map(line, [header, rule, *rows]))
