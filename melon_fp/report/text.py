"""A tree as lines of text, read from its packed form so that no node need be made."""

from collections.abc import Sequence
from functools import cache
from operator import add

import numpy as np

from melon_fp.arrays import Ints
from melon_fp.checks import check_whole
from melon_fp.report.branches import conditions_of
from melon_fp.report.counting import counted_nodes
from melon_fp.report.display import Text
from melon_fp.report.questions import questions
from melon_fp.report.width import cells, is_narrow
from melon_fp.report.wording import Language, check_language, name_of, number, say
from melon_fp.tree.nodes import Tree
from melon_fp.tree.packed import Packed
from melon_fp.tree.packing import pack

# A wider cell runs over, so that one long line does not stretch all the others.
_WIDEST_ALIGNED = 72


def to_text(tree: Tree[object], *, max_depth: int | None = None, language: Language = "en") -> str:
    """Return one line per node: its condition, a leaf's label, and the rows that reached it.

    A split at `max_depth` says how many leaves it hides. Columns line up in a terminal, where a
    Chinese character takes two cells.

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
        check_whole("max_depth", max_depth, 0)
    first, width = packed.first.tolist(), packed.tests.width.tolist()
    nodes, leads, opened = _outline(first, width, max_depth)

    conditions = [say(language, "all rows", "全部样本")] * len(first)
    for node, question in zip(opened, questions(packed, opened), strict=True):
        conditions[first[node] : first[node] + width[node]] = conditions_of(question, language)
    texts = [conditions[node] for node in nodes]
    # Most trees have no wide character, which one look at all the text can tell.
    measure = len if is_narrow("".join(texts)) else cells
    sizes = list(map(add, map(len, leads), map(measure, texts)))

    classes = [name_of(label) for label in packed.schema.classes]
    verdict = cache(lambda target: "→ " + (classes[int(target)] if classes else number(target)))
    order = np.array(nodes)
    targets, widths = packed.statistics.target[order].tolist(), packed.tests.width[order].tolist()
    verdicts = ["" if n else verdict(target) for n, target in zip(widths, targets, strict=True)]
    if max_depth is not None:
        leaves, shown = packed.leaf_counts, set(opened)
        hidden = say(language, "… {} leaves", "… {} 个叶结点")
        for line, node in enumerate(nodes):
            if width[node] and node not in shown:
                verdicts[line] = hidden.format(leaves[node])
    # The arrow and the dots take one cell, and would slow the look-up.
    size_of = {text: bool(text) + cells(text[1:]) for text in set(verdicts)}
    widest, longest = _widest(sizes), _widest(list(size_of.values()))
    padded = {text: f"  {text}{' ' * (longest - size)}  " for text, size in size_of.items()}

    tallies = _tallies(packed, order, classes, say(language, "no rows", "无样本"))
    gaps = [" " * (widest - size) for size in range(max(sizes) + 1)]
    parts = zip(leads, texts, sizes, verdicts, tallies, strict=True)
    lines = [f"{lead}{text}{gaps[n]}{padded[v]}({tally})" for lead, text, n, v, tally in parts]
    for line in (~counted_nodes(tree)[order]).nonzero()[0].tolist():
        lines[line] = lines[line].removesuffix(f"({tallies[line]})").rstrip()
    return Text("\n".join(lines))


def _outline(
    first: Sequence[int], width: Sequence[int], max_depth: int | None
) -> tuple[list[int], list[str], list[int]]:
    """Return the nodes in reading order, the lines drawn before each, and the splits opened."""
    nodes, leads, opened = [], [], []
    pending = [(0, "", "")]
    deepest = -1 if max_depth is None else max_depth * len("│  ")
    while pending:
        node, lead, indent = pending.pop()
        nodes.append(node)
        leads.append(lead)
        if width[node] and len(indent) != deepest:
            opened.append(node)
            child = first[node] + width[node] - 1
            pending.append((child, indent + "└─ ", indent + "   "))
            while child > first[node]:
                child -= 1
                pending.append((child, indent + "├─ ", indent + "│  "))
    return nodes, leads, opened


def _tallies(
    packed: Packed[object], order: Ints, classes: Sequence[str], nothing: str
) -> list[str]:
    """Return for each line the count of each class, or for regression the weight."""
    counts = (packed.statistics.counts if classes else packed.statistics.weight[:, None])[order]
    names, tallies = [f"{name} " for name in classes] or [""], [nothing] * len(counts)
    present = (counts > 0).ravel().nonzero()[0]
    lines, places = np.divmod(present, len(names))
    written = cache(lambda place, count: names[place] + number(count))
    parts, last = map(written, places.tolist(), counts.take(present).tolist()), -1
    for line, part in zip(lines.tolist(), parts, strict=True):
        tallies[line] = f"{tallies[line]}, {part}" if line == last else part
        last = line
    return tallies


def _widest(sizes: Sequence[int]) -> int:
    return max([size for size in sizes if size <= _WIDEST_ALIGNED], default=0)
