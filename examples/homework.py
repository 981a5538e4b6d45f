"""Chapter 4 as a student might write it, over plain lists, and checked against the laws.

Its trees are for complete categories. It is correct, yet unlike the library it gives ties to the
last column, the last class and the highest threshold, and prunes on a tie.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from itertools import pairwise
from math import log2
from typing import NamedTuple, TypeAlias

from melon_fp import laws

Values: TypeAlias = Sequence[Hashable]
Rows: TypeAlias = Sequence[Values]
Choose: TypeAlias = Callable[[dict[int, Values], Values], int]


class Node(NamedTuple):
    label: Hashable
    column: int
    branches: dict[Hashable, "Node"]


def leaf(label: Hashable) -> Node:
    return Node(label, -1, {})


def entropy(labels: Values) -> float:
    return -sum(n / len(labels) * log2(n / len(labels)) for n in Counter(labels).values())


def gini(labels: Values) -> float:
    return 1 - sum((n / len(labels)) ** 2 for n in Counter(labels).values())


def gain(values: Values, labels: Values) -> float:
    known = [(v, y) for v, y in zip(values, labels, strict=True) if v is not None]
    parts = [[y for v, y in known if v == value] for value in dict(known)]
    remainder = sum(len(part) / len(known) * entropy(part) for part in parts)
    return len(known) / len(labels) * (entropy([y for _, y in known]) - remainder)


def gain_ratio(values: Values, labels: Values) -> float:
    return gain(values, labels) / entropy(values) if len(set(values)) > 1 else 0.0


def best_cut(cuts: Sequence[float], values: Sequence[float], labels: Values) -> float | None:
    return max(cuts[::-1], key=lambda cut: gain([v <= cut for v in values], labels), default=None)


def threshold(values: Sequence[float], labels: Values) -> float | None:
    cuts = [(a + b) / 2 if (a + b) / 2 < b else a for a, b in pairwise(sorted(set(values)))]
    return best_cut(cuts, values, labels)


def majority(labels: Values) -> Hashable:
    return max(reversed(labels), key=labels.count)


def by_gain(columns: dict[int, Values], labels: Values) -> int:
    return max(reversed(columns), key=lambda c: gain(columns[c], labels))


def by_c45(columns: dict[int, Values], labels: Values) -> int:
    mean = sum(gain(values, labels) for values in columns.values()) / len(columns)
    eligible = [c for c in reversed(columns) if gain(columns[c], labels) >= mean - 1e-12]
    return max(eligible, key=lambda c: gain_ratio(columns[c], labels))


def branch(rows: Rows, labels: Values, column: int, value: Hashable) -> tuple[Rows, Values]:
    places = [i for i, row in enumerate(rows) if row[column] == value]
    return [rows[i] for i in places], [labels[i] for i in places]


def grow(rows: Rows, labels: Values, choose: Choose = by_gain) -> Node:
    columns: dict[int, Values] = {
        c: values for c, values in enumerate(zip(*rows, strict=True)) if len(set(values)) > 1
    }
    if len(set(labels)) == 1 or not columns:
        return leaf(majority(labels))
    best = choose(columns, labels)
    below = {v: grow(*branch(rows, labels, best, v), choose) for v in columns[best]}
    return Node(majority(labels), best, below)


def predict(node: Node, row: Values) -> Hashable:
    """A value with no branch takes the node's own label, as an empty branch would."""
    child = node.branches.get(row[node.column])
    return predict(child, row) if child else node.label


def hits(node: Node, rows: Rows, labels: Values) -> int:
    return sum(predict(node, row) == label for row, label in zip(rows, labels, strict=True))


def below(
    node: Node, rows: Rows, labels: Values, step: Callable[[Node, Rows, Values], Node]
) -> Node:
    """Apply a step to each child, with the rows that reach it."""
    children = node.branches.items()
    return node._replace(
        branches={v: step(child, *branch(rows, labels, node.column, v)) for v, child in children}
    )


def better(split: Node, rows: Rows, labels: Values) -> bool:
    return hits(split, rows, labels) > hits(leaf(split.label), rows, labels)


def prune(node: Node, rows: Rows, labels: Values) -> Node:
    node = below(node, rows, labels, prune)
    return node if better(node, rows, labels) else leaf(node.label)


def pre_prune(rows: Rows, labels: Values, held_rows: Rows, held_labels: Values) -> Node:
    def stop_early(node: Node, rows: Rows, labels: Values) -> Node:
        stump = below(node, rows, labels, lambda child, *_: leaf(child.label))
        helps = better(stump, rows, labels)
        return below(node, rows, labels, stop_early) if helps else leaf(node.label)

    return stop_early(grow(rows, labels), held_rows, held_labels)


def marks(examples: int = 100) -> tuple[laws.Result, ...]:
    return laws.check(
        entropy=entropy,
        gini=gini,
        gain=gain,
        gain_ratio=gain_ratio,
        threshold=threshold,
        grow=grow,
        predict=predict,
        prune=prune,
        pre_prune=pre_prune,
        criterion="entropy",
        gaps=False,
        numbers=False,
        examples=examples,
    )


if __name__ == "__main__":
    print(*marks(), sep="\n")
