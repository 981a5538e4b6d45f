"""Records as a table, in plain text or in HTML. The keys of the first record are the headings."""

import re
from collections.abc import Mapping, Sequence
from html import escape

from melon_fp.display import framed
from melon_fp.report.markdown import cells as width_of
from melon_fp.report.wording import name_of, number

_FIGURE = re.compile(r"[-+−–\d.,%e×\s]*")


def as_text(records: Sequence[Mapping[str, object]]) -> str:
    """Return aligned columns, with figures to the right.

    >>> print(as_text([{"name": "a", "rows": 1200}, {"name": "b", "rows": 0.12345678}]))
    name    rows
    a      1,200
    b     0.1235
    """
    columns = []
    for cells, is_figure in _columns(records):
        widest = max(map(width_of, cells))
        pad = str.rjust if is_figure else str.ljust
        columns.append([pad(cell, len(cell) + widest - width_of(cell)) for cell in cells])
    return "\n".join("  ".join(line).rstrip() for line in zip(*columns, strict=True))


def as_html(records: Sequence[Mapping[str, object]]) -> str:
    """Return a table in a frame that scrolls. All text is escaped."""
    columns = []
    for cells, is_figure in _columns(records):
        style = "text-align:right;white-space:nowrap" if is_figure else "text-align:left"
        tags = ["th", *["td"] * len(records)]
        pairs = zip(tags, map(escape, cells), strict=True)
        columns.append([f'<{tag} style="{style}">{cell}</{tag}>' for tag, cell in pairs])
    lines = [f"<tr>{''.join(line)}</tr>" for line in zip(*columns, strict=True)]
    head, body = "".join(lines[:1]), "".join(lines[1:])
    return framed(f"<table><thead>{head}</thead><tbody>{body}</tbody></table>")


def _columns(records: Sequence[Mapping[str, object]]) -> list[tuple[list[str], bool]]:
    """Return each column's heading and cells, and whether it holds only figures."""
    columns = {
        key: [_text(each[key]) for each in records] for first in records[:1] for key in first
    }
    return [
        ([name_of(key), *cells], all(map(_FIGURE.fullmatch, cells)))
        for key, cells in columns.items()
    ]


def _text(value: object) -> str:
    if value is None or value != value:
        return "–"
    if isinstance(value, float):
        return number(value)
    return f"{value:,}" if type(value) is int else name_of(value)
