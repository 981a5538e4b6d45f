"""ID3 as the book gives it (Zhou, figure 4.2), in pure folds over row tuples.

For categories without gaps it builds the same tree as `mf.grow(table, mf.ID3())`.
"""

from collections.abc import Hashable, Sequence
from functools import partial
from typing import TypeAlias

from toolz import frequencies, groupby, unique

import melon_fp as mf

Example: TypeAlias = tuple[Sequence[Hashable], str]  # A row and its label.


def entropy(examples: Sequence[Example]) -> float:
    return mf.entropy([label for _, label in examples])


def branches(examples: Sequence[Example], column: int) -> dict[Hashable, list[Example]]:
    return groupby(lambda example: example[0][column], examples)


def gain(examples: Sequence[Example], column: int) -> float:
    """Equation 4.2."""
    parts = branches(examples, column).values()
    return entropy(examples) - sum(len(part) / len(examples) * entropy(part) for part in parts)


def id3(training: Sequence[Example], columns: Sequence[str]) -> mf.Tree[str]:
    """Grow a tree. Ties go to the earliest column and to the class seen first."""
    classes = tuple(unique(label for _, label in training))

    def generate(examples: Sequence[Example], parent_label: str) -> mf.Tree[str]:
        if not examples:
            return mf.Leaf(parent_label, weight=0)
        votes = frequencies(label for _, label in examples)
        majority = max(classes, key=lambda label: votes.get(label, 0))
        useful = [c for c in range(len(columns)) if len(branches(examples, c)) > 1]
        if len(votes) == 1 or not useful:
            return mf.Leaf(majority, weight=len(examples))
        # Equal gains can differ in their last bits.
        enough = max(map(partial(gain, examples), useful)) - 1e-12 * entropy(examples)
        best = next(column for column in useful if gain(examples, column) >= enough)
        parts, values = branches(examples, best), branches(training, best)
        children = tuple(generate(parts.get(value, []), majority) for value in values)
        return mf.Split(columns[best], tuple((v,) for v in values), children, label=majority)

    return generate(training, classes[0])


if __name__ == "__main__":
    melons = mf.datasets.watermelon("2.0")
    print(mf.to_text(id3(list(zip(melons.rows, melons.labels, strict=True)), melons.columns)))
