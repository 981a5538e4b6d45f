"""A tree as rules, one for each place where a complete row can stop."""

from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from itertools import chain
from typing import Generic, NamedTuple, TypeAlias

from attrs import field, frozen

from melon_fp.data.encoding import row_encoder
from melon_fp.data.rows import Row
from melon_fp.data.schema import Schema, Y, Y_co
from melon_fp.data.values import decode
from melon_fp.display import as_printed
from melon_fp.report.conditions import (
    Condition,
    allowed_categories,
    allows_values,
    clause,
    narrowed,
    within,
)
from melon_fp.report.counting import counted_nodes, focus_of, overruled_nodes, rates_of, sizes_of
from melon_fp.report.questions import question_of
from melon_fp.report.rates import against, overruling, tags_of
from melon_fp.report.wording import (
    Language,
    check_language,
    in_brackets,
    name_of,
    percent,
    say,
    verdict_text,
)
from melon_fp.tree.linear import Linear, value_of
from melon_fp.tree.nodes import Leaf, Tree
from melon_fp.tree.packed import Packed
from melon_fp.tree.packing import nodes_of, pack

_Merged: TypeAlias = Mapping[str | Linear, Condition]
_Rates: TypeAlias = tuple[tuple[int, float], ...]
_encoder = lru_cache(maxsize=256)(row_encoder)


class _Source(NamedTuple):
    """What the rules of one tree share."""

    schema: Schema[object]
    by_position: bool
    language: Language
    overruling: str
    # By class: the words before its rate, and after it.
    around_rates: tuple[tuple[str, str], ...]


@frozen
class Rule(Generic[Y_co]):
    """If all the conditions hold, predict the label. `str` gives the sentence.

    `support` is the share of the training rows that it covers, and `confidence` the share of those
    that have its label (None for regression). Both count rows as observed, before class weights.
    They are None where a tree written by hand has no counts.
    """

    conditions: tuple[Condition, ...]
    label: Y_co
    support: float | None
    confidence: float | None
    _source: _Source = field(alias="_source", kw_only=True, repr=False, eq=False)
    # The rate of each class that the sentence names, by its position.
    _rates: _Rates = field(default=(), alias="_rates", kw_only=True, repr=False, eq=False)
    _overruled: bool = field(default=False, alias="_overruled", kw_only=True, repr=False, eq=False)

    def matches(self, row: Row) -> bool:
        """Say whether the rule fires on a row, given as for `predict`."""
        features = [condition.feature for condition in self.conditions]
        needed = chain.from_iterable([f] if isinstance(f, str) else f.columns for f in features)
        schema = self._source.schema
        cells = _encoder(schema, frozenset(needed), by_position=self._source.by_position)(row)
        names = schema.names

        def holds(condition: Condition) -> bool:
            if isinstance(condition.feature, Linear):
                by_name = dict(zip(names, cells, strict=True))
                cell = value_of(condition.feature, schema, by_name)
            else:
                cell = cells[place := names.index(condition.feature)]
            if cell != cell:
                return condition.missing
            if isinstance(condition.feature, str) and schema.columns[place].categories:
                if cell < 0:
                    return False
                if condition.categories is not None:
                    return decode(schema.columns[place], cell) in condition.categories
            return condition.categories is None and within(cell, condition.above, condition.up_to)

        return all(map(holds, self.conditions))

    def __str__(self) -> str:
        return _sentence(self, clause)

    _repr_pretty_ = as_printed


class Rules(tuple[Rule[Y_co], ...]):
    """A tuple of rules that prints one to a line."""

    __slots__ = ()

    def __str__(self) -> str:
        # Rules share the conditions near the root, and hashing one would cost as much as its words.
        worded: dict[tuple[int, Language], str] = {}

        def once(condition: Condition, language: Language) -> str:
            if (key := (id(condition), language)) not in worded:
                worded[key] = clause(condition, language)
            return worded[key]

        return "\n".join([_sentence(rule, once) for rule in self])

    _repr_pretty_ = as_printed


def to_rules(tree: Tree[Y], *, positive: object = None, language: Language = "en") -> Rules[Y]:
    """Return a rule for each leaf, in branch order, with one condition for each feature.

    On a complete row with known categories exactly one rule fires, and it agrees with `predict`.
    Sentences give the observed rate of `positive`, as do those of two classes that leaves mix.

    >>> from melon_fp import ID3, datasets, grow
    >>> print(to_rules(grow(datasets.watermelon("3.0-alpha", language="en"), ID3()))[0])
    If sugar ≤ 0.126, then no (support 29.4%, confidence 100%).
    """
    counted = counted_nodes(packed := pack(tree))
    schema, statistics = packed.schema, packed.statistics
    check_language(language)
    sizes, labels = sizes_of(packed).tolist(), packed.node_labels.tolist()
    right = rates_of(packed, statistics.target)
    sure, overruled = statistics.distribution.sums(statistics.target), overruled_nodes(packed)
    focus = focus_of(packed, positive)
    if positive is None and not (right[packed.tests.width == 0] < 1).any():
        focus = None  # Each label says it all.
    rates = rates_of(packed, focus.position) if focus else right
    around = _around_rates(packed, language) if focus or overruled.any() else ()
    reason = overruling(packed.purpose, language)
    source = _Source(schema, packed.by_position, language, reason, around)

    def rule(node: int, merged: _Merged, is_leaf: bool) -> Rule[Y]:
        size, support, confidence = sizes[node] * is_leaf, None, None
        if counted.item(node) and counted.item(0):
            support = size / (sizes[0] or 1)
        if counted.item(node) and schema.classes:
            confidence = right.item(node) if size else sure.item(node)
        named = {focus.position: rates.item(node)} if focus else {}
        if overruled.item(node) and not (focus and len(schema.classes) == 2):
            named[int(statistics.target[node])] = right.item(node)
        return Rule(
            tuple(merged.values()),
            labels[node],
            support,
            confidence,
            _source=source,
            _rates=tuple(named.items()),
            _overruled=overruled.item(node),
        )

    return Rules(rule(*stop) for stop in _stops(tree))


def _around_rates(packed: Packed[object], language: Language) -> tuple[tuple[str, str], ...]:
    classes, counts = packed.schema.classes, packed.statistics.counts.row(0)
    overall = (counts / (counts.sum() or 1)).tolist()
    return tuple(
        (say(language, f"rate of {tag}", f"“{name_of(label)}”占 "), against(rate, language))
        for label, tag, rate in zip(classes, tags_of(classes), overall, strict=True)
    )


def _sentence(rule: Rule[object], word: Callable[[Condition, Language], str]) -> str:
    schema, _, language, _, _ = rule._source
    premise = say(language, "Always ", "一律")
    if clauses := [word(condition, language) for condition in rule.conditions]:
        joined = say(language, " and ", "，且").join(clauses)
        premise = say(language, "If {}, then ", "若{}，则").format(joined)
    verdict = verdict_text(rule.label, bool(schema.classes), language)
    return premise + verdict + in_brackets(_figures(rule), language) + say(language, ".", "。")


def _figures(rule: Rule[object]) -> Iterator[str]:
    _, _, language, reason, around = rule._source
    if rule.support == 0:
        yield say(language, "no training rows", "无训练样本")
        return
    if rule.support is not None:
        yield say(language, "support ", "支持度 ") + percent(rule.support)
    if rule.confidence is None:
        return
    if not rule._overruled:  # A label that was chosen for its stakes claims no confidence.
        yield say(language, "confidence ", "置信度 ") + percent(rule.confidence)
    for position, rate in rule._rates:
        yield percent(rate).join(around[position])
    if rule._overruled:
        yield reason


def _stops(tree: Tree[object]) -> Iterator[tuple[int, _Merged, bool]]:
    """Yield each node that a row can stop at, what leads there, and whether it is a leaf."""
    packed, nodes = pack(tree), nodes_of(tree)
    first = packed.first.tolist()
    pending: list[tuple[int, _Merged, bool]] = [(0, {}, True)]
    while pending:
        node, merged, goes_on = pending.pop()
        if not goes_on or isinstance(split := nodes[node], Leaf):
            yield node, merged, goes_on
            continue
        question, feature = question_of(split, packed.schema), split.feature
        earlier = merged.get(feature)
        if question.groups is not None and packed.tests.otherwise.item(node) < 0:
            # A split written by hand may lack a branch for a known category, which stops here.
            named = set(chain.from_iterable(question.groups))
            allowed = allowed_categories(earlier, question.column)
            if rest := tuple([category for category in allowed if category not in named]):
                [left_out] = narrowed(None, question._replace(groups=(rest,), gap_branch=-1))
                pending.append((node, {**merged, feature: left_out}, False))
        branches = list(enumerate(narrowed(earlier, question), first[node]))
        for child, condition in reversed(branches):
            if condition.missing or allows_values(condition):
                pending.append((child, {**merged, feature: condition}, True))
