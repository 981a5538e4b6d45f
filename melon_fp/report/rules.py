"""A tree as rules, one for each place where a complete row can stop."""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import chain
from typing import Generic, TypeAlias, TypeVar

from attrs import field, frozen

from melon_fp.data.encoding import Row, decode, row_encoder
from melon_fp.data.schema import Schema, Y_co
from melon_fp.report.conditions import (
    Condition,
    allowed_categories,
    allows_values,
    clause,
    narrowed,
    within,
)
from melon_fp.report.questions import questions
from melon_fp.report.wording import Language, outcome_text, percent, say
from melon_fp.tree.linear import Linear, value_of
from melon_fp.tree.nodes import Tree
from melon_fp.tree.packed import Packed
from melon_fp.tree.packing import pack

Y = TypeVar("Y")

_Merged: TypeAlias = Mapping[str | Linear, Condition]
_encoder = lru_cache(maxsize=256)(row_encoder)


@frozen
class Rule(Generic[Y_co]):
    """If all the conditions hold, predict the label. `str` gives the sentence.

    `support` is the share of the training rows that it covers, and `confidence` the share of those
    that have its label (None for regression). Both count rows as observed, before class weights.
    """

    conditions: tuple[Condition, ...]
    label: Y_co
    support: float
    confidence: float | None
    _schema: Schema[Y_co] = field(repr=False, eq=False)
    _by_position: bool = field(repr=False, eq=False)
    _language: Language = field(repr=False, eq=False)

    def matches(self, row: Row) -> bool:
        """Say whether the rule fires on a row, given as for `predict`."""
        features = [condition.feature for condition in self.conditions]
        needed = chain.from_iterable([f] if isinstance(f, str) else f.columns for f in features)
        cells = _encoder(self._schema, frozenset(needed), by_position=self._by_position)(row)
        names = self._schema.names

        def holds(condition: Condition) -> bool:
            if isinstance(condition.feature, Linear):
                by_name = dict(zip(names, cells, strict=True))
                cell = value_of(condition.feature, self._schema, by_name)
            else:
                cell = cells[place := names.index(condition.feature)]
            if cell != cell:
                return condition.missing
            if isinstance(condition.feature, str) and self._schema.columns[place].categories:
                if cell < 0:
                    return False
                if condition.categories is not None:
                    return decode(self._schema.columns[place], cell) in condition.categories
            return condition.categories is None and within(cell, condition.above, condition.up_to)

        return all(map(holds, self.conditions))

    def __str__(self) -> str:
        language = self._language
        clauses = [clause(condition, language) for condition in self.conditions]
        premise = say(language, "If {}, then ", "若{}，则") if clauses else ""
        premise = premise.format(say(language, " and ", "，且").join(clauses))
        label = outcome_text(self.label, self.confidence is not None)
        figures = say(language, "support ", "支持度 ") + percent(self.support)
        if not self.support:
            figures = say(language, "no training rows", "无训练样本")
        elif self.confidence is not None:
            figures += say(language, ", confidence ", "，置信度 ") + percent(self.confidence)
        verdict = f"预测值为 {label}" if self.confidence is None else f"判为“{label}”"
        return say(
            language,
            f"{premise or 'Always '}{label} ({figures}).",
            f"{premise or '一律'}{verdict}（{figures}）。",
        )


class Rules(tuple[Rule[Y_co], ...]):
    """A tuple of rules that prints one to a line."""

    __slots__ = ()

    def __str__(self) -> str:
        return "\n".join(map(str, self))


def to_rules(tree: Tree[Y], *, language: Language = "en") -> Rules[Y]:
    """Return a rule for each leaf, in branch order, with one condition for each feature.

    On a complete row with known categories exactly one rule fires, and it agrees with `predict`.

    >>> from melon_fp import ID3, datasets, grow
    >>> print(to_rules(grow(datasets.watermelon("3.0-alpha", language="en"), ID3(max_depth=2))))
    If sugar ≤ 0.126, then no (support 29.4%, confidence 100%).
    If sugar > 0.126 and density ≤ 0.3815, then no (support 11.8%, confidence 100%).
    If sugar > 0.126 and density > 0.3815, then yes (support 58.8%, confidence 80%).
    """
    packed = pack(tree)
    say(language, "", "")  # Refuse an unknown language now, not when a rule is printed.
    schema, statistics = packed.schema, packed.statistics
    rows = statistics.counts.sum(axis=1) if schema.classes else statistics.weight
    sizes, targets, labels = rows.tolist(), statistics.target.tolist(), packed.labels.tolist()

    def rule(node: int, merged: _Merged, is_leaf: bool) -> Rule[Y]:
        size, confidence = sizes[node] * is_leaf, None
        if schema.classes and size:
            confidence = statistics.counts.item(node, int(targets[node])) / size
        elif schema.classes:
            confidence = statistics.distribution.item(node, int(targets[node]))
        support, conditions = size / (sizes[0] or 1), tuple(merged.values())
        return Rule(
            conditions, labels[node], support, confidence, schema, packed.by_position, language
        )

    return Rules(rule(*stop) for stop in _stops(packed))


def _stops(packed: Packed[object]) -> Iterator[tuple[int, _Merged, bool]]:
    """Yield each node that a row can stop at, what leads there, and whether it is a leaf."""
    splits, first = packed.tests.width.nonzero()[0].tolist(), packed.first.tolist()
    asked = dict(zip(splits, questions(packed, splits), strict=True))
    pending: list[tuple[int, _Merged, bool]] = [(0, {}, True)]
    while pending:
        node, merged, goes_on = pending.pop()
        if not goes_on or (question := asked.get(node)) is None:
            yield node, merged, goes_on
            continue
        feature = question.feature
        earlier = merged.get(feature)
        if question.groups is not None:
            # A split written by hand may lack a branch for a known category, which stops here.
            named = set(chain.from_iterable(question.groups))
            allowed = allowed_categories(earlier, question.column)
            if rest := tuple([category for category in allowed if category not in named]):
                pending.append((node, {**merged, feature: Condition(feature, rest)}, False))
        branches = list(enumerate(narrowed(earlier, question), first[node]))
        for child, condition in reversed(branches):
            if condition.missing or allows_values(condition):
                pending.append((child, {**merged, feature: condition}, True))
