"""A tree as lines of text."""

from collections.abc import Iterator, Sequence
from functools import cache
from operator import add

import numpy as np

from melon_fp.arrays import Ints, Sparse
from melon_fp.checks import whole
from melon_fp.display import Text
from melon_fp.report.alignment import cells, is_narrow
from melon_fp.report.counting import (
    Focus,
    counted_nodes,
    counts_rows,
    focus_of,
    overruled_nodes,
    rates_of,
)
from melon_fp.report.questions import conditions_of, question_of
from melon_fp.report.rates import grounds_of, overruling, rate_text, tags_of
from melon_fp.report.wording import Language, check_language, name_of, number, say
from melon_fp.tree.nodes import Leaf, Tree
from melon_fp.tree.packed import Packed
from melon_fp.tree.packing import pack

# A wider cell runs over, so that one long line does not stretch all the others.
_WIDEST_ALIGNED = 72


def to_text(
    tree: Tree[object],
    *,
    positive: object = None,
    max_depth: int | None = None,
    language: Language = "en",
) -> str:
    """Return one line per node: its condition, a leaf's label, and the rows that reached it.

    Each line gives the observed rate of `positive`. A split at `max_depth` says how many leaves it
    hides. Columns line up in a terminal, where a Chinese character takes two cells.

    >>> from melon_fp import ID3, datasets, grow
    >>> print(to_text(grow(datasets.watermelon("3.0"), ID3()), language="zh"))
    全部样本                   (是 8, 否 9)
    ├─ 纹理 = 清晰             (是 7, 否 2)
    │  ├─ 密度 ≤ 0.3815  → 否  (否 2)
    │  └─ 密度 > 0.3815  → 是  (是 7)
    ├─ 纹理 = 稍糊             (是 1, 否 4)
    │  ├─ 触感 = 硬滑    → 否  (否 4)
    │  └─ 触感 = 软粘    → 是  (是 1)
    └─ 纹理 = 模糊       → 否  (否 3)
    """
    packed = pack(tree)
    check_language(language)
    if max_depth is not None:
        whole(0).check(max_depth=max_depth)
    nodes, leads, texts, hidden = _outline(tree, max_depth, language)
    if not counts_rows(packed):
        texts[0] += say(language, ", by weight", "（按权重）")
    # Most trees have no wide character, which one look at all the text can tell.
    measure = len if is_narrow("".join(texts)) else cells
    sizes = list(map(add, map(len, leads), map(measure, texts)))

    classes = [name_of(label) for label in packed.schema.classes]
    verdict = cache(lambda target: "→ " + (classes[int(target)] if classes else number(target)))
    order = np.array(nodes)
    targets, widths = packed.statistics.target[order].tolist(), packed.tests.width[order].tolist()
    verdicts = ["" if n else verdict(target) for n, target in zip(widths, targets, strict=True)]
    for line in hidden:
        leaves = packed.leaf_counts[nodes[line]]
        verdicts[line] = say(language, f"… {leaves} leaves", f"… {leaves} 个叶结点")
    # The arrow and the dots take one cell, and would slow the look-up.
    size_of = {text: bool(text) + cells(text[1:]) for text in set(verdicts)}
    widest, longest = _widest(sizes), _widest(list(size_of.values()))
    padded = {text: f"  {text}{' ' * (longest - size)}  " for text, size in size_of.items()}

    tallies = _tallies(packed, order, say(language, "no rows", "无样本"))
    gaps = [" " * (widest - size) for size in range(max(sizes) + 1)]
    parts = zip(leads, texts, sizes, verdicts, tallies, strict=True)
    lines = [f"{lead}{text}{gaps[n]}{padded[v]}({tally})" for lead, text, n, v, tally in parts]
    if positive is not None or grounds_of(packed.purpose, language):
        remarks = _remarks(packed, order, focus_of(packed, positive), language)
        room = _widest(lengths := list(map(cells, tallies)))
        for line, remark in enumerate(remarks):
            lines[line] += f"{' ' * (room - lengths[line])}  {remark}".rstrip()
    for line in (~counted_nodes(packed)[order]).nonzero()[0].tolist():
        lines[line] = lines[line].rpartition(f"({tallies[line]})")[0].rstrip()
    return Text("\n".join(lines))


def _remarks(
    packed: Packed[object], order: Ints, focus: Focus | None, language: Language
) -> Iterator[str]:
    """Yield for each line a class's rate, and why a leaf's label goes against its counts."""
    tag = tags_of(packed.schema.classes)[focus.position] if focus else ""
    rates = rates_of(packed, focus.position if focus else 0)[order].tolist()
    overruled = (overruled_nodes(packed) & (packed.tests.width == 0))[order].tolist()
    reason, comma = overruling(packed.purpose, language), say(language, ", ", "，")
    for rate, is_overruled in zip(rates, overruled, strict=True):
        parts = [rate_text(tag, rate, language)] if tag and rate == rate else []
        yield comma.join(parts + [reason] * is_overruled)


def _outline(
    tree: Tree[object], max_depth: int | None, language: Language
) -> tuple[list[int], list[str], list[str], list[int]]:
    """Return by line its node, what is drawn before it, and its condition; and the closed lines."""
    schema, first = pack(tree).schema, pack(tree).first.tolist()
    lines, closed = list[tuple[int, str, str]](), list[int]()
    pending = [(tree, 0, "", "", say(language, "all rows", "全部样本"))]
    while pending:
        node, index, lead, indent, condition = pending.pop()
        if isinstance(node, Leaf):
            pass
        elif len(indent) // len("│  ") == max_depth:
            closed.append(len(lines))
        else:
            texts, drawn = conditions_of(question_of(node, schema), language), ("└─ ", "   ")
            for branch in reversed(range(len(texts))):
                child, at = node.children[branch], first[index] + branch
                pending.append((child, at, indent + drawn[0], indent + drawn[1], texts[branch]))
                drawn = "├─ ", "│  "
        lines.append((index, lead, condition))
    nodes, leads, conditions = map(list, zip(*lines, strict=True))
    return nodes, leads, conditions, closed


def _tallies(packed: Packed[object], order: Ints, nothing: str) -> list[str]:
    """Return for each line the count of each class, or for regression the weight."""
    statistics, classes = packed.statistics, packed.schema.classes
    counts = (statistics.counts if classes else Sparse.of(statistics.weight[:, None])).take(order)
    names, tallies, last = tags_of(classes) or [""], [nothing] * len(order), -1
    written = cache(lambda place, count: names[place] + number(count))
    lines, parts = counts.rows, map(written, counts.columns.tolist(), counts.values.tolist())
    for line, part in zip(lines.tolist(), parts, strict=True):
        tallies[line] = f"{tallies[line]}, {part}" if line == last else part
        last = line
    return tallies


def _widest(sizes: Sequence[int]) -> int:
    return max([size for size in sizes if size <= _WIDEST_ALIGNED], default=0)
