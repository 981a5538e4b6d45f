"""How trees, tables, tallies and pruning traces show themselves in a notebook."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from html import escape

from melon_fp.data.schema import Schema
from melon_fp.data.table import Table, arrays, row_numbers
from melon_fp.data.tally import Tally
from melon_fp.display import framed
from melon_fp.drawing.svg import Picture, to_svg
from melon_fp.report.markdown import escaped, grid, html_table
from melon_fp.report.rates import grounds_of
from melon_fp.report.wording import (
    Language,
    class_heading,
    feature_text,
    language_of,
    least_digits,
    name_of,
    number,
    percent,
    say,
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
    language = language_of(table.schema)
    is_long = n_rows > _MOST_ROWS
    ends = [*range(_ROWS_AT_AN_END), *range(n_rows - _ROWS_AT_AN_END, n_rows)]
    places = ends if is_long else list(range(n_rows))
    shown = table.take(places).select(table.columns[:_MOST_COLUMNS])
    more = ["…"] * (n_columns > _MOST_COLUMNS)
    weighted = bool((arrays(table).weights != 1).any())
    ids = row_numbers(shown)
    corner, numbers = ("", places) if ids is None else (say(language, "id", "编号"), ids.tolist())
    label_name = table.schema.label_name or say(language, "label", "标记")
    last = [label_name, *[say(language, "weight", "权重")] * weighted]
    head = [corner, *shown.columns, *more, *last]
    lines = [
        _line([i], [*row, *more, label, *[weight] * weighted], language)
        for i, row, label, weight in zip(
            numbers, shown.rows, shown.labels, map(_rounded, shown.weights), strict=True
        )
    ]
    if is_long:
        lines.insert(_ROWS_AT_AN_END, _line([], ["…"] * len(head), language))
    notes = [f"{n_rows:,} × {n_columns:,}", _task(table.schema, language)]
    if aside := ", ".join(table.set_aside):
        notes.append(say(language, "row ids set aside: ", "不作为属性的编号列：") + aside)
    return _grid(head, lines, notes, language)


def tally_html(tally: Tally) -> str:
    """Return a line for all the rows, and one for each value, or for those at a column's ends."""
    schema, more = tally.schema, ["…"] * (len(tally.total) > _MOST_COLUMNS)
    language = language_of(schema)

    def line(name: str, value: object, sums: Mapping[Hashable, float]) -> str:
        shown = list(map(_rounded, sums.values()))[:_MOST_COLUMNS]
        return _line([name, value], [*shown, *more], language)

    lines = [line(say(language, "all rows", "全部样本"), "", tally.total)]
    for name in tally.columns[:_MOST_COLUMNS]:
        entries = [*tally[name].items()]
        if len(entries) > _MOST_ROWS:
            entries[_ROWS_AT_AN_END:-_ROWS_AT_AN_END] = [("…", {})]
        lines += [line("" if i else name, *entry) for i, entry in enumerate(entries)]
    headings = [class_heading(schema, label) for label in schema.classes[:_MOST_COLUMNS]]
    if tally.task == "regression":
        of = f" ({schema.label_name})" if schema.label_name else ""
        moments = say(language, "sum", "总和"), say(language, "squares", "平方和")
        headings = [say(language, "weight", "权重"), *(moment + of for moment in moments)]
    size = say(language, "weight: {}, columns: {:,}", "总权重 {}，{:,} 个属性")
    notes = [size.format(_rounded(tally.weight), len(tally.columns)), _task(schema, language)]
    head = say(language, "column value", "属性 取值").split()
    return _grid([*head, *headings, *more], lines, notes, language)


def _task(schema: Schema[object], language: Language) -> str:
    return say(language, schema.task, "回归" if schema.task == "regression" else "分类")


def _rounded(total: float) -> str:
    """Return a weight or a sum without the long tail of a fraction such as 7/15."""
    return f"{total:.{max(6, least_digits(total))}g}"


def _grid(head: list[str], lines: list[str], notes: list[str], language: Language) -> str:
    note = escape(say(language, ", ", "，").join(notes))
    return framed(f"{html_table([_line(head, [], language), *lines])}<p>{note}</p>")


def _line(headings: Sequence[object], cells: Sequence[object], language: Language) -> str:
    parts = ("th", headings), ("td", cells)
    return "".join(f"<{tag}>{_html(x, language)}</{tag}>" for tag, values in parts for x in values)


def _html(value: object, language: Language) -> str:
    if value is None:
        return '<i style="opacity:0.6">' + say(language, "missing", "缺失") + "</i>"
    text = f"{value:.15g}" if isinstance(value, float) else name_of(value)
    return escape(text if len(text) <= _MOST_LETTERS else text[: _MOST_LETTERS - 1] + "…")


def trace_table(trace: Trace) -> str:
    """Return the first decisions as Markdown."""
    schema = pack(trace.tree).schema
    score, language = percent if schema.classes else number, language_of(schema)

    def row(decision: Decision) -> list[str]:
        path = " → ".join(_steps(trace.tree, decision.path, language))
        path = path or say(language, "(top)", "（根结点）")
        scores = score(decision.before), score(decision.after)
        made = say(language, "yes", "是") if decision.made else say(language, "no", "否")
        return [escaped(path), escaped(name_of(decision.feature)), *scores, made]

    change = say(language, trace.change, "划分" if trace.change == "split" else "剪枝")
    header = say(language, "node,tests,before,if {0},{0}", "结点,属性,{0}前,{0}后,是否{0}")
    parts = [grid(header.format(change).split(","), list(map(row, trace[:_MOST_DECISIONS])))]
    if (more := len(trace) - _MOST_DECISIONS) > 0:
        parts.append(say(language, "… and {:,} more", "……另有 {:,} 步").format(more))
    if grounds := grounds_of(trace.tree.purpose, language):
        note = say(language, "Accuracy is weighted by {}.", "精度已按{}加权。")
        parts.append(note.format(grounds))
    return "\n\n".join(parts)


def _steps(node: Tree[object], path: tuple[int, ...], language: Language) -> Iterator[str]:
    for branch in path:
        if isinstance(node, Split):
            group = node.groups[branch] or [say(language, "missing", "缺失")]
            yield name_of(group[0]) + ", …" * (len(group) > 1)
        elif not isinstance(node, Leaf):
            yield f"{feature_text(node.feature)} {'≤>'[branch]}"
        node = node.children[branch]
