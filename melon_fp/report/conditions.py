"""All that a path asks of one feature, as a value and as a clause."""

from collections.abc import Hashable
from math import inf

from attrs import field, frozen

from melon_fp.data.schema import Column
from melon_fp.report.questions import Question
from melon_fp.report.wording import Language, feature_text, limit_text, name_of, say
from melon_fp.tree.linear import Linear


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
    # The two bounds as they are printed, and whether the categories are all that the column has.
    _limits: tuple[str, str] = field(default=("", ""), repr=False, eq=False)
    _every: bool = field(default=False, repr=False, eq=False)

    def __str__(self) -> str:
        return clause(self, "en")


def narrowed(earlier: Condition | None, question: Question) -> list[Condition]:
    """Return for each branch what it and an earlier condition on its feature allow together."""
    feature, column, threshold = question.feature, question.column, question.threshold
    earlier = earlier or Condition(feature, missing=True)
    above, up_to, (lower, upper) = earlier.above, earlier.up_to, earlier._limits
    gap_branch = question.gap_branch if earlier.missing else None
    if question.groups is None and earlier.categories is None:
        limit = limit_text(column, threshold, question.low, question.high)
        left, right = (up_to, (lower, upper)), (above, (lower, upper))
        if threshold < (inf if up_to is None else up_to):
            left = threshold, (lower, limit)
        if above is None or threshold > above:
            right = threshold, (limit, upper)
        return [
            Condition(feature, None, above, left[0], gap_branch == 0, left[1]),
            Condition(feature, None, right[0], up_to, gap_branch == 1, right[1]),
        ]
    # An ordinal column may be tested both ways. Its levels then serve as categories.
    parts = question.groups or (_levels(column, None, threshold), _levels(column, threshold, None))
    allowed = set(allowed_categories(earlier, column))
    groups = [tuple(filter(allowed.__contains__, part)) for part in parts]
    return [
        Condition(feature, own, missing=gap_branch == i, every=len(own) == len(column.categories))
        for i, own in enumerate(groups)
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
    if categories and not (condition._every and len(categories) > 1 and not condition.missing):
        *others, last = (say(language, "{}", "“{}”").format(name_of(c)) for c in categories)
        choices = say(language, ", ", "、").join(others) + say(language, " or ", "或") * bool(
            others
        )
        text = feature + say(language, " is ", "为") + choices + last
    elif condition.above is None and condition.up_to is None:
        text = feature + say(language, " is known", "已知")
    else:
        lower, upper = condition._limits
        lower, upper = lower or str(condition.above), upper or str(condition.up_to)
        if condition.up_to is None:
            text = f"{feature} > {lower}"
        else:
            text = f"{lower} < " * (condition.above is not None) + f"{feature} ≤ {upper}"
    return text + say(language, " (or missing)", "（或缺失）") * condition.missing


def _levels(column: Column, above: float | None, up_to: float | None) -> tuple[Hashable, ...]:
    return tuple([c for code, c in enumerate(column.categories) if within(code, above, up_to)])
