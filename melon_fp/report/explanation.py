"""Why a tree gives one row its prediction."""

from collections.abc import Hashable, Iterator, Mapping
from typing import Any, Generic, Literal, TypeAlias

import numpy as np
from attrs import evolve, field, frozen

from melon_fp.data.mismatch import Unseen
from melon_fp.data.rows import Row, plain_row
from melon_fp.data.schema import Column, Y, Y_co
from melon_fp.data.values import decode
from melon_fp.display import as_printed
from melon_fp.frozen_map import FrozenMap
from melon_fp.report.conditions import Condition, among, clause, narrowed
from melon_fp.report.counting import counted_nodes, focus_of
from melon_fp.report.questions import Question, question_of
from melon_fp.report.rates import against, overruling, tags_of
from melon_fp.report.wording import (
    Language,
    check_language,
    feature_text,
    in_brackets,
    name_of,
    percent,
    say,
    verdict_text,
)
from melon_fp.tree.nodes import Leaf, Tree
from melon_fp.tree.packed import Packed
from melon_fp.tree.packing import pack
from melon_fp.tree.positive import chosen_positive
from melon_fp.tree.prediction import predict, predict_proba
from melon_fp.tree.purpose import has_rule
from melon_fp.tree.routing import route, visits

Reason: TypeAlias = Literal["leaf", "unseen", "no branch"]
# For each step, the step before it (-1 at the root) and its branch. All paths share it, since a
# tuple for each would take quadratic space on a deep tree.
_Trail: TypeAlias = tuple[tuple[int, int], ...]


@frozen
class _Place:
    share: float
    _trail: _Trail = field(alias="_trail", kw_only=True, repr=False, eq=False)
    _step: int = field(alias="_step", kw_only=True, repr=False)

    @property
    def path(self) -> tuple[int, ...]:
        """The branch positions from the root to the node reached."""
        branches, step = [], self._step
        while step >= 0:
            step, branch = self._trail[step]
            branches.append(branch)
        return tuple(reversed(branches))


@frozen
class Step(_Place):
    """A branch that `share` of the row takes, to the node at `path`.

    `condition` is the branch's own, and `missing` says that the row had a gap there. At a
    split on categories, `category` is the row's.
    """

    condition: Condition
    missing: bool
    category: Hashable


@frozen
class Stop(_Place, Generic[Y_co]):
    """The node at `path`, where `share` of the row ends, and what that node predicts.

    It ends at a split if its `category` of that `feature` was unseen, or has no branch there.
    """

    label: Y_co
    reason: Reason
    feature: str | None
    category: Hashable


@frozen
class Explanation(Generic[Y_co]):
    """A prediction, with the branches that led to it in reading order. `str` gives the sentence."""

    label: Y_co
    distribution: Mapping[Y_co, float]
    steps: tuple[Step, ...]
    stops: tuple[Stop[Y_co], ...]
    _language: Language = field(alias="_language", kw_only=True, repr=False, eq=False)
    _aside: str = field(alias="_aside", kw_only=True, repr=False, eq=False)

    def __str__(self) -> str:
        return "\n".join(_lines(self, self._language))

    _repr_pretty_ = as_printed


def explain(
    tree: Tree[Y],
    row: Row,
    *,
    positive: object = None,
    language: Language = "en",
    unseen: Unseen = "auto",
) -> Explanation[Y]:
    """Return the prediction for a row, and the way to it.

    A row with a gap may take several branches, each with a share. The shares of the stops sum to 1.
    The sentence gives the probability of `positive`, or else that of the label.

    >>> from melon_fp import ID3, datasets, grow
    >>> tree = grow(datasets.watermelon("3.0", language="en"), ID3())
    >>> print(explain(tree, {"texture": "clear", "density": 0.7, "touch": None}))
    yes, because texture is clear and density > 0.3815.
    """
    packed = pack(tree)
    check_language(language)
    cells, shares = way_of(packed, row, unseen)
    visited, columns = list(shares), packed.tests.column
    parents = packed.parent[visited].tolist()
    step_to = {index: step for step, index in enumerate(visited, -1)}
    below_root = zip(visited[1:], parents[1:], strict=True)
    trail = tuple([(step_to[up], index - packed.first.item(up)) for index, up in below_root])

    steps: list[Step] = []
    stops: list[Stop[Y]] = []
    ends: dict[int, float] = {}
    passed: dict[int, tuple[Tree[Y], Question, float]] = {}  # Each split, with the row's cell.
    for at, (index, parent) in enumerate(zip(visited, parents, strict=True), -1):
        node, share = tree, shares[index]
        if index:
            (split, question, cell), (_, branch) = passed[parent], trail[at]
            node, condition = split.children[branch], narrowed(None, question)[branch]
            own = decode(question.column, cell) if question.groups else None
            steps.append(Step(share, condition, cell != cell, own, _trail=trail, _step=at))
        why: tuple[Reason, str | None, Hashable] = "leaf", None, None
        if not isinstance(node, Leaf):
            question, cell = question_of(node, packed.schema), cells[columns.item(index)]
            passed[index] = node, question, cell
            if parents[at + 2 : at + 3] == [index]:
                continue
            why = _why_stopped(packed, row, question.column, cell)
        stops.append(Stop(share, node.label, *why, _trail=trail, _step=at))
        ends[index] = share

    label = predict(tree, row, unseen=unseen)
    chances: Mapping[Y, float] = FrozenMap()
    if packed.schema.classes:
        chances = predict_proba(tree, row, unseen=unseen)
    figures = _figures(packed, ends, label, chances, positive, language)
    aside = in_brackets(figures, language)
    return Explanation(label, chances, tuple(steps), tuple(stops), _language=language, _aside=aside)


def way_of(
    packed: Packed[object], row: Row, unseen: Unseen = "auto"
) -> tuple[list[float], dict[int, float]]:
    """Return a row's cells, and the part of it that reaches each node on its way, depth first."""
    cells = packed.with_combinations(np.array([packed.row_encoders[unseen](row)], np.float64))
    _, nodes, shares = visits(route(packed.wiring, cells, passing=True))
    return cells[0].tolist(), dict(zip(nodes.tolist(), shares.tolist(), strict=True))


def _why_stopped(
    packed: Packed[object], row: Row, column: Column, cell: float
) -> tuple[Reason, str, Hashable]:
    if not cell < 0:
        return "no branch", column.name, decode(column, cell)
    # Encoding forgets an unseen category, so it is taken as the caller wrote it.
    given: Any = plain_row(row)
    key = column.name if isinstance(given, dict) else packed.schema.names.index(column.name)
    return "unseen", column.name, given[key]


def _figures(
    packed: Packed[Y],
    ends: Mapping[int, float],
    label: Y,
    chances: Mapping[Y, float],
    positive: object,
    language: Language,
) -> Iterator[str]:
    """Yield a probability, what it is worth, and why the label may go against it."""
    classes, purpose = packed.schema.classes, packed.purpose
    named = None if positive is None else chosen_positive(positive, classes, purpose, ())
    if not classes or (named is None and percent(chances[label]) == "100%"):
        return
    place = classes.index(subject := label if named is None else named)
    observed = _observed(packed, ends) if purpose.class_weights else None
    kind = say(language, "probability ", "概率 ")
    if purpose.class_weights:
        kind = say(language, "class-weighted ", "类别加权") + kind
    if named is not None:
        kind = say(language, f"{kind}of {tags_of(classes)[place]}", f"“{name_of(named)}”的{kind}")
    elif not (purpose.class_weights or has_rule(purpose)):
        kind = say(language, "", kind)
    figures = [kind + percent(chances[subject])]
    if observed is not None:
        figures.append(say(language, "observed rate ", "实际比例 ") + percent(observed[place]))
    is_comparable = named is not None and (observed is not None or not purpose.class_weights)
    if is_comparable and (focus := focus_of(packed, named)):
        figures[-1] += against(focus.rate, language)
    yield from figures
    rates = [*chances.values()] if observed is None else observed
    if rates[classes.index(label)] * (1 + 1e-6) < max(rates):
        yield overruling(purpose, language)


def _observed(packed: Packed[object], ends: Mapping[int, float]) -> list[float] | None:
    """Blend the classes' rates where a row ends. A node without rows has its parent's."""
    counts, counted = packed.statistics.counts, counted_nodes(packed)
    blend = np.zeros(counts.width)
    for node, share in ends.items():
        while node and not counts.row(node).any():
            node = packed.parent.item(node)
        if not (counted[node] and (own := counts.row(node)).any()):
            return None
        blend += share * own / own.sum()
    return blend.tolist()


def _lines(explanation: Explanation[object], language: Language) -> Iterator[str]:
    """Yield a line for the prediction, and one for each branch that a gap shares the row with."""
    steps, distribution = explanation.steps, explanation.distribution
    stop_after = {stop._step: stop for stop in explanation.stops}
    after: dict[int, list[int]] = {}
    for index, step in enumerate(steps):
        after.setdefault(step._trail[index][0], []).append(index)

    def verdict(label: object) -> str:
        return verdict_text(label, bool(distribution), language)

    pending = [(-1, 0)]
    while pending:
        start, depth = pending.pop()
        at, clauses = start, []
        while len(following := after.get(at, [])) == 1:
            clauses.append(_step_clause(steps[at := following[0]], language))
        pending += [(step, depth + 1) for step in reversed(following)]
        if following:
            feature = feature_text(steps[following[0]].condition.feature)
            shared = " is missing, so the row is shared", "缺失，样本按比例进入各分支"
            clauses.append(feature + say(language, *shared))
        elif stop_after[at].reason != "leaf":
            clauses.append(_stop_clause(stop_after[at], language))
        reasons = say(language, " and ", "，且").join(dict.fromkeys(clauses))
        end = say(language, ":", "：") if following else say(language, ".", "。")
        if depth:
            if not following:
                end = say(language, ": ", "，") + verdict(stop_after[at].label) + end
            lead = f"{'  ' * (depth - 1)}- {percent(steps[start].share)}"
            supposed = clause(steps[start].condition, language)
            lead += say(language, f" as if {supposed}", f" 按「{supposed}」处理")
            yield lead + say(language, ", where ", "，此时") * bool(reasons) + reasons + end
        else:
            lead = verdict(explanation.label) + explanation._aside
            reasons = reasons or say(language, "the tree is a single leaf", "这棵树只有一个叶结点")
            yield lead + say(language, ", because ", "，因为") + reasons + end


def _step_clause(step: Step, language: Language) -> str:
    """Say what the row has, which is either the gap or a value, whatever else the branch takes."""
    if step.missing:
        return feature_text(step.condition.feature) + say(language, " is missing", "缺失")
    if step.category is not None:
        return feature_text(step.condition.feature) + among((step.category,), (), language)
    return clause(evolve(step.condition, missing=False), language)


def _stop_clause(stop: Stop[object], language: Language) -> str:
    feature, category = name_of(stop.feature), name_of(stop.category)
    why = say(language, "has no branch there", "没有对应的分支")
    if stop.reason == "unseen":
        why = say(language, "was unseen in training", "未在训练集中出现")
    return say(
        language,
        f"{feature} is {category}, which {why}, so the row stops at that split",
        f"{feature}为“{category}”，该取值{why}，样本停在此结点",
    )
