"""A pruning trace as a table, like the notes beside the book's figures 4.6 and 4.7."""

from collections.abc import Iterator

from melon_fp.report.markdown import escaped, grid
from melon_fp.report.wording import feature_text, name_of, number, percent
from melon_fp.tree.nodes import Leaf, Split, Tree
from melon_fp.tree.packing import pack
from melon_fp.tree.trace import Decision, Trace

_MOST_ROWS = 50


def trace_table(trace: Trace) -> str:
    """Return the first decisions as Markdown."""
    score = percent if pack(trace.tree).schema.classes else number

    def row(decision: Decision) -> list[str]:
        path = " → ".join(_steps(trace.tree, decision.path)) or "(top)"
        scores = score(decision.before), score(decision.after)
        made = "yes" if decision.made else "no"
        return [escaped(path), escaped(name_of(decision.feature)), *scores, made]

    header = ["node", "tests", "before", f"if {trace.change}", trace.change]
    table, more = grid(header, list(map(row, trace[:_MOST_ROWS]))), len(trace) - _MOST_ROWS
    return f"{table}\n\n… and {more:,} more" if more > 0 else table


def _steps(node: Tree[object], path: tuple[int, ...]) -> Iterator[str]:
    for branch in path:
        if isinstance(node, Split):
            group = node.groups[branch]
            yield name_of(group[0]) + ", …" * (len(group) > 1) if group else "missing"
        elif not isinstance(node, Leaf):
            yield f"{feature_text(node.feature)} {'≤>'[branch]}"
        node = node.children[branch]
