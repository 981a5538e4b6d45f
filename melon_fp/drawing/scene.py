"""What a picture of a tree says: its words and colours, with no geometry."""

import math
from collections.abc import Mapping
from functools import partial
from itertools import starmap
from typing import NamedTuple

from melon_fp.arrays import Flags, Floats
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
from melon_fp.drawing.selection import shown_branches, survivors
from melon_fp.report.counting import counted_nodes, focus_of, sizes_of
from melon_fp.report.explanation import way_of
from melon_fp.report.questions import answers_of, question_of
from melon_fp.report.rates import grounds_of
from melon_fp.report.wording import (
    Language,
    feature_text,
    label_text,
    name_of,
    outcome_text,
    percent,
    say,
)
from melon_fp.tree.nodes import Leaf, Tree
from melon_fp.tree.packed import Packed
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
    packed, word = pack(tree), partial(say, language)
    title = word("Decision tree", "决策树")
    path = {} if row is None else way_of(packed, row)[1]
    kept = None if pruned is None else survivors(tree, pruned)
    opened, depth = shown_branches(packed, max_depth, max_nodes, path)
    classes, focus = packed.schema.classes, focus_of(packed, positive)
    paint = (
        ClassPaint(packed, language, focus, positive) if classes else ValuePaint(packed, language)
    )
    maker = _CardMaker(packed, paint, path, kept, opened, counted_nodes(packed), sizes_of(packed))
    cards, shown = maker.cards(tree)

    captions, n_leaves = [], packed.leaf_counts[0]
    if focus and any(card.predicts for card in cards):
        form = word(
            "Shading: the rate of {}, white at the overall {}",
            "底色表示“{}”的比例，白色为总体的 {}",
        )
        captions.append(form.format(name_of(classes[focus.position]), percent(focus.rate)))
    if grounds := grounds_of(packed.purpose, language):
        form = word(
            "Labels follow {}; counts and rates are as observed",
            "判定依据为{}；数量和比例均为实际值",
        )
        captions.append(form.format(grounds))
    if hidden := n_leaves - shown:
        form = word(
            "Drawn to depth {}; leaves hidden: {:,} of {:,}",
            "画到第 {0} 层；{2:,} 个叶结点中有 {1:,} 个未画出",
        )
        captions.append(form.format(depth, hidden, n_leaves))
    if kept is not None:
        form = word(
            "Dashed: cut by pruning, {:,} → {:,} leaves", "虚线为剪去的部分，叶结点 {:,} → {:,}"
        )
        captions.append(form.format(n_leaves, sum(not node.children for node in kept.values())))
    if row is not None:
        verdict = outcome_text(predict(tree, row), bool(classes))
        captions.append(word("The row's path → ", "该样本的路径 → ") + verdict)
    return Scene(cards, paint.legend(), captions, title)


class _CardMaker(NamedTuple):
    """All that the cards of one picture depend on. Nodes go by packed index."""

    packed: Packed[object]
    paint: ClassPaint | ValuePaint
    path: Mapping[int, float]
    kept: Mapping[int, Tree[object]] | None
    opened: Mapping[int, list[int]]
    counted: Flags
    weights: Floats

    def cards(self, tree: Tree[object]) -> tuple[list[Card], int]:
        """Return the cards, and how many of them are leaves."""
        queue, others = [(tree, 0, -1, "")], []
        for here, (node, index, _, _) in enumerate(queue):
            if index not in self.opened or isinstance(node, Leaf):
                continue
            answers = answers_of(question_of(node, self.packed.schema), self.paint.language)
            first, shown = self.packed.first.item(index), self.opened[index]
            queue += [(node.children[b], first + b, here, answers[b]) for b in shown]
            if len(shown) < len(answers):
                rest = sorted(set(range(len(answers))).difference(shown))
                others.append(self._card_for_many([first + b for b in rest], here))
        leaves = sum(not node.children for node, *_ in queue)
        return [*starmap(self._card, queue), *others], leaves

    def _card(self, node: Tree[object], index: int, parent: int, answer: str) -> Card:
        paint, is_counted, label = self.paint, self.counted.item(index), node.label
        predicts = is_leaf = not node.children
        details, mix, tally = paint.figures(index, is_leaf) if is_counted else NO_FIGURES
        if isinstance(node, Leaf):
            title = outcome_text(label, isinstance(paint, ClassPaint))
        else:
            title = feature_text(node.feature)
        after = self.kept.get(index) if self.kept else None
        if isinstance(after, Leaf) and not (is_leaf and after.label == label):
            details = [*details, paint.say("pruned → ", "剪枝 → ") + label_text(after)]
            predicts, label = True, after.label
        colour, fill = None, WHITE
        if predicts:
            colour = paint.colour(label)
            fill = paint.fill(index, label) if is_counted else tint(colour)
        if hides := not is_leaf and index not in self.opened:
            details = [*details, self._hiding([index])]
        if (share := self.path.get(index, 1.0)) < 1 - 1e-9:
            answer += f" ({percent(share)})"
        flow, mark = self._flow(self.weights.item(index)), self._mark(index)
        style = style_of(mark, colour, fill)
        return Card(parent, answer, flow, title, details, mix, tally, predicts, style, mark, hides)

    def _card_for_many(self, nodes: list[int], parent: int) -> Card:
        """Return one card for the branches that are left out."""
        weight, mark = float(self.weights[nodes].sum()), self._mark(nodes[0])
        title = self.paint.say("{:,} more branches", "另有 {:,} 个分支").format(len(nodes))
        details = [self.paint.rows(weight)] if self.counted[nodes].all() else []
        details.append(self._hiding(nodes))
        flow = self._flow(weight)
        return Card(parent, "…", flow, title, details, [], "", False, style_of(mark), mark, True)

    def _mark(self, index: int) -> Mark:
        if self.kept is not None and index not in self.kept:
            return "cut"
        return "path" if index in self.path else "aside" if self.path else "plain"

    def _flow(self, weight: float) -> float:
        whole = self.weights.item(0) * self.counted.item(0)
        return min(1.0, weight / whole) if 0 < weight < math.inf and whole > 0 else 0.0

    def _hiding(self, nodes: list[int]) -> str:
        leaves = sum(self.packed.leaf_counts[node] for node in nodes)
        return f"+ {leaves:,} " + self.paint.say("leaf" if leaves == 1 else "leaves", "个叶结点")
