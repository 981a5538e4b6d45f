"""Laws of entropy, the Gini value, gain and gain ratio, over plain lists."""

from collections import Counter
from collections.abc import Callable
from math import log2
from random import Random

import melon_fp as mf
from melon_fp.laws import ours, textbook
from melon_fp.laws.cases import Case
from melon_fp.laws.drawing import CATEGORIES, tables
from melon_fp.laws.ours import Impurity, Matrix, Score, Values
from melon_fp.laws.stating import given, law, require, require_close, require_within
from melon_fp.strategies import Sample

_COLUMNS = tables(CATEGORIES, widths=[1], most_rows=12)
_LONG = tables((*CATEGORIES, "浅白"), widths=[1], most_rows=20)
_GAPPY = tables(CATEGORIES, widths=[1], most_rows=12, gaps=True)


def _constant(lot: Random) -> Sample:
    sample = _COLUMNS(lot).training
    return sample._replace(rows=(sample.rows[0],) * len(sample.rows))


def _twins(lot: Random) -> Sample:
    """Draw two columns with the same class counts: the first, reversed within each class."""
    sample = _LONG(lot).training
    pairs = list(zip(sample.rows, sample.labels, strict=True))
    stacks = {label: [row[0] for row, y in pairs if y == label] for label in sample.labels}
    return sample._replace(rows=tuple((row[0], stacks[y].pop()) for row, y in pairs))


@law(_COLUMNS, effort=0.5, zh="k 个类别的信息熵在 0 与 log₂ k 之间。")
def entropy_is_bounded(case: Case, entropy: Impurity = mf.entropy) -> None:
    """The entropy of labels of k classes lies between 0 and log₂ k."""
    require_within("The entropy", entropy(case.labels), 0, log2(len(set(case.labels))), zh="信息熵")


@law(_COLUMNS, effort=0.5, zh="信息熵等于 −Σ p log₂ p，其中 p 是各类别所占的比例。")
def entropy_follows_its_formula(case: Case, entropy: Impurity = mf.entropy) -> None:
    """The entropy of one or more labels is −Σ p log₂ p over the shares of their classes."""
    require_close("The entropy", entropy(case.labels), textbook.entropy(case.labels), zh="信息熵")


@law(_COLUMNS, effort=0.5, zh="k 个类别的基尼值在 0 与 1 − 1/k 之间。")
def gini_is_bounded(case: Case, gini: Impurity = mf.gini) -> None:
    """The Gini value of labels of k classes lies between 0 and 1 − 1/k."""
    require_within(
        "The Gini value", gini(case.labels), 0, 1 - 1 / len(set(case.labels)), zh="基尼值"
    )


@law(_COLUMNS, effort=0.5, zh="基尼值等于 1 − Σ p²，其中 p 是各类别所占的比例。")
def gini_follows_its_formula(case: Case, gini: Impurity = mf.gini) -> None:
    """The Gini value of one or more labels is 1 − Σ p² over the shares of their classes."""
    require_close("The Gini value", gini(case.labels), textbook.gini(case.labels), zh="基尼值")


@law(_COLUMNS, effort=0.5, zh="无缺失属性的信息增益在 0 与信息熵之间。")
def gain_is_never_negative(case: Case, gain: Score = ours.gain) -> None:
    """The gain of a complete column lies between 0 and the entropy of the labels."""
    require_within(
        "The gain", gain(case.values, case.labels), 0, textbook.entropy(case.labels), zh="信息增益"
    )


@law(_COLUMNS, effort=0.5, zh="信息增益等于信息熵减去各分支信息熵按样本数的加权平均。")
def gain_follows_its_formula(case: Case, gain: Score = ours.gain) -> None:
    """The gain of a complete column is the entropy less its branches' mean entropy, by size."""
    expected = textbook.gain(case.values, case.labels)
    require_close("The gain", gain(case.values, case.labels), expected, zh="信息增益")


@law(_GAPPY, gaps=True, effort=0.5, zh="有缺失值时，信息增益等于无缺失样本上的增益乘以其比例 ρ。")
def gaps_scale_the_gain(case: Case, gain: Score = ours.gain) -> None:
    """The gain of a column with gaps is the gain of its known rows, times their share ρ > 0."""
    known = [pair for pair in zip(case.values, case.labels, strict=True) if pair[0] is not None]
    given(known)
    values, labels = zip(*known, strict=True)
    expected = len(known) / len(case.labels) * textbook.gain(values, labels)
    require_close("The gain", gain(case.values, case.labels), expected, zh="信息增益")


@law(_COLUMNS, effort=0.5, zh="增益率等于信息增益除以属性的固有值。")
def gain_ratio_follows_its_formula(case: Case, gain_ratio: Score = ours.gain_ratio) -> None:
    """The gain ratio of a complete column that varies is its gain over its own entropy."""
    given(len(set(case.values)) > 1)
    expected = textbook.gain_ratio(case.values, case.labels)
    require_close("The gain ratio", gain_ratio(case.values, case.labels), expected, zh="增益率")


@law(_constant, effort=0.5, zh="取值不变的属性，固有值为 0，增益率也取 0。")
def a_constant_column_has_no_gain_ratio(case: Case, gain_ratio: Score = ours.gain_ratio) -> None:
    """The gain ratio of a constant column is 0, although its intrinsic value is 0 too."""
    require_close("The gain ratio", gain_ratio(case.values, case.labels), 0, zh="增益率")


@law(_twins, zh="两个属性的各类计数相同时，靠前的胜出。")
def ties_go_to_the_earliest_column(
    case: Case, earliest_best: Callable[[Matrix, Values], int] = ours.earliest_best
) -> None:
    """Of two complete columns with the same class counts, the earlier wins, in either order."""
    columns = zip(*case.rows, strict=True)
    counts = [Counter(zip(values, case.labels, strict=True)) for values in columns]
    given(len(counts) == 2 and counts[0] == counts[1])
    for order, rows in ("", case.rows), (" once swapped", [row[::-1] for row in case.rows]):
        require(
            earliest_best(rows, case.labels) == 0,
            f"The later column wins{order}.",
            "靠后的属性胜出了。",
        )
