"""A tree as lines of text."""

from melon_fp.report.width import cells
from melon_fp.report.wording import branch_texts, name_of, number
from melon_fp.tree.nodes import Leaf, Tree

# A wider cell runs over, so that one long line does not stretch all the others.
_WIDEST_ALIGNED = 72


def to_text(tree: Tree[object]) -> str:
    """Return one line per node: its condition, a leaf's label, and the rows that reached it.

    Columns line up in a terminal, where a Chinese character takes two cells.

    >>> from melon_fp import ID3, datasets, grow
    >>> print(to_text(grow(datasets.watermelon("3.0"), ID3())))
    all rows                   (是 8, 否 9)
    ├─ 纹理 = 清晰             (是 7, 否 2)
    │  ├─ 密度 ≤ 0.3815  → 否  (否 2)
    │  └─ 密度 > 0.3815  → 是  (是 7)
    ├─ 纹理 = 稍糊             (是 1, 否 4)
    │  ├─ 触感 = 硬滑    → 否  (否 4)
    │  └─ 触感 = 软粘    → 是  (是 1)
    └─ 纹理 = 模糊       → 否  (否 3)
    """
    conditions, verdicts, tallies = [], [], []
    pending = [(tree, "", "all rows", "")]
    while pending:
        node, lead, condition, indent = pending.pop()
        conditions.append((lead + condition, len(lead) + cells(condition)))
        tallies.append(_tally(node))
        if isinstance(node, Leaf):
            label = name_of(node.label) if node.distribution else number(node.label)  # type: ignore[arg-type]
            verdicts.append((f"→ {label}", 2 + cells(label)))
            continue
        verdicts.append(("", 0))
        fork, stem = "└─ ", "   "
        for child, text in zip(node.children[::-1], branch_texts(node)[::-1], strict=True):
            pending.append((child, indent + fork, text, indent + stem))
            fork, stem = "├─ ", "│  "
    return "\n".join(
        map("  ".join, zip(_padded(conditions), _padded(verdicts), tallies, strict=True))
    )


def _tally(node: Tree[object]) -> str:
    counts = ", ".join(f"{name_of(y)} {number(count)}" for y, count in node.counts.items() if count)
    return f"({counts or (number(node.weight) if node.weight else 'no rows')})"


def _padded(column: list[tuple[str, int]]) -> list[str]:
    widest = max((width for _, width in column if width <= _WIDEST_ALIGNED), default=0)
    return [text + " " * (widest - width) for text, width in column]
