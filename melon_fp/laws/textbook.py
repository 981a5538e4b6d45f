"""The book's formulas and algorithm at their plainest. They share no code with the grower."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from math import fsum, log2
from typing import TypeAlias

from melon_fp.growth.recipe import Selection
from melon_fp.laws.cases import Case
from melon_fp.laws.stating import ROUNDING

Values: TypeAlias = Sequence[Hashable]
Examples: TypeAlias = Sequence[tuple[Values, Hashable]]  # Matrix, each with a label.


def entropy(labels: Values) -> float:
    return fsum(n / len(labels) * log2(len(labels) / n) for n in Counter(labels).values())


def gini(labels: Values) -> float:
    return 1 - fsum((n / len(labels)) ** 2 for n in Counter(labels).values())


def gain(values: Values, labels: Values, impurity: Callable[[Values], float] = entropy) -> float:
    pairs = list(zip(values, labels, strict=True))
    parts = ([y for v, y in pairs if v == value] for value in set(values))
    return impurity(labels) - fsum(len(part) / len(labels) * impurity(part) for part in parts)


def gain_ratio(values: Values, labels: Values) -> float:
    return gain(values, labels) / entropy(values) if len(set(values)) > 1 else 0.0


def majorities(labels: Values) -> list[Hashable]:
    """Return every class that no other outnumbers."""
    votes = Counter(labels)
    return [label for label, count in votes.items() if count == max(votes.values())]


def could_grow(case: Case, answers: Examples, criterion: Selection) -> bool:
    """Say whether figure 4.2 can give a tree with these answers, for some way to break each tie.

    If the case has validation rows, the tree is pre-pruned on them.
    """

    def explains(seen: Examples, held: Examples, asked: Examples, unused: frozenset[int]) -> bool:
        own = majorities(_labels(seen))
        could_be_leaf = all(answer in own for _, answer in asked)
        if len(set(_labels(seen))) == 1 or len({tuple(row) for row, _ in seen}) == 1:
            return could_be_leaf
        leaf_worst, leaf_best = _hits(own, held)
        for column in _best_columns(seen, unused, criterion):
            branches = [
                [[e for e in examples if e[0][column] == value] for examples in (seen, held, asked)]
                for value in {row[column] for row, _ in asked}
            ]
            hits = [_hits(majorities(_labels(s)) or own, h) for s, h, _ in branches]
            split_worst, split_best = map(sum, zip(*hits, strict=True))
            if case.validation and could_be_leaf and split_worst <= leaf_best:
                return True
            if split_best >= leaf_worst and all(
                explains(s, h, a, unused - {column}) if s else set(_labels(a)) <= set(own)
                for s, h, a in branches
            ):
                return True
        return False

    training, validation = (
        list(zip(sample.rows, sample.labels, strict=True)) if sample else []
        for sample in (case.training, case.validation)
    )
    return explains(training, validation, answers, frozenset(range(len(case.training.columns))))


def _best_columns(seen: Examples, unused: frozenset[int], criterion: Selection) -> set[int]:
    columns, labels = list(zip(*(row for row, _ in seen), strict=True)), _labels(seen)
    gains = [gain(values, labels, gini if criterion == "gini" else entropy) for values in columns]
    by_ratio = criterion in ("gain_ratio", "c45")
    scores = [gain_ratio(values, labels) for values in columns] if by_ratio else gains

    def best(pool: Sequence[int]) -> Iterator[int]:
        mean = fsum(gains[c] for c in pool) / len(pool) if criterion == "c45" else 0.0
        eligible = [c for c in pool if gains[c] >= mean - ROUNDING]
        return (c for c in eligible if scores[c] >= max(scores[c] for c in eligible) - ROUNDING)

    # The book does not say whether used or constant columns count towards C4.5's mean.
    pools = range(len(columns)), list(unused), [c for c in unused if len(set(columns[c])) > 1]
    return {column for pool in pools for column in best(pool) if column in unused}


def _hits(choices: Values, held: Examples) -> tuple[int, int]:
    """Return the fewest and the most rows that a leaf with one of these labels gets right."""
    counts = [_labels(held).count(label) for label in choices]
    return min(counts), max(counts)


def _labels(examples: Examples) -> list[Hashable]:
    return [label for _, label in examples]
