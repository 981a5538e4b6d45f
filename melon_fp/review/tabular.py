"""Records as a table, in plain text or in HTML. The keys of the first record are the headings."""

import re
from collections.abc import Mapping, Sequence
from html import escape

from melon_fp.display import framed
from melon_fp.report.alignment import padded, side_by_side
from melon_fp.report.markdown import html_table
from melon_fp.report.wording import name_of, number

_FIGURE = re.compile(r"[-+−–\d.,%e×\s]*")


def as_text(records: Sequence[Mapping[str, object]]) -> str:
    """Return aligned columns, with figures to the right.

    >>> print(as_text([{"name": "a", "rows": 1200}, {"name": "b", "rows": 0.12345678}]))
    name    rows
    a      1,200
    b     0.1235
    """
    return side_by_side(padded(cells, right=is_figure) for cells, is_figure in _columns(records))


def as_html(records: Sequence[Mapping[str, object]]) -> str:
    """Return a table in a frame that scrolls. All text is escaped."""
    columns = []
    for cells, is_figure in _columns(records):
        style = "text-align:right;white-space:nowrap" if is_figure else "text-align:left"
        tags = ["th", *["td"] * len(records)]
        pairs = zip(tags, map(escape, cells), strict=True)
        columns.append([f'<{tag} style="{style}">{cell}</{tag}>' for tag, cell in pairs])
    return framed(html_table(map("".join, zip(*columns, strict=True))))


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
