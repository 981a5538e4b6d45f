"""The book's formulas at their plainest. They share no code with the grower."""

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Sequence
from math import fsum, log2
from typing import TypeAlias

Values: TypeAlias = Sequence[Hashable]
Impurity: TypeAlias = Callable[[Collection[float]], float]


def entropy_of(weights: Collection[float]) -> float:
    total = sum(weights)
    return sum([w / total * log2(total / w) for w in weights])


def gini_of(weights: Collection[float]) -> float:
    total = sum(weights)
    return 1 - sum([(w / total) ** 2 for w in weights])


def entropy(labels: Values) -> float:
    return entropy_of(Counter(labels).values())


def gini(labels: Values) -> float:
    return gini_of(Counter(labels).values())


def gain(values: Values, labels: Values) -> float:
    pairs = list(zip(values, labels, strict=True))
    parts = ([y for v, y in pairs if v == value] for value in set(values))
    return entropy(labels) - fsum(len(part) / len(labels) * entropy(part) for part in parts)


def gain_ratio(values: Values, labels: Values) -> float:
    return gain(values, labels) / entropy(values) if len(set(values)) > 1 else 0.0
