"""What a picture of a tree says: its words and colours, with no geometry."""

import math
from collections.abc import Mapping
from typing import NamedTuple, SupportsFloat, TypeAlias, cast

import numpy as np

from melon_fp.data.sources import Row
from melon_fp.drawing.palette import N_COLOURS, Mark, class_colour, value_colour
from melon_fp.drawing.phrases import Phrases, count, phrases
from melon_fp.drawing.selection import shares_of_row, shown_branches, survivors
from melon_fp.report.questions import questions
from melon_fp.report.wording import (
    Language,
    answers_of,
    feature_text,
    label_text,
    name_of,
    number,
    outcome_text,
    percent,
)
from melon_fp.tree.nodes import Leaf, Tree
from melon_fp.tree.packed import Packed
from melon_fp.tree.packing import pack
from melon_fp.tree.prediction import predict

# A colour, and the part of a node's bar that it fills.
Mix: TypeAlias = list[tuple[str, float]]
# The lines under a title, the bar, and the bar in words.
Description: TypeAlias = tuple[list[str], Mix, str]

_MOST_ADDED_UP = 3


class Card(NamedTuple):
    """A node as it is drawn, with the edge that leads to it."""

    parent: int  # its position among the cards; -1 for the root
    answer: str  # the edge's label
    flow: float  # its part of the root's weight
    title: str
    details: list[str]
    mix: Mix
    tally: str  # the mix in words
    colour: str | None  # of a node that predicts
    mark: Mark
    hides: bool


class Scene(NamedTuple):
    """Cards, each after its parent, and what the reader needs to understand them."""

    cards: list[Card]
    legend: list[tuple[str | None, str]]
    captions: list[str]


def scene_of(
    tree: Tree[object],
    max_depth: int | None,
    max_nodes: int | None,
    row: Row | None,
    pruned: Tree[object] | None,
    language: Language,
) -> Scene:
    """Return the cards for a tree, under the options of `to_svg`."""
    packed, words = pack(tree), phrases(language)
    path: Mapping[int, float] = {} if row is None else shares_of_row(tree, row)
    kept = None if pruned is None else survivors(tree, pruned)
    opened, depth = shown_branches(packed, max_depth, max_nodes, path)
    paint = (_Classes if packed.schema.classes else _Values)(packed, words)
    n_leaves = packed.leaf_counts

    def mark_of(index: int) -> Mark:
        if kept is not None and index not in kept:
            return "cut"
        return "path" if index in path else "aside" if path else "plain"

    def flow_of(weight: float) -> float:
        return min(1.0, weight / tree.weight) if 0 < weight < math.inf and tree.weight > 0 else 0.0

    def hiding(leaves: int) -> str:
        return words.one_leaf if leaves == 1 else words.leaves.format(f"{leaves:,}")

    # The arrays are read directly, since making the nodes would double the time.
    asked = dict(zip(opened, questions(packed, list(opened)), strict=True))
    tested, weights = packed.tests.column.item, packed.statistics.weight
    is_class = bool(packed.schema.classes)
    cards: list[Card] = []
    others: list[Card] = []
    queue = [(0, -1, "")]
    for here, (index, parent, answer) in enumerate(queue):
        is_leaf, label = tested(index) < 0, packed.labels[index]
        details, mix, tally = paint.describe(index, is_leaf)
        if is_leaf:
            title, colour = outcome_text(label, is_class), paint.colour(label)
        else:
            title, colour = feature_text(packed.features[tested(index)]), None
        after = kept.get(index) if kept else None
        if isinstance(after, Leaf) and not (is_leaf and after.label == label):
            details = [*details, words.cut.format(label_text(after))]
            colour = paint.colour(after.label)
        if hides := not is_leaf and index not in opened:
            details = [*details, hiding(n_leaves[index])]
        if (share := path.get(index, 1.0)) < 1 - 1e-9:
            answer += f" ({percent(share)})"
        flow, mark = flow_of(weights.item(index)), mark_of(index)
        cards.append(Card(parent, answer, flow, title, details, mix, tally, colour, mark, hides))
        if index not in opened:
            continue
        answers, first = answers_of(asked[index], language), packed.first.item(index)
        queue += [(first + branch, here, answers[branch]) for branch in opened[index]]
        if len(opened[index]) < len(answers):
            rest = [first + b for b in sorted(set(range(len(answers))).difference(opened[index]))]
            weight, title = float(weights[rest].sum()), words.branches.format(f"{len(rest):,}")
            details = [paint.rows(weight), hiding(sum(n_leaves[child] for child in rest))]
            flow, mark = flow_of(weight), mark_of(rest[0])
            others.append(Card(here, "…", flow, title, details, [], "", None, mark, True))

    captions = []
    if hidden := n_leaves[0] - sum(tested(index) < 0 for index, _, _ in queue):
        captions.append(words.hidden.format(depth, f"{hidden:,}", f"{n_leaves[0]:,}"))
    if kept is not None:
        left = sum(isinstance(node, Leaf) for node in kept.values())
        captions.append(words.pruned.format(f"{n_leaves[0]:,}", f"{left:,}"))
    if row is not None:
        verdict = outcome_text(predict(tree, row), is_class)
        captions.append(words.row.format(verdict))
    return Scene(cards + others, paint.legend(), captions)


class _Paint:
    """Turns the statistics of nodes into words and colours."""

    def __init__(self, packed: Packed[object], words: Phrases) -> None:
        self.statistics, self.words = packed.statistics, words

    def rows(self, *weights: float) -> str:
        if not any(weights):
            return self.words.no_rows
        text = " + ".join(map(count, weights))
        return self.words.one_row if text == "1" else self.words.rows.format(text)


class _Classes(_Paint):
    def __init__(self, packed: Packed[object], words: Phrases) -> None:
        super().__init__(packed, words)
        classes = packed.schema.classes
        self.names = list(map(name_of, classes))
        self.colours = {label: class_colour(i) for i, label in enumerate(classes)}
        self.keys = list(zip(self.colours.values(), self.names, strict=True))
        # Most nodes of a large tree are small, and many have the same counts.
        self.described: dict[tuple[object, ...], Description] = {}

    def colour(self, label: object) -> str:
        return self.colours[label]

    def describe(self, index: int, is_leaf: bool) -> Description:
        counts, weight = self.statistics.counts[index].tolist(), self.statistics.weight.item(index)
        if (key := (is_leaf, weight, *counts)) not in self.described:
            self.described[key] = self._description(counts, weight, is_leaf)
        return self.described[key]

    def _description(self, counts: list[float], weight: float, is_leaf: bool) -> Description:
        present = [(*key, n) for key, n in zip(self.keys, counts, strict=True) if n > 0]
        if not present:
            return [self.rows(weight)], [], ""
        total = sum(counts)
        if len(present) <= _MOST_ADDED_UP:
            details = [self.rows(*[n for _, _, n in present])]
        else:
            details = [self.rows(total)]
        if len(present) > _MOST_ADDED_UP or (len(counts) > _MOST_ADDED_UP and not is_leaf):
            _, name, most = max(present, key=lambda entry: entry[2])
            details.append(f"{percent(most / total)} {name}")
        tally = ", ".join([f"{name} {count(n)}" for _, name, n in present])
        return details, [(colour, n / total) for colour, _, n in present], tally

    def legend(self) -> list[tuple[str | None, str]]:
        rest = len(self.keys) - N_COLOURS
        return [*self.keys[:N_COLOURS], *[(None, self.words.classes.format(rest))] * (rest > 0)]


class _Values(_Paint):
    def __init__(self, packed: Packed[object], words: Phrases) -> None:
        super().__init__(packed, words)
        finite = self.statistics.target[np.isfinite(self.statistics.target)].tolist()
        self.low: float = min(finite, default=0.0)
        self.high: float = max(finite, default=0.0)

    def part(self, value: float) -> float:
        # Halves, so that the span of huge values does not overflow.
        span = self.high / 2 - self.low / 2
        return min(1.0, max(0.0, (value / 2 - self.low / 2) / span)) if span else 0.5

    def colour(self, label: object) -> str:
        return value_colour(self.part(float(cast(SupportsFloat, label))))

    def describe(self, index: int, is_leaf: bool) -> Description:
        value = self.statistics.target.item(index)
        details = [self.rows(self.statistics.weight.item(index))]
        if not is_leaf:
            details.append(self.words.mean.format(number(value)))
        return details, [(self.colour(value), max(0.04, self.part(value)))], ""

    def legend(self) -> list[tuple[str | None, str]]:
        values = dict.fromkeys((self.low, self.low / 2 + self.high / 2, self.high))
        return [(self.colour(value), number(value)) for value in values]
