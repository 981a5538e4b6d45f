"""Values, thresholds and branches in words, in English and Chinese."""

import math
from collections.abc import Hashable, Sequence
from datetime import datetime
from enum import Enum
from typing import Literal, TypeAlias, cast

from melon_fp.data.schema import Column
from melon_fp.data.values import decode, seconds
from melon_fp.errors import OptionError
from melon_fp.report.questions import Question, question_of
from melon_fp.tree.linear import Linear, Term
from melon_fp.tree.nodes import Split, ThresholdSplit, Tree

Language: TypeAlias = Literal["en", "zh"]

_LEAST_DIGITS = 4
_FORMS = tuple(f"%.{digits}g" for digits in range(17))
_DAY = 86400
_FIRST_SECOND, _LAST_SECOND = seconds(datetime.min), seconds(datetime.max)


def say(language: Language, english: str, chinese: str) -> str:
    """Return the wording for a language. Both stand side by side wherever they are used."""
    if language == "en":
        return english
    if language == "zh":
        return chinese
    raise OptionError(f"language must be 'en' or 'zh'; got {language!r}.")


def name_of(value: object) -> str:
    """Return a name, category or label as text on one line."""
    text = str(value.name if isinstance(value, Enum) else value)
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c == "\u3000" else repr(c)[1:-1] for c in text)


def number(value: float) -> str:
    """Return a weight or a regression value, rounded for reading."""
    return f"{value:.{_least_digits(value)}g}"


def percent(share: float) -> str:
    """Return a share as a percentage, which is 100% only for the whole.

    >>> percent(9 / 17), percent(0.99999), percent(1.0), percent(0.000012)
    ('52.9%', '99.9%', '100%', '0.0012%')
    """
    return f"{100 * (min(share, 0.999) if share < 1 - 1e-12 else share):.3g}%"


def label_text(node: Tree[object]) -> str:
    """Return what a node predicts."""
    return outcome_text(node.label, bool(node.distribution))


def outcome_text(label: object, is_class: bool) -> str:
    """Return a class by its name, or a regression value rounded."""
    return name_of(label) if is_class else number(cast(float, label))


def feature_text(feature: str | Linear) -> str:
    """Return a column's name, or a sum of columns. Rounding a coefficient could reroute a row."""
    if isinstance(feature, str):
        return name_of(feature)
    first, *others = (
        f"{factor:+}".removesuffix(".0") + f"·{_term_text(term)}"
        for term, factor in feature.coefficients.items()
    )
    return " ".join([first.removeprefix("+"), *(f"{term[0]} {term[1:]}" for term in others)])


def _term_text(term: Term) -> str:
    return name_of(term) if isinstance(term, str) else f"[{name_of(term[0])} = {name_of(term[1])}]"


def branch_texts(
    split: Split[object] | ThresholdSplit[object], language: Language = "en"
) -> tuple[str, ...]:
    """Return the condition on each branch of a split, such as `texture = clear`."""
    return conditions_of(question_of(split), language)


def branch_answers(
    split: Split[object] | ThresholdSplit[object], language: Language = "en"
) -> tuple[str, ...]:
    """Return the conditions without the feature's name, such as `clear` or `≤ 0.38`."""
    return answers_of(question_of(split), language)


def answers_of(question: Question, language: Language) -> tuple[str, ...]:
    """Return what leads down each branch."""
    if question.parts_gaps:
        return say(language, "known", "已知"), say(language, "missing", "缺失")
    if question.groups is None:
        limit = limit_text(question.column, question.threshold, question.low, question.high)
        answers = [f"≤ {limit}", f"> {limit}"]
    else:
        answers = [listed(group, language) for group in question.groups]
    if question.gap_branch >= 0:
        own, missing = answers[question.gap_branch], say(language, "missing", "缺失")
        answers[question.gap_branch] = own + say(language, " or ", " 或") * bool(own) + missing
    return tuple(answers)


def conditions_of(question: Question, language: Language) -> tuple[str, ...]:
    """Return the answers with the feature's name."""
    feature = feature_text(question.feature)
    if question.groups is None and question.gap_branch < 0:  # Nearly all of a large tree.
        limit = limit_text(question.column, question.threshold, question.low, question.high)
        return f"{feature} ≤ {limit}", f"{feature} > {limit}"
    if question.parts_gaps:
        link = say(language, " is ", " ")
        return tuple([feature + link + answer for answer in answers_of(question, language)])
    if question.groups is None:
        left, right = answers_of(question, language)
        return f"{feature} {left}", f"{feature} {right}"
    among, or_missing = say(language, "in", "∈"), say(language, " or missing", " 或缺失")
    return tuple(
        f"{feature} "
        + (f"= {name_of(group[0])}" if len(group) == 1 else f"{among} {{{listed(group, 'en')}}}")
        + or_missing * (branch == question.gap_branch)
        for branch, group in enumerate(question.groups)
    )


def listed(values: Sequence[Hashable], language: Language) -> str:
    """Return names with commas between them."""
    return say(language, ", ", "、").join(map(name_of, values))


def limit_text(column: Column, threshold: float, low: float, high: float) -> str:
    """Return a threshold in its column's terms: short, but from `low` up to below `high`.

    If those are NaN, nothing says where the training values lie, and the text is exact.

    >>> limit_text(Column("x", "numeric"), 0.123456, 0.1, 0.2)
    '0.1235'
    >>> limit_text(Column("x", "numeric"), 0.123456, 0.12345, 0.123462)
    '0.12346'
    """
    if high != high:
        low, high = threshold, math.nextafter(threshold, math.inf)
    if column.kind != "numeric":
        if column.kind == "ordinal" and 0 <= threshold < len(column.categories):
            return name_of(column.categories[int(threshold)])
        if column.kind in ("date", "datetime") and _FIRST_SECOND <= threshold <= _LAST_SECOND:
            return _moment_text(column, threshold, low)
    for form in _FORMS[_least_digits(threshold) :]:
        if low <= float(text := form % threshold) < high:
            return text
    return repr(threshold)


def _moment_text(column: Column, threshold: float, low: float) -> str:
    """Round down to the largest unit of time that stays at or above `low`."""
    if column.kind == "date":
        return str(decode(column, threshold // _DAY * _DAY))
    floors = (threshold // unit * unit for unit in (_DAY, 3600, 60, 1))
    moment = cast(datetime, decode(column, next((t for t in floors if t >= low), low)))
    if seconds(moment) > threshold:  # It lay between two microseconds.
        moment -= datetime.resolution
    return moment.isoformat(" ", "auto" if moment.second or moment.microsecond else "minutes")


def _least_digits(value: float) -> int:
    """Return enough digits for a number's whole part and one more."""
    return len(str(int(abs(value)))) + 1 if 1e3 <= abs(value) < 1e15 else _LEAST_DIGITS
