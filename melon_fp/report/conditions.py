"""All that a path asks of one feature, as a value and as a clause."""

from collections.abc import Hashable
from itertools import filterfalse
from math import inf
from typing import NamedTuple

from attrs import field, frozen

from melon_fp.data.schema import Column
from melon_fp.report.questions import Question, is_better_denied, names_of
from melon_fp.report.thresholds import limit_text, signs_of
from melon_fp.report.wording import Language, feature_text, say
from melon_fp.tree.linear import Linear


class _Terms(NamedTuple):
    """What it takes to word a condition: its column, and its two bounds as they are printed."""

    column: Column = Column("", "empty")
    lower: str = ""
    upper: str = ""


@frozen
class Condition:
    """The values of one feature that a rule allows.

    They are among `categories`, or else `above < value ≤ up_to`, where None is no bound. Bounds
    are exact, and in the units of `ThresholdSplit.threshold`. `missing` allows a gap.
    """

    feature: str | Linear
    categories: tuple[Hashable, ...] | None = None
    above: float | None = None
    up_to: float | None = None
    missing: bool = False
    _terms: _Terms = field(default=_Terms(), alias="_terms", kw_only=True, repr=False, eq=False)

    def __str__(self) -> str:
        return clause(self, "en")


_ANYTHING = Condition("", missing=True)


def narrowed(earlier: Condition | None, question: Question) -> list[Condition]:
    """Return for each branch what it and an earlier condition on its feature allow together."""
    feature, column, threshold = question.feature, question.column, question.threshold
    earlier = earlier or _ANYTHING
    above, up_to, (_, lower, upper) = earlier.above, earlier.up_to, earlier._terms
    gap_branch = question.gap_branch if earlier.missing else None
    if question.groups is None and earlier.categories is None:
        limit = limit_text(column, threshold, question.low, question.high)
        top, top_text, bottom, bottom_text = up_to, upper, above, lower
        if threshold < (inf if up_to is None else up_to):
            top, top_text = threshold, limit
        if above is None or threshold > above:
            bottom, bottom_text = threshold, limit
        left, right = _Terms(column, lower, top_text), _Terms(column, bottom_text, upper)
        return [
            Condition(feature, None, above, top, gap_branch == 0, _terms=left),
            Condition(feature, None, bottom, up_to, gap_branch == 1, _terms=right),
        ]
    # An ordinal column may be tested both ways. Its levels then serve as categories.
    parts = question.groups or (_levels(column, None, threshold), _levels(column, threshold, None))
    if earlier is not _ANYTHING:
        allowed = set(allowed_categories(earlier, column))
        parts = tuple([tuple(filter(allowed.__contains__, part)) for part in parts])
    return [
        Condition(feature, own, missing=gap_branch == branch, _terms=_Terms(column))
        for branch, own in enumerate(parts)
    ]


def allowed_categories(condition: Condition | None, column: Column) -> tuple[Hashable, ...]:
    """Return the categories or levels that a condition lets through."""
    if condition is None:
        return column.categories
    if condition.categories is not None:
        return condition.categories
    if condition.above is None and condition.up_to is None:
        return column.categories
    return _levels(column, condition.above, condition.up_to)


def allows_values(condition: Condition) -> bool:
    """Say whether any value that is not missing meets a condition."""
    if condition.categories is not None:
        return bool(condition.categories)
    up_to = inf if condition.up_to is None else condition.up_to
    return condition.above is None or condition.above < up_to


def within(value: float, above: float | None, up_to: float | None) -> bool:
    """Say whether a number lies between two bounds."""
    return (above is None or value > above) and (up_to is None or value <= up_to)


def clause(condition: Condition, language: Language) -> str:
    """Return a condition as part of a sentence."""
    feature, categories = feature_text(condition.feature), condition.categories
    if not allows_values(condition):
        return feature + say(language, " is missing", "缺失")
    is_every = len(categories or ()) == len(condition._terms.column.categories) > 1
    if categories and not (is_every and not condition.missing):
        text = feature + among(categories, condition._terms.column.categories, language)
    elif condition.above is None and condition.up_to is None:
        text = feature + say(language, " is known", "已知")
    else:
        text = _range(condition, feature)
    return text + say(language, " (or missing)", "（或缺失）") * condition.missing


def among(own: tuple[Hashable, ...], every: tuple[Hashable, ...], language: Language) -> str:
    """Say that a value is one of some categories, or that it is none of the others."""
    denied = is_better_denied(len(own), len(every) - len(own))
    names = names_of(tuple(filterfalse(set(own).__contains__, every)) if denied else own)
    if language == "zh":
        quoted = "、".join([f"“{name}”" for name in names])
        return "不" * denied + "为" + quoted + "之一" * (len(names) > 1)
    if len(names) == 1:
        return " is " + "not " * denied + names[0]
    return f" is {'none' if denied else 'one'} of {{{', '.join(names)}}}"


def _range(condition: Condition, feature: str) -> str:
    above, up_to, (column, lower, upper) = condition.above, condition.up_to, condition._terms
    lower, upper = lower or str(above), upper or str(up_to)
    over = "" if above is None else signs_of(column, above)[1]
    if up_to is None:
        return f"{feature} {over} {lower}"
    lead = f"{lower} {'<' if over == '>' else '≤'} " if over else ""
    return f"{lead}{feature} {signs_of(column, up_to)[0]} {upper}"


def _levels(column: Column, above: float | None, up_to: float | None) -> tuple[Hashable, ...]:
    return tuple([c for code, c in enumerate(column.categories) if within(code, above, up_to)])
