"""What a split asks of a row, and what leads down each of its branches, in words."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from math import inf, nan
from typing import NamedTuple, TypeAlias

from melon_fp.data.schema import Column, Schema, derived
from melon_fp.report.thresholds import limit_text, number_between, signs_of
from melon_fp.report.wording import Language, feature_text, name_of, say
from melon_fp.tree.linear import Linear
from melon_fp.tree.nodes import Split, ThresholdSplit
from melon_fp.tree.routing import GAP

_NUMBERS = Column("", "numeric")


class Question(NamedTuple):
    """A split without its children."""

    feature: str | Linear
    column: Column
    groups: tuple[tuple[Hashable, ...], ...] | None  # None at a threshold
    threshold: float
    low: float  # the training values on either side of the threshold, or NaN
    high: float
    gap_branch: int  # the branch that takes a row with a gap whole, or GAP

    @property
    def parts_gaps(self) -> bool:
        """Whether it only asks if the value is missing."""
        if self.groups is None:
            return self.gap_branch == 1 and self.threshold == inf
        return self.gap_branch == 1 and len(self.groups) == 2 and not self.groups[1]


def question_of(
    split: Split[object] | ThresholdSplit[object], schema: Schema[object] | None = None
) -> Question:
    """Return a node's question, in the terms of `schema` or else of its own."""
    schema = schema or split.schema
    column = derived(schema, _by_name).get(split.feature, _NUMBERS) if schema else _NUMBERS
    gap_branch = split.shares.index(1) if 1 in split.shares else GAP
    if isinstance(split, Split):
        return Question(split.feature, column, split.groups, nan, nan, nan, gap_branch)
    low, high = split.between or (nan, nan)
    return Question(split.feature, column, None, split.threshold, low, high, gap_branch)


def _by_name(schema: Schema[object]) -> Mapping[object, Column]:
    return {column.name: column for column in schema.columns}


_Group: TypeAlias = Sequence[Hashable]

# So many names are taken in at a glance.
_FEW = 6
_MOST_LISTED = 12


def answers_of(question: Question, language: Language, most: int = _MOST_LISTED) -> list[str]:
    """Return each branch without the feature's name, such as `clear` or `≤ 0.38`."""
    if question.parts_gaps:
        return [say(language, "known", "已知"), say(language, "missing", "缺失")]

    def answer(group: _Group, other: _Group) -> str:
        if is_better_denied(len(group), len(other)):
            return say(language, "the other {:,}", "其余 {:,} 个取值").format(len(group))
        count = say(language, "{:,} values: ", "{:,} 个取值：").format(len(group))
        names = _some_names(group, most)
        names += ["…"] * (len(names) < len(group))
        return count * (len(group) > min(_FEW, most)) + say(language, ", ", "、").join(names)

    if (groups := question.groups) is None:
        answers = _sides(question)
    else:
        answers = [answer(*pair) for pair in _beside_others(groups)]
    return _with_gap(answers, question, language)


def conditions_of(question: Question, language: Language) -> list[str]:
    """Return each branch with the feature's name, such as `texture = clear`."""
    tested, column, groups, threshold, low, high, gap_branch = question
    feature = feature_text(tested)
    if column.kind == "numeric" and gap_branch < 0:  # Nearly all of a large tree.
        limit = number_between(threshold, low, high)
        return [f"{feature} ≤ {limit}", f"{feature} > {limit}"]
    if question.parts_gaps:
        link = say(language, " is ", " ")
        return [feature + link + answer for answer in answers_of(question, language)]
    if groups is None:
        return _with_gap(_sides(question, feature + " "), question, language)

    texts = [f"{feature} {_membership(*pair, language)}" for pair in _beside_others(groups)]
    return _with_gap(texts, question, language)


def is_better_denied(own: int, others: int) -> bool:
    """Say whether a group of categories is much shorter to give by those that it leaves out."""
    return 0 < others < own - _FEW


def names_of(categories: _Group) -> list[str]:
    """Return the names of categories. More than a few are sorted, so that one can be found."""
    if len(categories) <= _FEW:
        return list(map(name_of, categories))
    numbers = [category for category in categories if isinstance(category, int | float)]
    if len(numbers) == len(categories):
        return list(map(name_of, sorted(numbers)))
    return sorted(map(name_of, categories))


def _some_names(categories: _Group, most: int) -> list[str]:
    """Return all the names, or else a few. A part is not sorted, or it would seem to skip some."""
    return names_of(categories if len(categories) <= most else categories[: min(most, _FEW)])


def _beside_others(groups: Sequence[_Group]) -> Iterator[tuple[_Group, _Group]]:
    """Pair each of two groups with the other. More than two have no other side."""
    return zip(groups, groups[::-1] if len(groups) == 2 else [()] * len(groups), strict=True)


def _membership(group: _Group, other: _Group, language: Language) -> str:
    denied = is_better_denied(len(group), len(other))
    names = _some_names(said := other if denied else group, _MOST_LISTED)
    if len(said) == 1:
        return f"{'≠' if denied else '='} {names[0]}"
    if (more := len(said) - len(names)) > 0:
        names.append(say(language, "… {:,} more", "…另有 {:,} 个").format(more))
    among = say(language, "not in", "∉") if denied else say(language, "in", "∈")
    return f"{among} {{{', '.join(names)}}}"


def _sides(question: Question, lead: str = "") -> list[str]:
    _, column, _, threshold, low, high, _ = question
    limit, (left, right) = limit_text(column, threshold, low, high), signs_of(column, threshold)
    return [f"{lead}{left} {limit}", f"{lead}{right} {limit}"]


def _with_gap(texts: list[str], question: Question, language: Language) -> list[str]:
    if (branch := question.gap_branch) >= 0:
        link = say(language, " or ", " 或") * bool(texts[branch])
        texts[branch] += link + say(language, "missing", "缺失")
    return texts
