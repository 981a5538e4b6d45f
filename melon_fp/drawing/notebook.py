"""How trees, tables, tallies and pruning traces show themselves in a notebook."""

from collections.abc import Hashable, Iterator, Mapping
from html import escape

from melon_fp.data.schema import Schema
from melon_fp.data.table import Table, arrays, row_numbers
from melon_fp.data.tally import Tally
from melon_fp.display import framed
from melon_fp.drawing.phrases import Phrases, phrases
from melon_fp.drawing.svg import Picture, to_svg
from melon_fp.report.markdown import escaped, grid, html_table
from melon_fp.report.rates import grounds_of
from melon_fp.report.wording import (
    class_heading,
    feature_text,
    language_of,
    least_digits,
    name_of,
    number,
    percent,
)
from melon_fp.tree.nodes import Leaf, Split, Tree
from melon_fp.tree.packing import pack
from melon_fp.tree.trace import Decision, Trace

_MOST_NODES, _MOST_DECISIONS = 32, 50
_MOST_ROWS, _ROWS_AT_AN_END = 30, 5
_MOST_COLUMNS = 40
_MOST_LETTERS = 60


def tree_svg(tree: Tree[object]) -> str:
    """Return a picture of as much of the tree as suits a cell."""
    return str(to_svg(tree, max_nodes=_MOST_NODES, language=language_of(pack(tree).schema)))


def tree_html(tree: Tree[object]) -> str:
    """Return the picture in a frame that scrolls."""
    return Picture(tree_svg(tree))._repr_html_()


def table_html(table: Table[object]) -> str:
    """Return a table's rows, or those at its two ends, with its size."""
    n_rows, n_columns = len(table), len(table.columns)
    words = _words(table.schema)
    is_long = n_rows > _MOST_ROWS
    ends = [*range(_ROWS_AT_AN_END), *range(n_rows - _ROWS_AT_AN_END, n_rows)]
    places = ends if is_long else list(range(n_rows))
    shown = table.take(places).select(table.columns[:_MOST_COLUMNS])
    more = ["…"] * (n_columns > _MOST_COLUMNS)
    weighted = bool((arrays(table).weights != 1).any())
    ids = row_numbers(shown)
    corner, numbers = ("", places) if ids is None else (words.id, ids.tolist())
    label_name = table.schema.label_name or words.label
    head = [corner, *shown.columns, *more, label_name, *[words.weight] * weighted]
    lines = [
        _cells("th", [i], words) + _cells("td", [*row, *more, label, *[weight] * weighted], words)
        for i, row, label, weight in zip(
            numbers, shown.rows, shown.labels, map(_rounded, shown.weights), strict=True
        )
    ]
    if is_long:
        lines.insert(_ROWS_AT_AN_END, _cells("td", ["…"] * len(head), words))
    notes = [f"{n_rows:,} × {n_columns:,}", getattr(words, table.schema.task)]
    notes += [words.set_aside.format(", ".join(table.set_aside))] * bool(table.set_aside)
    return _grid([*head], lines, notes, words)


def tally_html(tally: Tally) -> str:
    """Return a line for all the rows, and one for each value, or for those at a column's ends."""
    schema, more = tally.schema, ["…"] * (len(tally.total) > _MOST_COLUMNS)
    words = _words(schema)

    def line(name: str, value: object, sums: Mapping[Hashable, float]) -> str:
        shown = list(map(_rounded, sums.values()))[:_MOST_COLUMNS]
        return _cells("th", [name, value], words) + _cells("td", [*shown, *more], words)

    lines = [line(words.all_rows, "", tally.total)]
    for name in tally.columns[:_MOST_COLUMNS]:
        entries = [*tally[name].items()]
        if len(entries) > _MOST_ROWS:
            entries[_ROWS_AT_AN_END:-_ROWS_AT_AN_END] = [("…", {})]
        lines += [line("" if i else name, *entry) for i, entry in enumerate(entries)]
    headings = [class_heading(schema, label) for label in schema.classes[:_MOST_COLUMNS]]
    if tally.task == "regression":
        of = f" ({schema.label_name})" if schema.label_name else ""
        headings = [words.weight, words.sum + of, words.squares + of]
    notes = [
        words.tally.format(_rounded(tally.weight), len(tally.columns)),
        getattr(words, tally.task),
    ]
    return _grid([words.column, words.value, *headings, *more], lines, notes, words)


def _rounded(total: float) -> str:
    """Return a weight or a sum without the long tail of a fraction such as 7/15."""
    return f"{total:.{max(6, least_digits(total))}g}"


def _words(schema: Schema[object]) -> Phrases:
    return phrases(language_of(schema))


def _grid(head: list[object], lines: list[str], notes: list[str], words: Phrases) -> str:
    table = html_table([_cells("th", head, words), *lines])
    return framed(f"{table}<p>{escape(words.comma.join(notes))}</p>")


def _cells(tag: str, values: list[object], words: Phrases) -> str:
    return "".join(f"<{tag}>{_html(value, words)}</{tag}>" for value in values)


def _html(value: object, words: Phrases) -> str:
    if value is None:
        return f'<i style="opacity:0.6">{words.missing}</i>'
    text = f"{value:.15g}" if isinstance(value, float) else name_of(value)
    return escape(text if len(text) <= _MOST_LETTERS else text[: _MOST_LETTERS - 1] + "…")


def trace_table(trace: Trace) -> str:
    """Return the first decisions as Markdown."""
    schema = pack(trace.tree).schema
    score, words = percent if schema.classes else number, _words(schema)

    def row(decision: Decision) -> list[str]:
        path = " → ".join(_steps(trace.tree, decision.path, words)) or words.top
        scores = score(decision.before), score(decision.after)
        made = words.yes if decision.made else words.no
        return [escaped(path), escaped(name_of(decision.feature)), *scores, made]

    header = words.split_header if trace.change == "split" else words.cut_header
    table = grid(header.split(","), list(map(row, trace[:_MOST_DECISIONS])))
    more = len(trace) - _MOST_DECISIONS
    grounds = grounds_of(trace.tree.purpose, language_of(schema))
    notes = [words.more.format(more)] * (more > 0) + [words.scored.format(grounds)] * bool(grounds)
    return "\n\n".join([table, *notes])


def _steps(node: Tree[object], path: tuple[int, ...], words: Phrases) -> Iterator[str]:
    for branch in path:
        if isinstance(node, Split):
            group = node.groups[branch]
            yield name_of(group[0]) + ", …" * (len(group) > 1) if group else words.missing
        elif not isinstance(node, Leaf):
            yield f"{feature_text(node.feature)} {'≤>'[branch]}"
        node = node.children[branch]
