"""A tree in Graphviz's DOT language."""

from functools import lru_cache

from melon_fp.data.rows import Row
from melon_fp.display import Text
from melon_fp.drawing.lettering import wrapped
from melon_fp.drawing.scene import scene_of
from melon_fp.report.wording import Language
from melon_fp.tree.nodes import Tree

# Graphviz reads entities even in plain labels.
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
_EMS_PER_LINE = 24


def to_dot(
    tree: Tree[object],
    *,
    positive: object = None,
    row: Row | None = None,
    pruned: Tree[object] | None = None,
    max_depth: int | None = None,
    max_nodes: int | None = None,
    language: Language = "en",
) -> str:
    """Return source for Graphviz, with the options of `to_svg`. By default nothing is hidden.

    >>> from melon_fp import ID3, datasets, grow
    >>> '0 -> 1 [label="清晰"' in to_dot(grow(datasets.watermelon("2.0"), ID3()))
    True
    """
    scene = scene_of(tree, positive, max_depth, max_nodes, row, pruned, language)
    lines = [
        "digraph tree {",
        "graph [ordering=out, nodesep=0.6];",
        f'graph [fontname="Helvetica", labelloc=t, label={_label(*scene.captions)}];',
        'node [shape=box, fontname="Helvetica"];',
        'edge [arrowhead=none, fontname="Helvetica"];',
    ]
    for i, card in enumerate(scene.cards):
        style, is_cut = card.style, card.mark == "cut"
        shape = "filled" + ",rounded" * card.predicts + ",dashed" * is_cut
        tally = "" if card.predicts and len(card.mix) == 1 else card.tally
        lines.append(
            f"{i} [label={_label(card.title, *card.details, tally)}, "
            f'style="{shape}", fillcolor="{style.fill}", color="{style.outline}", '
            f'fontcolor="{style.ink}", penwidth={style.pen}];'
        )
        if i:
            lines.append(
                f'{card.parent} -> {i} [label={_label(card.answer)}, color="{style.edge}", '
                f"penwidth={style.pen}{', style=dashed' * is_cut}];"
            )
    return Text("\n".join([*lines, "}\n"]))


@lru_cache(maxsize=1024)
def _label(*texts: str) -> str:
    lines = [
        line.translate(_ESCAPES)
        for text in texts
        if text
        for line in (wrapped(text, 1, _EMS_PER_LINE) if len(text) > _EMS_PER_LINE else (text,))
    ]
    # Graphviz limits the length of one string, but not of a sum of them.
    return '"' + ("\\n" if len(lines) < 20 else '\\n" + "').join(lines) + '"'
