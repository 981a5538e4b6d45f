"""Markdown that also reads well as it stands, in a terminal."""

import re
from collections.abc import Iterable, Sequence
from html import escape

from melon_fp.display import Text
from melon_fp.report.alignment import cells, padded
from melon_fp.report.wording import name_of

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


def as_html(markdown: str) -> str:
    r"""Return the headings, grids, lists and paragraphs that we write, as HTML.

    >>> as_html("## " + escaped("<a>*") + "\n\nOn **b**")
    '<h2>&lt;a&gt;*</h2><p>On <b>b</b></p>'
    """
    return "".join(map(_block, markdown.split("\n\n")))


def _block(text: str) -> str:
    if heading := re.fullmatch(r"(#+) (.*)", text):
        return _tagged(f"h{len(heading[1])}", [heading[2]])
    if text.startswith("- "):
        return f"<ul>{_tagged('li', (line[2:] for line in text.splitlines()))}</ul>"
    if not text.startswith("|"):
        return _tagged("p", [text])
    header, _, *rows = (re.findall(r"((?:\\.|[^|\\])+)\|", line) for line in text.splitlines())
    return html_table([_tagged("th", header), *(_tagged("td", row) for row in rows)])


def html_table(lines: Iterable[str]) -> str:
    """Return a table, given the HTML of each line's cells. The first line is the header."""
    rows = [f"<tr>{line}</tr>" for line in lines]
    return f"<table><thead>{''.join(rows[:1])}</thead><tbody>{''.join(rows[1:])}</tbody></table>"


def _tagged(tag: str, texts: Iterable[str]) -> str:
    return "".join(f"<{tag}>{_inline(escape(text.strip()))}</{tag}>" for text in texts)


def _inline(text: str) -> str:
    return re.sub(
        r"\\(.)|\*\*((?:\\.|[^*\\])*)\*\*", lambda m: m[1] or f"<b>{_inline(m[2])}</b>", text
    )


def grid(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Return a table whose columns line up in a terminal, all but the first to the right."""
    columns = enumerate(zip(header, *rows, strict=True))
    top, *body = zip(*(padded(c, right=i > 0, least=3) for i, c in columns), strict=True)
    rule = ["-" * cells(top[0]), *("-" * (cells(text) - 1) + ":" for text in top[1:])]
    return "\n".join(f"| {' | '.join(line)} |" for line in [top, rule, *body])


class Tabulated:
    """A value whose `str` is Markdown."""

    __slots__ = ()

    def _repr_markdown_(self) -> str:
        return str(self)


def tabulate(header: Sequence[object], rows: Iterable[Sequence[object]]) -> str:
    """Return a Markdown table in which users' names stay text."""
    first, *rest = ([escaped(name_of(cell)) for cell in row] for row in (header, *rows))
    return grid(first, rest)


def figure(score: float, digits: int = 4) -> str:
    """Return a score to so many figures, or as a whole number if that has more."""
    is_large = 10 ** (digits - 1) - 0.05 <= abs(score) < 1e12
    return f"{score:.0f}" if is_large else f"{score:#.{digits}g}"
