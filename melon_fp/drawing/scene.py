"""What a picture of a tree says: its words and colours, with no geometry."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from melon_fp.data.rows import Row
from melon_fp.drawing.paint import (
    NO_FIGURES,
    WHITE,
    ClassPaint,
    Mark,
    Mix,
    Style,
    ValuePaint,
    style_of,
    tint,
)
from melon_fp.drawing.phrases import phrases
from melon_fp.drawing.selection import shares_of_row, shown_branches, survivors
from melon_fp.report.counting import counted_nodes, focus_of, sizes_of
from melon_fp.report.questions import answers_of, question_of
from melon_fp.report.rates import grounds_of
from melon_fp.report.wording import (
    Language,
    feature_text,
    label_text,
    name_of,
    outcome_text,
    percent,
)
from melon_fp.tree.nodes import Leaf, Tree
from melon_fp.tree.packing import pack
from melon_fp.tree.prediction import predict


class Card(NamedTuple):
    """A node as it is drawn, with the edge that leads to it."""

    parent: int  # its position among the cards; -1 for the root
    answer: str  # the edge's label
    flow: float  # its part of the root's weight
    title: str
    details: list[str]
    mix: Mix
    tally: str  # the mix in words
    predicts: bool
    style: Style
    mark: Mark
    hides: bool


class Scene(NamedTuple):
    """Cards, each after its parent, and what the reader needs to understand them."""

    cards: list[Card]
    legend: list[tuple[str | None, str]]
    captions: list[str]
    title: str


def scene_of(
    tree: Tree[object],
    positive: object,
    max_depth: int | None,
    max_nodes: int | None,
    row: Row | None,
    pruned: Tree[object] | None,
    language: Language,
) -> Scene:
    """Return the cards for a tree, under the options of `to_svg`."""
    counted = counted_nodes(packed := pack(tree))
    words = phrases(language)
    path: Mapping[int, float] = {} if row is None else shares_of_row(tree, row)
    kept = None if pruned is None else survivors(tree, pruned)
    opened, depth = shown_branches(packed, max_depth, max_nodes, path)
    is_class, focus = bool(packed.schema.classes), focus_of(packed, positive)
    paint = (
        ClassPaint(packed, language, focus, positive) if is_class else ValuePaint(packed, language)
    )
    n_leaves = packed.leaf_counts

    def mark_of(index: int) -> Mark:
        if kept is not None and index not in kept:
            return "cut"
        return "path" if index in path else "aside" if path else "plain"

    weights = sizes_of(packed)
    whole = weights.item(0) * counted.item(0)

    def flow_of(weight: float) -> float:
        return min(1.0, weight / whole) if 0 < weight < math.inf and whole > 0 else 0.0

    def hiding(leaves: int) -> str:
        return words.one_leaf if leaves == 1 else words.leaves.format(f"{leaves:,}")

    cards: list[Card] = []
    others: list[Card] = []
    queue = [(tree, 0, -1, "")]
    for here, (node, index, parent, answer) in enumerate(queue):
        is_leaf, label = not node.children, node.label
        details, mix, tally = paint.figures(index, is_leaf) if counted.item(index) else NO_FIGURES
        if isinstance(node, Leaf):
            title = outcome_text(label, is_class)
        else:
            title = feature_text(node.feature)
        predicts, after, mark = is_leaf, kept.get(index) if kept else None, mark_of(index)
        if isinstance(after, Leaf) and not (is_leaf and after.label == label):
            details = [*details, words.cut.format(label_text(after))]
            predicts, label = True, after.label
        colour, fill = None, WHITE
        if predicts:
            colour = paint.colour(label)
            fill = paint.fill(index, label) if counted.item(index) else tint(colour)
        if hides := not is_leaf and index not in opened:
            details = [*details, hiding(n_leaves[index])]
        if (share := path.get(index, 1.0)) < 1 - 1e-9:
            answer += f" ({percent(share)})"
        flow, style = flow_of(weights.item(index)), style_of(mark, colour, fill)
        cards.append(
            Card(parent, answer, flow, title, details, mix, tally, predicts, style, mark, hides)
        )
        if index not in opened or isinstance(node, Leaf):
            continue
        answers = answers_of(question_of(node, packed.schema), language)
        first = packed.first.item(index)
        queue += [(node.children[b], first + b, here, answers[b]) for b in opened[index]]
        if len(opened[index]) < len(answers):
            rest = [first + b for b in sorted(set(range(len(answers))).difference(opened[index]))]
            weight, title = float(weights[rest].sum()), words.branches.format(f"{len(rest):,}")
            details = [paint.rows(weight)] if counted[rest].all() else []
            details.append(hiding(sum(n_leaves[child] for child in rest)))
            flow, mark = flow_of(weight), mark_of(rest[0])
            others.append(
                Card(here, "…", flow, title, details, [], "", False, style_of(mark), mark, True)
            )

    captions = []
    if focus and any(card.predicts for card in cards):
        name = name_of(packed.schema.classes[focus.position])
        captions.append(words.shading.format(name, percent(focus.rate)))
    if grounds := grounds_of(packed.purpose, language):
        captions.append(words.grounds.format(grounds))
    if hidden := n_leaves[0] - sum(not node.children for node, *_ in queue):
        captions.append(words.hidden.format(depth, f"{hidden:,}", f"{n_leaves[0]:,}"))
    if kept is not None:
        left = sum(isinstance(node, Leaf) for node in kept.values())
        captions.append(words.pruned.format(f"{n_leaves[0]:,}", f"{left:,}"))
    if row is not None:
        verdict = outcome_text(predict(tree, row), is_class)
        captions.append(words.row.format(verdict))
    return Scene(cards + others, paint.legend(), captions, words.title)
