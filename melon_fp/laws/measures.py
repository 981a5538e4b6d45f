"""Laws of entropy, the Gini value, gain and gain ratio, over plain lists."""

from collections.abc import Callable
from math import log2

import melon_fp as mf
from melon_fp.laws import ours, textbook
from melon_fp.laws.cases import Case
from melon_fp.laws.ours import Impurity, Matrix, Score, Values
from melon_fp.laws.stating import law, require, require_close, require_within
from melon_fp.strategies import CATEGORIES, Sample, samples

_COLUMNS = samples(kinds=[CATEGORIES], max_columns=1, gaps=False, weighted=False)
_GAPPY = samples(kinds=[CATEGORIES], max_columns=1, weighted=False).filter(
    lambda sample: any(value is not None for (value,) in sample.rows)
)


def _made_constant(sample: Sample) -> Sample:
    return sample._replace(rows=(sample.rows[0],) * len(sample.rows))


def _with_twin(sample: Sample) -> Sample:
    """Add a column with the same class counts: the first, reversed within each class."""
    pairs = list(zip(sample.rows, sample.labels, strict=True))
    stacks = {label: [row[0] for row, y in pairs if y == label] for label in sample.labels}
    return sample._replace(rows=tuple((row[0], stacks[y].pop()) for row, y in pairs))


@law(_COLUMNS)
def entropy_is_bounded(case: Case, entropy: Impurity = mf.entropy) -> None:
    """The entropy of labels of k classes lies between 0 and log₂ k."""
    require_within("The entropy", entropy(case.labels), 0, log2(len(set(case.labels))))


@law(_COLUMNS)
def entropy_follows_its_formula(case: Case, entropy: Impurity = mf.entropy) -> None:
    """The entropy of one or more labels is −Σ p log₂ p over the shares of their classes."""
    require_close("The entropy", entropy(case.labels), textbook.entropy(case.labels))


@law(_COLUMNS)
def gini_is_bounded(case: Case, gini: Impurity = mf.gini) -> None:
    """The Gini value of labels of k classes lies between 0 and 1 − 1/k."""
    require_within("The Gini value", gini(case.labels), 0, 1 - 1 / len(set(case.labels)))


@law(_COLUMNS)
def gini_follows_its_formula(case: Case, gini: Impurity = mf.gini) -> None:
    """The Gini value of one or more labels is 1 − Σ p² over the shares of their classes."""
    require_close("The Gini value", gini(case.labels), textbook.gini(case.labels))


@law(_COLUMNS)
def gain_is_never_negative(case: Case, gain: Score = ours.gain) -> None:
    """The gain of a complete column lies between 0 and the entropy of the labels."""
    require_within("The gain", gain(case.values, case.labels), 0, textbook.entropy(case.labels))


@law(_COLUMNS)
def gain_follows_its_formula(case: Case, gain: Score = ours.gain) -> None:
    """The gain of a complete column is the entropy less its branches' mean entropy, by size."""
    expected = textbook.gain(case.values, case.labels)
    require_close("The gain", gain(case.values, case.labels), expected)


@law(_GAPPY, gaps=True)
def gaps_scale_the_gain(case: Case, gain: Score = ours.gain) -> None:
    """The gain of a column with gaps is the gain of its known rows, times their share ρ > 0."""
    known = [pair for pair in zip(case.values, case.labels, strict=True) if pair[0] is not None]
    values, labels = zip(*known, strict=True)
    expected = len(known) / len(case.labels) * textbook.gain(values, labels)
    require_close("The gain", gain(case.values, case.labels), expected)


@law(_COLUMNS.filter(lambda sample: len(set(sample.rows)) > 1))
def gain_ratio_follows_its_formula(case: Case, gain_ratio: Score = ours.gain_ratio) -> None:
    """The gain ratio of a complete column that varies is its gain over its own entropy."""
    expected = textbook.gain_ratio(case.values, case.labels)
    require_close("The gain ratio", gain_ratio(case.values, case.labels), expected)


@law(_COLUMNS.map(_made_constant))
def a_constant_column_has_no_gain_ratio(case: Case, gain_ratio: Score = ours.gain_ratio) -> None:
    """The gain ratio of a constant column is 0, although its intrinsic value is 0 too."""
    require_close("The gain ratio", gain_ratio(case.values, case.labels), 0)


@law(_COLUMNS.map(_with_twin))
def ties_go_to_the_earliest_column(
    case: Case, earliest_best: Callable[[Matrix, Values], int] = ours.earliest_best
) -> None:
    """Of two complete columns with the same class counts, the earlier wins, in either order."""
    for order, rows in ("", case.rows), (" once swapped", [row[::-1] for row in case.rows]):
        require(earliest_best(rows, case.labels) == 0, f"The later column wins{order}.")
