"""How trees, tables, tallies and pruning traces show themselves in a notebook."""

from collections.abc import Hashable, Iterator, Mapping
from html import escape

from melon_fp.data.table import Table, arrays
from melon_fp.data.tally import Tally
from melon_fp.display import framed
from melon_fp.drawing.phrases import phrases
from melon_fp.drawing.svg import Picture, to_svg
from melon_fp.report.markdown import escaped, grid
from melon_fp.report.wording import feature_text, name_of, number, percent
from melon_fp.tree.nodes import Leaf, Split, Tree
from melon_fp.tree.packing import pack
from melon_fp.tree.trace import Decision, Trace

_MOST_NODES, _MOST_DECISIONS = 32, 50
_MOST_ROWS, _ROWS_AT_AN_END = 30, 5
_MOST_COLUMNS = 40
_MOST_LETTERS = 60


def tree_svg(tree: Tree[object]) -> str:
    """Return a picture of as much of the tree as suits a cell."""
    return str(to_svg(tree, max_nodes=_MOST_NODES))


def tree_html(tree: Tree[object]) -> str:
    """Return the picture in a frame that scrolls."""
    return Picture(tree_svg(tree))._repr_html_()


def table_html(table: Table[object]) -> str:
    """Return a table's rows, or those at its two ends, with its size."""
    n_rows, n_columns = len(table), len(table.columns)
    words = phrases("en")
    is_long = n_rows > _MOST_ROWS
    ends = [*range(_ROWS_AT_AN_END), *range(n_rows - _ROWS_AT_AN_END, n_rows)]
    numbers = ends if is_long else list(range(n_rows))
    shown = table.take(numbers).select(table.columns[:_MOST_COLUMNS])
    more = ["…"] * (n_columns > _MOST_COLUMNS)
    weighted = bool((arrays(table).weights != 1).any())
    head = ["", *shown.columns, *more, words.label, *[words.weight] * weighted]
    lines = [
        _cells("th", [i]) + _cells("td", [*row, *more, label, *[weight] * weighted])
        for i, row, label, weight in zip(
            numbers, shown.rows, shown.labels, shown.weights, strict=True
        )
    ]
    if is_long:
        lines.insert(_ROWS_AT_AN_END, _cells("td", ["…"] * len(head)))
    ids = f", row ids set aside: {', '.join(table.set_aside)}" if table.set_aside else ""
    return _grid([*head], lines, f"{n_rows:,} × {n_columns:,}, {table.schema.task}{ids}")


def tally_html(tally: Tally) -> str:
    """Return a line for all the rows, and one for each value, or for those at a column's ends."""
    more = ["…"] * (len(tally.total) > _MOST_COLUMNS)

    def line(name: str, value: object, sums: Mapping[Hashable, object]) -> str:
        shown = [*sums.values()][:_MOST_COLUMNS]
        return _cells("th", [name, value]) + _cells("td", [*shown, *more])

    lines = [line("all rows", "", tally.total)]
    for name in tally.columns[:_MOST_COLUMNS]:
        entries = [*tally[name].items()]
        if len(entries) > _MOST_ROWS:
            entries[_ROWS_AT_AN_END:-_ROWS_AT_AN_END] = [("…", {})]
        lines += [line(name, value, sums) for value, sums in entries]
    head = ["column", "value", *[*tally.total][:_MOST_COLUMNS], *more]
    return _grid(head, lines, f"weight {tally.weight:,g} × {len(tally.columns):,}, {tally.task}")


def _grid(head: list[object], lines: list[str], caption: str) -> str:
    body = "".join(f"<tr>{line}</tr>" for line in lines)
    return framed(
        f"<table><thead><tr>{_cells('th', head)}</tr></thead><tbody>{body}</tbody></table>"
        f"<p>{escape(caption)}</p>"
    )


def _cells(tag: str, values: list[object]) -> str:
    return "".join(f"<{tag}>{_html(value)}</{tag}>" for value in values)


def _html(value: object) -> str:
    if value is None:
        return '<i style="opacity:0.6">missing</i>'
    text = f"{value:.15g}" if isinstance(value, float) else name_of(value)
    return escape(text if len(text) <= _MOST_LETTERS else text[: _MOST_LETTERS - 1] + "…")


def trace_table(trace: Trace) -> str:
    """Return the first decisions as Markdown."""
    score = percent if pack(trace.tree).schema.classes else number

    def row(decision: Decision) -> list[str]:
        path = " → ".join(_steps(trace.tree, decision.path)) or "(top)"
        scores = score(decision.before), score(decision.after)
        made = "yes" if decision.made else "no"
        return [escaped(path), escaped(name_of(decision.feature)), *scores, made]

    header = ["node", "tests", "before", f"if {trace.change}", trace.change]
    table, more = (
        grid(header, list(map(row, trace[:_MOST_DECISIONS]))),
        len(trace) - _MOST_DECISIONS,
    )
    return f"{table}\n\n… and {more:,} more" if more > 0 else table


def _steps(node: Tree[object], path: tuple[int, ...]) -> Iterator[str]:
    for branch in path:
        if isinstance(node, Split):
            group = node.groups[branch]
            yield name_of(group[0]) + ", …" * (len(group) > 1) if group else "missing"
        elif not isinstance(node, Leaf):
            yield f"{feature_text(node.feature)} {'≤>'[branch]}"
        node = node.children[branch]
